"""Conformal limits for rows that come in groups, such as a participant's anchors."""

import math

import numpy as np

from prodromal.stats.errors import NotEstimableError
from prodromal.stats.inputs import Column, labels, numbers, real_number


def conformal_limits(scores: Column, groups: Column, coverage: float = 0.9) -> tuple[float, float]:
    """Limits that hold the score of a new group's row with probability `coverage`, or more.

    Groups are exchangeable and their rows are not, so each group has one vote, shared among its
    rows, and the new group has one more. Each tail gets half of the misses.
    """
    values = numbers("scores", scores)
    _, group = labels("groups", groups, rows=len(values))
    tail, sizes = (1 - real_number("coverage", coverage, maximum=0.999)) / 2, np.bincount(group)
    # Less a rounding error, so that votes that reach the level exactly are seen to.
    needed = (1 - tail) * (len(sizes) + 1) - 1e-9
    if needed > len(sizes):
        raise NotEstimableError(
            f"A {100 * coverage:g}% interval needs at least {math.ceil(1 / tail - 1 - 1e-9)} "
            f"participants to learn from, but there are {len(sizes)}."
        )

    def reached(order: Column) -> float:
        return float(values[order[np.searchsorted(np.cumsum(1 / sizes[group[order]]), needed)]])

    ascending = np.argsort(values)
    return reached(ascending[::-1]), reached(ascending)
