"""The item study's figures."""

from collections.abc import Mapping, Sequence
from itertools import accumulate

import numpy as np
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure as Canvas
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator

from prodromal.pipelines.report import figures
from prodromal.pipelines.report.numbers import Result, number

# With more items, a cell is too small for its number.
_MOST_NUMBERED = 20


def heat_map(
    r: Sequence[Sequence[float | None]],
    labels: Sequence[str],
    domains: Mapping[str, int],
    threshold: float,
) -> Canvas:
    """Correlations in the order of `labels`, with a frame round each domain's block of items."""
    size, side = len(labels), 4.0
    figure = figures.canvas(side + 1.45)
    axes = figures.panel(figure, 1.6, 0.1, side, side)
    colours = LinearSegmentedColormap.from_list("r", [figures.VERMILION, "white", figures.BLUE])
    values, edges = np.array(r, float), np.arange(size + 1) - 0.5
    axes.pcolormesh(
        edges, edges, values, cmap=colours.with_extremes(bad="#e4e7ea"), vmin=-1, vmax=1
    )
    if size <= _MOST_NUMBERED:
        for row, column in np.argwhere(~np.isnan(values)):
            value = values[row, column]
            axes.text(
                column,
                row,
                number(value, 2),
                ha="center",
                va="center",
                size=min(7, 88 / size),
                color="white" if abs(value) > 0.75 else figures.INK,
                weight="bold" if abs(value) > threshold else "normal",
            )
    for (domain, items), end in zip(domains.items(), accumulate(domains.values()), strict=True):
        corner = (end - items - 0.5,) * 2
        frame = Rectangle(corner, items, items, fill=False, color=figures.INK, lw=1, clip_on=False)
        axes.add_patch(frame)
        axes.text(
            size * 1.02 - 0.5, end - (items + 1) / 2, figures.shortened(domain, 24), va="center"
        )
    short, small = [figures.shortened(label, 28) for label in labels], min(8, 230 / size)
    axes.set(ylim=(size - 0.5, -0.5))
    axes.set_yticks(range(size), short, size=small)
    axes.set_xticks(range(size), short, size=small, rotation=45, ha="right", rotation_mode="anchor")
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    return figure


def importances(labels: Sequence[str], panels: Sequence[tuple[str, str, list[Result]]]) -> Canvas:
    """A panel for each title, axis label and column of estimates, all with the same rows."""
    height, rows = 0.2 * len(labels), range(len(labels))
    figure = figures.canvas(height + 0.9)
    for position, (title, axis, results) in enumerate(panels):
        axes = figures.panel(figure, 1.7 + 1.77 * position, 0.28, 1.55, height)
        limits = zip(*(result.limits for result in results), strict=True)
        axes.hlines(rows, *limits, color=figures.BLUE, linewidth=1.2)
        axes.plot([r.estimate for r in results], rows, "s", color=figures.BLUE, markersize=3.5)
        axes.axvline(0, **figures.DASHED)
        axes.set(title=title, xlabel=axis, ylim=(len(labels) - 0.5, -0.5), yticks=[])
        if position == 0:
            axes.set_yticks(rows, [figures.shortened(label, 30) for label in labels])
        axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        axes.tick_params("y", length=0)
        axes.spines["left"].set_visible(False)
    return figure
