import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from prodromal.stats import NotEstimableError, compare_errors


def test_a_hand_worked_case():
    errors = compare_errors([1, 2, 6], {"model": [2, 2, 4], "constant": [3, 3, 3]})
    assert errors.mse.estimates == pytest.approx({"model": 5 / 3, "constant": 14 / 3})
    assert errors.mae.estimates == pytest.approx({"model": 1, "constant": 2})
    assert errors.bias.estimates == pytest.approx({"model": 1 / 3, "constant": 0})
    # Sums of squares and products about the means: 8/3, 14 and 6.
    assert errors.slope.estimates == pytest.approx({"model": 6 / (8 / 3)})
    assert errors.r.estimates == pytest.approx({"model": 6 / (8 / 3 * 14) ** 0.5})
    assert errors.reduction("model", "constant").estimate == pytest.approx(9 / 14)


def test_weighted_errors_agree_with_scikit_learn():
    random = np.random.default_rng(0)
    y, noise, weights = random.normal(1e4, 1, 200), random.normal(size=200), random.random(200)
    errors = compare_errors(y, {"m": y + noise}, weights=weights)
    for ours, theirs in (
        (errors.rmse, metrics.root_mean_squared_error),
        (errors.mae, metrics.mean_absolute_error),
    ):
        assert ours.estimates["m"] == pytest.approx(theirs(y, y + noise, sample_weight=weights))
    plain = compare_errors(y, {"m": y + noise})
    assert plain.r.estimates["m"] == pytest.approx(stats.pearsonr(y, y + noise).statistic)


def test_the_interval_agrees_with_scipy_and_repeated_rows_do_not_narrow_it():
    y = np.random.default_rng(1).normal(size=300)
    once = compare_errors(y, {"m": 0 * y}, replicates=4000).mse.estimate("m")
    theirs = stats.bootstrap((y**2,), np.mean, method="percentile", rng=0).confidence_interval
    assert (once.low, once.high) == pytest.approx(theirs, abs=0.01)
    repeated, people = np.repeat(y, 5), np.repeat(np.arange(300), 5)
    again = compare_errors(repeated, {"m": 0 * repeated}, people, replicates=4000).mse.estimate("m")
    assert (again.low, again.high) == pytest.approx((once.low, once.high))


def test_bad_input_is_refused():
    with pytest.raises(ValueError, match="weights include 0"):
        compare_errors([1, 2], {"m": [1, 2]}, weights=[0, 1])
    with pytest.raises(NotEstimableError, match="exact makes no error"):
        compare_errors([1, 2], {"m": [1, 3], "exact": [1, 2]}).reduction("m", "exact")
