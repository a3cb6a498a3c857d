"""The item study's two classifiers, and the balancing of the rows that they learn from."""

from functools import partial

import numpy as np
from imblearn.over_sampling import SMOTE
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

from prodromal.models.items.importance import Scorer
from prodromal.stats.compute import kernel
from prodromal.stats.inputs import Flags, Floats


def standardised(X: Floats, training: Floats) -> Floats:
    """X on the scale of `training`. A column that is constant there keeps its own scale."""
    spread = np.where(np.ptp(training, axis=0) > 0, training.std(axis=0), 1)
    scaled: Floats = (X - training.mean(axis=0)) / spread
    return scaled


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
    return tree.fit(X, outcome)


def scorer(model: LogisticRegression | DecisionTreeClassifier) -> Scorer:
    """The model's log odds or leaf share, without scikit-learn's checks at every call."""
    if isinstance(model, LogisticRegression):
        return partial(_linear, model.coef_[0], model.intercept_[0])
    return lambda X: model.predict_proba(X.astype(np.float32), check_input=False)[:, 1]


@kernel
def _linear(weights: Floats, intercept: float, X: Floats) -> Floats:
    """Every row is summed in one order, so equal rows tie; a matrix product does not promise it."""
    scores = np.empty(len(X))
    for row in range(len(X)):
        total = intercept
        for column in range(len(weights)):
            total += weights[column] * X[row, column]
        scores[row] = total
    return scores
