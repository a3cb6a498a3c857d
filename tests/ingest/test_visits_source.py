from datetime import date

import pandas as pd
import pyreadstat
import pytest

from prodromal import InputError
from tests.downloads import mmse, write_table


def ingest(study, table, **options):
    return study.ingest(write_table(study.folder / "cohort.csv", table), source="visits", **options)


def test_a_variable_that_is_named_like_a_column_of_visits_wide_gets_a_free_name(study):
    ingest(study, "participant_id | day | phase | phase_value\n1 | 0 | 2 | 3")
    assert study.rows("select phase_value_value, phase_value from visits_wide") == [(2, 3)]


def test_every_other_numeric_column_is_a_variable(study):
    summary = ingest(
        study,
        """
        ID  | Date       | Diagnosis | Age | female | MMSE | Grip "kg"; -- | quality | Town
        007 | 2010-01-13 | normal    | 70  | F      | 29   | -1            | 1       | Pau
        007 | 2012-01-13 | dementia  | 70  |        | NA   | 20.5          | 2       | Pau
        """,
        rename={"ID": "participant_id"},
    )
    assert study.column("select variable from variables") == ['grip "kg"; --', "mmse", "quality"]
    assert study.rows(
        "select participant_id, event, time_days, round(age, 1), female, mmse from cu_cohort"
    ) == [("007", 1, 550, 70.5, 1, 29)]
    assert study.column('select "grip ""kg""; --" from visits_wide') == [-1, 20.5]
    assert summary.notes == [
        "cohort.csv: these columns are not mostly numbers and are not read: TOWN."
    ]
    assert study.column("select nominal_dates from release_info") == [False]


@pytest.mark.parametrize(("column", "times"), [("day", (-5, 725)), ("age", (70, 72))])
def test_without_dates_time_is_laid_on_a_nominal_calendar(study, column, times):
    ingest(study, [["participant_id", column, "score"], *(["a", time, 1] for time in times)])
    assert study.column("select max(date) - min(date) from measurements") == [730]
    assert study.column("select nominal_dates from release_info") == [True]


def test_rows_of_one_day_complete_each_other_but_must_not_disagree(study):
    header = ["participant_id", "day", "diagnosis", "a", "b"]
    rows = [[1, 0, "CN", 5, ""], [1, 0, "MCI", 5, 6], [1, 0, "MCI", 5, 6]]
    assert ingest(study, [header, *rows]).rows_set_aside == 1
    assert (study.values("a"), study.values("b")) == ({1: 5}, {1: 6})
    assert study.column("select diagnosis from diagnoses") == ["MCI"]
    with pytest.raises(InputError, match="lines 2 and 5: participant 1 has different values of a"):
        ingest(study, [header, *rows, [1, 0, "", 7, ""]])


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("ID | day\n1 | 0", "has no column PARTICIPANT_ID.*--rename"),
        ("participant_id | day | apoe4\n1 | 0 | 0\n1 | 0 | 2", "different values of apoe4"),
        ("participant_id | date | day\n1 | 2010-01-13 | 0\n2 |  | 0", "have a day but no date"),
        ("participant_id | date\n1 | 2102-01-13", "must be a date from 1900-01-01 to today"),
        ("participant_id | day | x\n1 | 0 | >1700", "X is '>1700' but must be a number"),
        ("participant_id | score\n1 | 0", "has no column DATE or DAY or AGE"),
        ("participant_id | day | diagnosis\n1 | 0 | 1", "must be CN, MCI or Dementia"),
        ("participant_id | day | female\n1 | 0 | 2", "FEMALE is '2' but must be 0 or 1"),
        (
            "participant_id | day | x\n1 | 0 | 1\n2 | 0 | 2\n3 | 0 | <5",
            "X is '<5' but must be a number",
        ),
    ],
)
def test_bad_input_says_what_to_change(study, table, message):
    with pytest.raises(InputError, match=message):
        ingest(study, table)


def test_ids_that_are_not_utf8_are_refused_and_not_merged(study):
    path = study.folder / "cohort.csv"
    path.write_bytes("participant_id,day\nMüller,0\nMöller,0\n".encode("cp1252"))
    assert "must be text in UTF-8" in study.refusal(path, source="visits")


@pytest.mark.parametrize("format", ["parquet", "xlsx", "dta", "sav", "xpt"])
def test_each_format_gives_the_same_rows(study, format):
    frame = pd.DataFrame(
        {"id": [1.0, 2.0], "date": [date(2010, 1, 13), date(2011, 2, 3)], "score": [2**-40, None]}
    )
    path = study.folder / f"cohort.{format}"
    if format in ("dta", "sav"):
        write = getattr(pyreadstat, f"write_{format}")
        labels = {"diagnosis": {1: "CN", 2: "MCI"}, "id": {1: "Not to be used"}}
        write(frame.assign(diagnosis=[1, 2]), path, variable_value_labels=labels)
    elif format == "xpt":
        pyreadstat.write_xport(frame.assign(diagnosis=["CN", "MCI"]), path)
    else:
        write = {"parquet": pd.DataFrame.to_parquet, "xlsx": pd.DataFrame.to_excel}[format]
        write(frame.assign(diagnosis=["CN", "MCI"]), path, index=False)
    study.ingest(path, source="visits", rename={"id": "participant_id"})
    assert study.rows("select participant_id, date, diagnosis, score from visits_wide") == [
        ("1", date(2010, 1, 13), "CN", 2**-40),
        ("2", date(2011, 2, 3), "MCI", None),
    ]
    path.write_bytes(path.read_bytes()[: -30 if format == "xpt" else 100])
    cause = "is cut off" if format == "xpt" else f"cannot be read as a .{format} file"
    assert cause in study.refusal(path)


def test_a_warehouse_holds_one_source(study):
    study.given(MMSE=mmse([1]))
    with pytest.raises(InputError, match="holds the adni source"):
        ingest(study, "participant_id | day\n1 | 0")


def test_a_rename_of_no_column_is_refused(study):
    with pytest.raises(InputError, match=r"no file has a column DXX\. Did you mean DX\?"):
        ingest(study, "participant_id | day | dx\n1 | 0 | CN", rename={"DXX": "diagnosis"})


def test_a_duration_is_read_as_days(study):
    frame = pd.DataFrame({"participant_id": 1, "day": pd.to_timedelta([0, 400], "D"), "x": 1})
    frame.to_parquet(study.folder / "cohort.parquet")
    study.ingest(study.folder / "cohort.parquet", source="visits")
    assert study.column("select max(date) - min(date) from measurements") == [400]


@pytest.mark.parametrize(
    ("clock", "visit", "death"),
    [("date", "2010-01-13", "2011-01-13"), ("day", 5, 370), ("age", 70, 71)],
)
def test_a_death_is_on_the_visits_clock(study, clock, visit, death):
    ingest(study, [["participant_id", clock, f"death_{clock}"], [1, visit, death], [2, visit, ""]])
    query = (
        "select participant_id, death_date - date from deaths join visits using (participant_id)"
    )
    assert study.rows(query) == [("1", 365)]
