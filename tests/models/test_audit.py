import numpy as np
import pytest
from statsmodels.duration.hazard_regression import PHReg

from prodromal.models import CVSettings, Design, audit_block, nested_cv
from prodromal.models.survival.permutation import Shuffler, held_out_score
from prodromal.stats import NotEstimableError, compare_c
from prodromal.stats.timeline import sort_follow_up
from tests.models.cohorts import FULL, REFERENCE, simulate

BLOCK = ["mean", "gap"]


def audit(data, time, event, permutations=19, **options):
    return audit_block(data, time, event, REFERENCE, BLOCK, permutations=permutations, **options)


def test_each_gain_is_the_contrast_of_its_two_models():
    data, time, event = simulate(effect=0.5)
    result = audit(data, time, event, permutations=0)
    values_only = Design(FULL.values, REFERENCE.indicators)
    available = Design(REFERENCE.values, FULL.indicators)
    everyone, measured = slice(None), ~np.isnan(data["mean"])
    for gain, rows, model, reference in [
        ("total", everyone, FULL, REFERENCE),
        ("availability", everyone, available, REFERENCE),
        ("values_beyond_availability", everyone, FULL, available),
        ("values_without_indicator", everyone, values_only, REFERENCE),
        ("among_measured", measured, values_only, REFERENCE),
    ]:
        cohort = {name: data[name][rows] for name in data}, time[rows], event[rows]
        risks = {"a": nested_cv(*cohort, model).risk, "b": nested_cv(*cohort, reference).risk}
        assert result.gains[gain] == compare_c(*cohort[1:], risks).contrast("a", "b")
    assert (result.permutation, list(result.skipped)) == (None, ["permutation"])


def test_empty_values_fool_the_naive_contrast_but_not_the_test():
    results = [audit(*simulate(seed), replicates=100) for seed in range(20)]
    assert sum(result.gains["total"].low > 0 for result in results) >= 14
    p_values = np.array([result.permutation.p_value for result in results])
    assert np.sum(p_values <= 0.05) <= 3
    assert 0.35 < p_values.mean() < 0.75


@pytest.mark.parametrize("effect", [0.7, -0.7])
def test_informative_values_are_found(effect):
    result = audit(*simulate(effect=effect))
    assert result.permutation.p_value == 1 / 20
    assert result.gains["among_measured"].low > 0


def test_the_seed_decides_the_shuffles_and_threads_do_not():
    one, three = (audit(*simulate(), threads=n).permutation.null.tolist() for n in (1, 3))
    assert one == three
    assert one != audit(*simulate(), settings=CVSettings(seed=1)).permutation.null.tolist()


def test_the_score_by_hand():
    # The first event's 3 meets a weighted mean of (2×3 + 1 + 0) / 4; the second's 1, one of 1/2.
    timeline = sort_follow_up(np.array([1.0, 2, 3]), np.array([True, True, False])).at_events()
    rest, own = np.log([2, 1, 1])[timeline.order], np.array([3.0, 1, 0])[timeline.order]
    assert held_out_score(timeline, rest, own) == pytest.approx(5 / 4 + 1 / 2)


def test_statsmodels_gives_the_same_score():
    data, time, event = simulate()
    rest, own = data["age"] / 10, data["female"]
    timeline = sort_follow_up(time, event).at_events()
    rows = timeline.order[: timeline.stop[-1]]
    expected = PHReg(time, np.c_[rest, own], event, ties="breslow").score(np.array([1.0, 0]))[1]
    assert held_out_score(timeline, rest[rows], own[rows]) == pytest.approx(expected)


def test_a_shuffle_keeps_the_relation_to_the_reference():
    data, _, _ = simulate()
    measured = np.flatnonzero(~np.isnan(data["mean"]))
    shuffler = Shuffler(REFERENCE.matrix(data), Design(BLOCK).matrix(data), measured)
    shuffled, real = shuffler.draw(np.random.default_rng(0))[0], data["mean"][measured]
    age = data["age"][measured]
    assert np.cov(shuffled, age) == pytest.approx(np.cov(real, age))
    assert abs(np.corrcoef(shuffled - age / 7, real - age / 7)[0, 1]) < 0.2


def test_a_constant_column_of_a_block_changes_no_shuffle():
    data, time, event = simulate()
    with_constant = audit(data | {"gap": 0 * data["gap"] + 0.1}, time, event).permutation
    alone = audit_block(data, time, event, REFERENCE, ["mean"], permutations=19).permutation
    assert with_constant.null == pytest.approx(alone.null, abs=1e-4)


def test_part_of_a_block_counts_as_not_measured():
    data, time, event = simulate()
    partial = np.flatnonzero(~np.isnan(data["mean"]))[:7]
    data["gap"][partial] = np.nan
    result = audit(data, time, event)
    data["mean"][partial] = np.nan
    assert result.partly_measured == 7
    assert result.gains == audit(data, time, event).gains


def test_with_everyone_measured_only_availability_is_skipped():
    data, time, event = simulate(effect=0.7)
    result = audit({name: np.nan_to_num(data[name]) for name in data}, time, event)
    assert set(result.skipped) == {"availability", "values_without_indicator"}
    assert result.gains["total"] == result.gains["values_beyond_availability"]
    assert result.permutation.p_value == 1 / 20


@pytest.mark.parametrize(
    ("keep", "reason"),
    [
        (lambda event: ~event, "Nobody who was measured had an event"),
        (lambda event: np.arange(len(event)) < 6, "too few to shuffle"),
    ],
)
def test_parts_that_the_measured_cannot_support_are_skipped(keep, reason):
    data, time, event = simulate()
    data["mean"][~keep(event)] = np.nan
    result = audit(data, time, event)
    assert "Too few events" in result.skipped["among_measured"]
    assert reason in result.skipped["permutation"]
    assert len(result.gains) == len(result.models) == 4


def test_values_that_repeat_the_reference_are_not_tested():
    data, time, event = simulate()
    data |= {"mean": 0 * data["mean"] + data["age"], "gap": 0 * data["gap"]}
    assert "nothing to shuffle" in audit(data, time, event).skipped["permutation"]


def test_bad_blocks_are_refused():
    data, time, event = simulate()
    with pytest.raises(ValueError, match="both the block and the reference"):
        audit_block(data, time, event, REFERENCE, ["scan"])
    with pytest.raises(NotEstimableError, match="Nobody has"):
        audit(data | {"gap": np.full(len(time), np.nan)}, time, event)
