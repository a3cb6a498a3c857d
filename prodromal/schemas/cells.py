"""Turns a table's text into typed cells.

Polars reads each cell that is spelled the usual way. The distinct texts that are left (labels,
missing-value words, a spreadsheet's dates and decimal commas) are read once each in Python.
"""

import math
import re
import string
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any

import polars as pl

from prodromal.schemas import dates, numbers
from prodromal.schemas.contracts import Column

DTYPES: dict[str, pl.DataType] = {
    "number": pl.Float64(),
    "censored": pl.Float64(),
    "year": pl.Float64(),
    "serial": pl.Int64(),
    "record": pl.Int64(),
    "date": pl.Date(),
    "month": pl.Date(),
    "timestamp": pl.Datetime("us"),
    "text": pl.String(),
    "visit": pl.String(),
    "code": pl.String(),
    "codes": pl.String(),
    "genotype": pl.String(),
}
NUMERIC = ("number", "censored")

# How R, Stata, SAS, databases and spreadsheets write "no value".
NO_VALUE: tuple[str, ...] = ("", ".", "NA", "N/A", "#N/A", "NAN", "NAT", "NULL", "<NA>")
NO_VALUE += tuple(f".{letter}" for letter in string.ascii_uppercase)


@dataclass
class Cells:
    """One header's cells as one column's type, null where missing or unreadable."""

    column: Column
    header: str
    values: pl.Series
    # Each text that could not be read, with the reason if it is more than "not of this type".
    unreadable: dict[str, str | None] = field(default_factory=dict)


@dataclass(frozen=True)
class _Habits:
    """How a column or a file spells what could be read two ways."""

    decimal_mark: str | None
    day_first: bool | None


def _without_missing_codes(column: Column, numbers: pl.Series) -> pl.Series:
    """Null NaN and the codes for "missing". Most columns have none, as their extremes show."""
    low, high = numbers.nan_min(), numbers.nan_max()
    if not (isinstance(low, float) and isinstance(high, float)):
        return numbers
    codes = [float(code) for code in column.missing if re.fullmatch(r"-?\d+", code)]
    for code in (*codes, math.nan) if math.isnan(low) else (c for c in codes if low <= c <= high):
        numbers = numbers.set(numbers == code, None)
    return numbers


def _usual(column: Column, text: pl.Expr, points_are_decimal: bool) -> pl.Expr:
    """The cells that are spelled the usual way; null for the others."""
    match column.type:
        case "number" | "censored":
            number = text.cast(pl.Float64, strict=False)
            if points_are_decimal:
                return number
            return pl.when(~text.str.contains(".", literal=True)).then(number)
        case "serial" | "record":
            number = text.str.strip_prefix("I").cast(pl.Int64, strict=False)
            return pl.when(number > 0).then(number)
        case "date":
            # Parsing a date in a fixed format is quicker than looking it up in a cache.
            day = text.str.to_date("%Y-%m-%d", strict=False, cache=False)
            return pl.when(text.str.slice(4, 1) == "-").then(day)
        case "month":
            day = ("01/" + text).str.to_date("%d/%m/%Y", strict=False)
            return pl.when(text.str.len_bytes() == len("MM/YYYY")).then(day)
        case "timestamp":
            padded = (text + " 00:00:00").str.head(19)
            return padded.str.to_datetime(
                "%Y-%m-%d %H:%M:%S", time_unit="us", strict=False, cache=False
            )
        case "text":
            text = text.str.strip_chars()
            upper = text.str.to_uppercase()
            usual = ~upper.is_in([*NO_VALUE, *column.missing])
            if column.essential:
                usual &= ~text.str.contains("\ufffd", literal=True)
            return pl.when(usual).then(upper if column.case == "upper" else text)
    return pl.when(text.is_null()).then(pl.lit(None, DTYPES[column.type]))


def _tidy(text: str) -> str:
    return unicodedata.normalize("NFKC", text).replace("−", "-").strip()


def _labelled(column: Column, text: str) -> Any:
    """The value whose own name, code or label `text` is."""
    text = re.sub(r"^0*(\d+)(\.0+)?$", r"\1", text.lower())
    for value in column.values or ():
        if str(value).lower() == text:
            return value
    for value, globs in column.labels.items():
        if any(fnmatchcase(text, glob.lower()) for glob in globs):
            return value
    return None


def _number(column: Column, text: str, habits: _Habits) -> float | None:
    if column.type == "censored":
        text = text.lstrip("<>= ")
    # A label can lead with its code: "2- Questionable or occasional problems".
    if column.values and (coded := re.match(r"(\d+(?:\.5)?) ?[-=:] ?[^\W\d]{1,}[ ']?\w", text)):
        return float(coded[1])
    number = numbers.read_number(text, habits.decimal_mark)
    number = _labelled(column, text) if number is None else number
    if number is None and column.values == list(range(1, 13)):
        number = dates.month_number(text)
    return None if number is None else float(number)


def _serial(_column: Column, text: str, _habits: _Habits) -> int | None:
    digits = re.fullmatch(r"([1-9]\d{0,2}([ ,.']\d{3})+)|I?(\d{1,18})([.,]0{1,2})?", text)
    number = digits and int(digits[3] or re.sub(r"\D", "", digits[1]))
    return number if number and number < 2**63 else None


def _codes(column: Column, text: str, _habits: _Habits) -> str | None:
    chosen = {_labelled(column, part.strip()) for part in re.split("[|:;]", text)}
    return None if None in chosen else "|".join(sorted(chosen))


def _earliest(column: Column) -> Any:
    assert column.range, f"{column.name} needs a range to place two-digit years"
    return column.range[0]


_READERS: dict[str, Callable[[Column, str, _Habits], Any]] = {
    "number": _number,
    "censored": _number,
    "serial": _serial,
    "record": _serial,
    "date": lambda _, text, habits: dates.read_date(text, habits.day_first),
    "timestamp": lambda _, text, habits: dates.read_timestamp(text, habits.day_first),
    "year": lambda column, text, _: dates.read_year(text, _earliest(column)),
    "month": lambda column, text, _: dates.read_month(text, _earliest(column).year),
    "genotype": lambda _, text, __: dates.read_genotype(text),
    "code": lambda column, text, _: _labelled(column, text),
    "codes": _codes,
    "visit": lambda _, text, __: re.sub(r"^m00?$", "bl", text.lower()),
    "text": lambda *_: None,
}


def _habits(odd: Iterable[tuple[Column, list[str]]]) -> _Habits:
    numeric: list[str] = []
    dated: list[str] = []
    for column, texts in odd:
        if column.type in NUMERIC:
            numeric += map(_tidy, texts)
        elif column.type in ("date", "timestamp"):
            dated += map(_tidy, texts)
    return _Habits(numbers.decimal_mark(numeric), dates.day_first(dated))


def _read_odd(cells: Cells, text: pl.Series, odd: list[str], of_file: _Habits) -> None:
    column = cells.column
    own = _habits([(column, odd)])
    habits = _Habits(
        own.decimal_mark or of_file.decimal_mark,
        of_file.day_first if own.day_first is None else own.day_first,
    )
    missing_texts = {*NO_VALUE, *(code.upper() for code in column.missing)}
    read = {}
    for original in odd:
        tidied = _tidy(original)
        if re.sub(r"(?<=\d)\.0+$", "", tidied.upper()) in missing_texts:
            continue
        try:
            value = _READERS[column.type](column, tidied, habits)
        except numbers.AmbiguousError as doubt:
            cells.unreadable[original] = str(doubt)
            continue
        if value is None:
            cells.unreadable[original] = None
        else:
            read[original] = value
    if read:
        found = text.replace_strict(read, default=None, return_dtype=DTYPES[column.type])
        cells.values = cells.values.fill_null(found)


def read_cells(
    text: pl.DataFrame, columns: Sequence[Column], *, points_are_decimal: bool = True
) -> list[Cells]:
    """Type each column of `text` that one of `columns` names.

    With `points_are_decimal` false, or when some number has a comma, the file's own numbers
    decide whether 1.234 is a fraction or over a thousand.
    """
    pairs = [(c, header) for c in columns for header in c.headers if header in text.columns]
    position = {name: index for index, name in enumerate(text.columns)}
    sources = [pl.nth(position[header]) for _, header in pairs]
    usual = text.select(
        _usual(column, source, points_are_decimal).alias(str(index))
        for index, ((column, _), source) in enumerate(zip(pairs, sources, strict=True))
    )
    odd: list[list[str]] = [
        []
        if values.null_count() == text[header].null_count()
        else text[header].filter(values.is_null()).drop_nulls().unique().to_list()
        for (_, header), values in zip(pairs, usual, strict=True)
    ]
    by_column = [(column, texts) for (column, _), texts in zip(pairs, odd, strict=True)]
    if points_are_decimal and any(
        re.search(r"\d,\d", cell) for c, texts in by_column if c.type in NUMERIC for cell in texts
    ):
        return read_cells(text, columns, points_are_decimal=False)

    habits = _habits(by_column)
    typed = [Cells(*pair, values) for pair, values in zip(pairs, usual, strict=True)]
    for cells, texts in zip(typed, odd, strict=True):
        if texts:
            _read_odd(cells, text[cells.header], texts, habits)
        if cells.column.type in NUMERIC:
            cells.values = _without_missing_codes(cells.column, cells.values)
    return typed
