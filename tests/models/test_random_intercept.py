import itertools
import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from statsmodels.regression.mixed_linear_model import MixedLM

from prodromal.models import RandomIntercept
from prodromal.stats import NotEstimableError

THREE_PAIRS = ([1, 3, 4, 6, 7, 9], ["a", "a", "b", "b", "c", "c"])


def cohort(seed, rows=300, width=4, group_sd=1.0):
    random = np.random.default_rng(seed)
    groups = random.integers(rows // 3, size=rows)
    X = random.normal(size=(rows, width)) + random.normal(size=(rows, width))[groups]
    y = 2 + X[:, 0] - 0.5 * X[:, 1] + random.normal(0, group_sd, rows)[groups]
    return X, y + random.normal(size=rows), groups


@pytest.mark.parametrize(("seed", "group_sd"), [(0, 0.5), (1, 1), (2, 10)])
def test_it_agrees_with_statsmodels(seed, group_sd):
    X, y, groups = cohort(seed, group_sd=group_sd)
    ours = RandomIntercept().fit(X, y, groups)
    with warnings.catch_warnings(action="ignore"):
        model = MixedLM(y, np.column_stack((np.ones(len(y)), X)), groups)
        theirs = model.fit(reml=False, method="bfgs", gtol=1e-9)
    assert ours.loglik_ == pytest.approx(theirs.llf, abs=1e-6)
    assert ours.bic_ == pytest.approx(theirs.bic, abs=1e-5)
    assert [ours.intercept_, *ours.coef_] == pytest.approx(theirs.fe_params, abs=1e-5)
    assert ours.group_variance_ == pytest.approx(theirs.cov_re[0, 0], rel=1e-4)
    assert ours.predict(X, groups) == pytest.approx(theirs.fittedvalues, abs=1e-4)


def test_no_variance_between_groups_is_a_result():
    y, b = [9, 10, 11, 11, 9, 10, 12, 13, 14, 14, 12, 13], np.repeat([0, 1], 6)[:, None]
    fit = RandomIntercept().fit(b, y, np.repeat(range(4), 3))
    assert (fit.intercept_, *fit.coef_, fit.residual_variance_) == pytest.approx((10, 3, 2 / 3))
    assert (fit.group_variance_, fit.boundary_) == (0, True)
    assert fit.loglik_ == pytest.approx(-14.59447, abs=1e-5)


def test_a_seen_group_gets_its_own_prediction_and_a_new_one_the_mean():
    fit = RandomIntercept().fit(None, *THREE_PAIRS)
    assert (fit.group_variance_, fit.residual_variance_) == pytest.approx((5, 2))
    assert not fit.boundary_
    assert fit.predict(None, ["a", "b", "c", "new"]) == pytest.approx([2.5, 5, 7.5, 5])
    assert fit.predict(np.empty((2, 0))) == pytest.approx([5, 5])


def test_a_missing_row_is_refused_or_dropped_and_counted():
    y, groups = [*THREE_PAIRS[0], None], [*THREE_PAIRS[1], "A"]
    with pytest.raises(ValueError, match=r"y\[6\] is missing"):
        RandomIntercept().fit(None, y, groups)
    fit = RandomIntercept(missing="drop").fit(None, y, groups)
    assert (fit.bic_, fit.n_dropped_) == pytest.approx((31.9367, 1), abs=1e-4)
    assert fit.predict(None, ["A", "c"]) == pytest.approx([5, 7.5])


def test_bic_is_that_of_lme4():
    x, y = [[0], [1], [2]] * 4, [1, 2, 4, 3, 5, 7, 6, 9, 8, 2, 4, 3]
    fit = RandomIntercept().fit(x, y, np.repeat(range(4), 3))
    assert (fit.loglik_, fit.bic_) == pytest.approx((-21.51378, 52.96719), abs=1e-5)


@pytest.mark.parametrize("seed", range(4))
def test_the_search_finds_the_subset_with_the_lowest_bic(seed):
    X, y, groups = cohort(seed, rows=90, width=5)
    subsets = [list(s) for size in range(6) for s in itertools.combinations(range(5), size)]
    best = min(subsets, key=lambda s: RandomIntercept().fit(X[:, s], y, groups).bic_)
    with_useless = np.column_stack((X, X[:, 0], np.ones(90)))
    fit = clone(RandomIntercept(select="bic")).fit(with_useless, y, groups)
    assert np.flatnonzero(fit.support_).tolist() == best
    assert not fit.coef_[~fit.support_].any()


@pytest.mark.parametrize("seed", range(5))
def test_order_names_origins_and_units_change_nothing(seed):
    X, y, groups = cohort(seed)
    order = np.random.default_rng(seed).permutation(len(y))
    fit = RandomIntercept().fit(X, y, groups)
    moved = pd.DataFrame(X[order] * [1e-4, 1e4, 1, 1] + [0, 0, 1e7, 0], columns=list("abcd"))
    again = RandomIntercept().fit(moved, y[order] + 1e6, [f"id{g}" for g in groups[order]])
    assert again.loglik_ == pytest.approx(fit.loglik_, abs=1e-6)
    assert again.coef_ * [1e-4, 1e4, 1, 1] == pytest.approx(fit.coef_, abs=1e-6)


def test_groups_of_one_give_least_squares():
    X, y, _ = cohort(0)
    fit = RandomIntercept().fit(X, y, np.arange(len(y)))
    expected = np.linalg.lstsq(np.column_stack((np.ones(len(y)), X)), y)[0]
    assert [fit.intercept_, *fit.coef_, fit.group_variance_] == pytest.approx([*expected, 0])


def test_what_cannot_be_fitted_is_refused_by_name():
    X, y, groups = cohort(0)
    with pytest.raises(NotEstimableError, match="column 4 is constant or a combination"):
        RandomIntercept().fit(np.column_stack((X, X[:, 0] - X[:, 1])), y, groups)
    with pytest.raises(NotEstimableError, match="no maximum"):
        RandomIntercept().fit(X, np.sin(groups), groups)
    with pytest.raises(ValueError, match="X has 299 rows"):
        RandomIntercept().fit(X[1:], y, groups)
