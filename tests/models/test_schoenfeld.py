import numpy as np
import pytest

from prodromal.models import Design, schoenfeld_test
from prodromal.stats import NotEstimableError
from tests.models.cohorts import FULL, simulate
from tests.stats.referee import COHORT, R


def test_by_hand():
    # Both risk sets are half -1 and half +1, and the events are one of each, so the coefficient is
    # 0. Their ranks, 1.5 and 3.5, centre to -1 and +1: the score is -2 and its variance is 2.
    test = schoenfeld_test({"x": [1, 0, 0, 1]}, [1, 1, 2, 2], [1, 0, 1, 0], Design(["x"]), 0)
    assert test.coefficients == pytest.approx([0])
    assert test.rank.tolist() == [1.5, 3.5]
    assert test.residuals[:, 0] == pytest.approx([1, -1])
    assert (test.chi2[0], test.p_values[0]) == pytest.approx((2, 0.157299), abs=1e-6)


@pytest.mark.parametrize(("key", "penalty"), [("schoenfeld", 0), ("schoenfeld_ridge", 0.05)])
def test_r_agrees(key, penalty):
    test = schoenfeld_test(COHORT, COHORT["time"], COHORT["event"], Design(["a", "b"]), penalty)
    assert test.coefficients == pytest.approx(R[key]["coefficients"], abs=1e-6)
    assert [*test.chi2, test.global_chi2] == pytest.approx(R[key]["chi2"], rel=1e-5)
    assert (test.time.tolist(), test.rank.tolist()) == (R["event_time"], R["event_rank"])
    # Events that share a time may come in either order.
    theirs = np.array(R[key]["scaled"])
    ours = test.scaled[np.lexsort((*test.scaled.T.round(3), test.time))]
    assert ours == pytest.approx(theirs[np.lexsort((*theirs.T.round(3), test.time))], abs=1e-5)
    if penalty == 0:
        assert [*test.p_values, test.global_p_value] == pytest.approx(R[key]["p"], rel=1e-5)


def test_a_fading_effect_is_found_and_a_steady_one_is_not():
    random = np.random.default_rng(0)
    fading, steady = random.normal(size=(2, 600))
    early = random.exponential(np.exp(-fading - 0.5 * steady))
    time = np.where(early < 0.5, early, 0.5 + random.exponential(np.exp(-0.5 * steady)))
    data = {"fading": fading, "steady": steady}
    test = schoenfeld_test(data, time, np.ones(600), Design(list(data)))
    assert test.p_values[0] < 1e-6 < 0.05 < test.p_values[1]
    assert test.scaled[:100, 0].mean() > 0.7 > 0.3 > test.scaled[-100:, 0].mean()


def test_constant_terms_are_dropped_and_duplicates_add_no_freedom():
    data, time, event = simulate()
    design = Design(FULL.values, {**FULL.indicators, "age_missing": ["age"], "again": ["gap"]})
    test = schoenfeld_test(data, time, event, design)
    assert (test.terms, test.dropped) == ([*FULL.terms, "again"], ["age_missing"])
    assert test.global_df == len(FULL.terms)
    assert test.scaled.shape == (event.sum(), len(test.terms))


@pytest.mark.parametrize(
    ("x", "event", "message"),
    [
        ([1, 2, 3, 4], [1, 0, 0, 0], "two or more different times"),
        ([1, 1, 1, 1], [1, 0, 1, 0], "No term varies"),
        ([1, 2, 0, 0], [1, 0, 1, 0], "only one event time"),
    ],
)
def test_data_with_no_trend_to_test(x, event, message):
    with pytest.raises(NotEstimableError, match=message):
        schoenfeld_test({"x": x}, [1, 1, 2, 2], event, Design(["x"]), penalty=0)
