"""Read the columns that models use. A gap is NaN among numbers, and "" among text."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from prodromal.stats.inputs import Flags, Integers, numbers

# Columns by name: a Polars or pandas frame, an Arrow table, or a dict of columns.
Table: TypeAlias = Any
Values: TypeAlias = NDArray[Any]
Columns: TypeAlias = dict[str, Values]


def read_columns(
    data: Table, names: Sequence[str], rows: int | None, text: Collection[str] = ()
) -> Columns:
    """Named columns of one length. Those in `text` may hold text; the rest must be numbers."""
    present: Any = getattr(data, "column_names", getattr(data, "columns", data))
    if not hasattr(data, "columns") and not isinstance(data, Mapping):
        raise ValueError("data must be a data frame, an Arrow table or a dict of columns.")
    columns = {}
    for name in names:
        if name not in present:
            raise ValueError(f"The data have no column {name!r}. They have {list(present)}.")
        read = _text_or_numbers if name in text else _numbers
        columns[name] = read(name, data[name], rows)
        rows = len(columns[name])
    return columns


def _numbers(name: str, column: Any, rows: int | None) -> Values:
    return numbers(name, column, rows=rows, missing=True)


def _text_or_numbers(name: str, column: Any, rows: int | None) -> Values:
    if np.asarray(column).dtype.kind in "biuf":
        return _numbers(name, column, rows)
    cells = np.asarray(column, dtype=object)
    worded = np.array([isinstance(cell, str) for cell in cells.flat]).reshape(cells.shape)
    rest = _numbers(name, np.where(worded, np.nan, cells), rows)
    if not worded.any():
        return rest
    if not np.isnan(rest).all():
        raise ValueError(f"{name} mixes text and numbers but must hold only one of them.")
    return np.where(worded, cells, "").astype(str)


def is_text(values: Values) -> bool:
    return values.dtype.kind == "U"


def gaps(values: Values) -> Flags:
    missing: Flags = values == "" if is_text(values) else np.isnan(values)
    return missing


def any_gap(columns: Columns, names: Sequence[str]) -> Flags:
    missing: Flags = np.logical_or.reduce([gaps(columns[name]) for name in names])
    return missing


def label(value: str | float) -> str:
    """A level's name, which is the same for 2, 2.0 and "2"."""
    return value if isinstance(value, str) else f"{value + 0.0:.15g}"


def as_text(values: Values) -> Values:
    if is_text(values):
        return values
    distinct, membership = np.unique(values, return_inverse=True)
    return np.array(["" if np.isnan(value) else label(value) for value in distinct])[membership]


def by_frequency(values: Values) -> list[Any]:
    """The commonest recorded value, then the others in order."""
    distinct, counts = np.unique(values[~gaps(values)], return_counts=True)
    levels: list[Any] = distinct.tolist()
    return [levels.pop(int(counts.argmax())), *levels] if levels else []


def positions(values: Values, levels: Sequence[str]) -> Integers:
    """Each row's place among `levels`, or -1."""
    distinct, membership = np.unique(values, return_inverse=True)
    place = {level: k for k, level in enumerate(levels)}
    found: Integers = np.array([place.get(label(v), -1) for v in distinct.tolist()])[membership]
    return found


def take(columns: Columns, rows: Flags | Integers) -> Columns:
    return {name: values[rows] for name, values in columns.items()}
