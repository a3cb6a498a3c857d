"""A study's models and their validation beyond random folds, on the planted cohort."""

import json
import logging
import re
import shutil

import numpy as np
import polars as pl
import pytest
from sksurv.metrics import concordance_index_censored
from statsmodels.stats.multitest import multipletests

import prodromal
from prodromal.errors import InputError
from prodromal.models import Design, fit_predict
from prodromal.pipelines.studies import study_file
from prodromal.pipelines.studies.release import describe_release
from prodromal.pipelines.studies.survival.selection import Cohorts
from prodromal.pipelines.studies.survival.validation import _same_people

QUIET = {"validation.repeats": 0, "risk_groups": {}, "schoenfeld.models": []}
NUMBER = pl.col("participant_id").str.strip_prefix("PERSON").cast(int)
DESIGN = Design(["age", "female", "signal"], {"gap": ["signal"]})


def c_of(rows, risk):
    return concordance_index_censored(rows["event"] == 1, rows["time_days"], risk)[0]


def c_when_fitted_to(training, rows):
    fit = fit_predict(training, training["time_days"], training["event"], DESIGN, rows)
    return c_of(rows, fit.risk)


@pytest.fixture(scope="module")
def two(planted_visits, tmp_path_factory):
    """People 0 to 399 in one warehouse, and 350 to 599 in another, where 360 is somebody else."""
    folder = tmp_path_factory.mktemp("two")
    visits = planted_visits.with_columns(site=pl.format("site {}", NUMBER % 3))
    other = visits.filter(NUMBER >= 350).with_columns(
        female=pl.when(NUMBER == 360).then(1 - pl.col("female")).otherwise("female")
    )
    for name, rows in {"first": visits.filter(NUMBER < 400), "second": other}.items():
        rows.write_csv(folder / f"{name}.csv")
        prodromal.ingest(folder / f"{name}.csv", warehouse=folder / name, source="visits")
    return folder


@pytest.fixture(scope="module")
def cohorts(two, planted):
    study, frames = study_file.load(str(planted[0]), {})["default"], []
    for name in ("first", "second"):
        with prodromal.connect(two / name) as connection:
            frames.append(Cohorts(connection, describe_release(connection), study).select().frame)
    return frames


@pytest.fixture(scope="module")
def run(two, planted):
    settings = QUIET | {
        "cohort.query": "select participant_id, entry_date, landmark_date, event, time_days "
        "from cu_cohort",
        "external.second.warehouse": str(two / "second"),
        "validation.leave_out": ["site", "phase"],
        "validation.refit_replicates": 100,
        "missing.shared.markers": ["signal", "noise"],
        "subgroups": {"sex": "female", "old": "age > 85", "high": "signal > 0"},
        "sensitivity": {"old": {"where": "age > 76"}, "men": {"where": "female = 0"}},
        "audit.a": {"predictors": ["signal"], "reference": "base", "permutations": 0},
    }
    return prodromal.run(planted[0], warehouse=two / "first", out=two / "run", settings=settings)


@pytest.fixture(scope="module")
def found(run):
    return {row["key"]: row for row in run.results.rows(named=True)}


def test_a_site_is_predicted_by_a_model_that_never_saw_it(found, cohorts):
    is_out = pl.col("site") == "site 1"
    expected = c_when_fitted_to(cohorts[0].filter(~is_out), cohorts[0].filter(is_out))
    assert found["leave_out.site.group.site_1.harrell.marker"]["estimate"] == pytest.approx(
        expected
    )
    assert found["leave_out.site.harrell.marker-base"]["n"] == 400


def test_a_second_warehouse_is_judged_without_the_people_in_both(found, cohorts):
    counts = [found[f"external.second.{key}"]["estimate"] for key in ("in_both", "same_id_only")]
    assert counts == [49, 1]
    expected = c_when_fitted_to(cohorts[0], cohorts[1].filter((NUMBER >= 400) | (NUMBER == 360)))
    assert found["external.second.harrell.marker"]["estimate"] == pytest.approx(expected)


def test_a_run_reproduces_after_the_second_warehouse_moves_on(run, two, planted_visits):
    planted_visits.write_csv(two / "second.csv")
    prodromal.ingest(two / "second.csv", warehouse=two / "second", source="visits")
    assert prodromal.reproduce(run.folder).differences == []


def test_a_rerun_says_what_to_do_when_the_second_warehouse_has_moved(run, tmp_path):
    copy = shutil.copytree(run.folder, tmp_path / "run")
    manifest = json.loads((copy / "manifest.json").read_text("utf-8"))
    manifest["settings"]["external"]["second"]["warehouse"] = str(tmp_path / "gone")
    (copy / "manifest.json").write_text(json.dumps(manifest))
    with pytest.raises(InputError, match=r"gone, which is no longer .* settings\.external\.second"):
        prodromal.reproduce(copy)


def test_subgroups_have_their_sizes_and_the_held_out_predictions(run, found, cohorts):
    held_out = pl.read_parquet(run.folder / "predictions.parquet").filter(model="marker")
    women = held_out.filter(cohorts[0]["female"] == 1)
    assert found["subgroup.sex.yes.harrell.marker"]["n"] == women.height
    assert found["subgroup.sex.yes.harrell.marker"]["estimate"] == pytest.approx(
        c_of(women, women["risk"])
    )
    sizes = [found[f"subgroup.high.{k}.participants"]["n"] for k in ("yes", "no", "not_recorded")]
    assert (sum(sizes), sizes[2]) == (400, cohorts[0]["signal"].null_count())
    assert found["subgroup.old.yes.participants"]["n"] < 10
    assert "subgroup.old.yes.harrell.marker" not in found


def test_refitting_keeps_the_estimate_and_gives_it_another_interval(found):
    fixed, refitted = found["harrell.marker"], found["refit.harrell.marker"]
    assert refitted["low"] < refitted["estimate"] == fixed["estimate"] < refitted["high"]
    assert refitted["low"] != fixed["low"]
    # Age and sex are noise here.
    assert found["refit.harrell.base"]["low"] < 0.5 < found["refit.harrell.base"]["high"]
    assert found["refit.uno.marker-base"]["low"] > 0


def test_holms_adjustment_agrees_with_statsmodels(found):
    p, adjusted = (
        [found[f"sensitivity.{name}.marker-base.{key}"]["estimate"] for name in ("old", "men")]
        for key in ("p", "p_holm")
    )
    assert adjusted == pytest.approx(multipletests(p, method="holm")[1])


def test_the_measured_come_first_and_agree_with_the_audit(run, found):
    first, audited = found["measured.a.harrell.marker-base"], found["audit.a.among_measured"]
    assert {**first, "key": ""} == pytest.approx({**audited, "key": ""})
    text = run.report.read_text(encoding="utf-8").partition("<main>")[2]
    leads = ["Among those with signal measured", "In the whole cohort", "The values of signal"]
    assert sorted(leads, key=text.index) == leads


def test_the_report_claims_nothing_of_a_cohort_that_it_did_not_define(run):
    text = re.sub("<img[^>]*>", "", run.report.read_text(encoding="utf-8"))
    assert "of 400 participants developed the outcome" in text
    for claim in ("unimpaired", "MCI", "first diagnosis", "no separate evaluation cohort"):
        assert claim not in text
    assert "shared one" not in text, "no model has noise"
    assert "not the person, so the predict command uses marker" in text
    skipped = json.loads((run.folder / "manifest.json").read_text(encoding="utf-8"))["skipped"]
    assert skipped["audit.a.window_30"]["reason"] == "The cohort is fixed by the study's query."
    assert "leave_out.phase" in skipped


@pytest.mark.usefixtures("no_drawing")
def test_every_kind_of_model_is_fitted_and_can_score(planted, two, tmp_path):
    models = {
        "base": {"predictors": ["age", "female"], "exempt": ["age"], "strata": ["site"]},
        "marker": {"extends": "base", "formula": "ns(signal, df=2) + female:age"},
        "imputed": {"predictors": ["age", "signal", "site"], "imputations": 3},
        "forest": {"predictors": ["age", "signal"], "learner": "forest"},
    }
    settings = QUIET | {"models": models, "validation.trees": 10, "validation.penalties": [0.1]}
    run = prodromal.run(planted[0], warehouse=two / "first", out=tmp_path / "r", settings=settings)
    found = dict(run.results["key", "estimate"].rows())
    assert min(found[f"harrell.{name}"] for name in ("marker", "imputed", "forest")) > 0.58
    assert found["coefficient.base.age"] != 0 == found["coefficient.base.female"]
    for name in ("marker", "imputed"):
        risks = prodromal.predict(run.folder, model=name, years=[4])["risk_4y"]
        assert np.std(risks.to_numpy()) > 0.02
    (tmp_path / "new.csv").write_text("participant_id,age,female,signal,site\n1,70,1,0,site 9\n")
    with pytest.raises(InputError, match="SITE is 'site 9' but must be site 0, site 1 or site 2"):
        prodromal.predict(run.folder, data=tmp_path / "new.csv")


def test_too_few_events_for_the_parameters_draw_a_warning(analyse, planted, caplog):
    changes = QUIET | {"models.marker.formula": "ns(age, df=15) + ns(complete, df=15) - age"}
    with caplog.at_level(logging.WARNING):
        results = analyse(*planted, changes).results
    assert f"marker has {results['cohort.events'].events} events for 33 parameters" in caplog.text
    assert "base has" not in caplog.text


def test_a_label_for_no_variable_draws_a_warning(analyse, planted, caplog):
    labels = {"signl": "A marker", "noise": "Not in a model", "age": "Age", "gaps": "Either"}
    with caplog.at_level(logging.WARNING):
        analyse(*planted, QUIET | {"labels": labels, "missing.shared.gaps": ["signal"]})
    assert caplog.messages == [
        "Warning: labels.signl names no variable, so it is not used. Did you mean signal?"
    ]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"models.marker.formula": "log(signl)"}, "formula names 'signl'.*Did you mean signal"),
        ({"models.marker.formula": "I(time_days > 9)"}, "part of the outcome"),
        ({"models.marker.formula": "eval(age)"}, r"marker\.formula: .* is not allowed"),
        ({"models.marker.strata": ["event"]}, "part of the outcome"),
        ({"models.marker.strata": ["female"]}, "both a predictor and a stratum"),
        ({"models.marker.exempt": ["agee"]}, "Did you mean age"),
        ({"subgroups.a": "age"}, "subgroups.a takes .* values but may take at most 10"),
        ({"subgroups.a": "event = 1"}, "part of the outcome"),
        ({"subgroups.a": "femal"}, "Did you mean female"),
        ({"validation.leave_out": ["sight"]}, "Did you mean site"),
        ({"validation.refit_replicates": 5}, "Give 0, or 100 or more"),
        ({"external.b.warehouse": "nowhere"}, "external.b: There is no warehouse"),
    ],
)
def test_a_mistake_stops_the_run_before_any_fitting(planted, tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        prodromal.run(planted[0], warehouse=planted[1], out=tmp_path / "run", settings=changes)


def test_simulated_and_real_warehouses_are_never_mixed(planted, simulated, tmp_path):
    changes = {"external.b.warehouse": str(simulated)}
    with pytest.raises(InputError, match="cannot mix simulated and real"):
        prodromal.run(planted[0], warehouse=planted[1], out=tmp_path / "run", settings=changes)


def test_without_real_dates_people_are_told_apart_by_their_age_at_the_first_visit():
    def same(people, sex_differs, age_differs):
        number = pl.int_range(people)
        shared = pl.select(
            participant_id=number,
            female=number % 2,
            female_right=(number + sex_differs(number)) % 2,
            birth_day=0,
            birth_day_right=-9000,
            days_old_at_first_visit=25_000 + number,
            days_old_at_first_visit_right=25_001 + number + 400 * age_differs(number),
        )
        return _same_people(shared, nominal_dates=True).to_list()

    assert same(4, lambda n: n == 0, lambda n: n == 1) == [2, 3]
    assert same(40, lambda n: n // 2 % 2, lambda n: n >= 0) == [], "unrelated cohorts"
    assert len(same(40, lambda n: n < 0, lambda n: n >= 0)) == 40, "one cohort, cut differently"
