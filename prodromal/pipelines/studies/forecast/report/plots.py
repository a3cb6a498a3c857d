"""The drawings of a forecast's report."""

from itertools import pairwise

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas
from matplotlib.patches import FancyBboxPatch
from matplotlib.ticker import MaxNLocator

from prodromal.models.forecast.names import MODELS
from prodromal.pipelines.report import figures
from prodromal.pipelines.report.figures import BLUE, DASHED, GREY, ORANGE, PALE
from prodromal.pipelines.studies.forecast.report.evidence import Evidence

_MEASURES = {"mse": "Mean squared error", "mae": "Mean absolute error", "r": "Correlation"}


def overview(evidence: Evidence) -> Canvas:
    figure = figures.canvas(1.9)
    axes = figures.panel(figure, 0, 0, figures.WIDTH, 1.9)
    axes.set(xlim=(0, figures.WIDTH), ylim=(0, 1.9))
    axes.set_axis_off()
    boxes = {
        "history": (0.7, 0.98, "History up to\nthe anchor"),
        "latest": (2.35, 1.45, "Latest values\nand traits"),
        "tokens": (2.35, 0.5, "Tokens: time,\nvariable, value"),
        "reference": (4.25, 1.45, f"Reference:\n{MODELS[evidence.study.reference].lower()}"),
        "network": (4.25, 0.5, "Attention that fades\nwith the time gap"),
        "sum": (6.2, 0.98, "Reference plus\nlearnt residual"),
    }
    half = {name: 0.75 if name in ("reference", "network") else 0.55 for name in boxes}
    for name, (x, y, text) in boxes.items():
        corner, style = (x - half[name], y - 0.25), {"fc": PALE, "ec": GREY, "lw": 0.7}
        axes.add_patch(FancyBboxPatch(corner, 2 * half[name], 0.5, "round,pad=0.02", **style))  # type: ignore[arg-type]
        axes.text(x, y, text, ha="center", va="center", linespacing=1.4)
    for path in (
        ("history", "latest", "reference", "sum"),
        ("history", "tokens", "network", "sum"),
    ):
        for start, end in pairwise(path):
            tail = (boxes[start][0] + half[start], boxes[start][1])
            head = (boxes[end][0] - half[end], boxes[end][1])
            axes.annotate("", head, tail, arrowprops={"arrowstyle": "-|>", "color": GREY})
    return figure


def distribution(evidence: Evidence) -> Canvas:
    figure, bins = figures.canvas(2.5), evidence.results.members("histogram.bin")
    axes = figures.panel(figure, 0.7, 0.15, 6.0, 1.8)
    starts, anchors = (
        [evidence.results.value(f"{key}.{part}") for key, _ in bins] for part in ("from", "anchors")
    )
    width = evidence.results.value("histogram.width")
    axes.bar(starts, anchors, width, align="edge", color=BLUE, edgecolor="white", linewidth=0.5)
    axes.axvline(evidence.results.value("cohort.change.mean"), color=ORANGE, linestyle="--")
    axes.set(
        xlabel=f"{evidence.horizon} change in {figures.shortened(evidence.target, 60)}",
        ylabel="Anchors",
    )
    return figure


def _by_model(evidence: Evidence) -> tuple[Canvas, dict[str, Axes]]:
    """A panel for each measure, with a row for each model."""
    models = evidence.models
    height = figures.ROW_HEIGHT * len(models)
    figure, panels = figures.canvas(height + 0.8), {}
    for position, (measure, title) in enumerate(_MEASURES.items()):
        axes = panels[measure] = figures.panel(figure, 2.15 + 1.62 * position, 0.3, 1.42, height)
        axes.set(title=title, ylim=(len(models) - 0.5, -0.5))
        axes.set_yticks(range(len(models)), [MODELS[m] if not position else "" for m in models])
        axes.tick_params(axis="y", length=0)
        axes.xaxis.set_major_locator(MaxNLocator(4, prune="upper"))
    return figure, panels


def performance(evidence: Evidence) -> Canvas:
    figure, panels = _by_model(evidence)
    for measure, axes in panels.items():
        for row, model in enumerate(evidence.models):
            if result := evidence.results.get(f"{measure}.{model}"):
                colour = ORANGE if model == evidence.primary else BLUE
                axes.barh(row, result.estimate, 0.62, color=colour)
                axes.hlines(row, *result.limits, color=figures.INK, linewidth=0.9)
    return figure


def stability(evidence: Evidence) -> Canvas:
    figure, panels = _by_model(evidence)
    rows, results = range(len(evidence.models)), evidence.results
    for measure, axes in panels.items():
        for key, _ in results.members("seed"):
            found = (results.get(f"{key}.{measure}.{model}") for model in evidence.models)
            values = [result.estimate if result else np.nan for result in found]
            axes.plot(values, rows, "o-", color=BLUE, alpha=0.45, markersize=2.5, linewidth=0.5)
    return figure


def calibration(evidence: Evidence, models: list[str]) -> Canvas:
    figure, results = figures.canvas(3.2), evidence.results
    for position, model in enumerate(models):
        axes = figures.panel(figure, 0.75 + 3.4 * position, 0.3, 2.6, 2.35)
        keys = [key for key, _ in results.members(f"calibration.{model}")]
        predicted = [results.value(f"{key}.predicted") for key in keys]
        observed = [results[f"{key}.observed"] for key in keys]
        axes.vlines(predicted, *zip(*(r.limits for r in observed), strict=True), color=BLUE, lw=0.9)
        axes.plot(predicted, [r.estimate for r in observed], "o", color=BLUE, markersize=4)
        axes.axline((predicted[0], predicted[0]), slope=1, **DASHED)
        axes.set(title=MODELS[model], xlabel="Forecast change", ylabel="Observed change")
    return figure
