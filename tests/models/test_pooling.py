import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from prodromal.stats.pooling import Coefficients, pool

R = json.loads(Path(__file__).with_name("hazard_ratios.json").read_text())["pooled"]


def one_term(estimates, variance):
    return [Coefficients(["x"], np.array([b]), np.array([[variance]])) for b in estimates]


def test_rubins_rules_by_hand():
    # Within 2, between 1: the total is 2 + 4/3, and 40% of it is due to the gaps.
    pooled = pool(one_term([1, 2, 3], 2.0))
    assert_allclose(pooled.coefficients, [2])
    assert_allclose(pooled.covariance, [[10 / 3]])
    assert_allclose(pooled.missing_share, [0.4])
    assert_allclose(pooled.df, [2 / 0.4**2])
    observed = 11 / 13 * 10 * 0.6
    assert_allclose(pool(one_term([1, 2, 3], 2.0), 10).df, [1 / (1 / 12.5 + 1 / observed)])


@pytest.mark.parametrize("r", R, ids=["3 imputations", "10 imputations"])
def test_agrees_with_mitml(r):
    terms, pairs = ["a", "b", "c"], zip(r["estimates"], r["covariances"], strict=True)
    pooled = pool([Coefficients(terms, np.array(b), np.array(v)) for b, v in pairs], 40)
    assert_allclose(pooled.standard_errors, r["standard_errors"])
    assert_allclose(pooled.df, r["df"])
    assert_allclose([pooled.wald(term).p_value for term in terms], r["p"])
    assert_allclose([(e.low, e.high) for e in map(pooled.estimate, terms)], r["limits"])
    test = pooled.wald(["b", "c"])
    assert_allclose([test.chi2 / 2, test.df, test.denominator_df, test.p_value], r["d1"])


def test_identical_fits_pool_to_themselves():
    fit = Coefficients(["a", "b"], np.array([0.5, -1.0]), np.array([[0.2, 0.05], [0.05, 0.3]]))
    pooled = pool([fit] * 4)
    assert pooled.estimate("a") == fit.estimate("a")
    assert_allclose(pooled.wald(["a", "b"]), fit.wald(["a", "b"]))
    assert fit.estimate("a").high == pytest.approx(0.5 + 1.959964 * 0.2**0.5)


def test_bad_input_is_refused():
    fits = one_term([1, 2], 1.0)
    with pytest.raises(ValueError, match="2 or more imputations"):
        pool(fits[:1])
    with pytest.raises(ValueError, match="same terms"):
        pool([fits[0], Coefficients(["y"], np.ones(1), np.ones((1, 1)))])
    with pytest.raises(ValueError, match="complete_df is 0"):
        pool(fits, 0)
    with pytest.raises(ValueError, match="finite coefficients"):
        pool(one_term([1, np.nan], 1.0))
    with pytest.raises(ValueError, match=r"the model's terms are \['x'\]"):
        pool(fits).estimate("y")
