"""What is accepted, what goes to quarantine and what is refused."""

import json
from datetime import date

import pandera.errors
import polars as pl
import pytest

from prodromal.schemas.contracts import load_source
from prodromal.schemas.rules import pandera_schema, stored_dtypes
from tests.downloads import dxsum, mmse, records, write_table
from tests.ingest.tables import adnimerge

HUNDRED = range(1, 101)


def test_a_few_impossible_values_go_to_quarantine_and_every_row_is_accounted_for(study):
    table = mmse(HUNDRED)
    table[3][2], table[50][1] = 45, "2010-02-30"
    (counts,) = study.given(MMSE=table).tables
    assert study.rows(
        "select file, line, participant_id, column_name, value, reason from quarantine"
    ) == [
        ("MMSE.csv", 4, "3", "MMSCORE", "45", "must be 0 to 30"),
        ("MMSE.csv", 51, "50", "VISDATE", "2010-02-30", "must be a date from 2000-01-01 to today"),
    ]
    assert len(study.values("mmse")) == 98
    assert [counts[f"rows_{fate}"] for fate in ("read", "kept", "set_aside")] == [100, 98, 2]
    assert counts["values_quarantined"] == 2


def test_in_a_table_of_many_instruments_only_the_bad_value_goes(study):
    rows = [{"RID": rid, "MMSE": 45 if rid == 1 else 28} for rid in HUNDRED]
    study.given(ADNIMERGE=adnimerge(*rows))
    assert study.rows("select row_set_aside from quarantine") == [(False,)]
    assert (len(study.values("mmse")), len(study.rows("from diagnoses"))) == (99, 100)


def test_too_many_bad_values_refuse_everything_with_every_problem_listed(study, cli):
    study.given(MMSE=mmse(HUNDRED))
    before = sorted(study.warehouse.rglob("*"))
    table = mmse(HUNDRED)
    for row in table[5:8]:
        row[2] = 31
    folder = study.download(
        MMSE=table, CDR="RID | VISDATE | CDRSB\n1 | 2010-01-13 | 1", DXSUM=dxsum([1])
    )
    code, out, err = cli("ingest", folder, "--json")
    assert code == 2
    assert "MMSE.csv, line 6: MMSCORE is '31' but must be 0 to 30 (3 rows affected)." in err
    assert "CDR.csv has no column CDGLOBAL" in err
    assert "Nothing was loaded" in err
    assert (json.loads(out)["status"], len(json.loads(out)["problems"])) == ("refused", 3)
    assert sorted(study.warehouse.rglob("*")) == before


def test_a_rarely_filled_column_cannot_be_lost_within_the_share_of_rows(study):
    rows = [{"RID": rid, "FDG": "high" if rid <= 5 else ""} for rid in range(1, 301)]
    assert "5 of the 5 values of FDG are bad" in study.refusal(
        study.download(ADNIMERGE=adnimerge(*rows))
    )
    assert not study.warehouse.exists()


def test_a_new_column_is_noted_and_a_renamed_one_can_be_read(study):
    folder = study.download(
        MMSE=records({"RID": 1, "VISDATE": "2010-01-13", "TOTAL": 28, "MOOD": 1})
    )
    summary = study.ingest(folder, rename={"total": "mmscore"})
    assert summary.notes == ["MMSE.csv: these columns are new and are not read: MOOD."]
    assert study.values("mmse") == {1: 28}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"RID,VISDATE,MMSCORE\n", "has no rows"),
        (b"RID,VISDATE,MMSCORE\n1,2010-01-13,28\n2,2010-0", "is cut off: its last row, on line 3"),
        (b'RID,VISDATE,MMSCORE\n1,2010-01-13,"28"\n2,2010-01-13,"2', "a quote opened on line 3"),
        ("RID,VISDATE,MMSCORE\n1,2010-01-13,28".encode("utf-16"), "is not UTF-8 text"),
        (b"<html><body>Please log in</body></html>", "has no column RID"),
        (b"RID,VISDATE,MMSCORE,mmscore\n1,2010-01-13,28,3\n", "has 2 columns called MMSCORE"),
        (
            b'RID,VISDATE,MMSCORE,NOTE\n1,2010-01-13,28,"ok\n2,2010-01-13,28,"fine" too\n',
            "a stray quote on line 2, which makes one row of lines 2 to 3",
        ),
        (b"RID,VISDATE,MMSCORE\n,2010-01-13,28\n", "line 2: RID is empty but must be a positive"),
        (b"RID,VISDATE,MMSCORE\n1,2099-01-13,28\n", "must be a date from 2000-01-01 to today"),
    ],
)
def test_a_damaged_file_is_refused_with_its_cause(study, content, cause):
    folder = study.download()
    (folder / "MMSE.csv").write_bytes(content)
    assert cause in study.refusal(folder)


def test_lines_stay_true_past_blank_rows_and_line_breaks_in_cells(study):
    table = [[*row, "NOTE" if row[0] == "RID" else ""] for row in mmse(HUNDRED)]
    table[1][3] = 'said "fine",\nthen left'
    table[2] = [*table[2], "a stray field"]
    table[3][2] = 45
    path = write_table(
        study.folder / "MMSE.csv", [["Exported today"], [], *table[:3], [], *table[3:]]
    )
    study.ingest(path)
    assert study.rows("select line, reason from quarantine") == [
        (6, "the row has 5 fields but the header has 4"),
        (8, "must be 0 to 30"),
    ]
    assert study.rows("select source_line from measurements where participant_id = '4'") == [(9,)]


def test_check_does_everything_but_publish(study, cli):
    folder = study.download(MMSE=mmse([1]))
    checked = json.loads(cli("ingest", folder, "--check", "--json").out)
    assert (checked["status"], checked["rows_kept"]) == ("checked", 1)
    assert not study.warehouse.exists()
    assert study.ingest(folder).release == checked["release"]


def test_simulated_and_real_tables_never_share_a_warehouse(study):
    study.given(DXSUM=dxsum([1]))
    simulated = records({"RID": 1, "VISDATE": "2010-01-13", "MMSCORE": 28, "SIMULATED": 1})
    assert "MMSE.csv holds simulated data" in study.refusal(study.download(MMSE=simulated))


def test_a_contract_is_a_pandera_schema():
    contract = load_source("adni").contracts["mmse"]
    row = {"participant_id": "1", "date": date(2010, 1, 13), "mmse": 30.0, "source_line": 2}
    sound = pl.DataFrame([row], schema=stored_dtypes(contract))
    assert pandera_schema(contract).validate(sound).equals(sound)
    with pytest.raises(pandera.errors.SchemaError):
        pandera_schema(contract).validate(sound.with_columns(mmse=31.0))


def test_part_of_a_set_of_columns_is_not_enough(study):
    boxes = dict.fromkeys(["CDMEMORY", "CDORIENT", "CDJUDGE", "CDCOMMUN", "CDHOME", "CDGLOBAL"], 0)
    cdr = records({"RID": 1, "VISDATE": "2010-01-13", "CDRSB": 0} | boxes)
    message = study.refusal(study.download(CDR=cdr, APOERES="RID | APGEN1\n1 | 4"))
    assert "CDR.csv has no column CDCARE" in message
    assert "APOERES.csv has no column APGEN2" in message
