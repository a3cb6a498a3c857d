"""The figures that only a survival study needs."""

import math

import numpy as np
from matplotlib.figure import Figure as Canvas
from matplotlib.ticker import MaxNLocator, PercentFormatter

from prodromal.pipelines.report.figures import (
    BLUE,
    DASHED,
    GREY,
    ORANGE,
    VERMILION,
    canvas,
    panel,
    shortened,
)
from prodromal.pipelines.report.numbers import count, p_phrase
from prodromal.pipelines.studies.results import Results
from prodromal.pipelines.studies.survival.report.evidence import versus
from prodromal.pipelines.studies.survival.words import RISK_GROUPS, STEPS_PER_TICK

RESIDUAL_COLUMNS = 4
MAX_RESIDUAL_PANELS = 24


def permutations(results: Results, key: str) -> Canvas:
    counts = [results[at].estimate for at, _ in results.members(f"{key}.null.bin")]
    start, width = (results[f"{key}.null.{part}"].estimate for part in ("start", "bin_width"))
    figure = canvas(2.5)
    axes = panel(figure, 0.65, 0.3, 6.1, 1.65)
    edges = start + width * np.arange(len(counts) + 1)
    axes.stairs(counts, edges, fill=True, color=GREY, alpha=0.55, label="Shuffled values")
    axes.axvline(results[f"{key}.statistic"].estimate, color=BLUE, label="Observed values")
    axes.set(xlabel="Held-out score of the values", ylabel="Shuffles")
    axes.yaxis.set_major_locator(MaxNLocator(4, integer=True, steps=[1, 2, 5, 10]))
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, borderaxespad=0.2)
    return figure


def stability(results: Results) -> Canvas:
    contrasts = results.members("stability")
    height = 0.45 * len(contrasts)
    figure = canvas(height + 0.7)
    axes = panel(figure, 1.5, 0.15, 5.25, height)
    for row, (key, contrast) in enumerate(contrasts):
        gains = [results[at].estimate for at, _ in results.members(f"{key}.split")]
        spread = row + np.linspace(-0.25, 0.25, len(gains) + 2)[1:-1]
        axes.plot(gains, spread, "o", color=BLUE, alpha=0.55, markersize=3.5, markeredgewidth=0)
        main = results[f"harrell.{contrast}"].estimate
        axes.plot(main, row, "D", color=VERMILION, markerfacecolor="none", markersize=6)
    axes.axvline(0, **DASHED)
    axes.set_yticks(range(len(contrasts)), [shortened(versus(c), 22) for _, c in contrasts])
    axes.set(ylim=(len(contrasts) - 0.5, -0.5), xlabel="Difference in Harrell's C")
    return figure


def risk_groups(results: Results, key: str, axis: str) -> Canvas:
    figure = canvas(3.9)
    axes = panel(figure, 1.15, 0.15, 5.55, 2.4)
    beneath = axes.get_xaxis_transform()
    axes.text(-0.195, -0.24, "Number at risk", transform=axes.transAxes, weight="bold")
    ticks: set[float] = set()
    styles = zip(RISK_GROUPS, (BLUE, ORANGE, VERMILION), ("-", "--", "-."), strict=True)
    for row, (group, colour, style) in enumerate(styles, start=1):
        members = results.members(f"{key}.{group}.event_free")
        years, points = [float(year) for _, year in members], [results[at] for at, _ in members]
        label = f"{group.capitalize()} risk"
        free = [point.estimate for point in points]
        axes.step(years, free, where="post", color=colour, linestyle=style, label=label)
        low, high = ([point.limits[side] for point in points] for side in (0, 1))
        axes.fill_between(years, low, high, step="post", color=colour, alpha=0.13, linewidth=0)
        y = -0.24 - 0.07 * row
        axes.text(-0.195, y, label, transform=axes.transAxes, color=colour)
        for year, point in list(zip(years, points, strict=True))[::STEPS_PER_TICK]:
            axes.text(year, y, count(point.n), transform=beneath, ha="center")
            ticks.add(year)
    axes.set_xticks(sorted(ticks), [f"{year:g}" for year in sorted(ticks)])
    axes.set(ylim=(0, 1.02), xlabel="Years since the landmark", ylabel=shortened(axis, 45))
    axes.margins(x=0.015)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(loc="lower left")
    p = p_phrase(results[f"{key}.log_rank.p"].estimate)
    axes.text(0.99, 0.04, f"Log-rank {p}", transform=axes.transAxes, ha="right")
    return figure


def residuals(results: Results, terms: list[tuple[str, str]]) -> Canvas:
    """A small panel for each term; of very many terms, those with the smallest p."""
    kept = sorted(terms, key=lambda term: results[f"{term[0]}.p"].estimate)[:MAX_RESIDUAL_PANELS]
    terms = [term for term in terms if term in kept]
    rows = math.ceil(len(terms) / RESIDUAL_COLUMNS)
    figure = canvas(1.3 * rows + 0.35)
    for position, (key, label) in enumerate(terms):
        row, column = divmod(position, RESIDUAL_COLUMNS)
        axes = panel(figure, 0.62 + 1.62 * column, 0.4 + 1.3 * row, 1.2, 0.8)
        means = [results[at] for at, _ in results.members(f"{key}.residuals")]
        order = range(len(means))
        axes.vlines(order, *zip(*(m.limits for m in means), strict=True), color=BLUE, linewidth=0.8)
        axes.plot(order, [mean.estimate for mean in means], "o", color=BLUE, markersize=2.5)
        axes.axhline(results[f"{key}.mean_residual"].estimate, **DASHED)
        axes.set(xticks=[], xlim=(-0.7, len(means) - 0.3))
        axes.yaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10]))
        axes.tick_params(labelsize=6.5, length=2, pad=1.5)
        title = f"{shortened(label, 28)}\n{p_phrase(results[f'{key}.p'].estimate)}"
        axes.text(-0.1, 1.1, title, transform=axes.transAxes, size=7)
    figure.supxlabel("Ranked time of event, earliest on the left", size=8, y=0.03 / rows + 0.01)
    figure.supylabel("Log hazard ratio per SD", size=8, x=0.008)
    return figure
