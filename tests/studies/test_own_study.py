"""A user's own study file on a cohort with a planted truth."""

import json
import re

import polars as pl
import pytest

import prodromal
from prodromal.errors import InputError
from prodromal.pipelines.studies import study_file
from prodromal.pipelines.studies.release import describe_release
from prodromal.pipelines.studies.survival.selection import Cohorts


def test_the_audit_tells_a_value_from_the_fact_that_it_was_measured(planted_run):
    report = planted_run.report.read_text(encoding="utf-8")
    assert "The values of signal carry information of their own." in report
    assert "Who was measured predicts the outcome; these data cannot tell whether" in report
    assert "tells of the future" not in report, "no trait came late"
    low = dict(planted_run.results.select("key", "low").rows())
    assert low["audit.noise.total"] > 0 > low["audit.noise.values_beyond_availability"]


def test_what_the_source_cannot_support_is_skipped_with_a_reason(planted_run):
    skipped = json.loads((planted_run.folder / "manifest.json").read_text("utf-8"))["skipped"]
    assert skipped["audit.signal.era"]["reason"] == "The source has no calendar dates."
    assert "Everyone was measured" in skipped["audit.complete.availability"]["reason"]


def test_only_the_predictions_name_participants(planted_run):
    files = [path for path in planted_run.folder.rglob("*.*") if path.suffix != ".parquet"]
    assert [path.name for path in files if b"PERSON" in path.read_bytes()] == []
    predictions = pl.read_parquet(planted_run.folder / "predictions.parquet")
    assert predictions["participant_id"][0] == "PERSON0"


def test_a_subset_without_events_is_skipped_and_the_rest_runs(analyse, planted):
    subsets = {"none": "event = 0", "nobody": "false", "some": "noise is not null"}
    changes = {f"sensitivity.{name}.where": where for name, where in subsets.items()}
    results = analyse(*planted, changes | {"sensitivity.era.add": ["era"]}).results
    assert results.skipped["sensitivity.none"].reason.startswith("Too few events: 0 among")
    assert {"sensitivity.nobody", "sensitivity.era"} < set(results.skipped)
    assert 200 < results["sensitivity.some.marker-base"].n < 400


def test_results_do_not_depend_on_the_number_of_threads(analyse, planted):
    audit = {"audit.a": {"predictors": ["noise"], "reference": "base", "permutations": 19}}
    one, three = (analyse(*planted, audit, threads).results.frame() for threads in (1, 3))
    assert one.equals(three)


def test_a_predictor_of_the_reference_can_be_audited_against_the_rest(analyse, planted):
    audit = {"predictors": ["signal"], "reference": "marker", "permutations": 0, "windows": []}
    results = analyse(*planted, {"audit.a": audit}).results
    assert results["audit.a.total"] == results["harrell.marker-base"]


def test_events_can_be_moved_within_the_interval_that_holds_them(planted):
    study, warehouse = planted
    with prodromal.connect(warehouse) as connection:
        settings = study_file.load(str(study), {})["default"]
        cohorts = Cohorts(connection, describe_release(connection), settings)
        placed = {at: cohorts.select(event_at=at) for at in ("diagnosis", "midpoint", "earliest")}
    event = placed["diagnosis"].event
    days = set(zip(*(cohort.time[event] for cohort in placed.values()), strict=True))
    # Follow-up starts on day 180. Unimpaired on day 365 and impaired on day 730 is (185, 550].
    assert min(days) == (550, 368, 186)
    assert (placed["midpoint"].time[~event] == placed["diagnosis"].time[~event]).all()


def test_a_small_group_is_counted_but_not_summarised(analyse, planted, planted_visits, tmp_path):
    rare = pl.when(pl.col("participant_id").is_in(["PERSON1", "PERSON2"])).then(3.25)
    planted_visits.with_columns(rare=rare).write_csv(tmp_path / "visits.csv")
    prodromal.ingest(tmp_path / "visits.csv", warehouse=tmp_path / "w", source="visits")
    results = analyse(planted[0], tmp_path / "w", {"characteristics": ["rare"]}).results
    assert results["cohort.characteristic.rare.recorded"].estimate == 2
    assert 3.25 not in results.frame()["estimate"]


def test_a_variable_named_like_a_cohort_column_is_the_users_variable(
    analyse, planted, planted_visits, tmp_path
):
    planted_visits.rename({"signal": "ecog_mean"}).write_csv(tmp_path / "visits.csv")
    prodromal.ingest(tmp_path / "visits.csv", warehouse=tmp_path / "w", source="visits")
    renamed = analyse(planted[0], tmp_path / "w", {"models.marker.predictors": ["ecog_mean"]})
    assert renamed.results["harrell.marker"] == analyse(*planted, {}).results["harrell.marker"]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"models.marker.predictors": ["signl"]}, "predictors names 'signl'.*Did you mean signal"),
        ({"models.marker.predictors": ["time_days"]}, "part of the outcome"),
        ({"models.marker.predictors": ["participant_id"]}, "not a variable"),
        ({"models.marker.predictors": ["entry_date"]}, "not a variable"),
        ({"sensitivity.a.where": "agee > 70"}, "sensitivity.a.where is 'agee > 70'.*agee"),
        ({"sensitivity.a.where": "age >"}, "must be a SQL condition"),
        ({"validation.min_events": 5000}, "No model can be fitted. Too few events"),
    ],
)
def test_a_study_that_cannot_run_says_why_and_leaves_nothing(planted, tmp_path, changes, message):
    study, warehouse = planted
    with pytest.raises(InputError, match=message):
        prodromal.run(study, warehouse=warehouse, out=tmp_path / "run", settings=changes)
    assert list(tmp_path.iterdir()) == []


def test_one_model_and_no_contrast_is_a_study(planted, tmp_path):
    study, warehouse = planted
    settings = {"contrasts": [], "models": {"only": {"predictors": ["signal"]}}}
    run = prodromal.run(study, warehouse=warehouse, out=tmp_path / "run", settings=settings)
    assert run.results.filter(key="harrell.only")["low"].item() > 0.5
    assert "Model only." in run.report.read_text(encoding="utf-8")


def test_a_contrast_changes_only_what_it_names(planted, analyse):
    changes = {
        "models.base": {"predictors": ["age", "noise"], "indicators": False},
        "models.marker.predictors": ["complete"],
        "validation.repeats": 0,
    }
    results = analyse(*planted, changes).results
    assert [term for _, term in results.members("coefficient.marker")] == [
        "age",
        "noise",
        "complete",
    ]
    assert abs(results["harrell.marker-base"].estimate) < 0.03


@pytest.mark.usefixtures("no_drawing")
def test_the_audit_sees_that_the_reference_already_knows_who_was_measured(
    planted_visits, planted, study
):
    twin = planted_visits.with_columns(
        twin=pl.col("complete") + 0 * pl.col("noise"),
        tiny=pl.when(pl.col("noise").is_not_null() | (pl.int_range(pl.len()) < 30)).then(
            pl.col("complete") * 1e-6
        ),
    )
    twin.write_csv(study.folder / "visits.csv")
    study.ingest(study.folder / "visits.csv", source="visits")
    audit = {"predictors": ["twin"], "reference": "base", "permutations": 0, "windows": []}
    changes = {
        "models.base.predictors": ["age", "noise"],
        "audit.twin": audit,
        "characteristics": ["tiny"],
        "validation.repeats": 0,
    }
    run = prodromal.run(
        planted[0], warehouse=study.warehouse, out=study.folder / "run", settings=changes
    )
    report, keys = run.report.read_text(), set(run.results["key"])
    assert "already has an indicator for exactly these people" in report
    assert "availability adds little" not in report
    assert re.search(r"\(0\.00000\d\d+\)", report), "a small SD keeps its digits"
    assert "cohort.characteristic.tiny.mean" in keys
    assert "audit.twin.people.measured.characteristic.tiny.mean" not in keys, "a few would be left"


@pytest.mark.parametrize(
    "reaching",
    ["read_text('{0}/note.txt')", "enable_logging(storage := 'file', storage_path := '{0}/log')"],
)
def test_a_studys_sql_reaches_no_file(planted, tmp_path, reaching):
    (tmp_path / "note.txt").write_text("private")
    query = f"from cu_cohort where (select count(*) from {reaching.format(tmp_path)}) >= 0"
    with prodromal.connect(planted[1]) as users_own:
        with pytest.raises(InputError, match=r"disabled|locked"):
            prodromal.run(
                planted[0],
                warehouse=planted[1],
                out=tmp_path / "run",
                settings={"cohort.query": query},
            )
        assert len(users_own.sql(f"from read_text('{tmp_path}/note.txt')")) == 1
    assert [entry.name for entry in tmp_path.iterdir()] == ["note.txt"]


@pytest.mark.usefixtures("no_drawing")
def test_the_report_owns_up_to_other_gaps_and_repeats_no_sql(planted, tmp_path):
    changes = {
        "cohort.query": "from cu_cohort where participant_id != 'PERSON7'",
        "subgroups.few": "participant_id in ('PERSON8', 'PERSON9')",
        "sensitivity.late.where": "event = 0 or time_days > 400",
        "models.marker.predictors": ["signal", "noise"],
        "audit.signal": {
            "predictors": ["signal"],
            "reference": "base",
            "permutations": 0,
            "windows": [],
        },
        "validation.repeats": 0,
    }
    run = prodromal.run(planted[0], warehouse=planted[1], out=tmp_path / "run", settings=changes)
    report = run.report.read_text()
    assert not re.search(r"PERSON\d", re.sub(r"base64,[^\"]+", "", report))
    assert "who had that one measured could explain a gain" in report
    assert "in a subset chosen by the outcome" in report
