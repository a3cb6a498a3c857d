"""The house style for figures, and the drawings that more than one study needs."""

import io
import textwrap
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas
from matplotlib.patches import Rectangle
from matplotlib.text import Text
from matplotlib.ticker import MaxNLocator

from prodromal.pipelines.report.numbers import Result, count, interval

# Okabe and Ito's colours, which stay distinct under colour blindness and in greyscale.
BLUE, ORANGE, GREEN, VERMILION = "#0072B2", "#E69F00", "#009E73", "#D55E00"
INK, GREY, PALE = "#1d2329", "#6b747c", "#eef4f8"
DASHED: dict[str, Any] = {"color": GREY, "linewidth": 0.7, "linestyle": (0, (3, 2)), "zorder": 0}

WIDTH = 7.0  # inches: a journal's two columns
ROW_HEIGHT = 0.27

_STYLE: dict[Any, Any] = {
    "font.family": "sans-serif",
    "font.sans-serif": ["Arial", "Helvetica", "Liberation Sans", "DejaVu Sans"],
    "font.size": 8,
    "text.color": INK,
    "text.parse_math": False,  # a user's label may hold dollar signs
    "axes.edgecolor": GREY,
    "axes.labelcolor": INK,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 8.5,
    "axes.titleweight": "bold",
    "axes.titley": 1.0,
    "legend.frameon": False,
    "xtick.color": GREY,
    "xtick.labelcolor": INK,
    "ytick.color": GREY,
    "ytick.labelcolor": INK,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    # Journals want text that stays editable, and refuse Type 3 fonts.
    "svg.fonttype": "none",
    "pdf.fonttype": 42,
    "svg.hashsalt": "prodromal",
}


def save(draw: Callable[[], Canvas], stem: Path, *, simulated: bool) -> bytes:
    """Draw a figure in the house style, write it as SVG and PDF, and return the SVG."""
    with mpl.rc_context(_STYLE):
        figure = draw()
        if simulated:
            corner = (1 - 0.05 / WIDTH, 0.04 / figure.get_figheight())
            figure.text(*corner, "simulated data", color=VERMILION, ha="right", va="bottom")
        for text in figure.findobj(Text):
            # A ligature makes the PDF embed its font twice, which is the slowest step here.
            text.set_fontfeatures(["-liga"])
        svg = io.BytesIO()
        figure.savefig(svg, format="svg", metadata={"Date": None})
        figure.savefig(f"{stem}.pdf", metadata={"CreationDate": None})
    Path(f"{stem}.svg").write_bytes(svg.getvalue())
    return svg.getvalue()


def canvas(height: float) -> Canvas:
    return Canvas(figsize=(WIDTH, height))


def panel(figure: Canvas, left: float, top: float, width: float, height: float) -> Axes:
    """Axes placed in inches from the top left. Automatic layout would double the drawing time."""
    tall = figure.get_figheight()
    return figure.add_axes((left / WIDTH, 1 - (top + height) / tall, width / WIDTH, height / tall))


def shortened(label: str, length: int) -> str:
    return label if len(label) <= length else label[: length - 1].rstrip() + "…"


class Forest(NamedTuple):
    """One panel of a forest plot."""

    title: str
    axis: str
    rows: Sequence[tuple[str, Result]]
    null: float | None = 0.0


def forest(*forests: Forest) -> Canvas:
    """Estimates with their intervals, one panel above another, each with its figures beside it."""
    above, below = 0.36, 0.52
    figure = canvas(sum(above + ROW_HEIGHT * len(f.rows) + below for f in forests))
    top = 0.0
    for letter, spec in zip("ABCDEFGH", forests, strict=False):
        height = ROW_HEIGHT * len(spec.rows)
        axes = panel(figure, 2.84, top + above, 2.47, height)
        title = f"{letter}. {spec.title}" if len(forests) > 1 else spec.title
        _draw_forest(axes, spec._replace(title=title))
        top += above + height + below
    return figure


def _draw_forest(axes: Axes, spec: Forest) -> None:
    labels, results = zip(*spec.rows, strict=True)
    rows = range(len(results))
    axes.hlines(rows, *zip(*(r.limits for r in results), strict=True), color=BLUE, linewidth=1.3)
    axes.plot([r.estimate for r in results], rows, "s", color=BLUE, markersize=4.5)
    if spec.null is not None:
        axes.axvline(spec.null, **DASHED)
    axes.set(ylim=(len(results) - 0.5, -0.5), yticks=[], xlabel=spec.axis)
    axes.margins(x=0.08)
    axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axes.spines["left"].set_visible(False)

    beside = axes.get_yaxis_transform()

    def write(row: float, label: str, figures: str, weight: str = "normal") -> None:
        axes.text(-1.12, row, label, transform=beside, va="center", weight=weight)
        axes.text(1.66, row, figures, transform=beside, va="center", ha="right", weight=weight)

    write(-1.1, spec.title, "Estimate (95% CI)", "bold")
    for row, label, result in zip(rows, labels, results, strict=True):
        write(row, shortened(label, 46), interval(result))


def flow(steps: Sequence[tuple[str, float, float]], outcome: str) -> Canvas:
    """A flow diagram from each step's criterion and the numbers that it excludes and leaves."""
    (start, _, everyone), *criteria = steps
    gap, box = 0.42, 0.42
    height = 2 * box + gap * len(criteria) + 0.5
    figure = canvas(height)
    axes = panel(figure, 0, 0, WIDTH, height)
    axes.set(xlim=(0, WIDTH), ylim=(height, 0))
    axes.set_axis_off()

    def draw_box(left: float, middle: float, width: float, tall: float, text: str) -> None:
        fill = PALE if tall == box else "white"
        corner = (left, middle - tall / 2)
        axes.add_patch(Rectangle(corner, width, tall, facecolor=fill, edgecolor=GREY, lw=0.7))
        axes.text(left + width / 2, middle, text, ha="center", va="center", linespacing=1.4)

    def draw_arrow(tail: tuple[float, float], head: tuple[float, float]) -> None:
        style = {"arrowstyle": "-|>", "color": GREY, "lw": 0.8, "shrinkA": 0, "shrinkB": 0}
        axes.annotate("", head, tail, arrowprops=style)

    top, bottom = 0.15 + box / 2, height - 0.15 - box / 2
    draw_box(0.5, top, 2.4, box, f"{start}\nn = {count(everyone)}")
    draw_box(0.5, bottom, 2.4, box, f"Analysed\nn = {count(steps[-1][2])}; {outcome}")
    draw_arrow((1.7, top + box / 2), (1.7, bottom - box / 2))
    for position, (criterion, excluded, _) in enumerate(criteria):
        middle = top + box / 2 + 0.1 + gap * (position + 0.5)
        text = textwrap.fill(f"{shortened(criterion, 90)} (n\u00a0=\u00a0{count(excluded)})", 58)
        draw_arrow((1.7, middle), (3.1, middle))
        draw_box(3.1, middle, 3.4, 0.34, text)
    return figure
