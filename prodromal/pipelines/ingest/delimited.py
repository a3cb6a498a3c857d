"""Reads CSV and its relatives as text, knowing each row's line and refusing a cut-off file."""

import csv
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple, TextIO

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.csv as arrow_csv

from prodromal.pipelines.ingest.text_table import (
    FIELDS,
    HEADER_SEARCH_LINES,
    LINE,
    TextTable,
    UnreadableError,
    header_position,
    holds_id,
    normal,
    numbered,
)

_SEPARATORS = ",;\t|"
_MAX_LINE = 2**20
_CACHED_BYTES = 2**18
_END = "\x1fend of file\x1f"
_CUT_OFF = "is cut off: {}. Download it again, or delete that line if it is a note"


class _Dialect(NamedTuple):
    separator: str
    header_line: int
    header: list[str]


def _open(path: Path) -> TextIO:
    return path.open(encoding="utf-8-sig", errors="replace", newline="")


def _split(line: str, separator: str, escape: str | None = None) -> list[str]:
    rows = csv.reader([line], delimiter=separator, escapechar=escape, skipinitialspace=True)
    return next(rows, [])


def _dialect(path: Path, id_headers: Collection[str]) -> _Dialect:
    lines: list[tuple[str, list[str]]] = []
    with _open(path) as file:
        while len(lines) < HEADER_SEARCH_LINES and (line := file.readline(_MAX_LINE)):
            if "\0" in line:
                raise UnreadableError('is not UTF-8 text. Save it as "CSV UTF-8"')
            if any(f'""{name}""' in line.upper() for name in id_headers):
                raise UnreadableError(
                    'has doubled quotes around its cells (""RID""). Download it again, and do '
                    "not save it from a spreadsheet that shows it as one column"
                )
            splits = [(separator, _split(line, separator)) for separator in _SEPARATORS]
            lines.append(max(splits, key=lambda s: (holds_id(s[1], id_headers), len(s[1]))))
            if holds_id(lines[-1][1], id_headers):
                break
    position = header_position([cells for _, cells in lines], id_headers)
    separator, header = lines[position]
    return _Dialect(separator, position + 1, header)


def _regular_rows(path: Path, dialect: _Dialect, wanted: Sequence[int]) -> pl.DataFrame | None:
    """The rows of a file in which each line is one whole row, read by Arrow; otherwise None."""
    names = [str(position) for position in wanted]
    try:
        with pa.memory_map(str(path)) as mapped:
            content = mapped.read_buffer()
        table = arrow_csv.read_csv(
            pa.BufferReader(content),
            arrow_csv.ReadOptions(
                skip_rows=dialect.header_line,
                column_names=[str(position) for position in range(len(dialect.header))],
            ),
            arrow_csv.ParseOptions(delimiter=dialect.separator, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(
                include_columns=names,
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
            ),
        )
    except pa.ArrowInvalid:
        return None
    octets = np.frombuffer(content, dtype=np.uint8)[:-1]
    blocks = np.array_split(octets, octets.size // _CACHED_BYTES + 1)
    lines = 1 + sum(int(np.count_nonzero(block == ord("\n"))) for block in blocks)
    last_line = (
        content[max(0, content.size - _MAX_LINE) :].to_pybytes().rstrip().rpartition(b"\n")[2]
    )
    if lines != dialect.header_line + table.num_rows or last_line.count(b'"') % 2:
        return None
    return numbered(pl.DataFrame(table), dialect.header_line + 1)


def _records(file: TextIO, dialect: _Dialect) -> Iterator[tuple[int, list[str]]]:
    """Each record that is not blank, with the line on which it starts."""
    record: list[str] = []

    def lines() -> Iterator[str]:
        # A quote left open swallows the last two, which shows that the file was cut inside it.
        for line in islice(chain(file, ["\n", _END]), dialect.header_line, None):
            record.append(line)
            yield line

    start, width = dialect.header_line + 1, len(dialect.header)
    for cells in csv.reader(lines(), delimiter=dialect.separator, skipinitialspace=True):
        if record[-1] == _END:
            break
        if sum(line.count(dialect.separator) >= width - 1 > 0 for line in record) > 1:
            raise UnreadableError(
                f"has a stray quote on line {start}, which makes one row of lines {start} to "
                f"{start + len(record) - 1}. Remove it"
            )
        if len(cells) != width and '\\"' in record[-1]:
            cells = _split("".join(record), dialect.separator, escape="\\")
        if any(map(str.strip, cells)):
            yield start, cells
        start += len(record)
        record.clear()
    if record == [_END]:
        return
    raise UnreadableError(_CUT_OFF.format(f"a quote opened on line {start} is never closed"))


def _irregular_rows(path: Path, dialect: _Dialect, wanted: Sequence[int]) -> pl.DataFrame:
    """The rows of a file with line breaks inside cells, rows of the wrong width or stray bytes."""
    width = len(dialect.header)
    named = max(position for position, name in enumerate(dialect.header) if normal(name)) + 1
    rows: list[list[int | str | None]] = []
    short = False
    with _open(path) as file:
        for line, cells in _records(file, dialect):
            short = len(cells) < named
            if short or any(map(str.strip, cells[width:])):
                rows.append([line, len(cells), *(None for _ in wanted)])
            else:
                cells += [""] * (width - len(cells))
                rows.append([line, None, *(cells[position] or None for position in wanted)])
    if short:
        ending = f"its last row, on line {rows[-1][0]}, has {rows[-1][1]} of {named} fields"
        raise UnreadableError(_CUT_OFF.format(ending))
    schema = {LINE: pl.Int32, FIELDS: pl.Int32} | {str(position): pl.String for position in wanted}
    return pl.DataFrame(rows, schema=schema, orient="row")


def _rows(path: Path, dialect: _Dialect, wanted: Sequence[int]) -> pl.DataFrame:
    rows = _regular_rows(path, dialect, wanted)
    try:
        return _irregular_rows(path, dialect, wanted) if rows is None else rows
    except csv.Error as error:
        raise UnreadableError(f"has a quote that is never closed ({error})") from error


def open_delimited(path: Path, id_headers: Collection[str]) -> TextTable:
    """Find the header and the separator of a delimited file."""
    try:
        dialect = _dialect(path, id_headers)
    except csv.Error as error:
        raise UnreadableError(f"is not a table of delimited text ({error})") from error
    # Semicolons are what a spreadsheet writes where the comma is the decimal mark.
    return TextTable(dialect.header, partial(_rows, path, dialect), dialect.separator != ";")
