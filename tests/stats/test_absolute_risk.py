import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import expit, logit
from sksurv import metrics
from sksurv.util import Surv

from prodromal.stats import (
    NotEstimableError,
    brier_score,
    calibrate,
    compare_accuracy,
    decision_curves,
    observed_risk,
    time_dependent_auc,
)
from prodromal.stats.bootstrap import draw_counts, random_streams
from prodromal.stats.timeline import sort_follow_up
from tests.stats.referee import aalen_johansen, simulated, uncensored_before

# At horizon 4.5 the censoring at 2 has made G = 4/5, so the weights are 1, 0, 5/4, 5/4, 5/4, 5/4.
# The first and fourth are cases; the third, who died, is a control like the last two.
TIME = [1, 2, 3, 4, 5, 6]
STATUS = [1, 0, 2, 1, 0, 1]
RISK = [0.8, 0.5, 0.6, 0.4, 0.4, 0.2]
SIX = TIME, STATUS, {"a": RISK}, 4.5


def test_accuracy_by_hand_with_a_competing_death():
    brier = (0.2**2 + 5 / 4 * (0.6**2 + 0.6**2 + 0.4**2 + 0.2**2)) / 6
    # The first case outranks all three controls; the second outranks one and ties with one.
    auc = (1 * 3 + 5 / 4 * 1.5) / (9 / 4 * 3)
    assert observed_risk(TIME, STATUS, 4.5) == pytest.approx(1 / 6 + 5 / 6 * 1 / 4) == 3 / 8
    assert brier_score(TIME, STATUS, RISK, 4.5) == pytest.approx(brier)
    assert time_dependent_auc(TIME, STATUS, RISK, 4.5) == pytest.approx(auc)
    result = compare_accuracy(*SIX)
    assert result.brier.estimates["a"] == pytest.approx(brier)
    assert result.auc.estimates["a"] == pytest.approx(auc)
    assert result.scaled_brier.estimates["a"] == pytest.approx(1 - brier / (3 / 8 * 5 / 8))


def test_counting_death_as_censoring_overstates_the_risk():
    assert observed_risk(TIME, np.equal(STATUS, 1), 4.5) == pytest.approx(1 - 5 / 6 * 2 / 3)


def test_calibration_by_hand():
    result = calibrate(*SIX, groups=2)
    assert result.expected.estimates["a"] == pytest.approx(2.9 / 6)
    assert result.observed_to_expected.estimates["a"] == pytest.approx(3 / 8 / (2.9 / 6))
    low, high = result.groups["a"]
    assert (low.n, low.events, high.n, high.events) == (3, 1, 3, 1)
    assert (low.expected, high.expected) == pytest.approx((1 / 3, 1.9 / 3))
    assert (low.observed.estimate, high.observed.estimate) == pytest.approx((1 / 3, 1 / 3))


def test_the_slope_by_hand():
    # Odds of 1/3 and 3 are observed where 1/9 and 9 were predicted: half the log odds.
    status = [1, 0, 0, 0, 1, 1, 1, 0]
    result = calibrate(2 - np.array(status), status, {"a": [0.1] * 4 + [0.9] * 4}, 1)
    assert result.slope.estimates["a"] == pytest.approx(0.5)
    assert result.slope.undefined > 0


def test_a_model_without_a_finite_slope_costs_the_others_nothing():
    risks = {"a": RISK, "equal": [0.3] * 6, "perfect": [1, 0, 0, 1, 0, 0], "never": [0] * 6}
    result = calibrate(TIME, STATUS, risks, 4.5)
    assert result.slope.estimate("a") == calibrate(*SIX).slope.estimate("a")
    assert list(result.slope.estimates) == ["a"]
    assert list(result.observed_to_expected.estimates) == ["a", "equal", "perfect"]
    assert [group.n for group in result.groups["equal"]] == [6]


def test_net_benefit_by_hand():
    low, high = decision_curves(*SIX, [0.4, 0.9])
    # Five reach 0.4, and their risk is 1/5 + 4/5 × 1/3.
    assert low.treated == {"a": 5, "treat all": 6, "treat none": 0}
    assert low.net_benefit.estimates == pytest.approx(
        {
            "a": 5 / 6 * (7 / 15 - 8 / 15 * 2 / 3),
            "treat all": 3 / 8 - 5 / 8 * 2 / 3,
            "treat none": 0,
        }
    )
    assert high.net_benefit.estimates["a"] == 0


def test_a_group_censored_before_the_horizon_has_no_observed_risk():
    risks = {"a": [0.9, 0.9, 0.1, 0.1, 0.1, 0.1]}
    low, high = calibrate(TIME, STATUS, risks, 4.5, groups=2).groups["a"]
    assert (low.observed.estimate, high.observed) == (0.25, None)
    (decision,) = decision_curves(TIME, STATUS, risks, 4.5, [0.5])
    assert list(decision.net_benefit.estimates) == ["treat all", "treat none"]


def test_an_event_tied_with_a_censoring_is_not_overweighted():
    # The weights are 1, 0, 1.5 and 1.5. G after the event's time would give 0.28125.
    assert brier_score([1, 1, 2, 3], [1, 0, 1, 0], [0.5] * 4, 1.5) == 0.25


def test_a_participant_may_outlive_the_training_rows():
    training = [1, 2, 3, 4, 5], [1, 0, 1, 1, 0]
    outcome, risk = ([1, 3, 4, 9], [1, 1, 0, 1]), [0.8, 0.6, 0.3, 0.1]
    brier = pytest.approx(0.096667, abs=1e-6)
    assert time_dependent_auc(*outcome, risk, 3.5, training=training) == 1
    assert brier_score(*outcome, risk, 3.5, training=training) == brier
    assert compare_accuracy(*outcome, {"a": risk}, 3.5, training=training).brier.estimates == {
        "a": brier
    }
    with pytest.raises(NotEstimableError, match=r"training rows .* just before 5,"):
        brier_score(*outcome, risk, 6, training=training)


def test_a_horizon_with_nobody_left_names_the_last_usable_one():
    data, training = ([50, 125, 151], [1, 1, 1], [0.9, 0.5, 0.1]), ([15, 100, 200], [1, 1, 1])
    with pytest.raises(NotEstimableError, match=r"left as a control.*usable .* just before 151,"):
        time_dependent_auc(*data, 151, training=training)
    assert time_dependent_auc(*data, 150, training=training) == 1


def test_a_horizon_before_any_event_has_no_auc():
    with pytest.raises(NotEstimableError, match="Nobody has the event by the horizon"):
        compare_accuracy(TIME, STATUS, {"a": RISK}, 0.5)


def test_rounding_does_not_move_an_event_past_the_horizon():
    assert observed_risk([0.1 + 0.2, 1], [1, 0], 0.3) == 0.5


@pytest.mark.parametrize("seed", range(6))
def test_each_draw_is_the_measure_of_its_expanded_resample(seed):
    time, status, risk = simulated(seed, 150, tied=seed % 2)
    risk = risk.round(1 + seed % 3).clip(0.01, 0.99)
    data, case = (time, status, {"a": risk}, 5), (time <= 5) & (status == 1)
    chance = uncensored_before(time, status > 0)
    weight = np.where(time > 5, 1 / chance[time > 5].max(), (status > 0) / chance)
    accuracy, calibration = compare_accuracy(*data, 7, seed), calibrate(*data, 7, seed)
    benefit = decision_curves(*data, [0.3], 7, seed)[0].net_benefit

    order = sort_follow_up(time, status > 0).order
    for draw, counts in enumerate(draw_counts(random_streams(7, seed), 150).T[:7]):
        rows = np.repeat(order, counts)
        t, s, p, y, w = (column[rows] for column in (time, status, risk, case, weight))
        pairs, brier = np.outer(w * y, w * ~y), np.mean(w * (y - p) ** 2)
        flagged = aalen_johansen(t[p >= 0.3], s[p >= 0.3], 5)
        fit = sm.GLM(y, sm.add_constant(logit(p)), sm.families.Binomial(), var_weights=w).fit()
        expected = [
            (accuracy.brier, brier),
            (accuracy.scaled_brier, 1 - brier / np.mean(w * (y - np.average(y, weights=w)) ** 2)),
            (accuracy.auc, np.average((1 + np.sign(p[:, None] - p)) / 2, weights=pairs)),
            (calibration.observed_to_expected, aalen_johansen(t, s, 5) / p.mean()),
            (calibration.slope, fit.params[1]),
            (benefit, np.mean(p >= 0.3) * (flagged - (1 - flagged) * 3 / 7)),
        ]
        ours = [measure.draws["a"][draw] for measure, _ in expected]
        assert ours == pytest.approx([value for _, value in expected])


def test_without_ties_or_deaths_scikit_survival_agrees():
    time, status, risk = simulated(0, 400, tied=False, deaths=False)
    y = Surv.from_arrays(status, time)
    brier, auc = metrics.brier_score(y, y, 1 - risk, 5), metrics.cumulative_dynamic_auc
    early = time < time.max()
    assert brier_score(time, status, risk, 5) == pytest.approx(brier[1][0])
    # scikit-survival cannot weigh the last row, where G may be 0.
    ours = time_dependent_auc(time[early], status[early], risk[early], 5, training=(time, status))
    assert ours == pytest.approx(auc(y, y[early], risk[early], 5)[1])


def test_true_risks_are_calibrated_and_exaggerated_ones_are_not():
    time, status, truth = simulated(0, 20_000)
    risks = {"true": truth, "extreme": expit(2 * logit(truth)), "halved": truth / 2}
    result = calibrate(time, status, risks, 5, replicates=1)
    slopes, ratios = result.slope.estimates, result.observed_to_expected.estimates
    assert [slopes["true"], slopes["extreme"]] == pytest.approx([1, 0.5], rel=0.05)
    assert [ratios["true"], ratios["halved"]] == pytest.approx([1, 2], rel=0.03)
    for group in result.groups["true"]:
        assert group.observed.estimate == pytest.approx(group.expected, abs=0.025)


def test_the_seed_decides_the_answer_and_threads_do_not():
    time, status, risk = simulated(0, 200)
    data = time, status, {"a": risk, "same": risk}, 5

    def draws(**options):
        auc, slope = (
            compare_accuracy(*data, 300, **options).auc,
            calibrate(*data, 300, **options).slope,
        )
        benefit = decision_curves(*data, [0.2], 300, **options)[0].net_benefit
        return {m: [p.draws[m].tolist() for p in (auc, slope, benefit)] for m in data[2]}

    one = draws(threads=1)
    assert one == draws(threads=3)
    assert one != draws(seed=1)
    assert one["a"] == one["same"]


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ({"status": [1, 0, 3, 1, 0, 1]}, r"status\[2\] is 3.0 but must be 0 \(censored\), 1"),
        ({"time": [1, 2, 3, 4, 5, -6]}, r"time\[5\] is -6.0"),
        ({"risks": {"a": [80, 50, 60, 40, 40, 20]}}, r"risks\['a'\]\[0\] is 80.0 .* probability"),
        ({"risks": {"a": [None, *RISK[1:]]}}, r"risks\['a'\]\[0\] is missing"),
        ({"risks": {"treat all": RISK}}, "No model may be named"),
        ({"horizon": [1, 2]}, r"horizon is \[1, 2\]"),
        ({"thresholds": [10]}, r"thresholds\[0\] is 10.0"),
        ({"thresholds": [1]}, "each below 1"),
        ({"thresholds": [0.1] * 201}, "at most 200"),
    ],
)
def test_bad_input_is_named(bad, message):
    good = dict(zip(("time", "status", "risks", "horizon"), SIX, strict=True), thresholds=[0.1])
    with pytest.raises(ValueError, match=message):
        decision_curves(**good | bad)
