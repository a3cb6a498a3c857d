"""The figures of a domains report."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure as Canvas

from prodromal.pipelines.report import figures
from prodromal.pipelines.report.numbers import percent
from prodromal.pipelines.studies.domains.report.evidence import NAMES, Evidence

_STYLES = {
    "network": (figures.BLUE, "s"),
    "boosting": (figures.ORANGE, "o"),
    "ridge": (figures.GREEN, "^"),
    "missingness": (figures.GREY, "x"),
}
_LEFT, _LABEL_LENGTH = 2.6, 44


def by_domain(evidence: Evidence, kind: str) -> Canvas:
    """Each domain's contrast over all scores, with a mark for each model."""
    domains, models = evidence.ranked(kind), evidence.study.learners[::-1]
    height = 0.32 * len(domains)
    figure = figures.canvas(height + 1.0)
    axes = figures.panel(figure, _LEFT, 0.4, figures.WIDTH - _LEFT - 0.2, height)
    for place, model in enumerate(models):
        found = [evidence.results[evidence.pooled_key(kind, d, model)] for d in domains]
        rows = np.arange(len(domains)) + 0.19 * (place - (len(models) - 1) / 2)
        colour, marker = _STYLES[model]
        axes.hlines(rows, *zip(*(r.limits for r in found), strict=True), color=colour, lw=0.9)
        estimates = [result.estimate for result in found]
        axes.plot(estimates, rows, marker, color=colour, markersize=3.2, label=NAMES[model])
    for row in range(0, len(domains), 2):
        axes.axhspan(row - 0.5, row + 0.5, color=figures.PALE, lw=0, zorder=-1)
    axes.axvline(0, **figures.DASHED)
    labels = [figures.shortened(evidence.domains[domain], _LABEL_LENGTH) for domain in domains]
    axes.set_yticks(range(len(domains)), labels)
    meaning = "left: the domain predicts" if kind == "alone" else "right: the domain is missed"
    axes.set(ylim=(len(domains) - 0.5, -0.5), xlabel=f"Change in RMSE, SD ({meaning})")
    axes.tick_params(axis="y", length=0)
    axes.legend(loc="lower left", bbox_to_anchor=(-0.02, 1), ncols=4, handletextpad=0.1)
    return figure


def attention(
    labels: Sequence[str], shares: Sequence[Sequence[float]], ranks: Mapping[str, Sequence[int]]
) -> Canvas:
    """A heat map of domains by layers, with the ablations' ranks beside it."""
    table = np.array(shares)
    (domains, layers), height = table.shape, 0.2 * len(labels)
    figure, width = figures.canvas(height + 0.65), min(2.7, 1.1 * layers)
    axes = figures.panel(figure, _LEFT, 0.45, width, height)
    edges = (np.arange(layers + 1) + 0.5, np.arange(domains + 1) - 0.5)
    axes.pcolormesh(*edges, table, cmap="Blues", vmin=0)
    crowded = layers > 5
    for (row, layer), share in np.ndenumerate(table):
        colour = "white" if share > 0.6 * table.max() else figures.INK
        text = f"{100 * share:.0f}" if crowded else percent(share)
        axes.text(layer + 1, row, text, color=colour, ha="center", va="center", size=7 - crowded)
    axes.set_yticks(range(domains), [figures.shortened(label, _LABEL_LENGTH) for label in labels])
    axes.set(xticks=range(1, layers + 1), ylim=(domains - 0.5, -0.5))
    axes.set_xlabel("Layer (% of attention)" if crowded else "Layer")
    axes.xaxis.set_label_position("top")
    axes.tick_params(length=0, labeltop=True, labelbottom=False)
    axes.spines[:].set_visible(False)
    for place, (title, column) in enumerate(ranks.items()):
        x = 1 + (0.45 + 0.75 * place) / width
        for row, text in ((-1, title), *enumerate(map(str, column))):
            axes.text(x, row, text, transform=axes.get_yaxis_transform(), ha="center", va="center")
    return figure
