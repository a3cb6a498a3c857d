"""Which columns enter a model, and the imputation and scaling learnt from training rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np

from prodromal.models.cox_solver import linear_predictor
from prodromal.stats.compute import kernel, summing_kernel
from prodromal.stats.inputs import Flags, Floats, Integers, numbers

# Columns by name: a Polars or pandas frame, an Arrow table, or a dict of columns.
Table: TypeAlias = Any


@dataclass(frozen=True)
class Design:
    """A model's terms: `values`, then `indicators`.

    Each of `values` is a numeric column, whose gaps are filled with the training median.
    `indicators` maps a new term's name to columns; the term is 1 where any of them is missing.
    Those columns need not be among `values`, which gives a model of availability alone.

        Design(["age", "female", "ecog_mean", "ecog_gap"],
               {"age_missing": ["age"], "dyad_missing": ["ecog_mean", "ecog_gap"]})
    """

    values: Sequence[str]
    indicators: Mapping[str, Sequence[str]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        lists = [self.values, *self.indicators.values()]
        if any(isinstance(names, str) for names in lists) or not all(map(len, lists[1:])):
            raise ValueError("Give values and each indicator as a list of names, such as ['age'].")
        if not self.terms:
            raise ValueError("A design needs at least one value or indicator.")
        if repeated := sorted({term for term in self.terms if self.terms.count(term) > 1}):
            raise ValueError(f"A design lists {repeated} more than once. Name each term once.")

    @property
    def terms(self) -> list[str]:
        """The terms' names, in the order of the coefficients."""
        return [*self.values, *self.indicators]

    @property
    def columns(self) -> list[str]:
        """Every column that the terms read."""
        sources = [name for names in self.indicators.values() for name in names]
        return list(dict.fromkeys([*self.values, *sources]))

    def matrix(self, data: Table, rows: int | None = None) -> Floats:
        """The terms as [term, row], with NaN for a missing value."""
        columns = read_columns(data, self.columns, rows)
        flags = [
            np.isnan([columns[name] for name in names]).any(axis=0)
            for names in self.indicators.values()
        ]
        return np.array([*(columns[name] for name in self.values), *flags], dtype=np.float64)


@dataclass(frozen=True)
class FittedPipeline:
    """Imputation, scaling and Cox coefficients, as plain numbers in the order of `terms`.

    Risk is the sum of coefficient × (value − mean) / scale, a missing value taking the median.
    A term that was constant or wholly missing in training has scale 1 and coefficient 0.
    `dataclasses.asdict` gives JSON, and `FittedPipeline(**saved)` reads it back.
    """

    values: list[str]
    indicators: dict[str, list[str]]
    medians: list[float]
    means: list[float]
    scales: list[float]
    coefficients: list[float]
    penalty: float
    l1_ratio: float

    @property
    def terms(self) -> list[str]:
        """The names of the values, then of the indicators."""
        return [*self.values, *self.indicators]

    def predict(self, data: Table) -> Floats:
        """Each row's log hazard ratio against the average training row."""
        raw = Design(self.values, self.indicators).matrix(data)
        scaling = np.column_stack((self.medians, self.means, self.scales)).astype(np.float64)
        coefficients = np.array([self.coefficients], dtype=np.float64)
        if not len(raw) == len(scaling) == coefficients.size:
            raise ValueError("The pipeline needs one median, mean, scale and coefficient per term.")
        x = standardise(raw, scaling, np.arange(raw.shape[1]))
        risk: Floats = linear_predictor(x, coefficients)[0]
        return risk


def read_columns(data: Table, names: Sequence[str], rows: int | None) -> dict[str, Floats]:
    """Named numeric columns of one length, with NaN for a missing value."""
    present: Any = getattr(data, "column_names", getattr(data, "columns", data))
    if not hasattr(data, "columns") and not isinstance(data, Mapping):
        raise ValueError("data must be a data frame, an Arrow table or a dict of columns.")
    columns = {}
    for name in names:
        if name not in present:
            raise ValueError(f"The data have no column {name!r}. They have {list(present)}.")
        columns[name] = numbers(name, data[name], rows=rows, missing=True)
        rows = len(columns[name])
    return columns


def learn_scaling(raw: Floats, training: Flags) -> Floats:
    """Median, then mean and standard deviation after imputation, as [training set, term, 3]."""
    # Infinity sorts last, as NaN does, and NumPy sorts it several times faster.
    return _learn_scaling(raw, np.fmin(raw, np.inf).argsort(axis=1), training)


@summing_kernel
def _learn_scaling(raw: Floats, ascending: Integers, training: Flags) -> Floats:
    width, rows = raw.shape
    scaling = np.zeros((len(training), width, 3))
    kept, ordered = np.empty(rows + 1), np.empty(rows)
    sizes = np.zeros(len(training), np.int64)
    for fit in range(len(training)):
        for i in range(rows):
            sizes[fit] += training[fit, i]
    for j in range(width):
        recorded = 0
        for i in range(rows):
            ordered[i] = raw[j, ascending[j, i]]
            recorded += not np.isnan(ordered[i])
        for fit in range(len(training)):
            count = 0
            for i in range(recorded):
                kept[np.uint64(count)] = ordered[i]
                count += training[fit, np.uint64(ascending[j, i])]
            if count == 0 or kept[0] == kept[count - 1]:
                # Set exactly: rounding in a mean would otherwise be scaled up into a predictor.
                scaling[fit, j, 0] = scaling[fit, j, 1] = kept[0] if count else 0.0
                scaling[fit, j, 2] = 1.0
                continue
            median = (kept[(count - 1) // 2] + kept[count // 2]) / 2
            total = squares = 0.0
            for i in range(count):
                deviation = kept[i] - median
                total += deviation
                squares += deviation * deviation
            shift = total / sizes[fit]
            scaling[fit, j, 0], scaling[fit, j, 1] = median, median + shift
            scaling[fit, j, 2] = np.sqrt(squares / sizes[fit] - shift * shift)
    return scaling


@kernel
def standardise(raw: Floats, scaling: Floats, rows: Integers) -> Floats:
    """The given rows, imputed and scaled, as [term, row]."""
    x = np.empty((len(raw), len(rows)))
    for j in range(len(raw)):
        median, mean, factor = scaling[j, 0], scaling[j, 1], 1 / scaling[j, 2]
        for i in range(len(rows)):
            value = raw[j, np.uint64(rows[i])]
            x[j, i] = ((median if np.isnan(value) else value) - mean) * factor
    return x
