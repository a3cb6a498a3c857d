"""Calibration plots and decision curves: a panel for each horizon."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas
from matplotlib.ticker import MaxNLocator, PercentFormatter

from prodromal.pipelines.report.figures import (
    BLUE,
    DASHED,
    GREY,
    INK,
    ORANGE,
    WIDTH,
    canvas,
    panel,
    shortened,
)
from prodromal.pipelines.studies.results import Results

# The model, then its reference.
STYLES: list[dict[str, Any]] = [
    {"color": BLUE, "marker": "o", "linestyle": "-"},
    {"color": ORANGE, "marker": "s", "linestyle": "--"},
]
MAX_COLUMNS = 3

Panels = Sequence[tuple[str, str]]


def calibration(results: Results, horizons: Panels, models: list[str]) -> Canvas:
    def draw(axes: Axes, key: str) -> None:
        top = 0.01
        for name, style in zip(models, STYLES, strict=False):
            groups = [at for at, _ in results.members(f"{key}.groups.{name}")]
            if not groups:
                continue
            expected = [results[f"{at}.expected"].estimate for at in groups]
            observed = [results[f"{at}.observed"] for at in groups]
            bars = (r.limits if r.low is not None else (r.estimate,) * 2 for r in observed)
            low, high = zip(*bars, strict=True)
            axes.vlines(expected, low, high, color=style["color"], linewidth=0.8)
            points = [risk.estimate for risk in observed]
            axes.plot(expected, points, markersize=3.5, linewidth=0.7, label=name, **style)
            top = max(top, *expected, *high)
        top = min(1.08 * top, 1.02)
        axes.plot([0, top], [0, top], label="Perfect calibration", **DASHED)
        axes.set(xlim=(0, top), ylim=(0, top), xlabel="Predicted risk")
        axes.yaxis.set_major_formatter(PercentFormatter(1))

    return _grid(horizons, draw, "Observed risk")


def decisions(results: Results, horizons: Panels, models: list[str]) -> Canvas:
    def draw(axes: Axes, key: str) -> None:
        members = results.members(f"{key}.net_benefit")
        thresholds = [float(threshold) for _, threshold in members]

        def curve(strategy: str) -> list[float]:
            found = (results.get(f"{at}.{strategy}") for at, _ in members)
            return [benefit.estimate if benefit else np.nan for benefit in found]

        for name, style in zip(models, STYLES, strict=False):
            line: dict[str, Any] = style | {"marker": "", "linewidth": 1.2}
            axes.plot(thresholds, curve(name), label=name, **line)
        axes.plot(thresholds, curve("treat.all"), color=GREY, linewidth=0.8, label="Treat all")
        axes.axhline(0, color=INK, linewidth=0.8, linestyle=":", label="Treat none")
        # No strategy can do better than treating exactly those who will have the event.
        best = results[f"{key}.observed"].estimate
        axes.set(xlim=(0, thresholds[-1]), ylim=(-0.25 * best, 1.1 * best), xlabel="Risk threshold")

    return _grid(horizons, draw, "Net benefit")


def _grid(horizons: Panels, draw: Callable[[Axes, str], None], axis: str) -> Canvas:
    """Square panels, each with its key and title, under one legend."""
    columns = min(len(horizons), MAX_COLUMNS)
    side, left, above, below, legend = (
        (1.62 if columns == MAX_COLUMNS else 2.5),
        0.65,
        0.3,
        0.5,
        0.3,
    )
    tall, margin = above + side + below, (WIDTH - columns * (left + side) - 0.2) / 2
    figure = canvas(legend + tall * math.ceil(len(horizons) / columns) + 0.08)
    lines: dict[str, Any] = {}
    for position, (key, title) in enumerate(horizons):
        row, column = divmod(position, columns)
        corner = margin + left + column * (left + side), legend + above + row * tall
        axes = panel(figure, *corner, side, side)
        draw(axes, key)
        axes.set(title=title, ylabel="" if column else axis)
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        for ticks in (axes.xaxis, axes.yaxis):
            ticks.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        handles, labels = axes.get_legend_handles_labels()
        lines |= zip(labels, handles, strict=True)
    names = [shortened(label, 28) for label in lines]
    figure.legend(lines.values(), names, loc="upper center", ncols=len(lines))
    return figure
