"""A report as sections of prose, tables and figures, written as one self-contained page."""

import base64
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path
from typing import ClassVar

import polars as pl
from jinja2 import Environment, StrictUndefined
from matplotlib.figure import Figure as Canvas

from prodromal.pipelines.export import write_csv
from prodromal.pipelines.report import figures


@dataclass
class Table:
    """Shown in the report and written to `tables/<name>.csv`.

    The first `text_columns` columns are words and the rest figures. A row shorter than the header
    ends in a remark that takes the remaining width.
    """

    kind: ClassVar[str] = "Table"
    name: str
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""
    text_columns: int = 1


@dataclass
class Figure:
    """Shown in the report and written to `figures/<name>.svg` and `.pdf`."""

    kind: ClassVar[str] = "Figure"
    name: str
    caption: str
    draw: Callable[[], Canvas]
    note: str = ""


@dataclass
class Section:
    """Paragraphs, then the tables and figures that they cite."""

    title: str
    _numbers: Counter[str]
    _prefix: str
    paragraphs: list[str] = field(default_factory=list)
    exhibits: list[tuple[str, Table | Figure]] = field(default_factory=list)

    def say(self, *sentences: str) -> None:
        if paragraph := " ".join(filter(None, sentences)):
            self.paragraphs.append(paragraph)

    def show(self, exhibit: Table | Figure) -> str:
        """Add a table or figure and return the label to cite it by, such as "Table 2"."""
        series = f"{exhibit.kind} {self._prefix}"
        self._numbers[series] += 1
        label = f"{series}{self._numbers[series]}"
        self.exhibits.append((label, exhibit))
        return label


PARTS = ("Results", "Methods", "Supplement")


@dataclass
class Page:
    """One report. Every string is plain text, escaped when the page is written."""

    title: str
    byline: str
    simulated: bool
    findings: list[tuple[str, str]] = field(default_factory=list)
    cautions: list[str] = field(default_factory=list)
    _parts: dict[str, list[Section]] = field(default_factory=lambda: {p: [] for p in PARTS})
    _numbers: Counter[str] = field(default_factory=Counter)

    def section(self, part: str, title: str) -> Section:
        """A new section at the end of one of `PARTS`. Exhibits outside Results are S1, S2..."""
        section = Section(title, self._numbers, "" if part == "Results" else "S")
        self._parts[part].append(section)
        return section

    def cite(self, name: str) -> str:
        """The labels of the tables and figures called `name` that have been shown so far."""
        shown = (pair for part in self._parts.values() for s in part for pair in s.exhibits)
        return " and ".join(label for label, exhibit in shown if exhibit.name == name)

    def write(self, folder: Path) -> None:
        """Write `report.html`, `tables/` and `figures/` into `folder`."""
        (folder / "tables").mkdir()
        (folder / "figures").mkdir()
        parts = {
            part: [s for s in sections if s.paragraphs or s.exhibits]
            for part, sections in self._parts.items()
        }
        images = {}
        for section in (section for sections in parts.values() for section in sections):
            for _, exhibit in section.exhibits:
                if isinstance(exhibit, Table):
                    self._write_table(exhibit, folder / "tables" / f"{exhibit.name}.csv")
                else:
                    stem = folder / "figures" / exhibit.name
                    svg = figures.save(exhibit.draw, stem, simulated=self.simulated)
                    images[exhibit.name] = base64.b64encode(svg).decode()
        html = render("page.html", page=self, parts=parts, images=images)
        (folder / "report.html").write_text(html, encoding="utf-8")

    def _write_table(self, table: Table, path: Path) -> None:
        header = list(table.header)
        rows = [[*row, *[None] * (len(header) - len(row))] for row in table.rows]
        if self.simulated:
            header.append("Origin")
            rows = [[*row, "simulated data"] for row in rows]
        schema = dict.fromkeys(_distinct(header), pl.String)
        write_csv(pl.DataFrame(rows, schema=schema, orient="row"), path)


def _distinct(headings: list[str]) -> list[str]:
    """A user's labels can repeat, and a frame's columns cannot."""
    seen: Counter[str] = Counter()
    names = []
    for heading in headings:
        seen[heading] += 1
        names.append(heading if seen[heading] == 1 else f"{heading} ({seen[heading]})")
    return names


def render(template: str, **context: object) -> str:
    """One of this package's pages, in the house style, with every value escaped."""
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["anchor"] = lambda title: re.sub(r"\W+", "-", title.lower())
    source = files(__package__)
    style = (source / "page.css").read_text("utf-8")
    return environment.from_string((source / template).read_text("utf-8")).render(
        context, style=style
    )
