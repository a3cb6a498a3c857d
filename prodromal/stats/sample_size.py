"""The size of a two-arm trial that is to slow a change."""

import numpy as np
from scipy.special import ndtri

from prodromal.stats.bootstrap import Estimate, percentile_interval, random_streams, resample
from prodromal.stats.errors import NotEstimableError
from prodromal.stats.inputs import Column, labels, numbers, real_number

ALPHA = 0.05


def people_per_arm(
    change: Column,
    groups: Column,
    *,
    slowing: float = 0.25,
    power: float = 0.8,
    replicates: int = 1000,
    seed: int = 0,
) -> Estimate:
    """2 (z₀.₉₇₅ + z_power)² SD² / (slowing × mean)², unrounded, with a bootstrap of `groups`.

    The variance has the small-sample correction for the number of groups.
    """
    y = numbers("change", change)
    named, group = labels("groups", groups, rows=len(y))
    if len(named) < 2 or not 0 < real_number("power", power) < 1:
        raise ValueError("A sample size needs two groups or more, and a power between 0 and 1.")
    if not real_number("slowing", slowing, maximum=1):
        raise ValueError("slowing is 0 but must be above 0.")
    sums = np.array([np.bincount(group, y**k) for k in range(3)], np.float64)
    streams = random_streams(replicates, seed)
    draws = resample(lambda counts: sums @ counts.astype(np.float64), len(named), streams, 1)
    rows, total, squares = np.column_stack((sums.sum(axis=1), draws))
    mean = total / rows
    low, high = np.quantile(mean[1:], [ALPHA / 2, 1 - ALPHA / 2])
    if low <= 0 <= high:
        raise NotEstimableError("The mean change may be zero, so there may be nothing to slow.")
    variance = (squares / rows - mean**2) * len(named) / (len(named) - 1)
    effect = np.maximum((slowing * mean) ** 2, 1e-300)
    sizes = 2 * (ndtri(1 - ALPHA / 2) + ndtri(power)) ** 2 * variance / effect
    return percentile_interval(sizes[0], sizes[1:])
