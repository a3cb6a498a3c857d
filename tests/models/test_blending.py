import numpy as np
import pytest
from scipy.optimize import minimize
from sklearn.ensemble import ExtraTreesRegressor, GradientBoostingRegressor

from prodromal.models.splits import hashed_folds
from prodromal.models.stacking import best_blend, stacking_weights
from prodromal.models.trees import boost_trees, pack_trees, predict_trees


def test_uncorrelated_errors_are_weighted_by_their_inverse_variance():
    assert best_blend(np.array([[1.0, 0], [0, 2]])) == pytest.approx([0.8, 0.2])


@pytest.mark.parametrize("seed", range(5))
def test_the_blend_agrees_with_a_constrained_optimiser(seed):
    random = np.random.default_rng(seed)
    errors = random.normal(size=(50, 4)) @ random.normal(size=(4, 4)) + random.normal(size=(50, 1))
    theirs = minimize(
        lambda w: np.mean((errors @ w) ** 2),
        np.full(4, 0.25),
        bounds=[(0, 1)] * 4,
        constraints={"type": "eq", "fun": lambda w: w.sum() - 1},
        tol=1e-12,
    )
    assert best_blend(errors) == pytest.approx(theirs.x, abs=1e-4)


def test_stacking_ignores_a_useless_model():
    random = np.random.default_rng(0)
    signal = random.normal(size=500)
    predicted = np.column_stack((signal, random.normal(size=500)))
    weights = stacking_weights(predicted, signal + random.normal(size=500), np.arange(500) // 2, 0)
    assert weights.sum() == pytest.approx(1)
    assert weights[0] > 0.9


def test_packed_trees_predict_as_scikit_learn_does():
    random = np.random.default_rng(0)
    X, new = random.normal(size=(2, 100, 4)).round(1)
    y = X[:, 0] * X[:, 1] + 3
    forest = ExtraTreesRegressor(10, random_state=0).fit(X, y)
    assert predict_trees(pack_trees(forest, 0.1), new) == pytest.approx(forest.predict(new))
    boosted = GradientBoostingRegressor(random_state=0).fit(X, y)
    packed = pack_trees(boosted.estimators_[:, 0], 0.1, y.mean())
    assert predict_trees(packed, new) == pytest.approx(boosted.predict(new))


@pytest.mark.parametrize("patience", [np.inf, 2])
def test_boosting_keeps_the_trees_that_do_best_on_the_held_rows(patience):
    random = np.random.default_rng(0)
    X, held = random.normal(size=(2, 80, 3))
    y, held_y = X[:, 0] + random.normal(size=80), held[:, 0] + random.normal(size=80)
    y[0] = held_y[0] = np.nan
    settings = {"n_estimators": 60, "subsample": 0.5, "random_state": 0}
    stages = list(GradientBoostingRegressor(**settings).fit(X[1:], y[1:]).staged_predict(held))
    errors = [np.nanmean((stage - held_y) ** 2) for stage in stages]
    last = next((n for n in range(60) if n - np.argmin(errors[: n + 1]) >= patience), 59)
    trees = boost_trees(X, y, held, held_y, patience, **settings)
    assert 1 < len(trees["roots"]) < 60
    assert predict_trees(trees, held) == pytest.approx(stages[np.argmin(errors[: last + 1])])


def test_a_fold_depends_on_the_id_and_the_seed_alone():
    ids = [str(number) for number in range(5000)]
    folds = hashed_folds(ids, 5, 0)
    assert np.bincount(folds) == pytest.approx([1000] * 5, abs=100)
    assert (hashed_folds(ids[::-7], 5, 0) == folds[::-7]).all()
    assert (hashed_folds(ids, 5, 1) == folds).mean() == pytest.approx(0.2, abs=0.03)
