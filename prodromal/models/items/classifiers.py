"""The item study's two classifiers, and the balancing of the rows that they learn from."""

from typing import TypeAlias

import numpy as np
from imblearn.over_sampling import SMOTE
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

from prodromal.models.items.importance import Scorer
from prodromal.models.trees import LEAF
from prodromal.stats.compute import kernel
from prodromal.stats.inputs import Flags, Floats, Integers

Classifier: TypeAlias = LogisticRegression | DecisionTreeClassifier


def standardised(training: Floats, *others: Floats) -> list[Floats]:
    """Each array on the scale of `training`. A column that is constant there keeps its own."""
    centre = training.mean(axis=0)
    spread = np.where(np.ptp(training, axis=0) > 0, training.std(axis=0), 1)
    return [(X - centre) / spread for X in (training, *others)]


def smote(X: Floats, outcome: Flags, neighbours: int, seed: int) -> tuple[Floats, Flags]:
    """The rows, then synthetic ones of the rarer class until the classes are equal.

    A class too small for `neighbours` uses all that it has. With none, nothing is added.
    """
    usable = min(neighbours, int(outcome.sum()) - 1, int((~outcome).sum()) - 1)
    if usable < 1:
        return X, outcome
    rows, labels = SMOTE(k_neighbors=usable, random_state=seed).fit_resample(X, outcome)
    return rows, labels


def on_observed_scores(X: Floats, real: Floats) -> Floats:
    """X with each value moved to the nearest that its column has in `real`.

    A tree would otherwise learn that a score of 0.4 means a case, since only SMOTE makes one.
    """
    moved = np.empty_like(X)
    for column in range(X.shape[1]):
        scores = np.unique(real[:, column])
        moved[:, column] = scores[np.searchsorted((scores[1:] + scores[:-1]) / 2, X[:, column])]
    return moved


def fit_logistic(X: Floats, outcome: Flags) -> LogisticRegression:
    return LogisticRegression(solver="newton-cholesky").fit(X, outcome)


def fit_tree(X: Floats, outcome: Flags, depth: int | None, seed: int) -> DecisionTreeClassifier:
    tree = DecisionTreeClassifier(criterion="entropy", max_depth=depth, random_state=seed)
    return tree.fit(np.asfortranarray(X, np.float32), outcome, check_input=False)


def unused_columns(model: Classifier) -> set[int]:
    if isinstance(model, LogisticRegression):
        return set(np.flatnonzero(model.coef_[0] == 0))
    return set(range(model.n_features_in_)).difference(model.tree_.feature)


def scorer(model: Classifier) -> Scorer:
    """The model's log odds or leaf share, without scikit-learn's checks at every call."""
    if isinstance(model, LogisticRegression):
        return lambda X: _linear(np.ascontiguousarray(X.T), model.coef_[0], model.intercept_[0])
    tree = model.tree_
    # A leaf leads to itself, so that every row can take the same number of steps.
    sides = np.column_stack((tree.children_left, tree.children_right))
    children = np.where(sides == LEAF, np.arange(len(sides))[:, None], sides).astype(np.uint32)
    splits = (tree.feature.clip(0).astype(np.uint32), tree.threshold.copy(), children)
    shares = tree.value[:, 0, 1]
    return lambda X: shares[_leaves(np.ascontiguousarray(X.T), *splits, tree.max_depth)]


@kernel
def _linear(columns: Floats, weights: Floats, intercept: float) -> Floats:
    """Every row is summed in one order, so equal rows tie; a matrix product does not promise it."""
    scores = np.full(columns.shape[1], intercept)
    for column in range(len(columns)):
        for row in range(len(scores)):
            scores[row] += weights[column] * columns[column, row]
    return scores


@kernel
def _leaves(
    columns: Floats,
    column: NDArray[np.uint32],
    threshold: Floats,
    children: NDArray[np.uint32],
    depth: int,
) -> Integers:
    """Each row's leaf. scikit-learn compares in single precision."""
    nodes = np.zeros(columns.shape[1], np.int64)
    for _ in range(depth):
        for row in range(len(nodes)):
            node = np.uint64(nodes[row])
            goes_right = np.float32(columns[column[node], row]) > threshold[node]
            nodes[row] = children[node, np.uint64(goes_right)]
    return nodes
