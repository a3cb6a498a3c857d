"""Formulas, strata, exempt terms and imputation, through cross-validation and saving."""

import json
import subprocess
import sys
from dataclasses import asdict, replace

import numpy as np
import pytest
from statsmodels.duration.hazard_regression import PHReg

from prodromal.models import (
    CVSettings,
    Design,
    FittedPipeline,
    audit_block,
    fit_pipeline,
    fit_predict,
    nested_cv,
    schoenfeld_test,
)
from prodromal.models.inputs.columns import take
from prodromal.models.survival.folds import plan_nested
from prodromal.models.survival.sample import read_sample
from prodromal.models.survival.tuning import prepare_plan
from prodromal.stats import NotEstimableError, harrell_c
from tests.models.cohorts import GENERAL, R_COHORT, R_OUTCOME, R, simulate_general

QUICK = CVSettings(outer_folds=3, inner_folds=2, trees=4)
DESIGNS = {
    "medians": GENERAL,
    "imputed": replace(GENERAL, imputations=4),
    "forest": replace(GENERAL, learner="forest"),
}


def cross_validate(data, time, event, design, **options):
    competing = time, data["status"]
    return nested_cv(
        data, time, event, design, QUICK, horizons=[60], competing=competing, **options
    )


@pytest.fixture(scope="module")
def fitted():
    data, time, event = simulate_general()
    return fit_pipeline(data, time, event, DESIGNS["imputed"], competing=(time, data["status"]))


@pytest.mark.parametrize("design", DESIGNS.values(), ids=DESIGNS)
@pytest.mark.parametrize("seed", range(2))
def test_changing_a_held_out_row_changes_nobody_else_in_its_fold(design, seed):
    data, time, event = simulate_general(seed)
    before = cross_validate(data, time, event, design, threads=1)
    changed, *others = np.flatnonzero(before.fold == 0)
    data["age"][changed], data["site"][changed], time[changed] = 150, "moon", 1
    data["tau"][changed] = 1e6 if np.isnan(data["tau"][changed]) else np.nan
    data["phase"][changed] ^= 1
    data["status"][changed] = 1 if event[changed] else 2 - data["status"][changed]
    after = cross_validate(data, time, event, design, threads=2)
    assert after.risk[others] == pytest.approx(before.risk[others], abs=1e-10)
    assert after.absolute[60][others] == pytest.approx(before.absolute[60][others], abs=1e-10)
    assert after.risk[changed] != before.risk[changed]
    assert np.isfinite(after.risk).all()
    assert "level of site that the training rows lacked" in after.notes[0]


@pytest.mark.parametrize("design", DESIGNS.values(), ids=DESIGNS)
def test_threads_change_nothing_and_all_models_share_folds(design):
    cohort = simulate_general()
    one, two = (cross_validate(*cohort, design, threads=threads) for threads in (1, 2))
    assert one.risk.tolist() == two.risk.tolist()
    assert one.absolute[60].tolist() == two.absolute[60].tolist()
    assert one.fold.tolist() == nested_cv(*cohort, Design(["age"]), QUICK).fold.tolist()


def test_inner_folds_learn_their_own_knots_and_imputation():
    data, time, event = simulate_general()
    plan = plan_nested(time, event, QUICK)
    prepared = prepare_plan(read_sample(data, time, event, DESIGNS["imputed"]), plan)
    for mask, terms in zip(plan[1].masks, prepared[1], strict=True):
        coding, imputer = terms.learnt
        knots = np.quantile(data["age"][mask], [0, 1 / 3, 2 / 3, 1])
        assert coding.knots["ns(age, df=3)"] == pytest.approx(knots)
        assert imputer.margins["tau"].values[-1] == np.nanmax(data["tau"][mask])


def test_a_formula_of_plain_columns_is_the_plain_model():
    cohort = simulate_general()
    plain = nested_cv(*cohort, Design(["age", "scan"]))
    assert nested_cv(*cohort, Design(formula="age + scan")).risk == pytest.approx(plain.risk)


def test_gaps_are_filled_before_transforms():
    data = {"tau": [1, 1, 3, 5, None, 9, 3], "site": ["b", "a", None, "b", "b", "a", "b"]}
    x = Design((), {"no_site": ["site"]}, "log(tau) + site").matrix(data)
    assert x[:, 4] == pytest.approx([np.log(3), 0, 0])
    assert x[:, 2] == pytest.approx([np.log(3), 0, 1])


@pytest.mark.parametrize("imputations", [0, 3])
def test_a_variable_that_nobody_has_adds_nothing(imputations):
    data, time, event = simulate_general()
    data["none"] = [None] * len(time)
    design = Design(["age"], formula="log(none) + C(none):age", imputations=imputations)
    expected = nested_cv(data, time, event, Design(["age"]), QUICK).risk
    assert nested_cv(data, time, event, design, QUICK).risk == pytest.approx(expected)


def test_strata_by_hand():
    # In each pair one has x = 1. That one goes first in three pairs of four: the hazard ratio is 3.
    data = {"x": [1, 0] * 3 + [0, 1], "pair": np.arange(8) // 2}
    fitted = fit_pipeline(data, range(8), [1, 0] * 4, Design(["x"], strata=["pair"], exempt=["x"]))
    assert fitted.coefficients[0] / fitted.scales[0] == pytest.approx(np.log(3), abs=1e-4)


def test_r_agrees_on_a_stratified_model_and_its_test_of_proportional_hazards():
    design = Design(formula="age + log(tau)", strata=["phase"], exempt=["age", "tau"])
    # R scales by the sample standard deviation.
    expected = np.array(R["stratified"]["coefficients"]) * np.sqrt(119 / 120)
    fitted = fit_pipeline(R_COHORT, *R_OUTCOME, design)
    assert fitted.coefficients == pytest.approx(expected, abs=1e-5)
    test = schoenfeld_test(R_COHORT, *R_OUTCOME, design, 0)
    assert [*test.chi2, test.global_chi2] == pytest.approx(R["stratified"]["chi2"], rel=1e-5)


@pytest.mark.parametrize("penalty", [0.01, 0.1])
def test_by_statsmodels_score_the_penalised_stratified_fit_is_optimal(penalty):
    data, time, event = simulate_general()
    design = replace(GENERAL, values=())
    fitted = fit_pipeline(data, time, event, design, CVSettings(penalties=[penalty]))
    x, beta = (design.matrix(data).T - fitted.means) / fitted.scales, np.array(fitted.coefficients)
    score = PHReg(time, x, event, strata=data["phase"]).score(beta) / len(time)
    exempt = np.char.startswith(fitted.terms, "ns(age")
    active = ~exempt & (beta != 0)
    assert score[exempt] == pytest.approx([0] * 3, abs=1e-5)
    assert score[active] == pytest.approx(penalty / 2 * (np.sign(beta) + beta)[active], abs=1e-5)
    assert (np.abs(score[beta == 0]) <= penalty / 2).all()


def test_an_exempt_level_without_events_stays_finite():
    data, time, event = simulate_general()
    data["rare"] = ~event & (np.arange(len(time)) < 12)
    result = nested_cv(data, time, event, Design(["age", "rare"], exempt=["rare"]))
    assert np.isfinite(result.risk).all()
    assert np.median(result.risk[data["rare"]]) < -3


def test_a_stratified_risk_ranks_people_across_strata():
    random = np.random.default_rng(0)
    data = {"x": random.normal(size=800), "phase": random.integers(2, size=800)}
    onset = random.exponential(np.exp(-0.4 * data["x"] - 1.5 * data["phase"]))
    outcome = onset.clip(max=0.5), onset < 0.5
    c = [
        harrell_c(*outcome, nested_cv(data, *outcome, design).risk).c
        for design in (Design(["x"], strata=["phase"]), Design(["x", "phase"]), Design(["x"]))
    ]
    assert c[0] == pytest.approx(c[1], abs=0.01)
    assert c[0] > c[2] + 0.05


def test_copies_of_a_participant_share_every_fold():
    data, time, event = simulate_general()
    who = np.random.default_rng(0).integers(len(time), size=len(time))
    data, time, event = take(data, who), time[who], event[who]
    fold = nested_cv(data, time, event, GENERAL, QUICK, groups=who.astype(str)).fold
    assert len(set(zip(who, fold, strict=True))) == len(set(who))
    for tuning in plan_nested(time, event, QUICK, groups=who):
        assert not any(set(who[mask]) & set(who[~mask]) for mask in tuning.masks)


def test_validation_notes_an_unseen_stratum_and_gives_it_no_absolute_risk():
    data, time, event = simulate_general()
    result = fit_predict(data, time, event, GENERAL, data | {"phase": [7] * 300}, horizons=[60])
    assert np.isfinite(result.risk).all()
    assert "no baseline hazard" in result.skipped[60]
    assert "average stratum" in result.notes[0]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"site": ["North"]}, "site has a level that the model never saw.* knows .*north"),
        ({"phase": [7]}, "no baseline hazard for phase=7. Its strata are phase=0; phase=1"),
        ({"tau": [0]}, r"log\(tau\) is undefined"),
        ({"age": ["old"]}, "age holds text"),
    ],
)
def test_a_kept_model_refuses_what_it_cannot_score(fitted, change, message):
    with pytest.raises(ValueError, match=message):
        fitted.predict(take(simulate_general()[0], [0]) | change)


def test_a_saved_model_predicts_the_same_for_one_row_as_for_all(fitted):
    data = simulate_general(1)[0]
    loaded = FittedPipeline.load(json.loads(json.dumps(asdict(fitted), allow_nan=False)))
    expected = fitted.absolute_risks(data, [60]).absolute[60]
    assert loaded.absolute_risks(data, [60]).absolute[60].tolist() == expected.tolist()
    for row in range(12):
        alone = loaded.absolute_risks(take(data, [row]), [60]).absolute[60]
        assert alone == pytest.approx([expected[row]])


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        (["coding", "formula"], "I(__import__('os').getcwd())", "not allowed"),
        (["coding", "formula"], "age + female * scale(log(tau)) + site", "lists the terms"),
        (["coding", "knots"], {}, "do not agree"),
        (["coding", "knots", "ns(age, df=3)", 0], 99, "do not agree"),
        (["coding", "centres", "scale(log(tau))", 1], 0, "greater than 0"),
        (["coefficients", 0], float("nan"), "coefficients.0: .*finite"),
        (["scales", 0], 0, "greater than 0"),
        (["causes"], [], "each cause"),
        (["baselines", "phase=0", "hazards", 0, 0], -1, "greater than or equal to 0"),
        (["baselines", "phase=0", "times", 0], 1e9, "ascending"),
        (["imputer", "covariance", 0, 0], -1, "do not agree"),
        (["imputer", "margins", "tau", "scores", 0], 9, "ascending"),
        (["imputations"], 10**9, "at most 1,000"),
        (["surprise"], 1, "surprise"),
    ],
)
def test_a_damaged_model_is_refused(fitted, path, value, message):
    saved = part = json.loads(json.dumps(asdict(fitted)))
    for key in path[:-1]:
        part = part[key]
    part[path[-1]] = value
    with pytest.raises(ValueError, match=f"saved model is not valid.*{message}"):
        FittedPipeline.load(saved)


def test_the_audit_allows_for_a_reference_with_curves_and_strata():
    # The proxy stands in for the curve and the stratum, and adds nothing once they are there.
    random = np.random.default_rng(0)
    age, noise, real = random.normal(size=(3, 500))
    phase = random.integers(2, size=500)
    log_hazard = 0.6 * age**2 + 1.5 * phase
    onset = random.exponential(np.exp(-log_hazard - 0.5 * real))
    data = {"age": age, "phase": phase, "proxy": log_hazard + 0.5 * noise, "real": real}
    curved = Design(formula="age + I(age**2)", strata=["phase"], exempt=["age"])

    def p_value(reference, block):
        options = {"replicates": 10, "permutations": 39}
        audit = audit_block(data, onset, onset > 0, reference, [block], QUICK, **options)
        return audit.permutation.p_value

    assert p_value(Design(["age"]), "proxy") == p_value(curved, "real") == 1 / 40
    assert p_value(curved, "proxy") > 0.05


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: Design(["age"], exempt=["sex"]), r"exempt names \['sex'\]"),
        (lambda: Design(["age"], strata="site"), "list of names"),
        (lambda: Design(["age"], formula="age"), "more than once"),
        (lambda: Design(["age"], learner="boost"), "'cox' or 'forest'"),
        (lambda: fit_pipeline(*simulate_general(), DESIGNS["forest"]), "fit_predict"),
        (lambda: audit_block(*simulate_general(), DESIGNS["imputed"], ["gap"]), "without multiple"),
        (lambda: Design(formula="x").matrix({"x": ["a", 1]}), "mixes text and numbers"),
    ],
)
def test_bad_input_is_explained(mistake, message):
    with pytest.raises(ValueError, match=message):
        mistake()


def test_a_measurement_is_not_a_stratum():
    with pytest.raises(NotEstimableError, match="300 strata of 300 people"):
        nested_cv(*simulate_general(), Design(["scan"], strata=["age"]))


def test_heavy_libraries_wait_until_they_are_used():
    code = "import sys, prodromal.models; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"sklearn", "sksurv", "formulaic", "statsmodels", "pandas"} & set(loaded)
