import numpy as np
import pytest
from statsmodels.stats.power import NormalIndPower

from prodromal.stats import NotEstimableError
from prodromal.stats.conformal import conformal_limits
from prodromal.stats.sample_size import people_per_arm


def test_with_a_row_each_the_limits_are_the_usual_order_statistics():
    scores = np.random.default_rng(0).normal(size=99)
    upper = np.quantile(np.append(scores, np.inf), 0.95, method="inverted_cdf")
    assert conformal_limits(scores, range(99)) == (np.sort(scores)[4], upper)


def test_a_person_with_many_rows_has_one_vote():
    # Four people and the new one have five votes. At 50%, a limit needs 3.75 of them.
    scores, people = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11], [0, 1, 2, 3, 3, 3, 3, 3, 3, 3, 3]
    assert conformal_limits(scores, people, 0.5) == (1, 9)


def test_new_people_are_covered_when_those_with_many_rows_are_the_easy_ones():
    random, covered = np.random.default_rng(0), []
    for _ in range(200):
        sd = random.choice([0.2, 2], 100)
        people = np.repeat(range(100), np.where(sd < 1, 10, 1))
        low, high = conformal_limits(random.normal(0, sd[people]), people)
        new = random.normal(0, random.choice([0.2, 2], 200))
        covered.append(np.mean((low <= new) & (new <= high)))
    assert 0.895 < np.mean(covered) < 0.925


def test_too_few_people_give_no_interval():
    assert conformal_limits(range(19), range(19)) == (0, 18)
    with pytest.raises(NotEstimableError, match=r"at least 19 participants .* there are 18"):
        conformal_limits(range(18), range(18))


def test_the_sample_size_by_hand_and_by_statsmodels():
    change = np.array([1.0, 3.0] * 50)
    size = people_per_arm(change, range(100))
    # The variance is 100/99, and a quarter of the mean is 0.5.
    assert size.estimate == pytest.approx(2 * (1.959964 + 0.841621) ** 2 * 100 / 99 / 0.25)
    theirs = NormalIndPower().solve_power(0.5 / change.std(ddof=1), alpha=0.05, power=0.8)
    assert size.estimate == pytest.approx(theirs, rel=1e-4)
    assert size.low < size.estimate < size.high
    assert people_per_arm(-change, range(100)).estimate == pytest.approx(size.estimate)


def test_no_sample_size_is_given_for_a_change_that_may_be_nothing():
    with pytest.raises(NotEstimableError, match="nothing to slow"):
        people_per_arm([-1.0, 1.1] * 20, range(40))
