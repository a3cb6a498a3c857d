"""scikit-learn's fitted trees as plain arrays, so that a saved model needs no pickle."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from prodromal.stats.compute import kernel
from prodromal.stats.inputs import Floats, Integers

LEAF = -1


def boost_trees(
    X: Floats, y: Floats, held: Floats, held_y: Floats, patience: float = np.inf, **settings: Any
) -> dict[str, Any]:
    """Gradient-boosted trees, up to the one after which the held rows' error is lowest.

    `settings` are `GradientBoostingRegressor`'s. It stops once `patience` trees have brought no
    better error. Rows whose outcome is NaN are left out, on both sides.
    """
    # Imported here because it takes a second, and predicting from saved trees does without it.
    from sklearn import config_context
    from sklearn.ensemble import GradientBoostingRegressor

    booster = GradientBoostingRegressor(**settings)
    known, level, rate = ~np.isnan(y), float(np.nanmean(y)), booster.learning_rate
    rows, left = np.ascontiguousarray(held, np.float32), held_y - level
    losses: list[float] = []

    def has_stalled(stage: int, *_: Any) -> bool:
        left[:] -= rate * booster.estimators_[stage, 0].tree_.predict(rows)[:, 0]
        losses.append(float(np.nanmean(left**2)))
        return bool(stage - np.argmin(losses) >= patience)

    with config_context(skip_parameter_validation=True):
        booster.fit(np.asfortranarray(X[known], np.float32), y[known], monitor=has_stalled)
    return pack_trees(booster.estimators_[: np.argmin(losses) + 1, 0], rate, level)


def pack_trees(estimators: Iterable[Any], weight: float, offset: float = 0.0) -> dict[str, Any]:
    """The model `offset + weight × the sum of the trees`."""
    trees = [estimator.tree_ for estimator in estimators]
    roots = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])

    def children(side: str) -> Any:
        own = (getattr(tree, side) for tree in trees)
        joined = [np.where(c == LEAF, LEAF, c + root) for c, root in zip(own, roots, strict=True)]
        return np.concatenate(joined).astype(np.int32)

    return {
        "offset": float(offset),
        "roots": roots,
        "left": children("children_left"),
        "right": children("children_right"),
        "column": np.concatenate([tree.feature for tree in trees]).astype(np.int32),
        "threshold": np.concatenate([tree.threshold for tree in trees]),
        "value": weight * np.concatenate([tree.value[:, 0, 0] for tree in trees]),
    }


def predict_trees(trees: dict[str, Any], X: Floats) -> Floats:
    """The packed model's prediction for each row of X, which has no missing value."""
    nodes = (trees[part] for part in ("roots", "left", "right", "column", "threshold", "value"))
    # scikit-learn compares in single precision.
    return _sum_leaves(np.ascontiguousarray(X, np.float32), *nodes) + float(trees["offset"])


@kernel
def _sum_leaves(
    x: Floats,
    roots: Integers,
    left: Integers,
    right: Integers,
    column: Integers,
    threshold: Floats,
    value: Floats,
) -> Floats:
    total = np.zeros(len(x))
    # A block of rows and one tree fit in the processor's cache together.
    for first in range(0, len(x), 256):
        for root in roots:
            for row in range(first, min(first + 256, len(x))):
                node = root
                while left[node] != LEAF:
                    node = left[node] if x[row, column[node]] <= threshold[node] else right[node]
                total[row] += value[node]
    return total
