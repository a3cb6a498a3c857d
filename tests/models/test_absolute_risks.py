import numpy as np
import polars as pl
import pytest
from sksurv.ensemble import RandomSurvivalForest
from sksurv.nonparametric import cumulative_incidence_competing_risks
from sksurv.util import Surv

from prodromal.models import CVSettings, Design, fit_pipeline, fit_predict, nested_cv
from prodromal.models.survival.forest import coarsen
from prodromal.models.survival.incidence import FEW_DEATHS, breslow
from tests.models.cohorts import R_COHORT, R_OUTCOME, R, simulate_general

UNPENALISED = Design(formula="age + log(tau)", exempt=["age", "tau"])


def as_rows(predictions):
    return np.array(list(predictions.absolute.values()))


def test_by_hand():
    # Of four at time 1, one has the event and one dies. Of two at time 2, one has the event.
    status = np.array([1, 2, 1, 0])
    risks = np.log([[2.0, 1, 1, 1], [1, 1, 1, 1]])
    baseline = breslow(np.array([1.0, 1, 2, 3]), [status == 1, status == 2], risks)
    assert np.array(baseline.hazards) == pytest.approx(np.array([[1 / 5, 1 / 2], [1 / 4, 0]]))
    first = (1 - np.exp(-0.65)) * 0.4 / 0.65
    second = first + np.exp(-0.65) * (1 - np.exp(-1))
    chances = baseline.incidence(risks[:, :1], np.array([0.9, 1, 1.9, 2]))
    assert chances[:, 0] == pytest.approx([0, first, first, second])


def test_r_gives_the_same_risks_within_strata():
    design = Design(formula="age + log(tau)", strata=["phase"], exempt=["age", "tau"])
    fitted = fit_pipeline(R_COHORT, *R_OUTCOME, design)
    risks = fitted.absolute_risks(R["stratified"]["profiles"], [3, 15])
    assert as_rows(risks) == pytest.approx(np.array(R["stratified"]["risks"]), abs=1e-5)


def test_r_gives_the_same_risks_with_death_competing():
    competing = R_COHORT["time"], R_COHORT["status"]
    fitted = fit_pipeline(R_COHORT, *R_OUTCOME, UNPENALISED, competing=competing)
    risks = fitted.absolute_risks(R["stratified"]["profiles"], [3, 15])
    assert as_rows(risks) == pytest.approx(np.array(R["competing"]), abs=1e-5)


def test_r_gives_the_same_risks_on_paquid(shared):
    data = pl.read_csv(shared / "data/paquid/paquid_competing.csv", infer_schema_length=None)
    time, status = data["time"], data["status"]
    design = Design(["DSST", "MMSE"], exempt=["DSST", "MMSE"])
    fitted = fit_pipeline(data, time, status == 1, design, competing=(time, status))
    risks = fitted.absolute_risks(R["paquid"]["profiles"], [3, 5, 10])
    assert as_rows(risks) == pytest.approx(np.array(R["paquid"]["risks"]), abs=1e-5)


def test_absolute_risks_follow_the_competing_times_and_the_ranking_does_not():
    time, status = R_COHORT["time"], R_COHORT["status"]
    last_diagnosis = np.where(status == 2, time / 2, time)
    arguments = R_COHORT, last_diagnosis, status == 1, UNPENALISED, R["stratified"]["profiles"]
    result = fit_predict(*arguments, horizons=[3, 15], competing=(time, status))
    assert as_rows(result) == pytest.approx(np.array(R["competing"]), abs=1e-5)
    assert result.risk.tolist() == fit_predict(*arguments).risk.tolist()


@pytest.mark.parametrize("learner", ["cox", "forest"])
def test_held_out_risks_average_to_the_cumulative_incidence(learner):
    data, time, event = simulate_general(rows=900)
    # Unrelated to the censoring that it replaces, so that the plain estimate is a fair referee.
    death = np.random.default_rng(0).exponential(150, 900).round()
    status, until = np.where(death < time, 2, event), np.minimum(death, time)
    design, settings = Design(["age", "scan"], learner=learner), CVSettings(outer_folds=2, trees=8)
    result = nested_cv(
        data, until, status == 1, design, settings, horizons=[120], competing=(until, status)
    )
    times, curves = cumulative_incidence_competing_risks(status, until)
    assert result.absolute[120].mean() == pytest.approx(curves[1][times <= 120][-1], abs=0.02)


@pytest.mark.parametrize("learner", ["cox", "forest"])
def test_a_horizon_beyond_the_training_follow_up_is_reported(learner):
    time, event = np.arange(1.0, 41), np.arange(40) % 2 == 0
    arguments = {"x": np.sin(time)}, time, event, Design(["x"], learner=learner)
    whole = fit_predict(*arguments, {"x": [0]}, CVSettings(trees=2), horizons=[0, 40, 40.5])
    assert (list(whole.absolute), list(whole.skipped)) == ([0, 40], [40.5])
    assert whole.absolute[0].tolist() == [0]
    assert "followed this long" in whole.skipped[40.5]
    # One fold's training rows lack the only person followed to 40.
    held_out = nested_cv(*arguments, CVSettings(trees=2), horizons=[30, 40])
    assert (list(held_out.absolute), list(held_out.skipped)) == ([30], [40])


@pytest.mark.parametrize("learner", ["cox", "forest"])
def test_a_few_deaths_still_compete(learner):
    time, event = R_OUTCOME
    status = np.where(~event & (np.cumsum(~event) <= 4), 2, event)
    arguments = R_COHORT, time, event, Design(["age"], learner=learner), R_COHORT
    options = {"settings": CVSettings(trees=3), "horizons": [15]}
    result = fit_predict(*arguments, **options, competing=(time, status))
    assert result.notes == [FEW_DEATHS]
    assert (result.absolute[15] < fit_predict(*arguments, **options).absolute[15]).all()


def test_a_wild_value_gives_a_risk_of_0_or_1():
    fitted = fit_pipeline(R_COHORT, *R_OUTCOME, Design(["tau"], exempt=["tau"]))
    assert fitted.absolute_risks({"tau": [-1e9, 1e9]}, [9]).absolute[9] == pytest.approx([0, 1])


def test_the_forest_is_scikit_survivals():
    design, (time, event) = Design(["age", "tau"], learner="forest"), R_OUTCOME
    ours = fit_predict(R_COHORT, time, event, design, R_COHORT, CVSettings(trees=5), horizons=[9])
    x = np.column_stack((R_COHORT["age"], R_COHORT["tau"]))
    x = (x - x.mean(axis=0)) / x.std(axis=0)
    forest = RandomSurvivalForest(5, min_samples_leaf=15, random_state=0)
    theirs = forest.fit(x, Surv.from_arrays(event, time)).predict(x)
    assert ours.risk == pytest.approx(np.log(theirs / theirs.mean()))
    hazards = [curve(9) for curve in forest.predict_cumulative_hazard_function(x)]
    assert ours.absolute[9] == pytest.approx(1 - np.exp(-np.array(hazards)))


def test_many_event_times_merge_into_the_later_one():
    time, event = np.arange(1.0, 1002), np.ones(1001, bool)
    times, steps = coarsen(time, event)
    assert times.tolist() == [*range(5, 1001, 5), 1001]
    assert steps[[0, 4, 5, 1000]].tolist() == [1, 1, 2, 201]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"horizons": [-1]}, "horizon is -1"),
        ({"horizons": [1], "competing": (R_OUTCOME[0], R_OUTCOME[0])}, r"2 \(death\)"),
        ({"groups": [1, 2]}, "groups has 2 rows"),
    ],
)
def test_bad_input_is_explained(options, message):
    with pytest.raises(ValueError, match=message):
        nested_cv(R_COHORT, *R_OUTCOME, UNPENALISED, **options)


def test_a_stratum_without_events_has_no_risk_and_ranks_last():
    time, event = R_OUTCOME
    data = R_COHORT | {"spared": ~event & (time > 5)}
    result = nested_cv(data, time, event, Design(["age"], strata=["spared"]), horizons=[6])
    assert ((result.absolute[6] == 0) == data["spared"]).all()
    assert result.risk[data["spared"]].max() < result.risk[~data["spared"]].min()


def test_a_strong_penalty_does_not_flatten_absolute_risks():
    random = np.random.default_rng(0)
    x = random.normal(size=4000)
    onset = random.exponential(20 * np.exp(-0.9 * x))
    model = fit_pipeline(
        {"x": x}, onset.clip(max=10), onset < 10, Design(["x"]), CVSettings(penalties=[0.1])
    )
    assert model.coefficients[0] < 0.7
    points = np.array([-1.5, 0, 1.5])
    truth = 1 - np.exp(-5 * np.exp(0.9 * points) / 20)
    assert model.absolute_risks({"x": points}, [5]).absolute[5] == pytest.approx(truth, abs=0.025)
