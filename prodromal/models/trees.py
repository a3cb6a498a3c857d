"""scikit-learn's fitted trees as plain arrays, so that a saved model needs no pickle."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from prodromal.stats.inputs import Floats

LEAF = -1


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
    # scikit-learn compares in single precision.
    x, roots = X.astype(np.float32), trees["roots"]
    node = np.tile(roots, len(x))
    walking = np.arange(len(node))
    while len(walking := walking[trees["left"][node[walking]] != LEAF]):
        at = node[walking]
        goes_left = x[walking // len(roots), trees["column"][at]] <= trees["threshold"][at]
        node[walking] = np.where(goes_left, trees["left"][at], trees["right"][at])
    total: Floats = trees["value"][node].reshape(len(x), len(roots)).sum(axis=1)
    return total + float(trees["offset"])
