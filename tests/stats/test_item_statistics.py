import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from prodromal.stats.association import correlations, mutual_information, redundant_items
from prodromal.stats.auc import auc, difference_error
from prodromal.stats.errors import NotEstimableError
from prodromal.stats.half_samples import draw_half, rank_intervals, spread_interval


def test_auc_by_hand():
    # The case at 2 beats one control and ties with one; the case at 4 beats all three.
    outcome = np.array([0, 1, 0, 0, 1], bool)
    assert auc(np.array([1.0, 2, 2, 3, 4]), outcome) == [4.5 / 6]
    with pytest.raises(NotEstimableError):
        auc(np.ones(3), np.zeros(3, bool))
    with pytest.raises(ValueError, match="finite"):
        auc(np.full(5, np.nan), outcome)


@settings(max_examples=40)
@given(st.lists(st.tuples(st.integers(0, 6), st.integers(0, 50), st.booleans()), min_size=2))
def test_auc_agrees_with_scikit_learn(rows):
    *scores, outcome = np.array(rows).T
    assume(0 < outcome.sum() < len(outcome))
    expected = [roc_auc_score(outcome, score) for score in scores]
    assert auc(np.array(scores), outcome == 1) == pytest.approx(expected)


def test_the_error_of_a_difference_by_hand():
    # The second score is constant, so every placement is a half. The first places the cases at
    # 1/2 and 1, and the controls at 0 and 1/2: each side adds a variance of (1/8) / 2.
    outcome = np.array([0, 1, 0, 1], bool)
    assert difference_error(np.arange(4.0), np.zeros(4), outcome) == pytest.approx(0.125**0.5)


def test_the_filter_by_hand():
    r = np.array(
        [
            [1.0, 0.8, 0.1, 0.1, 0.0],
            [0.8, 1.0, 0.7, 0.1, 0.0],
            [0.1, 0.7, 1.0, -0.65, 0.1],
            [0.1, 0.1, -0.65, 1.0, 0.6],
            [0.0, 0.0, 0.1, 0.6, 1.0],
        ]
    )
    # 0 and 1 have means 0.25 and 0.4, so 1 goes, which also settles 1 and 2. Among the rest, 2 and
    # 3 have means 0.85 / 3 and 1.35 / 3, so 3 goes. Had 1 still counted, 2 would have gone.
    assert redundant_items(r, 0.6) == [(1, 0), (3, 2)]
    assert redundant_items(r, 0.8) == []
    assert redundant_items(np.ones((2, 2)), 0.6) == [(1, 0)]


@settings(max_examples=40)
@given(st.integers(0, 10**6), st.floats(0.1, 0.9))
def test_the_filter_leaves_no_strong_pair_and_ignores_a_constant_item(seed, threshold):
    random = np.random.default_rng(seed)
    X = random.normal(size=(30, 3)) @ random.normal(size=(3, 7))
    X[:, 0] = 0.1
    r = correlations(X)
    assert np.isnan(r[0]).all()
    kept = sorted({*range(1, 7)} - {pair.item for pair in redundant_items(r, threshold)})
    assert kept
    assert (np.abs(np.triu(r[np.ix_(kept, kept)], 1)) <= threshold).all()


def test_mutual_information_by_hand():
    # A perfect split has log 2. Of the 6 ways to place two cases, 2 are perfect and 4 tell nothing.
    outcome = np.array([0, 0, 1, 1], bool)
    assert mutual_information(np.array([0.0, 0, 5, 5]), outcome) == pytest.approx(np.log(2) * 2 / 3)
    assert mutual_information(np.zeros(4), outcome) == 0


@pytest.mark.parametrize("sign", [1, -1])
def test_mutual_information_sees_a_crowded_score_at_either_end(sign):
    scores, outcome = np.minimum(np.arange(1000.0), 50), np.arange(1000) < 50
    entropy = -0.05 * np.log(0.05) - 0.95 * np.log(0.95)
    assert mutual_information(sign * scores, outcome) == pytest.approx(entropy, abs=0.001)


def test_mutual_information_does_not_favour_an_item_with_many_scores():
    random = np.random.default_rng(0)
    outcome = np.arange(300) < 30
    # Uncorrected, 13 levels would give about 12 / 600 = 0.02.
    assert (
        abs(np.mean([mutual_information(random.random(300), outcome) for _ in range(60)])) < 0.004
    )


def test_halves_keep_people_whole_and_give_the_clustered_error_of_a_mean():
    random = np.random.default_rng(0)
    member = np.repeat(np.arange(200), 4)
    outcome = (member < 40) & (np.arange(800) % 4 == 3)
    person = random.normal(size=200)
    halves = np.array([draw_half(member, outcome, random) for _ in range(1000)])
    assert (halves.reshape(1000, 200, 4).std(axis=2) == 0).all()
    assert {*(halves & outcome).sum(axis=1)} == {20}
    found = spread_interval(
        person.mean(), np.array([person[member][half].mean() for half in halves])
    )
    assert found.high - found.estimate == pytest.approx(
        1.96 * person.std(ddof=1) / 200**0.5, rel=0.07
    )


def test_ranks_overlap_where_estimates_do_and_ties_share_theirs():
    halves = np.random.default_rng(0).normal(size=(200, 5)) * [1, 1, 1, 0, 0] + [30, 10.1, 10, 0, 0]
    found = rank_intervals(np.array([30, 10.1, 10, 0, 0]), halves)
    assert [(r.estimate, r.low, r.high) for r in found] == [
        (1, 1, 1),
        (2, 2, 3),
        (3, 2, 3),
        (4, 4, 5),
        (4, 4, 5),
    ]


def test_halves_that_all_disagree_with_the_estimate_give_no_certainty():
    assert spread_interval(0.01, np.zeros(50)).low < 0
