import numpy as np
import pytest
from lifelines.statistics import multivariate_logrank_test

from prodromal.stats import NotEstimableError, kaplan_meier, log_rank
from tests.stats.referee import COHORT, R, random_cohort


def test_kaplan_meier_by_hand():
    curve = kaplan_meier([3, 1, 0, 2, 2, 4], [0, 1, 0, 1, 0, 1])
    assert curve.time.tolist() == [0, 1, 2, 3, 4]
    assert curve.at_risk.tolist() == [6, 5, 4, 2, 1]
    assert curve.survival == pytest.approx([1, 4 / 5, 3 / 5, 3 / 5, 0])
    # Greenwood's sum at time 2 is 1/(5×4) + 1/(4×3).
    power = np.exp(1.959964 * np.sqrt(1 / 20 + 1 / 12) / -np.log(0.6))
    assert (curve.low[2], curve.high[2]) == pytest.approx((0.6**power, 0.6 ** (1 / power)))
    assert (curve.low[0], curve.high[0]) == (1, 1)
    assert np.isnan([curve.low[4], curve.high[4]]).all()
    assert curve.number_at_risk([0, 2, 2.5, 4, 9]).tolist() == [6, 4, 2, 1, 0]


def test_a_curve_without_events_stays_at_one():
    assert kaplan_meier([1, 2], [0, 0]).survival.tolist() == [1, 1]


def test_r_gives_the_same_curve():
    curve, theirs = kaplan_meier(COHORT["time"], COHORT["event"]), R["curve"]
    assert curve.time.tolist() == theirs["time"]
    assert curve.at_risk.tolist() == theirs["n.risk"]
    assert curve.events.tolist() == theirs["n.event"]
    assert curve.censored.tolist() == theirs["n.censor"]
    assert curve.survival == pytest.approx(theirs["surv"])
    # R has no interval before the first event.
    assert curve.low[1:] == pytest.approx(theirs["lower"][1:])
    assert curve.high[1:] == pytest.approx(theirs["upper"][1:])


def test_log_rank_by_hand():
    # Group a is 2/4, 1/3 and 1/2 of those at risk at times 1, 2 and 3.
    test = log_rank([1, 3, 2, 4], [1, 1, 1, 0], ["a", "a", "b", "b"])
    assert (test.groups, test.observed.tolist(), test.df) == (["a", "b"], [2, 1], 1)
    assert test.expected == pytest.approx([4 / 3, 5 / 3])
    assert test.chi2 == pytest.approx((2 / 3) ** 2 / (1 / 4 + 2 / 9 + 1 / 4))


def test_r_gives_the_same_log_rank():
    test = log_rank(COHORT["time"], COHORT["event"], COHORT["group"])
    assert test.chi2 == pytest.approx(R["log_rank"]["chi2"])
    assert test.expected == pytest.approx(R["log_rank"]["expected"])


@pytest.mark.parametrize("seed", range(8))
def test_lifelines_gives_the_same_log_rank(seed):
    time, event, _ = random_cohort(seed)
    group = np.arange(len(time)) % 3
    test, theirs = log_rank(time, event, group), multivariate_logrank_test(time, group, event)
    assert (test.chi2, test.p_value) == pytest.approx((theirs.test_statistic, theirs.p_value))


def test_a_group_that_is_never_at_risk_changes_nothing():
    without = log_rank([1, 3, 2, 4], [1, 1, 1, 0], [1, 1, 2, 2])
    with_it = log_rank([1, 3, 2, 4, 0], [1, 1, 1, 0, 0], [1, 1, 2, 2, 0])
    assert (with_it.df, with_it.p_value) == (1, pytest.approx(without.p_value))


@pytest.mark.parametrize(("event", "group"), [([0, 0, 0], "aab"), ([1, 1, 0], "aaa")])
def test_log_rank_needs_an_event_and_two_groups(event, group):
    with pytest.raises(NotEstimableError, match="two groups"):
        log_rank([1, 2, 3], event, list(group))


def test_a_continuous_group_is_refused():
    with pytest.raises(ValueError, match="2,000 labels"):
        log_rank(range(2000), np.ones(2000), range(2000))


@pytest.mark.parametrize("group", [["a", None, "b"], ["a", np.nan, "b"], [1, np.nan, 2]])
def test_a_missing_group_is_refused(group):
    with pytest.raises(ValueError, match=r"group\[1\] is missing"):
        log_rank([1, 2, 3], [1, 1, 0], group)
