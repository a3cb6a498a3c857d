import numpy as np
import pytest
from sksurv.metrics import concordance_index_censored, concordance_index_ipcw
from sksurv.util import Surv

from prodromal.stats import (
    NoComparablePairsError,
    NotEstimableError,
    censoring_weights,
    harrell_c,
    uno_c,
)
from tests.stats.referee import COHORT, R, all_pairs, c_from, random_cohort, uncensored_before

HAND_WORKED = {
    "two events at one time are no pair": ([1, 1, 2], [1, 1, 0], [3, 1, 2], (1, 1, 0)),
    "an event precedes a censoring at its time": ([5, 5], [1, 0], [0.1, 0.9], (0, 1, 0)),
    "both kinds of tied time": ([1, 2, 2, 2, 3], [1, 1, 1, 0, 0], [5, 4, 1, 3, 2], (6, 2, 0)),
    "equal risks count a half": ([1, 2, 3], [1, 0, 0], [2, 2, 1], (1, 0, 1)),
    "zero equals minus zero": ([1, 2], [1, 0], [0.0, -0.0], (0, 0, 1)),
    "tiny risks keep their order": ([1, 2, 3], [1, 1, 0], [3e-9, 2e-9, 1e-9], (3, 0, 0)),
    "tiny times keep their order": ([1e-12, 2e-12, 3e-12], [1, 1, 0], [1, 2, 0], (2, 1, 0)),
    "huge times keep their order": ([1e18, 2e18, 3e300], [1, 1, 0], [1, 2, 0], (2, 1, 0)),
    "a censoring at 0 is in no pair": ([0, 1, 2, 3], [0, 1, 1, 0], [9, 2, 3, 1], (2, 1, 0)),
    "an event at 0 counts": ([0, 1, 2, 3], [1, 1, 1, 0], [9, 2, 3, 1], (5, 1, 0)),
    "rounding does not split a time": ([2, 2**0.5 * 2**0.5, 3], [1, 1, 0], [1, 2, 0], (2, 0, 0)),
    "nor does it split 0": ([0, 0.1 + 0.2 - 0.3, 3, 4], [1, 1, 0, 0], [1, 2, 0, 0], (4, 0, 0)),
}


def pairs(result):
    return result.concordant, result.discordant, result.tied_risk


@pytest.mark.parametrize("case", HAND_WORKED)
def test_harrell_by_hand(case):
    *columns, expected = HAND_WORKED[case]
    assert pairs(harrell_c(*columns)) == expected
    assert harrell_c(*columns).c == c_from(*expected)


@pytest.mark.parametrize("seed", range(60))
def test_pairs_are_those_of_the_definition(seed):
    time, event, risk = random_cohort(seed)
    assert pairs(harrell_c(time, event, risk)) == all_pairs(time, event, risk)
    tau = np.median(time)
    weight = (time <= tau) / uncensored_before(time, event) ** 2
    expected = all_pairs(time, event, risk, weight)
    assert pairs(uno_c(time, event, risk, tau)) == pytest.approx(expected, rel=1e-11)


def test_counts_beyond_32_bits_stay_exact():
    time = np.arange(100_000)
    assert pairs(harrell_c(time, np.ones_like(time), -time)) == (100_000 * 99_999 // 2, 0, 0)


@pytest.mark.parametrize("seed", range(10))
def test_row_order_and_units_do_not_matter(seed):
    time, event, risk = random_cohort(seed)
    rows = np.random.default_rng(seed).permutation(len(time))
    moved = time[rows] / 365.25, event[rows], 3 * risk[rows] + 1
    assert harrell_c(*moved) == harrell_c(time, event, risk)
    assert uno_c(*moved).c == pytest.approx(uno_c(time, event, risk).c)
    assert uno_c(time, event, -risk).c == pytest.approx(1 - uno_c(time, event, risk).c)


def test_r_agrees():
    columns = COHORT["time"], COHORT["event"], COHORT["a"]
    assert list(pairs(harrell_c(*columns))) == R["harrell"]["pairs"]
    assert uno_c(*columns).c == pytest.approx(R["uno"]["c"], abs=1e-11)
    assert uno_c(*columns, tau=8).c == pytest.approx(R["uno_to_8"]["c"], abs=1e-11)


@pytest.mark.parametrize("seed", range(10))
def test_scikit_survival_agrees_under_its_convention(seed):
    time, event, risk = random_cohort(seed)
    assert pairs(harrell_c(time, event, risk)) == concordance_index_censored(event, time, risk)[1:4]
    y = Surv.from_arrays(event, time)
    for tau in (None, np.unique(time)[1], time.max()):
        expected = concordance_index_ipcw(y, y, risk, tau)[0]
        assert uno_c(time, event, risk, tau, convention="sksurv").c == pytest.approx(expected)


@pytest.mark.parametrize("statistic", [harrell_c, uno_c])
@pytest.mark.parametrize(
    ("time", "event"), [([1, 2, 3], [0, 0, 1]), ([4, 4, 4], [1, 1, 1]), ([1, 2, 3], [0, 0, 0])]
)
def test_no_comparable_pairs_is_one_named_error(statistic, time, event):
    with pytest.raises(NoComparablePairsError, match="no comparable pairs"):
        statistic(time, event, [1, 2, 3])


def test_uno_weighs_an_event_by_g_just_before_it():
    time, event = [11, 11, 26, 89, 128, 299, 300], [1, 0, 0, 1, 0, 1, 0]
    risk = [-0.02, 1.20, -0.56, -1.33, -0.81, 1.02, -1.29]
    assert uno_c(time, event, risk, tau=298).c == pytest.approx(16 / 51)
    assert uno_c(time, event, risk, tau=299).c == pytest.approx(0.50877, abs=1e-5)
    assert uno_c(time, event, risk, 299, convention="sksurv").c == pytest.approx(0.37427, abs=1e-5)
    with pytest.raises(NoComparablePairsError):
        uno_c(time, event, risk, tau=10)


def test_g_may_reach_zero_at_the_last_time():
    time, event = [1, 1, 1, 2, 2, 2, 3, 3, 3, 4, 4], [1, 1, 1, 0, 0, 0, 1, 1, 0, 0, 1]
    assert censoring_weights(time, event) == pytest.approx([1, 1, 1, 0, 0, 0, 1.6, 1.6, 0, 0, 2.4])
    columns = [1, 2, 3, 3], [1, 1, 1, 0], [4, 1, 3, 2]
    assert uno_c(*columns).c == pytest.approx(2 / 3)
    with pytest.raises(NotEstimableError, match="weight is infinite"):
        uno_c(*columns, convention="sksurv")


@pytest.mark.parametrize(
    "option", [{"tau": -1}, {"tau": np.nan}, {"tau": "5"}, {"convention": "lifelines"}]
)
def test_bad_options_are_named(option):
    with pytest.raises(ValueError, match=f"^{next(iter(option))} is"):
        uno_c([1, 2], [1, 0], [2, 1], **option)
