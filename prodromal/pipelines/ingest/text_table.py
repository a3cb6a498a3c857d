"""The form in which every kind of file is handed on: a header, and rows of text."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import polars as pl

from prodromal.schemas.codes import Described

# Beside the cells: each row's line in the file, and its number of fields if that is wrong.
LINE = "#line"
FIELDS = "#fields"

# How far down a header is looked for, below titles and notes.
HEADER_SEARCH_LINES = 50


class UnreadableError(Exception):
    """A file that cannot be read as a table. The message follows the file's name."""


class NotATableError(UnreadableError):
    """An empty file, or an R file that holds something other than one data frame."""


@dataclass(frozen=True)
class TextTable:
    """A table whose header has been read. Its rows are read on demand, for chosen columns only."""

    header: list[str]
    # Takes positions in the header; gives LINE, FIELDS and a column named by each position.
    rows: Callable[[Sequence[int]], pl.DataFrame]
    # Whether the file's dialect says that 1.234 is a fraction.
    points_are_decimal: bool = True
    # The file's own variable and value labels, by position in the header.
    labelled: Mapping[int, Described] = field(default_factory=dict)


def normal(name: str | None) -> str:
    """A header as contracts write it."""
    return (name or "").strip().strip('"').strip().upper()


def holds_id(cells: Iterable[str | None], id_headers: Collection[str]) -> bool:
    """Whether a line is the header, because it names the participant's id."""
    return any(normal(cell) in id_headers for cell in cells)


def header_position(lines: Sequence[Sequence[str | None]], id_headers: Collection[str]) -> int:
    """The line that names the participant's id, or else the first of the widest lines."""
    for position, cells in enumerate(lines):
        if holds_id(cells, id_headers):
            return position
    filled = [sum(bool(normal(cell)) for cell in cells) for cells in lines]
    if not any(filled):
        raise NotATableError("is empty")
    return filled.index(max(filled))


def numbered(cells: pl.DataFrame, first_line: int) -> pl.DataFrame:
    """Well-formed rows that lie on consecutive lines."""
    return cells.with_columns(
        pl.int_range(first_line, first_line + cells.height, dtype=pl.Int32).alias(LINE),
        pl.lit(None, pl.Int32).alias(FIELDS),
    )
