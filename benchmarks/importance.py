"""Permutation importance by AUC, on one thread: python -m benchmarks.importance"""

import numpy as np
from numpy.testing import assert_allclose
from scipy.special import expit
from sklearn import inspection
from threadpoolctl import threadpool_limits

from benchmarks.harness import measure, print_race
from prodromal.models.items.classifiers import fit_logistic, fit_tree, scorer
from prodromal.models.items.importance import permutation_importance, shuffles

ITEMS, REPEATS = 13, 10
# A held-out fold of ADNI's size, and one far larger.
SIZES = (800, 20_000)


def simulate(rows, seed):
    """Whole-number items that share a severity, and an outcome in about one row of twelve."""
    random = np.random.default_rng(seed)
    severity = random.normal(size=rows)
    X = np.clip(np.round(3 + severity[:, None] + random.normal(0, 1.5, (rows, ITEMS))), 0, 10)
    return X, random.random(rows) < expit(1.2 * severity - 3)


def race(model, rows):
    X, outcome = simulate(rows, seed=1)
    columns = [[column] for column in range(ITEMS)]
    timings = {
        "prodromal": measure(
            lambda: permutation_importance(
                scorer(model), X, outcome, columns, shuffles(rows, REPEATS, seed=0)
            )
        ),
        "scikit-learn": measure(
            lambda: (
                inspection.permutation_importance(
                    model, X, outcome, scoring="roc_auc", n_repeats=REPEATS, random_state=0
                ).importances
            )
        ),
    }
    assert_allclose(timings["prodromal"].answer, timings["scikit-learn"].answer, atol=1e-9)
    return timings


def main():
    training = simulate(3200, seed=0)
    models = {"logistic": fit_logistic(*training), "tree": fit_tree(*training, depth=4, seed=0)}
    with threadpool_limits(1):
        results = {
            f"{name}, {rows:,} rows": race(model, rows)
            for name, model in models.items()
            for rows in SIZES
        }
    print_race(
        "Permutation importance",
        results,
        f"{ITEMS} items and {REPEATS} repeats. Both use the same shuffles and agree to 1e-9.",
    )


if __name__ == "__main__":
    main()
