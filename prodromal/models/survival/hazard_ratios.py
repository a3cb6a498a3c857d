"""Unpenalised Cox regression: hazard ratios, their intervals and their tests."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from prodromal.models.inputs.columns import Table, read_columns
from prodromal.models.inputs.matrix import MAX_PREDICTORS, NEGLIGIBLE
from prodromal.models.survival.hazard_ratios_solver import RiskSets, maximise, risk_sets
from prodromal.stats import Estimate, NotEstimableError
from prodromal.stats.inputs import Column, Floats, labels, numbers, outcome, real_number
from prodromal.stats.pooling import Coefficients, Significance, significance


@dataclass(frozen=True)
class CoxRegression(Coefficients):
    """A fitted model. `coefficients` are log hazard ratios per unit of each of `terms`."""

    loglik: float
    null_loglik: float
    n: int
    events: int
    _columns: list[Floats] = field(repr=False)
    _sets: RiskSets = field(repr=False)

    def likelihood_ratio(self, terms: str | Sequence[str]) -> Significance:
        """Test this model against the one without `terms`, refitted to the very same rows."""
        dropped = self.positions(terms)
        kept = [j for j in range(len(self.terms)) if j not in dropped]
        reduced = self.null_loglik
        if kept:
            columns, names = [self._columns[j] for j in kept], [self.terms[j] for j in kept]
            reduced = maximise(columns, self._sets, _named(names)).loglik
        return significance(max(0.0, 2 * (self.loglik - reduced)), len(dropped))

    def against(self, smaller: "CoxRegression") -> Significance:
        """The likelihood-ratio test against a special case of this model, on the same rows."""
        added = self.beyond(smaller)
        return significance(max(0.0, 2 * (self.loglik - smaller.loglik)), len(added))

    def beyond(self, smaller: "CoxRegression") -> Floats:
        """The sums of this model's coefficients that a special case of it holds at 0, one to a row.

        Nesting is judged from the columns, not their names, so a line is inside its spline.
        """
        layouts = [(*fit._sets.timeline, fit._sets.bounds, fit.n) for fit in (self, smaller)]
        if not all(map(np.array_equal, *layouts)):
            raise ValueError("The models must be fitted to the same rows, with the same strata.")
        x, inner = (np.array(fit._columns).T for fit in (self, smaller))
        x, inner = x - x.mean(axis=0), inner - inner.mean(axis=0)
        scales, size = x.std(axis=0), len(smaller.terms)
        recipe = np.linalg.lstsq(x / scales, inner)[0]
        unexplained = (inner - x / scales @ recipe).std(axis=0) / inner.std(axis=0)
        if size >= len(self.terms) or unexplained.max() > NEGLIGIBLE:
            raise NotEstimableError("The reference is not a special case of the larger model.")
        sums: Floats = np.linalg.qr(recipe, mode="complete").Q.T[size:] * scales
        return sums


def cox_regression(
    data: Table, time: Column, event: Column, terms: Sequence[str], strata: Column | None = None
) -> CoxRegression:
    """Fit the columns `terms` of `data` by maximum partial likelihood, with Efron ties.

    Each label of `strata` has a baseline hazard of its own. A missing value is refused, never
    dropped unseen. A column that is constant, collinear or separates the events raises
    `NotEstimableError`, which names it.
    """
    if isinstance(terms, str) or not 0 < len(set(terms)) == len(terms) <= MAX_PREDICTORS:
        raise ValueError(
            f"terms must list from 1 to {MAX_PREDICTORS:,} different columns, such as ['age']."
        )
    times, events = outcome(time, event)
    columns = list(read_columns(data, terms, len(times)).values())
    for name, column in zip(terms, columns, strict=True):
        # argmax stops at the first NaN, and is quicker than a second full check.
        if math.isnan(column[column.argmax()]):
            numbers(name, column)
    membership = None if strata is None else labels("strata", strata, rows=len(times))[1]
    if not events.any():
        raise NotEstimableError("There are no events, so a Cox model cannot be fitted.")
    sets = risk_sets(times, events, membership)
    optimum = maximise(columns, sets, _named(terms))
    return CoxRegression(list(terms), *optimum, len(times), int(events.sum()), columns, sets)


def hazard_ratio(fit: Coefficients, term: str | Mapping[str, float], per: float = 1.0) -> Estimate:
    """The hazard ratio for `per` more of `term`, from a Cox model or from several pooled.

    A mapping changes several columns at once, each by its own amount.
    """
    if not real_number("per", per):
        raise ValueError("per is 0 but must be above 0.")
    changes = {term: 1.0} if isinstance(term, str) else term
    log = fit.estimate({name: per * change for name, change in changes.items()})
    with np.errstate(over="ignore"):
        return Estimate(*map(float, np.exp([log.estimate, log.low, log.high])))


def _named(terms: Sequence[str]) -> list[str]:
    return [f"column {term!r}" for term in terms]
