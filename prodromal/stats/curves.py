"""Kaplan-Meier curves and the log-rank test."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, ndtri

from prodromal.stats.errors import NotEstimableError
from prodromal.stats.inputs import Column, Floats, Integers, labels, numbers, outcome
from prodromal.stats.timeline import TIE_TOLERANCE, sort_follow_up

MAX_GROUPS = 1000


@dataclass(frozen=True)
class SurvivalCurve:
    """One entry per distinct time, ascending. The curve is 1 before the first, and steps at each.

    `low` and `high` are the pointwise 95% interval. It is NaN once the curve reaches 0.
    """

    time: Floats
    survival: Floats
    low: Floats
    high: Floats
    at_risk: Integers
    events: Integers
    censored: Integers

    def number_at_risk(self, times: Column) -> Integers:
        """How many people are followed up to each of `times` or beyond."""
        position = np.searchsorted(self.time, numbers("times", times) * (1 - TIE_TOLERANCE))
        return np.append(self.at_risk, 0)[position]


@dataclass(frozen=True)
class LogRank:
    """The log-rank test, with each group's observed and expected events."""

    chi2: float
    df: int
    p_value: float
    groups: list[object]
    observed: Integers
    expected: Floats


def kaplan_meier(time: Column, event: Column) -> SurvivalCurve:
    """The Kaplan-Meier curve, with Greenwood's variance applied on the log(−log) scale."""
    timeline = sort_follow_up(*outcome(time, event))
    at_risk, events, survival = timeline.stop[::-1], timeline.events[::-1], timeline.survival[::-1]
    with np.errstate(divide="ignore", invalid="ignore"):
        greenwood = np.cumsum(events / (at_risk * (at_risk - events)))
        spread = np.exp(ndtri(0.975) * np.sqrt(greenwood) / np.log(survival))
    return SurvivalCurve(
        time=timeline.times[::-1],
        survival=survival,
        low=survival ** (1 / spread),
        high=survival**spread,
        at_risk=at_risk,
        events=events,
        censored=timeline.leaving[::-1] - events,
    )


def log_rank(time: Column, event: Column, group: Column) -> LogRank:
    """Test whether groups, labelled by text or numbers, share one survival curve.

    A group with nobody at risk at any event adds no degree of freedom. Raises `NotEstimableError`
    unless at least two groups can be compared.
    """
    times, events = outcome(time, event)
    names, membership = labels("group", group, rows=len(times))
    if len(names) > MAX_GROUPS:
        raise ValueError(
            f"group has {len(names):,} labels but may have at most {MAX_GROUPS:,}. "
            "Cut a continuous variable into groups first."
        )
    timeline = sort_follow_up(times, events).at_events()
    total, failing = timeline.stop, timeline.events
    in_order = membership[timeline.order]
    share = np.array([np.cumsum(in_order == k)[total - 1] for k in range(len(names))]) / total
    observed, expected = np.bincount(membership[events], minlength=len(names)), share @ failing

    weighted = share * (failing * (total - failing) / np.maximum(total - 1, 1))
    variance = np.diag(weighted.sum(axis=1)) - weighted @ share.T
    # Differences sum to zero over the groups, so one group is redundant.
    free = np.flatnonzero(weighted.any(axis=1))[1:]
    if len(free) == 0:
        raise NotEstimableError(
            "The log-rank test needs an event at which at least two groups are still at risk."
        )
    excess = (observed - expected)[free]
    chi2 = float(excess @ np.linalg.solve(variance[np.ix_(free, free)], excess))
    return LogRank(chi2, len(free), float(chdtrc(len(free), chi2)), names, observed, expected)
