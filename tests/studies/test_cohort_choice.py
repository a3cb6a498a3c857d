"""A study's cohort: the macro's arguments, a shipped view, or the user's own SQL."""

from datetime import timedelta

import polars as pl
import pytest

import prodromal
from prodromal.errors import InputError
from prodromal.pipelines.studies import study_file
from prodromal.pipelines.studies.release import describe_release
from prodromal.pipelines.studies.survival.cohort_settings import SHIPPED_VIEWS
from prodromal.pipelines.studies.survival.selection import Cohorts

OUTCOME = ["participant_id", "landmark_date", "event", "time_days"]
BARE = f"select {', '.join(OUTCOME)} from mci_cohort"


@pytest.fixture(scope="module")
def connection(simulated):
    with prodromal.connect(simulated) as connection:
        connection.execute("create temp table some_mci as from mci_cohort limit 200")
        yield connection


def select(connection, cohort, predictors=("age",)):
    document = {"kind": "survival", "title": "", "cohort": cohort}
    study = study_file.validate(document | {"models": {"M": {"predictors": [*predictors]}}}, "test")
    return Cohorts(connection, describe_release(connection), study).select().frame


@pytest.mark.parametrize("view", SHIPPED_VIEWS)
def test_a_shipped_view_is_its_arguments(connection, view):
    expected = connection.sql(f"from {view}").pl()
    assert select(connection, {"view": view})[expected.columns].equals(expected)


def test_the_macros_arguments_reach_it(connection):
    cohort = {"stage": "MCI", "entry_variable": "faq", "confirmed": True, "death_days": 30}
    expected = connection.sql(
        "from landmark_cohort('MCI', 'faq', confirmed := true, death_days := 30)"
    ).pl()
    assert select(connection, cohort)[expected.columns].equals(expected)


def test_four_columns_are_enough_and_the_rest_come_from_the_warehouse(connection):
    wanted = ["age", "female", "apoe4_carrier", "site", "era", "plasma_ptau217", "mmse"]
    usual = select(connection, {"stage": "MCI"}, wanted)
    own = select(connection, {"query": BARE.replace("select", "select entry_date,")}, wanted)
    assert own[OUTCOME + wanted].equals(usual[OUTCOME + wanted])
    assert own["competing_status"].equals(own["event"])


def test_nothing_after_the_landmark_is_anchored(connection):
    (person, day, value), *_ = connection.sql("""
        select participant_id, min(date), arg_min(value, date) from measurements
        where variable = 'plasma_ptau217' group by all order by all
    """).fetchall()

    def anchored(days_later):
        landmark = day + timedelta(days_later)
        query = f"select {person} participant_id, date '{landmark}' landmark_date, "
        query += "false as event, 10 time_days"
        return select(connection, {"query": query}, ["plasma_ptau217"])["plasma_ptau217"].item()

    assert [anchored(-1), anchored(0), anchored(1)] == [None, value, value]


def test_a_relations_own_column_outranks_the_variable(connection):
    query = "select * exclude (mmse, mmse_date), 7 as MMSE from some_mci"
    frame = select(connection, {"query": query}, ["mmse"])
    assert frame.select(pl.col("mmse").unique()).item() == 7
    assert select(connection, {"view": "some_mci"}).height == 200


def changed(replacement):
    return {"query": f"select * replace ({replacement}) from some_mci"}


@pytest.mark.parametrize(
    ("cohort", "message"),
    [
        ({"view": "mci_cohrt"}, "no view called 'mci_cohrt'. Did you mean mci_cohort"),
        ({"view": "mci_anchors"}, "has no column landmark_date"),
        ({"view": "some_mci", "query": BARE}, "not both"),
        ({"view": "mci_cohort", "stage": "CN"}, "stage is 'CN', but mci_cohort has 'MCI'"),
        ({"view": "some_mci", "confirmed": True}, "confirmed cannot apply"),
        ({"stage": "MCI", "min_mmse": 20}, "min_mmse applies only when stage is CN"),
        ({"entry_variable": "ptau217"}, "entry_variable names 'ptau217'.*mean plasma_ptau217"),
        ({"query": "selec 1"}, "cannot be read.*syntax error"),
        ({"query": f"{BARE}; {BARE}"}, "one SELECT statement"),
        ({"query": "create temp table t as select 1"}, "one SELECT statement"),
        ({"query": "from some_mci union all from some_mci"}, "400 rows affected.*one row only"),
        ({"query": "select * exclude (competing_days) from some_mci"}, "no column competing_days"),
        ({"query": "from cu_cohort_paper"}, "window_end is .* no later than landmark_date"),
        (changed("'x' || participant_id as participant_id"), "a participant in the warehouse"),
        (changed("null::date as landmark_date"), "landmark_date is missing for participant"),
        (changed("'soon' as landmark_date"), "has type varchar but must be a date"),
        (changed("landmark_date + 1 as entry_date"), "entry_date is .* no later than"),
        (changed("competing_status * 2 as event"), r"event is \d .* 0 \(censored\) or 1"),
        (changed("null::integer as time_days"), "time_days is missing"),
        (changed("-time_days as time_days"), r"time_days is -\d+ for participant"),
        (changed("time_days / 365.25 as time_days"), "a whole number of days"),
        (changed("0 as time_days"), "above 0 for an event"),
        (changed("0 as competing_status"), "1 where event is 1"),
        (changed("landmark_date + 1 as mmse_date"), "mmse would come from during follow-up"),
    ],
)
def test_an_unsound_cohort_is_refused(connection, cohort, message):
    with pytest.raises(InputError, match=message):
        select(connection, cohort, ["mmse"])
