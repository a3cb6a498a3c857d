"""A linear mixed model of a score over time, with a random intercept and slope per participant."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from prodromal.models.inputs.coding import design_matrix
from prodromal.models.inputs.columns import Table, any_gap, read_columns, take
from prodromal.models.inputs.formula import Formula
from prodromal.models.inputs.matrix import NEGLIGIBLE
from prodromal.stats import NotEstimableError
from prodromal.stats.errors import ConvergenceError
from prodromal.stats.inputs import Floats, Integers, labels
from prodromal.stats.pooling import Coefficients

INTERCEPT = "Intercept"
MAX_TERMS = 200
# A simpler covariance whose deviance is within this of the best is the optimum, on the boundary.
SAME_DEVIANCE = 1e-5
# A residual variance below this share of the score's is rounding error.
LEAST_VARIANCE = 1e-10


@dataclass(frozen=True)
class MixedModel(Coefficients):
    """A maximum-likelihood fit. `terms` are the fixed effects, `Intercept` first.

    `random` is the covariance of the participants' intercepts, at time 0, and slopes. `boundary`
    says that it is singular: a variance is 0, or the two are perfectly correlated. `dropped`
    counts the rows left out for a missing value.
    """

    random: Floats
    residual_sd: float
    loglik: float
    boundary: bool
    rows: int
    participants: int
    dropped: int


def mixed_model(data: Table, formula: str, *, time: str, participant: str) -> MixedModel:
    """Fit a formula such as `"mmse ~ years * log2(ptau217) + age"` to one row per visit.

    Each label in the column `participant` has a random intercept and a random slope in the column
    `time`, freely correlated. A fit that does not converge raises `ConvergenceError`.
    """
    left, tilde, right = formula.partition("~")
    if not (tilde and (score := left.strip())):
        raise ValueError(f"The formula {formula!r} must start with the score, as in 'mmse ~ age'.")
    variables = Formula(right).variables
    columns = read_columns(data, [score, time, *variables], None, set(variables) - {score, time})
    rows = len(columns[score])
    # Only checked here: read as floats, ids beyond 2**53 would merge.
    read_columns(data, [participant], rows, text=[participant])
    _, everyone = labels(participant, data[participant], rows=rows)
    complete = ~any_gap(columns, list(columns))
    columns, (_, person) = take(columns, complete), np.unique_inverse(everyone[complete])
    _require_repeats(columns[time], person, time)
    design = design_matrix(right, columns)
    if len(terms := design.names) > MAX_TERMS:
        raise NotEstimableError(f"A mixed model may have at most {MAX_TERMS} fixed effects.")
    names, table = [score, time, *terms], np.column_stack((columns[score], columns[time], design.x))

    # Standard units make the optimiser's tolerances mean the same for every score and clock.
    centres, scales = table.mean(axis=0), table.std(axis=0)
    if not (ranges := np.ptp(table, axis=0)).all():
        raise NotEstimableError(f"{names[ranges.argmin()]} is constant, so no model can be fitted.")
    table = (table - centres) / scales
    y, x = table[:, 0], np.column_stack((np.ones(len(table)), table[:, 2:]))
    z = np.column_stack((x[:, 0], table[:, 1]))
    _refuse_collinear(np.column_stack((x, y)), [INTERCEPT, *terms, score])
    fit, boundary = _Profile(y, x, z, person).optimum()
    if not boundary:
        fit = _statsmodels(y, x, z, person, fit)

    fixed = scales[0] * _to_given_units(centres[2:], scales[2:])
    random = scales[0] * _to_given_units(centres[1:2], scales[1:2])
    return MixedModel(
        terms=[INTERCEPT, *terms],
        coefficients=fixed @ fit.coefficients + centres[0] * np.eye(len(fixed))[0],
        covariance=fixed @ fit.covariance @ fixed.T,
        random=fit.variance * (random @ fit.factor) @ (random @ fit.factor).T,
        residual_sd=float(scales[0] * np.sqrt(fit.variance)),
        loglik=float(fit.loglik - len(y) * np.log(scales[0])),
        boundary=boundary,
        rows=len(y),
        participants=int(person.max()) + 1,
        dropped=int((~complete).sum()),
    )


@dataclass(frozen=True)
class _Fit:
    """In standard units. The random effects' covariance is `variance * factor @ factor.T`."""

    coefficients: Floats
    covariance: Floats
    factor: Floats
    variance: float
    loglik: float


class _Profile:
    """The likelihood as a function of the random effects' Cholesky factor alone.

    statsmodels loops over participants in Python, and fails or returns zeros where the random
    effects' covariance is singular. This gives it a start, and gives the fit on that boundary.
    """

    def __init__(self, y: Floats, x: Floats, z: Floats, person: Integers) -> None:
        both = np.column_stack((x, y))
        self._rows, self._gram = len(y), both.T @ both
        self._zz, self._zx = (np.zeros((person.max() + 1, 2, m.shape[1])) for m in (z, both))
        np.add.at(self._zz, person, z[:, :, None] * z[:, None])
        np.add.at(self._zx, person, z[:, :, None] * both[:, None])

    def at(self, entries: Floats) -> _Fit:
        """Generalised least squares, given the factor's first entries; the rest are 0."""
        factor = np.zeros((2, 2))
        factor.flat[[0, 2, 3][: len(entries)]] = entries
        lower = np.linalg.cholesky(np.eye(2) + factor.T @ self._zz @ factor)
        explained = factor.T @ self._zx
        explained[:, 0] /= lower[:, 0, :1]
        explained[:, 1] = (explained[:, 1] - lower[:, 1, :1] * explained[:, 0]) / lower[:, 1, 1:]
        stacked = explained.reshape(-1, len(self._gram))
        gram = self._gram - stacked.T @ stacked
        inverse = np.linalg.pinv(gram[:-1, :-1], hermitian=True)
        coefficients = inverse @ gram[:-1, -1]
        variance = (gram[-1, -1] - coefficients @ gram[:-1, -1]) / self._rows
        if not variance > LEAST_VARIANCE:
            raise ConvergenceError(
                "The mixed model did not converge: each participant's scores lie on a straight "
                "line, which leaves no residual variance. The score may be recorded once and "
                "repeated at every visit."
            )
        spread = np.log(lower[:, 0, 0] * lower[:, 1, 1]).sum()
        loglik = -spread - self._rows / 2 * (1 + np.log(2 * np.pi * variance))
        return _Fit(coefficients, variance * inverse, factor, variance, loglik)

    def optimum(self) -> tuple[_Fit, bool]:
        """The best fit, and whether the random effects' covariance is singular there."""
        full = max(self._climb([1, 0, 1]), self._climb([1, 0.5, 0.2]), key=lambda fit: fit.loglik)
        directions, sizes, _ = np.linalg.svd(full.factor)
        for simpler in (self.at(np.zeros(0)), self._climb(sizes[0] * directions[:, 0])):
            if 2 * (full.loglik - simpler.loglik) < SAME_DEVIANCE:
                return simpler, True
        return full, False

    def _climb(self, start: Sequence[float] | Floats) -> _Fit:
        found = minimize(
            lambda entries: -self.at(entries).loglik / self._rows,
            start,
            method="BFGS",
            jac="3-point",
            options={"gtol": 1e-7},
        )
        # BFGS also stops, without claiming success, when rounding hides any further gain.
        if not np.abs(found.jac).max() < 1e-4:
            raise ConvergenceError(f"The mixed model did not converge. {found.message}")
        return self.at(found.x)


def _statsmodels(y: Floats, x: Floats, z: Floats, person: Integers, start: _Fit) -> _Fit:
    from statsmodels.regression.mixed_linear_model import MixedLM, MixedLMParams
    from statsmodels.tools.sm_exceptions import ConvergenceWarning

    params = MixedLMParams.from_components(start.coefficients, start.factor @ start.factor.T)
    with warnings.catch_warnings():
        # Its warnings are about convergence and the boundary, which are judged here instead.
        warnings.simplefilter("ignore", ConvergenceWarning)
        fit = MixedLM(y, x, person, z).fit(params, reml=False, method="bfgs", gtol=1e-4)
    covariance = np.asarray(fit.cov_params())[: x.shape[1], : x.shape[1]]
    if not (fit.converged and np.linalg.eigvalsh(covariance)[0] > 0):
        raise ConvergenceError(
            "The mixed model did not converge in statsmodels. There may be too few visits per "
            "participant to tell their slopes from noise."
        )
    factor = np.linalg.cholesky(np.asarray(fit.cov_re_unscaled))
    return _Fit(np.asarray(fit.fe_params), covariance, factor, fit.scale, fit.llf)


def _require_repeats(time: Floats, person: Integers, name: str) -> None:
    """Two times fix a participant's line exactly, so only more can separate slopes from noise."""
    visits = np.bincount(np.unique(np.column_stack((person, time)), axis=0)[:, 0].astype(np.int64))
    if np.count_nonzero(visits > 2) < 2:
        raise NotEstimableError(
            f"A random slope needs at least 2 participants with complete rows at 3 or more values "
            f"of {name}, but there are {np.count_nonzero(visits > 2)}."
        )


def _refuse_collinear(columns: Floats, names: list[str]) -> None:
    pivots = np.zeros(len(names))
    triangle = np.linalg.qr(columns / np.sqrt(len(columns))).R
    pivots[: len(triangle)] = np.abs(triangle.diagonal())
    if len(dependent := np.flatnonzero(pivots < NEGLIGIBLE)):
        raise NotEstimableError(
            f"{names[dependent[0]]} is a combination of the model's other terms. Drop one of them."
        )


def _to_given_units(centres: Floats, scales: Floats) -> Floats:
    """The matrix that turns an intercept and slopes on standardised columns into plain ones."""
    matrix = np.diag(np.concatenate(([1], 1 / scales)))
    matrix[0, 1:] = -centres / scales
    return matrix
