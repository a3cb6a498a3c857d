"""The elastic-net Cox estimator."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, validate_data

from prodromal.models.inputs.matrix import read_matrix
from prodromal.models.survival.cox_solver import (
    join_strata,
    linear_predictor,
    solve_path,
)
from prodromal.models.survival.identifiability import refuse_redundant, refuse_separation
from prodromal.stats import NotEstimableError, harrell_c
from prodromal.stats.compute import kernel
from prodromal.stats.errors import ConvergenceError
from prodromal.stats.inputs import Flags, Floats, Integers, numbers, outcome, real_number
from prodromal.stats.timeline import sort_follow_up

TOLERANCE = 1e-7
# A log hazard ratio this large across a column's range is checked for being infinite in truth.
SUSPICIOUS_EFFECT = 10


class ElasticNetCox(BaseEstimator):  # type: ignore[misc]
    """Cox regression with Breslow ties, minimising

        −loglik / n + penalty × (l1_ratio × ‖β‖₁ + (1 − l1_ratio) / 2 × ‖β‖²).

    X is used as given, so scale it first. y is a structured array of (event, time), as in
    scikit-survival. With `penalty=0`, a constant, collinear or separating column is refused by
    name. A fit that does not converge raises `ConvergenceError`.
    """

    def __init__(self, penalty: float = 0.01, l1_ratio: float = 0.5) -> None:
        self.penalty = penalty
        self.l1_ratio = l1_ratio

    def fit(self, X: Any, y: Any) -> Self:
        """Set `coef_`, the log hazard ratio per unit of each column."""
        penalty = real_number("penalty", self.penalty)
        self.coef_: Floats = self.path(X, y, [penalty])[0]
        validate_data(self, X, skip_check_array=True)
        return self

    def path(self, X: Any, y: Any, penalties: Sequence[float]) -> Floats:
        """Coefficients as [penalty, column], in the order given. The estimator is not changed."""
        l1_ratio = real_number("l1_ratio", self.l1_ratio, maximum=1)
        strengths = np.array([real_number("penalty", p) for p in numbers("penalties", penalties)])
        time, event = _split_outcome(y)
        matrix, names = read_matrix(X)
        if len(matrix) != len(time):
            raise ValueError(f"X has {len(matrix):,} rows but y has {len(time):,}.")
        if not event.any():
            raise NotEstimableError("y has no events, so a Cox model cannot be fitted.")
        timeline = sort_follow_up(time, event).at_events()
        sets = join_strata([timeline])
        x = _centred_columns(matrix, sets.rows)

        unpenalised = not strengths.all()
        if unpenalised:
            refuse_redundant(x, names)
        downwards = np.argsort(-strengths)
        try:
            path = solve_path(x, sets, strengths[downwards], l1_ratio, TOLERANCE)
        except ConvergenceError:
            if unpenalised:
                refuse_separation(x, timeline, names)
            raise
        if unpenalised and np.abs(path[-1]) @ np.ptp(x, axis=1) > SUSPICIOUS_EFFECT:
            refuse_separation(x, timeline, names)
        return path[np.argsort(downwards)]

    def predict(self, X: Any) -> Floats:
        """The linear predictor, `X @ coef_`. Higher means an earlier event."""
        check_is_fitted(self)
        matrix, _ = read_matrix(X)
        validate_data(self, X, reset=False, skip_check_array=True)
        risk: Floats = linear_predictor(np.ascontiguousarray(matrix.T), self.coef_[None])[0]
        return risk

    def score(self, X: Any, y: Any) -> float:
        """Harrell's C of the predictions."""
        return harrell_c(*_split_outcome(y), self.predict(X)).c


def _split_outcome(y: Any) -> tuple[Floats, Flags]:
    fields = y.dtype.names if isinstance(y, np.ndarray) else None
    if fields is None or len(fields) != 2:
        raise ValueError(
            "y must be a structured array whose fields are the event, then the time, such as "
            "numpy.rec.fromarrays([event, time])."
        )
    return outcome(y[fields[1]], y[fields[0]])


@kernel
def _centred_columns(matrix: Floats, rows: Integers) -> Floats:
    """`matrix[rows].T`, centred. Taking off one row first leaves a constant column exactly 0."""
    width = matrix.shape[1]
    x, origin, total = np.empty((width, len(rows))), matrix[rows[0]], np.zeros(width)
    for i, row in enumerate(rows):
        for j in range(width):
            x[j, i] = matrix[row, j] - origin[j]
            total[j] += x[j, i]
    for j in range(width):
        mean = total[j] / len(rows)
        for i in range(len(rows)):
            x[j, i] -= mean
    return x
