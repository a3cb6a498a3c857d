"""A trait that a visits file records only after the landmark is not known at the landmark."""

import logging
from dataclasses import replace

import polars as pl
import pytest

import prodromal
from prodromal.errors import InputError
from prodromal.pipelines.studies import study_file
from prodromal.pipelines.studies.release import describe_release
from prodromal.pipelines.studies.survival.selection import Cohorts
from prodromal.pipelines.studies.traits import known_traits

NUMBER = pl.col("participant_id").str.strip_prefix("PERSON").cast(int)
PROGRESSES = (pl.col("diagnosis") == "MCI").any().over("participant_id")
STUDY = {
    "models.base.predictors": ["age", "complete"],
    "models.marker.predictors": ["apoe4_carrier"],
    "subgroups.carrier": "apoe4_carrier",
    "hazard_ratios": {},
    "validation.repeats": 0,
    "risk_groups": {},
    "schoenfeld.models": [],
}
# Follow-up starts on day 180. Person 5 is impaired on day 100, and so only in the paper's cohort.
EDGES = """participant_id,day,diagnosis,age,female,education,apoe4,site
1,0,CN,,,,,
1,179,CN,70,1,12,1,Pau
2,0,CN,,,,,
2,180,CN,70,1,12,1,Pau
3,0,CN,,,,,
3,181,CN,70,1,12,1,Pau
4,0,CN,70,1,,,Pau
5,0,CN,70,1,12,,
5,100,MCI,,,,1,
""" + "".join(f"{person},900,MCI,,,,,\n" for person in range(1, 6))


def ingest(folder, visits):
    (folder / "visits.csv").write_text(visits)
    prodromal.ingest(folder / "visits.csv", warehouse=folder / "warehouse", source="visits")
    return folder / "warehouse"


@pytest.fixture(scope="module")
def edges(planted, tmp_path_factory):
    warehouse = ingest(tmp_path_factory.mktemp("edges"), EDGES)

    def having(column, cohort, **selection):
        changes = {"cohort": cohort, "models": {"m": {"predictors": ["age"]}}, "contrasts": []}
        study = study_file.load(str(planted[0]), changes)["default"]
        with prodromal.connect(warehouse) as connection:
            cohorts = Cohorts(connection, describe_release(connection), study)
            frame = cohorts.select(**selection).frame
        return [int(person) for person in frame.drop_nulls(column)["participant_id"]]

    return having


@pytest.fixture(scope="module")
def late(planted_visits, tmp_path_factory):
    """A third are genotyped at entry. Of the rest only progressors are, two years on."""
    day = pl.when(NUMBER % 3 == 0).then(0).when(PROGRESSES).then(730)
    visits = planted_visits.with_columns(apoe4=pl.when(pl.col("day") == day).then(NUMBER % 2))
    hidden = visits.filter(pl.col("day") > 0)["apoe4"].count()
    return ingest(tmp_path_factory.mktemp("late"), visits.write_csv()), hidden


@pytest.fixture(scope="module")
def run(planted, late, tmp_path_factory):
    out = tmp_path_factory.mktemp("runs") / "late"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("prodromal.pipelines.report.figures.save", lambda *_, **__: b"")
        return prodromal.run(planted[0], warehouse=late[0], out=out, settings=STUDY)


def test_a_trait_counts_up_to_the_landmark_and_not_a_day_later(edges):
    assert edges("apoe4", {}) == edges("apoe4_carrier", {}) == edges("education", {}) == [1, 2]
    assert edges("age", {}) == edges("female", {}) == edges("site", {}) == [1, 2, 4]
    assert edges("apoe4", {"window_days": 179}) == [1]
    assert edges("participant_id", {}, where="apoe4 = 1") == [1, 2]


def test_under_the_papers_rule_a_trait_counts_until_the_window_closes(edges):
    assert edges("apoe4", {"paper": True}) == [1, 2]
    assert edges("education", {"paper": True}) == [1, 2, 5]


@pytest.mark.parametrize(
    "columns",
    [
        "*",
        "participant_id, landmark_date, event, time_days",
        # Blanking only the late would leave a gap in exactly those who stayed in.
        "* replace (coalesce(apoe4_carrier, 0) as apoe4_carrier)",
    ],
)
def test_a_users_own_sql_does_not_bring_a_late_trait_back(edges, columns):
    assert edges("apoe4_carrier", {"query": f"select {columns} from cu_cohort"}) == [1, 2]


def test_a_users_own_values_stay_if_nobodys_came_late(edges):
    query = "select * replace (12 as education) from cu_cohort where participant_id != '3'"
    assert edges("education", {"query": query}) == [1, 2, 4]


def test_genotyping_only_the_progressors_gains_nothing(run, late):
    found = {row["key"]: row for row in run.results.rows(named=True)}
    assert found["harrell.marker-base"]["low"] < 0
    assert found["harrell.marker-base"]["estimate"] < 0.02
    assert found["cohort.recorded_late.apoe4_carrier"]["estimate"] == late[1] > 100
    assert found["cohort.characteristic.apoe4_carrier.recorded"]["estimate"] == 200
    assert found["subgroup.carrier.not_recorded.participants"]["estimate"] == 400
    assert found["hazard_ratio.marker.apoe4_carrier"]["n"] == 200
    assert f"tells of the future: {late[1]} of APOE ε4 carrier." in run.report.read_text("utf-8")


def test_predict_does_not_see_a_late_trait(run, late, caplog):
    with caplog.at_level(logging.WARNING):
        scored = prodromal.predict(run.folder, warehouse=late[0], indicators=True)
    assert scored["imputed"].is_null().equals(scored.select(NUMBER % 3 == 0).to_series())
    assert f"count as missing: apoe4_carrier ({late[1]})" in caplog.text


def test_a_second_warehouse_hides_its_own_late_traits(analyse, planted, late):
    changes = STUDY | {
        "models.marker.predictors": ["signal"],
        "characteristics": ["apoe4"],
        "external.other.warehouse": str(late[0]),
    }
    results = analyse(*planted, changes).results
    assert results.value("external.other.recorded_late.apoe4") == late[1]


def test_a_trait_on_a_row_with_no_time_counts_from_the_first_visit(tmp_path):
    warehouse = ingest(tmp_path, EDGES + "4,,,,,,2,\n")
    with prodromal.connect(warehouse) as connection:
        rows, release = connection.table("cu_cohort"), describe_release(connection)
        known = known_traits(connection, release, rows, "landmark_date").select("apoe4")
        assert sorted(known.fetchall(), key=str) == [(1,), (1,), (2,), (None,)]


def test_a_release_that_does_not_date_a_trait_must_be_rebuilt_only_if_it_may_be_late(tmp_path):
    with prodromal.connect(ingest(tmp_path, EDGES)) as connection:
        release, rows = describe_release(connection), connection.table("cu_cohort")
        older = replace(release, relations=frozenset())
        with pytest.raises(InputError, match=r"before traits had dates\. Run `prodromal rebuild`"):
            known_traits(connection, older, rows, "landmark_date")
        untouched = rows.select("participant_id, landmark_date")
        assert known_traits(connection, older, untouched, "landmark_date") is untouched

        connection.execute(
            "create temp table trait_dates as from trait_dates where trait != 'site'"
        )
        with pytest.raises(
            InputError, match=r"record of site had a date\. Run `prodromal rebuild`"
        ):
            known_traits(connection, release, rows, "landmark_date")
