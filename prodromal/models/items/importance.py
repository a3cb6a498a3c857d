"""Permutation importance by AUC, for single columns or for groups shuffled together."""

from collections.abc import Callable, Collection, Sequence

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
    score: Scorer,
    X: Floats,
    outcome: Flags,
    groups: Sequence[Sequence[int]],
    orders: Integers,
    unused: Collection[int] = (),
) -> Floats:
    """The AUC lost when each group of columns is put in each of `orders`, as [group, repeat].

    Columns that `score` never reads can be given as `unused`, which saves shuffling them.
    """
    moved = [frozenset(group).difference(unused) for group in groups]
    whole = auc(score(X), outcome)
    areas = {group: np.repeat(whole, len(orders)) for group in moved}
    columns, batch = np.ascontiguousarray(X.T), max(1, _BATCH_VALUES // X.size)
    for first in range(0, len(orders), batch):
        order = orders[first : first + batch]
        copies = np.repeat(columns[:, None], len(order), axis=1)
        for group in filter(None, areas):
            for column in group:
                copies[column] = columns[column][order]
            scores = score(copies.reshape(len(columns), -1).T).reshape(len(order), -1)
            areas[group][first : first + batch] = auc(scores, outcome)
            for column in group:
                copies[column] = columns[column]
    lost: Floats = whole - np.array([areas[group] for group in moved])
    return lost
