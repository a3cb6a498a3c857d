"""Turn users' columns into checked arrays, so that kernels can trust what they are given."""

from collections.abc import Callable, Mapping
from decimal import Decimal
from numbers import Integral, Real
from typing import Any, NoReturn, TypeAlias

import numpy as np
from numpy.typing import NDArray

# A NumPy, Polars, pandas or Arrow column, or a plain list.
Column: TypeAlias = Any
Floats: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.int64]
Flags: TypeAlias = NDArray[np.bool_]


def numbers(name: str, values: Column, *, rows: int | None = None, missing: bool = False) -> Floats:
    """A column of finite numbers; with `missing`, nulls are let through as NaN."""
    array = _as_floats(name, _as_column(name, values, rows))
    valid = ~np.isinf(array) if missing else np.isfinite(array)
    if np.count_nonzero(valid) < len(array):
        _refuse(name, array, valid, "a finite number")
    return array


def probabilities(name: str, values: Column, *, rows: int | None = None) -> Floats:
    """A column of numbers from 0 to 1."""
    array = numbers(name, values, rows=rows)
    valid = (array >= 0) & (array <= 1)
    if not valid.all():
        _refuse(name, array, valid, "a probability, from 0 to 1")
    return array


def named_risks(
    risks: Mapping[str, Column], rows: int, check: Callable[..., Floats]
) -> dict[str, Floats]:
    """Each model's predictions, checked as `numbers` or as `probabilities`."""
    if not isinstance(risks, Mapping) or not risks:
        raise ValueError("risks must map model names to columns, as in {'M2': risk}.")
    return {name: check(f"risks[{name!r}]", risks[name], rows=rows) for name in risks}


def outcome(time: Column, event: Column) -> tuple[Floats, Flags]:
    """Follow-up times, and whether each ended in the event."""
    times = _follow_up(time)
    events = _as_column("event", event, len(times))
    if events.dtype.kind == "b":
        return times, events.copy()
    if events.dtype.kind not in "iuf":
        events = _as_floats("event", events)
    observed = events == 1
    if np.count_nonzero(observed) != np.count_nonzero(events):
        _refuse("event", events, observed | (events == 0), "0 (censored) or 1 (event)")
    return times, observed


def competing_outcome(time: Column, status: Column) -> tuple[Floats, Integers]:
    """Follow-up times, and how each ended: 0 is censored, 1 the event and 2 death before it."""
    times = _follow_up(time)
    codes = numbers("status", status, rows=len(times))
    valid = (codes == 0) | (codes == 1) | (codes == 2)
    if not valid.all():
        _refuse("status", codes, valid, "0 (censored), 1 (event) or 2 (death without the event)")
    return times, codes.astype(np.int64)


def labels(name: str, values: Column, *, rows: int) -> tuple[list[object], Integers]:
    """The distinct labels of a text or numeric column, sorted, and each row's place among them."""
    array = _as_column(name, values, rows)
    if array.dtype.kind in "biuf":
        present = ~np.isnan(array)
    else:
        # Among text, NumPy would turn a NaN into the label "nan".
        present = np.array([not _is_null(v) and v == v for v in np.asarray(values, dtype=object)])
    if not present.all():
        _refuse(name, np.full(rows, np.nan), present, "a label")
    distinct, membership = np.unique(array, return_inverse=True)
    return distinct.tolist(), membership


def whole_number(name: str, value: object, *, minimum: int, maximum: int = 2**63 - 1) -> int:
    """A count or a seed within its limits."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < minimum:
        raise ValueError(f"{name} is {value!r} but must be a whole number, {minimum} or more.")
    if int(value) > maximum:
        raise ValueError(f"{name} is {value!r} but must be at most {maximum:,}.")
    return int(value)


def real_number(name: str, value: object, *, maximum: float = np.inf) -> float:
    """A finite setting from 0 to `maximum`."""
    number = float(value) if isinstance(value, Real) and not isinstance(value, bool) else np.nan
    if not (0 <= number <= maximum and number < np.inf):
        limits = "0 or more" if maximum == np.inf else f"from 0 to {maximum:g}"
        raise ValueError(f"{name} is {value!r} but must be a finite number, {limits}.")
    return number


def _follow_up(time: Column) -> Floats:
    times = numbers("time", time)
    if times[times.argmin()] < 0:
        _refuse("time", times, times >= 0, "0 or more")
    return times


def _as_column(name: str, values: Column, rows: int | None) -> NDArray[Any]:
    if isinstance(values, np.ma.MaskedArray):
        # Plain conversion would expose whatever lies under the mask.
        values = values.tolist()
    array = np.asarray(values)
    if array.ndim != 1:
        raise ValueError(f"{name} must be one column of numbers but has shape {array.shape}.")
    if rows is not None and len(array) != rows:
        raise ValueError(f"{name} has {len(array):,} rows but the other columns have {rows:,}.")
    if len(array) == 0:
        raise ValueError(f"{name} is empty but must have one row per participant.")
    return array


def _as_floats(name: str, array: NDArray[Any]) -> Floats:
    if array.dtype.kind not in "biuf":
        # Conversion alone would read text such as "3" as a number, and dates as nanoseconds.
        numeric = np.array([_is_number(value) for value in array])
        absent = np.array([_is_null(value) for value in array])
        if not (numeric | absent).all():
            _refuse(name, array, numeric | absent, "a number")
        array = np.where(absent, np.nan, array)
    # Numba would compile every kernel again for read-only or strided arrays.
    return array.astype(np.float64, copy=not array.flags.carray)


def _is_number(value: object) -> bool:
    return isinstance(value, Real | Decimal | np.bool_) and not isinstance(value, np.timedelta64)


def _is_null(value: object) -> bool:
    # pandas' NA is known by name because importing pandas takes a quarter of a second.
    return value is None or type(value).__name__ == "NAType"


def _refuse(name: str, array: NDArray[Any], valid: Flags, expected: str) -> NoReturn:
    row = int(valid.argmin())
    value = array[row]
    shown = repr(str(value)) if isinstance(value, str) else str(value)
    raise ValueError(
        f"{name}[{row}] is {'missing' if shown == 'nan' else shown} but must be {expected} "
        f"({np.count_nonzero(~valid):,} of {len(array):,} rows affected). "
        "Correct or drop those rows."
    )
