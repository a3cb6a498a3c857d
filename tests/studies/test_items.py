import json
import math
import re
import runpy
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from sklearn.metrics import roc_auc_score

import prodromal
from prodromal.errors import InputError
from prodromal.pipelines.ingest.sql_files import sql_files
from prodromal.pipelines.report import figures
from prodromal.pipelines.studies import study_file
from prodromal.pipelines.studies.items.report import methods, report
from prodromal.pipelines.studies.items.report.evidence import Evidence
from prodromal.pipelines.studies.items.settings import DEFAULT_DAYS, CohortSettings
from prodromal.pipelines.studies.release import Release

EXAMPLE = Path(__file__).parents[2] / "examples" / "cdisc_pilot"
QUICK = {
    "validation.folds": 3,
    "validation.repeats": 1,
    "validation.half_samples": 20,
    "validation.permutations": 3,
}
PLANTED = {"adas_naming", "adas_construction"}
QUERY = "select participant_id, date, value as outcome from measurements where variable = 'falls'"
OWN_STUDY = f"""
kind = "items"
title = "A <b>balance</b> scale"
lower_is_worse = ["stand"]
items = {{ stand = "Legs", turn = "legs", reach = "Arms <i>", flat = "Arms <i>" }}
cohorts.clinic.query = "{QUERY}"
validation = {{ folds = 2, repeats = 2, half_samples = 20, permutations = 3 }}
"""


@pytest.fixture(scope="module")
def planted_items(tmp_path_factory):
    """The shipped study on a simulated download in which only two items rise with severity."""
    folder = tmp_path_factory.mktemp("items")
    effects = {"adas": 0, "adas.naming": 5, "adas.construction": 5}
    prodromal.simulate(folder / "download", seed=3, effects=effects)
    warehouse = folder / "warehouse"
    prodromal.ingest(folder / "download", warehouse=warehouse)
    settings = QUICK | {"top": 2}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(figures, "save", lambda *_, **__: b"")
        run = prodromal.run(
            "adas-items", warehouse=warehouse, out=folder / "run", settings=settings, jobs=1
        )
    return run, run.results.rows_by_key("key", named=True, unique=True), warehouse


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    """A study of another instrument, with no diagnoses. A low `stand` goes with `falls`."""
    folder, random = tmp_path_factory.mktemp("own"), np.random.default_rng(0)
    stand, turn, reach = random.integers(5, size=(3, 300))
    visits = pl.DataFrame(
        {
            "participant_id": [f"P{row // 2}" for row in range(300)],
            "day": [0, 365] * 150,
            "stand": stand,
            "turn": turn,
            "reach": [None, *reach[1:].tolist()],
            "flat": 1,
            "falls": (stand + random.normal(size=300) < 1).astype(int),
        }
    )
    visits.write_csv(folder / "visits.csv")
    prodromal.ingest(folder / "visits.csv", warehouse=folder / "warehouse", source="visits")
    (folder / "study.toml").write_text(OWN_STUDY)
    return folder / "study.toml", folder / "warehouse"


def page_of(study, changes, results):
    release = Release("id", "visits", False, True, [], {})
    return report(study_file.load(str(study), changes), release, results)


@pytest.mark.parametrize("cohort", ["cn_to_mci", "mci_to_dementia"])
def test_planted_items_rank_first_and_make_the_short_form(planted_items, cohort):
    run, results, _ = planted_items
    key = f"{cohort}.same_visit"
    for method in ("logistic", "tree", "information"):
        assert {results[f"rank.{key}.{method}.{item}"]["estimate"] for item in PLANTED} == {1, 2}
    chosen = {name.split(".")[-1] for name in results if name.startswith(f"short_form.{key}.items")}
    assert set() < chosen <= PLANTED
    assert results[f"optimism.{key}.unpruned_tree"]["estimate"] > 0.05
    assert f"optimism.{cohort}.next_visit.tree" not in results
    assert f"auc.{cohort}.next_visit.logistic" in results
    html = run.report.read_text()
    for words in ("model-labelled and unconfirmed", "stands in for C4.5", "our reading"):
        assert words in html
    assert "the first diagnosis from 91 to 913 days later." in html


def test_the_cohorts_are_the_views_and_the_aucs_follow_from_the_predictions(planted_items):
    run, results, warehouse = planted_items
    predictions = pl.read_parquet(run.folder / "predictions.parquet").filter(model="logistic")
    for target, column in (("same_visit", "progressed"), ("next_visit", "next_progressed")):
        rows = predictions.filter(cohort="mci_to_dementia", target=target)
        with prodromal.connect(warehouse) as connection:
            view = connection.sql(
                f"select participant_id, date, {column} from adas_mci_to_dementia "
                f"where {column} is not null order by all"
            ).fetchall()
        assert rows.select("participant_id", "date", "observed").rows() == view
        folds = [(f["observed"], f["score"]) for f in rows.partition_by("fold")]
        pairs = [y.sum() * (1 - y).sum() for y, _ in folds]
        expected = np.average([roc_auc_score(*fold) for fold in folds], weights=pairs)
        assert results[f"auc.mci_to_dementia.{target}.logistic"]["estimate"] == pytest.approx(
            expected
        )


def test_the_correlations_and_the_cut_off_agree_with_sql(planted_items):
    _, results, warehouse = planted_items
    with prodromal.connect(warehouse) as connection:
        [(r,)] = connection.sql(
            "select corr(adas_naming, adas_construction) from adas_mci_to_dementia"
        ).fetchall()
        shares = connection.sql("""
            select avg((total >= 12)::integer), count(*) from (
                select diagnosis = 'Dementia' as has, arg_min(total, date) as total
                from item_assessments() where total is not null and diagnosis is not null
                group by participant_id, has
            ) group by has order by has
        """).fetchall()
    key = "correlation.mci_to_dementia.adas_naming.adas_construction"
    assert results[key]["estimate"] == pytest.approx(r)
    (false_alarms, _), (found, people) = shares
    assert results["cut_off.specificity"]["estimate"] == pytest.approx(1 - false_alarms)
    assert results["cut_off.sensitivity"]["estimate"] == pytest.approx(found)
    assert results["cut_off.sensitivity"]["n"] == people


def test_the_template_runs_with_progressors_only(planted_items, analyse, tmp_path):
    (study := tmp_path / "study.toml").write_text(study_file.template("items"))
    changes = QUICK | {"progressors_only": True, "next_visit": False}
    results = analyse(study, planted_items[2], changes, 1).results
    cases = results["outcome.mci.same_visit.cases"]
    assert cases.n == cases.events == cases.estimate > 50
    assert "Only people who progressed" in " ".join(page_of(study, changes, results).cautions)


def test_the_default_windows_are_the_macros():
    defaults = re.findall(r"(\w+) := (\d+)", sql_files("macros")["item_screening"])
    assert {name: int(days) for name, days in defaults} == DEFAULT_DAYS
    assert CohortSettings(stage="CN", diagnosis_days=0, next_days=60).days["diagnosis_days"] == 0


def staged(tmp_path, lacks):
    """120 people with MCI, of whom half have dementia from the third of four yearly visits."""
    random = np.random.default_rng(0)
    visits = [
        {
            "participant_id": person,
            "day": 365 * visit,
            "diagnosis": "Dementia" if person % 2 and visit >= 2 else "MCI",
            **{item: int(random.integers(5)) for item in ("stand", "turn", "flat")},
            "reach": None if lacks(person, visit) else visit,
        }
        for person in range(120)
        for visit in range(4)
    ]
    pl.DataFrame(visits, infer_schema_length=None).write_csv(tmp_path / "visits.csv")
    prodromal.ingest(tmp_path / "visits.csv", warehouse=tmp_path / "warehouse", source="visits")
    return tmp_path / "warehouse"


def test_items_missing_with_the_outcome_bring_a_caution(own, analyse, tmp_path):
    warehouse = staged(tmp_path, lambda person, visit: person % 4 == 1 and visit == 2)
    changes = {"cohorts": {"mci": {"stage": "MCI"}}, "progressors_only": True, "next_visit": False}
    changes["validation.repeats"] = 1
    results = analyse(own[0], warehouse, changes, 1).results
    cases, others = (results[f"incomplete.mci.same_visit.{side}"] for side in ("cases", "others"))
    assert (cases.n, cases.events, others.n, others.events) == (60, 30, 60, 0)
    # All 30 are on one side, of two equal ones.
    assert results.value("incomplete.mci.same_visit.p") == pytest.approx(
        2 * math.comb(60, 30) / math.comb(120, 30)
    )
    cautions = " ".join(page_of(own[0], changes, results).cautions)
    assert "depend on the outcome: 50.0% of cases lack one, and 0.0% of the others" in cautions


def test_items_missing_after_progression_bring_none_and_the_windows_are_those_used(
    own, analyse, tmp_path
):
    warehouse = staged(tmp_path, lambda person, visit: person % 2 and visit == 3)
    cohort = {"stage": "MCI", "diagnosis_days": 30, "next_days": 400}
    changes = {"cohorts": {"mci": cohort}, "validation.repeats": 1}
    results = analyse(own[0], warehouse, changes, 1).results
    assert results.value("flow.mci.2.assessments_excluded") == 60
    assert not any(key.startswith("incomplete.") for key in results.frame()["key"])
    (study,) = study_file.load(str(own[0]), changes).values()
    text = methods._cohorts(Evidence(study, None, results))
    assert "the first diagnosis from 31 to 400 days later." in text


def test_a_querys_cases_that_lack_an_item_bring_a_caution_even_if_too_few_are_left(own, analyse):
    query = f"select *, case when outcome = 0 then 1 end as flat from ({QUERY})"
    changes = {"cohorts.clinic.query": query}
    results = analyse(*own, changes, 1).results
    assert "100.0% of cases lack one" in " ".join(page_of(own[0], changes, results).cautions)


def test_another_instrument_runs_the_same_on_two_workers_and_compares(own, cli, analyse):
    study, warehouse = own
    run = prodromal.run(study, warehouse=warehouse, out="run", jobs=1)
    results = run.results.rows_by_key("key", named=True, unique=True)
    assert results["rank.clinic.outcome.logistic.stand"]["high"] == 1
    assert results["importance.clinic.outcome.logistic.flat"]["high"] == 0
    assert results["auc.clinic.outcome.short_form"]["low"] > 0.8
    assert results["short_form.clinic.outcome.direction"]["estimate"] == 1
    assert results["flow.clinic.1.assessments_excluded"]["estimate"] == 1
    domains = [key for key in results if key.startswith("domain_importance.clinic.outcome.tree.")]
    assert [key.rpartition(".")[2] for key in domains] == ["Legs", "Arms <i>"]
    assert "Arms &lt;i&gt;" in (run.folder / "figures/correlation-clinic.svg").read_text()
    assert "<b>balance" not in run.report.read_text()
    assert_frame_equal(
        analyse(study, warehouse, {}, 2).results.frame(), run.results, check_exact=True
    )
    assert json.loads(cli("compare", "run", "run", "--json").out)["cohort"]["after"] == 150
    assert "saves no model" in cli("predict", "run", "--out", "scores.csv").err


def test_undated_columns_of_households_are_split_by_household(own, analyse):
    query = """
        select participant_id, participant_id[2:]::integer // 3 as household_id,
            stand, turn, reach, hash(participant_id) % 2 as outcome, outcome as flat
        from visits_wide where years_since_first_visit > 0
    """
    changes = {"cohorts.clinic.query": query}
    results, predictions, _ = analyse(*own, changes, 1)
    household = pl.col("participant_id").str.slice(1).cast(int) // 3
    folds = predictions.group_by(household, "repeat").agg(pl.col("fold").n_unique())
    assert folds["fold"].to_list() == [1] * 100
    assert "follows almost perfectly from flat" in " ".join(
        page_of(own[0], changes, results).cautions
    )


def test_a_surveys_households_stay_together_unasked(own, analyse, tmp_path):
    prodromal.simulate(tmp_path / "survey", source="mhas", participants=400)
    prodromal.ingest(tmp_path / "survey", warehouse=tmp_path / "warehouse", source="mhas")
    query = """
        select participant_id, hash(participant_id) % 2 as outcome,
            hash(participant_id) % 5 as stand, hash(participant_id) % 7 as turn,
            1 as reach, 1 as flat
        from participants
    """
    changes = {"cohorts.clinic.query": query, "validation.repeats": 1}
    predictions = analyse(own[0], tmp_path / "warehouse", changes, 1).predictions
    with prodromal.connect(tmp_path / "warehouse") as connection:
        people = connection.sql("from respondents").pl()
    folds = predictions.join(people, "participant_id").select("household_id", "fold").unique()
    assert folds.height == people["household_id"].n_unique() < people.height


def test_too_few_cases_skip_the_models_with_a_reason(own, tmp_path, no_drawing):
    query = QUERY.replace("value as", "participant_id < 'P10' as")
    changes = {"cohorts.clinic.query": query, "lower_is_worse": [], "cut_off": 5}
    run = prodromal.run(own[0], warehouse=own[1], out=tmp_path / "run", settings=changes, jobs=1)
    assert "and has 2 and 148" in run.report.read_text()
    assert "assessed with dementia" in run.report.read_text()
    assert prodromal.reproduce(run.folder).matches


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"cohorts.clinic.query": f"select *, 4 as turn from ({QUERY})"}, "own SQL scores turn"),
        ({"needs": ["stand", "turn"]}, "this study has others"),
    ],
)
def test_a_cut_off_is_not_applied_to_another_scale(own, analyse, changes, reason):
    changes = changes | {"lower_is_worse": [], "cut_off": 5, "validation.repeats": 1}
    results = analyse(*own, changes, 1).results
    assert reason in results.skipped["cut_off"].reason
    assert "better scores on stand go with" in " ".join(page_of(own[0], changes, results).cautions)


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("from nonesuch", "cannot be read.*nonesuch does not exist"),
        ("select 1; select 2", "one SELECT"),
        (
            "select * rename (outcome as outcom) from given",
            "no column outcome. Did you mean outcom",
        ),
        ("select * exclude (date) from given", "no column stand, turn, reach, flat"),
        ("select * replace (outcome * 2 as outcome) from given", "is 2.0 .* must be 0, 1 or null"),
        ("select * replace ('yes' as outcome) from given", "type varchar but must be a number"),
        ("select * replace (3 as date) from given", "date is 3 .* must be a date"),
        ("select * replace ('Q' as participant_id) from given", "a participant in the warehouse"),
        ("from given union all from given", "in one row only for each date"),
        ("select *, date - 1 as outcome_date from given", "come after the outcome"),
        (
            "select *, 1 as turn, date + 1 as turn_date from given",
            "turn would come from the future",
        ),
        ("select *, date as household_id from given", "the same in all of a participant's rows"),
        ("select *, 1e9 as turn from given", "turn has scores beyond"),
        ("select * replace (date + 1 as date) from given", "No assessment with every item"),
    ],
)
def test_a_bad_cohort_is_explained(own, analyse, query, message):
    query = f"with given as ({QUERY}) {query}" if "given" in query else query
    with pytest.raises(InputError, match=message):
        analyse(*own, {"cohorts.clinic.query": query}, 1)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"items.stnd": "Legs"}, "no variable stnd .*Did you mean stand"),
        ({"items.outcome": "Legs"}, "a cohort's key or its outcome"),
        ({"items.Turn": "Legs"}, "turn twice"),
        ({"lower_is_worse": ["stnd"]}, "not among the items. Did you mean stand"),
        ({"cut_off": 4}, "all run one way"),
        ({"cohorts.clinic.stage": "CN"}, "exactly one of stage, view and query"),
        ({"cohorts.clinic.last_day": 9}, "last_day cannot apply"),
        ({"progressors_only": True}, "progressors_only cannot apply"),
        ({"validation.fold": 3}, "Did you mean folds"),
        ({"cohorts": {"cn": {"stage": "CN"}}}, "First diagnosis is not CN"),
    ],
)
def test_a_bad_setting_is_explained(own, analyse, changes, message):
    with pytest.raises(InputError, match=message):
        analyse(*own, changes, 1)


def test_a_download_with_totals_only_says_what_to_fetch(study, cli):
    study.given(ADAS="RID | VISDATE | TOTSCORE | TOTAL13\n1 | 2010-01-13 | 8 | 12")
    code, _, err = cli("run", "adas-items", "--out", "run")
    assert code == 2
    assert "ADAS.csv holds totals only" in err
    assert "Fetch ADAS again" in err
    assert not Path("run").exists()


def test_the_cdisc_pilot_runs_to_a_report(shared, tmp_path, no_drawing):
    source = shared / "data/cdisc_pilot/adqsadas.csv"
    table = pl.read_csv(source, null_values="NA", infer_schema_length=None)
    runpy.run_path(str(EXAMPLE / "prepare.py"))["prepare"](table).write_csv(tmp_path / "visits.csv")
    warehouse = tmp_path / "warehouse"
    prodromal.ingest(tmp_path / "visits.csv", warehouse=warehouse, source="visits")
    run = prodromal.run(
        EXAMPLE / "study.toml", warehouse=warehouse, out=tmp_path / "run", settings=QUICK, jobs=1
    )
    observed = table.filter(pl.col("DTYPE").is_null(), PARAMCD="ACTOT", AVISITN=24, ANL01FL="Y")
    change = dict(observed.select("USUBJID", "CHG").rows())
    found = pl.read_parquet(run.folder / "predictions.parquet").filter(model="total")
    assert 150 <= found.height <= len(change) == 155
    assert all(worse == (change[p] >= 4) for p, worse in found["participant_id", "observed"].rows())
