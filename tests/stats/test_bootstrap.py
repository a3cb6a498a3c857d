import numpy as np
import pytest
from scipy import stats

from prodromal.stats import NoComparablePairsError, compare_c, harrell_c, uno_c
from prodromal.stats.bootstrap import LANES, draw_counts
from prodromal.stats.timeline import sort_follow_up
from tests.stats.referee import COHORT, all_pairs, c_from, random_cohort, uncensored_before

OUTCOME = COHORT["time"], COHORT["event"]
RISKS = {"a": COHORT["a"], "b": COHORT["b"]}


@pytest.mark.parametrize("metric", ["harrell", "uno"])
@pytest.mark.parametrize("seed", range(12))
def test_each_draw_is_the_c_of_its_expanded_resample(metric, seed):
    time, event, risk = random_cohort(seed)
    risks, tau = {"a": risk, "b": risk[::-1]}, np.median(time) if metric == "uno" else None
    weight = np.ones(len(time))
    if metric == "uno":
        weight = (time <= tau) / uncensored_before(time, event) ** 2
    result = compare_c(time, event, risks, metric, replicates=11, seed=seed, tau=tau)

    counts = draw_counts(np.random.default_rng(seed).bit_generator.random_raw(11), len(time))
    resamples = [np.repeat(sort_follow_up(time, event).order, lane) for lane in counts.T[:11]]
    for name, score in risks.items():
        pairs = [all_pairs(time[r], event[r], score[r], weight[r]) for r in resamples]
        expected = [c_from(*counted) for counted in pairs if sum(counted)]
        assert result.draws[name] == pytest.approx(expected)
        assert result.undefined == 11 - len(expected)


@pytest.mark.parametrize("rows", [1, 7, 1000])
def test_a_resample_has_as_many_rows_as_the_data(rows):
    counts = draw_counts(np.random.default_rng(0).bit_generator.random_raw(LANES), rows)
    assert (counts.sum(axis=0) == rows).all()


def test_rows_are_drawn_evenly_and_independently():
    counts = draw_counts(np.random.default_rng(0).bit_generator.random_raw(LANES), 2001)
    assert 0.001 < stats.chisquare(counts.sum(axis=1)).pvalue < 0.999
    shares = np.bincount(counts.ravel())[:5] / counts.size
    assert shares == pytest.approx(stats.poisson.pmf(range(5), 1), abs=0.003)
    assert np.abs(np.corrcoef(counts.T) - np.eye(LANES)).max() < 0.12


def test_intervals_agree_with_scipy():
    def difference(rows):
        a, b = (harrell_c(*(c[rows] for c in (*OUTCOME, risk))).c for risk in RISKS.values())
        return a - b

    theirs = stats.bootstrap(
        (np.arange(80),), difference, n_resamples=3000, method="percentile", rng=0
    )
    ours = compare_c(*OUTCOME, RISKS, replicates=20_000).contrast("a", "b")
    assert ours.estimate == difference(np.arange(80))
    assert (ours.low, ours.high) == pytest.approx(theirs.confidence_interval, abs=0.01)


def test_a_model_has_its_own_estimate_and_percentiles():
    result = compare_c(*OUTCOME, RISKS, "uno", tau=8, convention="sksurv")
    own = result.estimate("a")
    assert own.estimate == uno_c(*OUTCOME, RISKS["a"], 8, convention="sksurv").c
    assert [own.low, own.high] == pytest.approx(np.percentile(result.draws["a"], [2.5, 97.5]))


def test_models_share_their_resamples():
    same = compare_c(*OUTCOME, {"a": RISKS["a"], "twice": 2 * RISKS["a"]}).contrast("a", "twice")
    assert (same.estimate, same.low, same.high) == (0, 0, 0)


def test_the_seed_decides_the_answer_and_threads_do_not():
    one, three = (compare_c(*OUTCOME, RISKS, threads=n).draws["a"] for n in (1, 3))
    assert one.tolist() == three.tolist()
    assert one.tolist() != compare_c(*OUTCOME, RISKS, seed=1).draws["a"].tolist()


def test_draws_without_a_comparable_pair_are_counted():
    # Of the four equally likely resamples of two people, two hold one person twice.
    result = compare_c([1, 2], [1, 0], {"a": [2, 1]})
    assert 450 < result.undefined < 550
    assert result.draws["a"].tolist() == [1] * (1000 - result.undefined)
    with pytest.raises(NoComparablePairsError):
        compare_c([1, 2], [0, 1], {"a": [2, 1]})


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ({"metric": "auc"}, "metric is 'auc'"),
        ({"tau": 5}, "apply to Uno's C"),
        ({"replicates": 0}, "replicates is 0"),
        ({"replicates": 10**9}, "at most 1,000,000"),
        ({"seed": None}, "seed is None"),
        ({"threads": 0}, "threads is 0"),
        ({"risks": {}}, "risks must map"),
        ({"risks": {"a": [1, 2]}}, r"risks\['a'\] has 2 rows"),
    ],
)
def test_bad_input_is_named(bad, message):
    with pytest.raises(ValueError, match=message):
        compare_c(*OUTCOME, **{"risks": RISKS} | bad)


def test_an_unknown_model_lists_the_known_ones():
    with pytest.raises(ValueError, match=r"'c'\. Choose from \['a', 'b'\]"):
        compare_c(*OUTCOME, RISKS).contrast("a", "c")
