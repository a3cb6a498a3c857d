"""The random-intercept likelihood, profiled down to one number and computed from group sums.

With Z = [1, X, y] and ratio = group variance / residual variance, generalised least squares needs
only  within + Σ between[size] / (1 + size × ratio),  over the distinct sizes of group. After one
pass over the rows, any subset of columns is therefore fitted without looking at a row again.
"""

from typing import NamedTuple

import numpy as np

from prodromal.stats.compute import kernel, summing_kernel
from prodromal.stats.inputs import Floats, Integers

# A column that keeps less than this share of its sum of squares is made of the earlier ones.
DEPENDENT = 1e-11
# The ratios tried before refining: 0, then 1e-4 to 1e10. A likelihood that still rises there has
# no maximum, because the rows of each group are fitted exactly.
_GRID = np.concatenate(([0.0], np.logspace(-4, 10, 29)))
_GOLDEN = (3 - 5**0.5) / 2


class Sums(NamedTuple):
    """Cross-products of [1, X, y], each less its `origin`, and each group's size and mean."""

    within: Floats
    between: Floats
    sizes: Floats
    groups_of_size: Floats
    origin: Floats
    counts: Floats
    means: Floats


class Solution(NamedTuple):
    intercept: float
    coefficients: Floats
    ratio: float
    residual_variance: float
    loglik: float
    bic: float


def group_sums(X: Floats, y: Floats, group: Integers) -> Sums:
    """`group` numbers the groups from 0, leaving none out."""
    counts = np.bincount(group).astype(np.float64)
    deviations, means, origin = _split(X, y, group, counts)
    sizes, size_of, groups_of_size = np.unique(counts, return_inverse=True, return_counts=True)
    by_size = np.split(means[np.argsort(size_of, kind="stable")], np.cumsum(groups_of_size)[:-1])
    between = np.array([size * m.T @ m for size, m in zip(sizes, by_size, strict=True)])
    within = deviations.T @ deviations
    return Sums(within, between, sizes, groups_of_size.astype(np.float64), origin, counts, means)


def first_dependent(sums: Sums) -> int | None:
    """The first column of X that is constant or made of earlier ones. X's width stands for y."""
    position = _factor(sums.within + sums.between.sum(axis=0))
    return None if position < 0 else position - 1


def solve(sums: Sums, columns: Integers) -> Solution | None:
    """The maximum-likelihood fit on those columns of X, if there is one."""
    chosen = np.concatenate(([0], columns + 1, [len(sums.origin) - 1]))
    ratio, deviance, lower = _optimise(*sums[:4], chosen, _GRID)
    if not np.isfinite(deviance):
        return None
    fixed = np.linalg.solve(np.tril(lower[:-1, :-1]).T, lower[-1, :-1]).astype(np.float64)
    intercept = fixed[0] + sums.origin[-1] - fixed[1:] @ sums.origin[columns + 1]
    rows = sums.sizes @ sums.groups_of_size
    # The parameters are the intercept, the columns and two variances.
    bic = deviance + (len(columns) + 3) * np.log(rows)
    variance = lower[-1, -1] ** 2 / rows
    return Solution(float(intercept), fixed[1:], ratio, float(variance), -deviance / 2, float(bic))


def select_by_bic(sums: Sums) -> Integers:
    """Columns of X, found by adding or dropping one at a time while that lowers BIC."""
    width, penalty = len(sums.origin) - 2, np.log(sums.sizes @ sums.groups_of_size)

    def criterion(columns: frozenset[int]) -> float:
        chosen = np.array([0, *sorted(column + 1 for column in columns), width + 1])
        return float(_optimise(*sums[:4], chosen, _GRID)[1] + penalty * len(columns))

    current: frozenset[int] = frozenset()
    lowest = criterion(current)
    while width:
        # Rounded, so that of two columns that say the same, the earlier one wins.
        value, column = min((round(criterion(current ^ {j}), 6), j) for j in range(width))
        if not value < lowest - 1e-6:
            break
        current, lowest = current ^ {column}, value
    return np.array(sorted(current), np.int64)


@summing_kernel
def _split(X: Floats, y: Floats, group: Integers, counts: Floats) -> tuple[Floats, Floats, Floats]:
    """[1, X, y] as deviations from group means, those means, and the first row, taken off both.

    Taking off a row keeps the precision of columns far from 0, and leaves a constant exactly 0.
    """
    rows, width = X.shape
    origin = np.zeros(width + 2)
    origin[1:-1], origin[-1] = X[0], y[0]
    means = np.zeros((len(counts), width + 2))
    for i in range(rows):
        mean, x = means[group[i]], X[i]
        for j in range(width):
            mean[j + 1] += x[j] - origin[j + 1]
        mean[width + 1] += y[i] - origin[width + 1]
    for g in range(len(counts)):
        for j in range(width + 2):
            means[g, j] /= counts[g]
        means[g, 0] = 1.0
    deviations = np.empty((rows, width + 2))
    for i in range(rows):
        mean, x, row = means[group[i]], X[i], deviations[i]
        row[0] = 0.0
        for j in range(width):
            row[j + 1] = x[j] - origin[j + 1]
        row[width + 1] = y[i] - origin[width + 1]
        for j in range(1, width + 2):
            row[j] -= mean[j]
    return deviations, means, origin


@summing_kernel
def _factor(gram: Floats) -> int:
    """Cholesky's factor, into the lower triangle. Returns the first dependent column, or -1."""
    for i in range(len(gram)):
        for j in range(i + 1):
            rest = gram[i, j]
            for k in range(j):
                rest -= gram[i, k] * gram[j, k]
            if j < i:
                gram[i, j] = rest / gram[j, j]
            elif rest > DEPENDENT * gram[i, i]:
                gram[i, i] = np.sqrt(rest)
            else:
                return i
    return -1


@summing_kernel
def _deviance(
    ratio: float, within: Floats, between: Floats, sizes: Floats, groups: Floats, lower: Floats
) -> float:
    """−2 × the log-likelihood at its best for this ratio. `lower` is left holding the factor."""
    flat, rows, spread = lower.reshape(-1), 0.0, 0.0
    for k in range(len(flat)):
        flat[k] = within[k]
    for s in range(len(sizes)):
        weight = 1 / (1 + sizes[s] * ratio)
        for k in range(len(flat)):
            flat[k] += weight * between[s, k]
        rows += sizes[s] * groups[s]
        spread += groups[s] * np.log1p(sizes[s] * ratio)
    if _factor(lower) >= 0:
        return np.nan
    return float(rows * (1 + np.log(2 * np.pi * lower[-1, -1] ** 2 / rows)) + spread)


@kernel
def _optimise(
    all_within: Floats,
    all_between: Floats,
    sizes: Floats,
    groups: Floats,
    chosen: Integers,
    grid: Floats,
) -> tuple[float, float, Floats]:
    """The best ratio, its deviance (infinite if there is no optimum) and the factor there."""
    width = len(chosen)
    within, between = np.empty(width * width), np.empty((len(sizes), width * width))
    for i in range(width):
        for j in range(width):
            within[i * width + j] = all_within[chosen[i], chosen[j]]
            for s in range(len(sizes)):
                between[s, i * width + j] = all_between[s, chosen[i], chosen[j]]
    lower, values = np.empty((width, width)), np.empty(len(grid))
    for k in range(len(grid)):
        values[k] = _deviance(grid[k], within, between, sizes, groups, lower)
    # Groups of one row cannot tell the two variances apart, so a tie goes to no group variance.
    tie = 1e-12 * (abs(values[0]) + (sizes * groups).sum())
    best, least = 0.0, np.inf
    for k in range(len(grid) - 1):
        before = max(k - 1, 0)
        if not values[k] <= min(values[before], values[k + 1]) + tie or np.isnan(values[k + 1]):
            continue
        if k == 0:
            least = values[0]
        low, middle, high, value = grid[before], grid[k], grid[k + 1], values[k]
        while high - low > 1e-8 * high + 1e-12 and sizes[-1] > 1:
            wider = high - middle if high - middle > middle - low else low - middle
            trial = middle + _GOLDEN * wider
            tried = _deviance(trial, within, between, sizes, groups, lower)
            if tried < value:
                low, high = (middle, high) if trial > middle else (low, middle)
                middle, value = trial, tried
            else:
                low, high = (low, trial) if trial > middle else (trial, high)
        if value < least - tie:
            best, least = middle, value
    _deviance(best, within, between, sizes, groups, lower)
    return best, least, lower
