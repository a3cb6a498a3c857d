"""Simulated downloads go through the real ingest, and give back what was planted in them."""

import functools

import numpy as np
import pytest
from lifelines import CoxPHFitter

import prodromal
from benchmarks.pandas_cohorts import assert_same_cohorts
from prodromal.pipelines.simulate import DEFAULT_PARTICIPANTS

DATES = ["2018-06-01", "2024-02-01", "2026-01-31", "2026-10-06"]
PLANTED = {
    **dict.fromkeys(["age", "mmse", "hippocampus", "ptau217", "ecog"], 0),
    "cn_to_mci.apoe4": 0.9,
    "cn_to_mci.amyloid": 0.4,
    "cn_to_mci.ecog_available": -0.8,
    "mci_to_dementia.apoe4": 0,
    "mci_to_dementia.amyloid": 0,
    "mci_to_dementia.ecog_available": 0,
    "mci_to_dementia.ptau217": 0.6,
    "mci_to_dementia.hippocampus": -0.5,
}


@pytest.fixture(scope="module")
def connect(tmp_path_factory):
    @functools.cache
    def ingested(folder):
        warehouse = tmp_path_factory.mktemp("ingested") / "warehouse"
        prodromal.ingest(folder, warehouse=warehouse)
        return warehouse

    return lambda folder: prodromal.connect(ingested(folder))


@pytest.fixture(scope="module")
def planted(download, connect):
    folder = download(participants=3 * DEFAULT_PARTICIPANTS, effects=tuple(PLANTED.items()))
    with connect(folder) as connection:
        yield connection


def assert_recovers(rows, truth):
    """Each estimate is within three standard errors of the truth, and sharp enough to matter."""
    fit = CoxPHFitter().fit(rows.astype(float).dropna(), "time_days", "event")
    for name, effect in truth.items():
        error = fit.standard_errors_[name]
        assert fit.params_[name] == pytest.approx(effect, abs=3 * error), name
        assert error < (abs(effect) / 6 if effect else 0.1), name


def test_successive_downloads_go_into_one_warehouse(download, tmp_path):
    sizes = []
    for as_of in DATES:
        prodromal.ingest(download(as_of), warehouse=tmp_path / "warehouse")
        with prodromal.connect(tmp_path / "warehouse") as connection:
            assert connection.sql("select simulated from release_info").fetchall() == [(True,)]
            quarantined = connection.sql("select distinct column_name, value from quarantine")
            assert set(quarantined.fetchall()) <= {("MMSCORE", "39"), ("CDHOME", "5.0")}, as_of
            sizes.append(connection.sql("select count(*) from diagnoses").fetchall()[0][0])
    assert (np.diff(sizes) > 0).all()


def test_old_and_new_layouts_give_the_same_measurements(download, connect):
    query = """
        select participant_id, date, variable, round(value, 2) from measurements
        where date < '2018-01-01' and variable not like 'plasma%' and variable not like 'phc%'
            and variable not like 'csf%' and variable not like 'tau%'
    """
    with connect(download("2022-06-01")) as old, connect(download()) as new:
        before, after = set(old.sql(query).fetchall()), set(new.sql(query).fetchall())
    assert len(before) > 50_000
    assert before == after


def test_fifty_participants_are_enough_to_ingest(download, connect):
    with connect(download(participants=50)) as connection:
        assert connection.sql("from cu_cohort").shape[0] > 3


def test_the_sql_cohorts_equal_the_pandas_ones(download, connect):
    with connect(download()) as connection:
        assert_same_cohorts(download(), connection)


def test_the_default_size_resembles_the_papers(download, connect):
    with connect(download("2026-01-31", DEFAULT_PARTICIPANTS)) as connection:
        cohort = connection.sql("""
            select count(*), sum(event), countif(time_days = 0), sum(dyad_available),
                count(apoe4_carrier), count(centiloid), count(hippocampus)
            from landmark_cohort(paper := true, shipped_ecog := true)
        """).fetchall()[0]
        anchors = connection.sql(
            "select count(*), count(distinct participant_id) from mci_anchors"
        ).fetchall()[0]
    assert cohort == pytest.approx((1643, 221, 373, 418, 1133, 897, 856), rel=0.12)
    assert anchors == pytest.approx((2600, 858), rel=0.12)


def test_effects_on_conversion_to_mci_are_recovered(planted):
    rows = planted.sql("""
        select time_days, event, apoe4_carrier, centiloid / 30 as amyloid, ecog_mean / 0.25 as ecog
        from cu_cohort
    """).df()
    assert_recovers(rows, {"apoe4_carrier": 0.9, "amyloid": 0.4, "ecog": 0})


def test_ecog_availability_can_matter_while_its_values_do_not(planted):
    # Amyloid is left out, since few people without ECog have it; that dilutes the rest a little.
    rows = planted.sql("select time_days, event, apoe4_carrier, dyad_available from cu_cohort").df()
    assert_recovers(rows, {"dyad_available": -0.8})


def test_effects_on_conversion_to_dementia_are_recovered(planted):
    rows = planted.sql("""
        with entries as (
            select participant_id, min(date) as anchor_date,
                min(date) filter (where diagnosis = 'Dementia') as converted, max(date) as last_seen
            from diagnoses group by participant_id having arg_min(diagnosis, date) = 'MCI'
        )
        select coalesce(converted, last_seen) - anchor_date - 180 as time_days,
            converted is not null as event,
            log2(max(value) filter (where variable = 'plasma_ptau217')) as ptau217,
            max(value) filter (where variable = 'hippocampus') / 1000 as hippocampus
        from entries join anchored('entries', ['plasma_ptau217', 'hippocampus'])
            using (participant_id, anchor_date)
        where coalesce(converted, last_seen) > anchor_date + 180
        group by participant_id, anchor_date, converted, last_seen
    """).df()
    assert_recovers(rows, {"ptau217": 0.6, "hippocampus": -0.5})
