"""The linear mixed model with a random intercept for each group."""

from typing import Any, Literal, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from prodromal.models.inputs.matrix import read_matrix
from prodromal.models.mixed.intercept_solver import (
    first_dependent,
    group_sums,
    select_by_bic,
    solve,
)
from prodromal.stats import NotEstimableError
from prodromal.stats.inputs import Column, Floats, labels, numbers


class RandomIntercept(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """y = intercept + X @ coef + a normal effect for each group + noise, by maximum likelihood.

    X holds no column of ones, and is None for a model of the intercept alone. `select="bic"`
    chooses columns stepwise and gives the others a coefficient of 0. `missing="drop"` leaves out
    rows with a missing X or y, before any choice, so that all candidates share their rows.

    A fit sets `coef_`, `intercept_`, `loglik_`, `bic_`, `group_variance_`, `residual_variance_`,
    `boundary_` (the group variance is 0, which is a valid result), `support_` (the columns used),
    `n_dropped_`, and `groups_` with their predicted `group_effects_`.
    """

    def __init__(
        self, select: Literal["bic"] | None = None, missing: Literal["raise", "drop"] = "raise"
    ) -> None:
        self.select = select
        self.missing = missing

    def fit(self, X: Any, y: Column, groups: Column) -> Self:
        if self.select not in (None, "bic"):
            raise ValueError(f"select is {self.select!r} but must be None or 'bic'.")
        if self.missing not in ("raise", "drop"):
            raise ValueError(f"missing is {self.missing!r} but must be 'raise' or 'drop'.")
        drops = self.missing == "drop"
        outcome = numbers("y", y, missing=drops)
        matrix, names = _columns(X, len(outcome), drops)
        named, group = labels("groups", groups, rows=(given := len(outcome)))
        if drops:
            complete = ~np.isnan(matrix.sum(axis=1) + outcome)
            if not complete.any():
                raise NotEstimableError("Every row has a missing value.")
            matrix, outcome = matrix[complete], outcome[complete]
            present, group = np.unique_inverse(group[complete])
            named = [named[position] for position in present]

        sums = group_sums(matrix, outcome, group)
        if not self.select and (position := first_dependent(sums)) is not None:
            raise NotEstimableError(
                f"{[*names, 'y'][position]} is constant or a combination of the columns before it."
            )
        columns = select_by_bic(sums) if self.select else np.arange(len(names))
        if (fit := solve(sums, columns)) is None:
            raise NotEstimableError(
                "The model fits the rows within each group exactly, so its likelihood has no "
                "maximum. y may be recorded once for a group and repeated on its rows."
            )
        self.support_ = np.zeros(len(names), np.bool_)
        self.coef_: Floats = np.zeros(len(names))
        self.support_[columns], self.coef_[columns] = True, fit.coefficients
        self.intercept_, self.loglik_, self.bic_ = fit.intercept, fit.loglik, fit.bic
        self.residual_variance_ = fit.residual_variance
        self.group_variance_, self.boundary_ = fit.ratio * fit.residual_variance, fit.ratio == 0
        self.n_dropped_, self.groups_ = given - len(outcome), named
        contrast = np.concatenate(([0], -self.coef_, [1]))
        residuals = sums.means @ contrast + sums.origin @ contrast - fit.intercept
        self.group_effects_: Floats = residuals * (1 - 1 / (1 + sums.counts * fit.ratio))
        if names:
            validate_data(self, X, skip_check_array=True)
        return self

    def predict(self, X: Any, groups: Column | None = None) -> Floats:
        """From the fixed effects, plus the predicted effect of each of `groups` that was fitted.

        That effect is learnt from all of the group's rows, so leave `groups` out to forecast one.
        """
        check_is_fitted(self)
        matrix, names = _columns(X, None if groups is None else len(groups), False)
        if len(names) != len(self.coef_):
            raise ValueError(f"X has {len(names)} columns but the model has {len(self.coef_)}.")
        if names:
            validate_data(self, X, reset=False, skip_check_array=True)
        predicted: Floats = matrix @ self.coef_ + self.intercept_
        if groups is not None:
            effects = dict(zip(self.groups_, self.group_effects_, strict=True))
            named, group = labels("groups", groups, rows=len(matrix))
            predicted += np.array([effects.get(name, 0.0) for name in named])[group]
        return predicted


def _columns(X: Any, rows: int | None, missing: bool) -> tuple[Floats, list[str]]:
    if X is None and rows is None:
        raise ValueError("Give X or groups, to say how many rows to predict.")
    matrix: Floats
    if X is None:
        matrix, names = np.empty((rows or 0, 0)), list[str]()
    elif np.shape(X)[1:] == (0,):
        matrix, names = np.empty((len(X), 0)), []
    else:
        matrix, names = read_matrix(X, missing=missing)
    if rows is not None and len(matrix) != rows:
        raise ValueError(f"X has {len(matrix):,} rows but the other columns have {rows:,}.")
    return matrix, names
