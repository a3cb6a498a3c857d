"""Permutation importance by AUC, for single columns or for groups shuffled together."""

from collections.abc import Callable, Sequence

import numpy as np

from prodromal.stats.auc import auc
from prodromal.stats.inputs import Flags, Floats, Integers

# Rows in, a score for each out.
Scorer = Callable[[Floats], Floats]

# Shuffled copies are scored together up to this many values, which stay in the processor's cache.
_BATCH_VALUES = 250_000


def shuffles(rows: int, repeats: int, seed: int) -> Integers:
    """Orders of the rows as [repeat, row]: those of scikit-learn's `permutation_importance`."""
    random = np.random.RandomState(np.random.RandomState(seed).randint(2**31))
    step, orders = np.arange(rows), [np.arange(rows)]
    for _ in range(repeats):
        random.shuffle(step)
        orders.append(orders[-1][step])
    return np.array(orders[1:])


def permutation_importance(
    score: Scorer, X: Floats, outcome: Flags, groups: Sequence[Sequence[int]], orders: Integers
) -> Floats:
    """The AUC lost when each group of columns is put in each of `orders`, as [group, repeat]."""
    shuffled = np.empty((len(groups), len(orders)))
    batch = max(1, _BATCH_VALUES // X.size)
    for first in range(0, len(orders), batch):
        order = orders[first : first + batch]
        copies = np.tile(X, (len(order), 1, 1))
        for position, group in enumerate(groups):
            for column in group:
                copies[:, :, column] = X[:, column][order]
            scores = score(copies.reshape(-1, X.shape[1])).reshape(len(order), -1)
            shuffled[position, first : first + batch] = auc(scores, outcome)
            for column in group:
                copies[:, :, column] = X[:, column]
    lost: Floats = auc(score(X), outcome) - shuffled
    return lost
