"""Intervals from repeating a whole analysis on random halves of the participants.

A half drawn without replacement varies about the whole sample as much as the whole sample varies
about the population. Unlike a bootstrap sample it holds nobody twice, so a nearest neighbour is
never a copy. Models fitted to half the data are weaker, which errs on the side of wide intervals.
"""

import numpy as np
from scipy.stats import rankdata, t

from prodromal.stats.bootstrap import Estimate
from prodromal.stats.inputs import Flags, Floats, Integers


def draw_half(member: Integers, outcome: Flags, random: np.random.Generator) -> Flags:
    """The rows of half the groups that ever have the outcome, and of half the others."""
    ever = np.bincount(member, outcome) > 0
    chosen = np.zeros(len(ever), bool)
    for stratum in (np.flatnonzero(ever), np.flatnonzero(~ever)):
        size = (len(stratum) + random.integers(2)) // 2
        chosen[random.choice(stratum, size, replace=False)] = True
    return chosen[member]


def spread_interval(
    estimate: float, halves: Floats, limits: tuple[float, float] = (-np.inf, np.inf)
) -> Estimate:
    """The 95% interval whose standard error is the root mean square of `halves` − `estimate`.

    About their own mean, halves in which a tree never uses an item would show no uncertainty.
    """
    reach = t.ppf(0.975, len(halves)) * np.sqrt(np.mean((halves - estimate) ** 2))
    low, high = np.clip([estimate - reach, estimate + reach], *limits)
    return Estimate(float(estimate), float(low), float(high))


def rank_intervals(estimates: Floats, halves: Floats) -> list[Estimate]:
    """Each estimate's rank, 1 for the largest, from `halves` as [half, estimate].

    Equal values share the best of their ranks, and their interval reaches the worst.
    """
    best, worst = (rankdata(-np.vstack([estimates, halves]), m, axis=1) for m in ("min", "max"))
    low = np.minimum(best[0], np.quantile(best[1:], 0.025, axis=0, method="lower"))
    high = np.maximum(worst[0], np.quantile(worst[1:], 0.975, axis=0, method="higher"))
    return [Estimate(*map(float, row)) for row in zip(best[0], low, high, strict=True)]
