"""The X that an estimator is given, as a checked matrix."""

from typing import Any

import numpy as np

from prodromal.stats.inputs import Floats, numbers

# The solvers hold a dense predictor × predictor matrix.
MAX_PREDICTORS = 2000
# Shares of a column's standard deviation below this are taken for rounding.
NEGLIGIBLE = 1e-6


def read_matrix(X: Any, *, missing: bool = False) -> tuple[Floats, list[str]]:
    """X as finite floats (with `missing`, NaN too), and what to call each column in an error."""
    headers = getattr(X, "column_names", getattr(X, "columns", None))
    if headers is None:
        matrix = np.asarray(X.tolist() if isinstance(X, np.ma.MaskedArray) else X)
        shape = matrix.shape
    else:
        shape = X.shape
    if len(shape) != 2 or 0 in shape:
        raise ValueError(f"X must have rows and columns but has shape {shape}.")
    names = [f"column {header!r}" for header in (range(shape[1]) if headers is None else headers)]
    if headers is None and matrix.dtype.kind in "biuf" and np.isfinite(matrix).all():
        return np.require(matrix, np.float64, ["C", "W"]), names
    columns = matrix.T if headers is None else [X[header] for header in headers]
    named = zip(names, columns, strict=True)
    checked = [numbers(f"X, {name}", column, missing=missing) for name, column in named]
    return np.column_stack(checked), names
