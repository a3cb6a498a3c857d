"""Inference on a model's coefficients, from one fit or pooled over imputations by Rubin's rules."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, fdtrc, stdtrit

from prodromal.stats.bootstrap import Estimate
from prodromal.stats.inputs import Floats


class Significance(NamedTuple):
    """A test that `df` coefficients are all 0.

    `chi2 / df` is referred to an F distribution with `denominator_df`. When that is infinite, as
    it is without imputation, this is the χ² test.
    """

    chi2: float
    df: int
    p_value: float
    denominator_df: float = np.inf


def significance(chi2: float, df: int, denominator_df: float = np.inf) -> Significance:
    """The test that a statistic and its degrees of freedom give."""
    p = chdtrc(df, chi2) if denominator_df == np.inf else fdtrc(df, denominator_df, chi2 / df)
    return Significance(float(chi2), df, float(p), float(denominator_df))


@dataclass(frozen=True)
class Coefficients:
    """Estimates in the order of `terms`, which are taken to be normal with this covariance."""

    terms: list[str]
    coefficients: Floats
    covariance: Floats

    @property
    def standard_errors(self) -> Floats:
        return np.sqrt(np.diag(self.covariance))

    def estimate(self, term: str | Mapping[str, float]) -> Estimate:
        """A coefficient, or a sum of coefficients with these weights, and its 95% interval."""
        named = {term: 1.0} if isinstance(term, str) else term
        weights = np.zeros(len(self.terms))
        weights[self.positions(list(named))] = list(named.values())
        value, variance = weights @ self.coefficients, weights @ self.covariance @ weights
        margin = stdtrit(self._degrees_of_freedom(weights), 0.975) * np.sqrt(variance)
        return Estimate(float(value), float(value - margin), float(value + margin))

    def wald(self, terms: str | Sequence[str]) -> Significance:
        """The Wald test that the coefficients of `terms` are all 0."""
        at = self.positions(terms)
        tested = self.coefficients[at]
        chi2 = tested @ np.linalg.solve(self.covariance[np.ix_(at, at)], tested)
        return significance(float(chi2), len(at))

    def sums(self, weights: Floats) -> "Coefficients":
        """One fit's weighted sums of coefficients, as new terms: one for each row of `weights`."""
        names = [f"sum {row + 1}" for row in range(len(weights))]
        covariance = weights @ self.covariance @ weights.T
        return Coefficients(names, weights @ self.coefficients, covariance)

    def positions(self, terms: str | Sequence[str]) -> list[int]:
        """Where one term, or each of several, stands among `self.terms`."""
        names = [terms] if isinstance(terms, str) else list(dict.fromkeys(terms))
        if not names or not set(names) <= set(self.terms):
            raise ValueError(f"Asked for {names}, but the model's terms are {self.terms}.")
        return [self.terms.index(name) for name in names]

    def _degrees_of_freedom(self, weights: Floats) -> float:
        return np.inf


@dataclass(frozen=True)
class Pooled(Coefficients):
    """Coefficients pooled over imputations. `covariance` is `within` plus `between`.

    `between` is the covariance of the estimates across imputations, times 1 + 1/`imputations`.
    """

    within: Floats
    between: Floats
    imputations: int
    complete_df: float

    @property
    def df(self) -> Floats:
        """Each coefficient's degrees of freedom (Barnard and Rubin, Biometrika 1999;86:948)."""
        return np.array([self._degrees_of_freedom(unit) for unit in np.eye(len(self.terms))])

    @property
    def missing_share(self) -> Floats:
        """The share of each coefficient's variance that is due to the missing values."""
        return np.diag(self.between) / np.diag(self.covariance)

    def wald(self, terms: str | Sequence[str]) -> Significance:
        """For one term, the t test that matches its interval. For several, the test D1.

        D1 is from Li, Raghunathan and Rubin (JASA 1991;86:1065). A few imputations cannot estimate
        a whole matrix, so it inflates `within` by the terms' average increase in variance.
        """
        at = self.positions(terms)
        if len(at) == 1:
            return significance(super().wald(terms).chi2, 1, self.df[at[0]])
        k, tested, within = len(at), self.coefficients[at], self.within[np.ix_(at, at)]
        increase = np.trace(np.linalg.solve(within, self.between[np.ix_(at, at)])) / k
        chi2 = tested @ np.linalg.solve(within, tested) / (1 + increase)
        t, ratio = k * (self.imputations - 1), 1 / increase if increase > 1e-12 else np.inf
        if t > 4:
            return significance(chi2, k, 4 + (t - 4) * (1 + (1 - 2 / t) * ratio) ** 2)
        return significance(chi2, k, t * (1 + 1 / k) * (1 + ratio) ** 2 / 2)

    def _degrees_of_freedom(self, weights: Floats) -> float:
        share = (weights @ self.between @ weights) / (weights @ self.covariance @ weights)
        observed = (1 - 2 / (self.complete_df + 3)) * self.complete_df * (1 - share)
        reciprocal = float(share**2 / (self.imputations - 1) + 1 / observed)
        return 1 / reciprocal if reciprocal else np.inf


def pool(fits: Sequence[Coefficients], complete_df: float = np.inf) -> Pooled:
    """Combine one model's fits to several imputed data sets by Rubin's rules.

    `complete_df` is the residual degrees of freedom had nothing been missing: for a Cox model,
    events minus coefficients. Pool log hazard ratios, never the ratios.
    """
    if len(fits) < 2:
        raise ValueError(f"Pooling needs fits to 2 or more imputations but was given {len(fits)}.")
    if other := next((fit for fit in fits if fit.terms != fits[0].terms), None):
        raise ValueError(
            f"Every fit must have the same terms, but one has {fits[0].terms} and another "
            f"{other.terms}."
        )
    if not complete_df > 0:
        raise ValueError(f"complete_df is {complete_df!r} but must be above 0.")
    estimates = np.array([fit.coefficients for fit in fits], dtype=np.float64)
    within = np.mean([fit.covariance for fit in fits], axis=0)
    if not (np.isfinite(estimates).all() and np.isfinite(within).all() and within.diagonal().all()):
        raise ValueError("Every fit must have finite coefficients, with variances above 0.")
    between = (1 + 1 / len(fits)) * np.atleast_2d(np.cov(estimates, rowvar=False))
    mean = estimates.mean(axis=0)
    return Pooled(fits[0].terms, mean, within + between, within, between, len(fits), complete_df)
