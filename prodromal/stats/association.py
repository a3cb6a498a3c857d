"""How an instrument's items go with each other, and each alone with an outcome."""

from typing import NamedTuple

import numpy as np
from scipy.stats import rankdata
from sklearn.metrics.cluster import expected_mutual_information, mutual_info_score

from prodromal.stats.inputs import Flags, Floats

# An item with more distinct scores is grouped by rank. Word recall, scored in thirds, has 31.
MAX_LEVELS = 31
GROUPS = 13


class Redundant(NamedTuple):
    """An item that the filter dropped, and the one that it correlated with."""

    item: int
    partner: int


def correlations(X: Floats) -> Floats:
    """Pearson's r between columns; NaN for a column that never varies."""
    varies = np.ptp(X, axis=0) > 0
    r = np.full((X.shape[1], X.shape[1]), np.nan)
    if varies.any():
        r[np.ix_(varies, varies)] = np.corrcoef(X[:, varies], rowvar=False)
    return r


def redundant_items(r: Floats, threshold: float) -> list[Redundant]:
    """The items to drop so that no two correlate above `threshold`, whatever the sign.

    The strongest pair goes first, and loses the item whose mean absolute correlation with the
    remaining items is larger; of two equal, the later.
    """
    strength = np.abs(np.nan_to_num(r))
    np.fill_diagonal(strength, 0)
    dropped = []
    while strength.max() > threshold:
        first, second = sorted(divmod(int(strength.argmax()), len(r)))
        first_goes = strength[first].sum() > strength[second].sum() + 1e-12
        dropped.append(Redundant(first, second) if first_goes else Redundant(second, first))
        strength[dropped[-1].item, :] = strength[:, dropped[-1].item] = 0
    return dropped


def mutual_information(scores: Floats, outcome: Flags) -> float:
    """In nats, less its expectation when the outcome is shuffled.

    Uncorrected, it would favour an item just for having many possible scores.
    """
    distinct, level = np.unique(scores, return_inverse=True)
    if len(distinct) > MAX_LEVELS:
        # By mid-rank from the median: a crowded score gets its own group at either end of a scale.
        from_middle = (rankdata(scores) - (len(scores) + 1) / 2) / len(scores)
        level = np.rint(GROUPS * from_middle).astype(np.int64) + GROUPS // 2
    table = np.bincount(2 * level + outcome, minlength=2 * MAX_LEVELS).reshape(-1, 2)
    table = table[table.any(axis=1)][:, table.any(axis=0)]
    observed = mutual_info_score(None, None, contingency=table)
    return float(observed - expected_mutual_information(table, len(scores)))
