"""A file that went through Excel or R gives the clean file's rows, or a message naming the cause."""

import re
from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pytest
import rdata

from prodromal.pipelines.ingest import readers
from prodromal.pipelines.ingest.loading import TableRefusedError, load_table
from prodromal.pipelines.manifest import SourceFile
from prodromal.schemas import dates
from prodromal.schemas.contracts import load_source
from tests.ingest.tables import ecog

CLEAN = """\
RID,EXAMDATE,OVERALLQC,ST29SV,ST88SV,ST10CV,NOTE
1,2012-01-13,Pass,3001.5,3100,1468326,
2,2012-02-03,,2950.25,-4,1500000,seen
4001,2013-11-12,Fail,3000,3000.125,,
"""


def load(tmp_path, content, table="freesurfer7"):
    path = tmp_path / "table.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    file = SourceFile(path.name, "", "csv")
    return load_table(path, file, table, load_source("adni")).rows.drop("source_line")


def with_dates(spelling):
    return re.sub(r"\d{4}-\d\d-\d\d", lambda m: date.fromisoformat(m[0]).strftime(spelling), CLEAN)


GERMAN = CLEAN.replace(",", ";").replace(".", ",")
SAVED = {
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no final newline": CLEAN.rstrip(),
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": GERMAN,
    "thousands points": GERMAN.replace("1468326", "1.468.326").replace("3100", "3.100"),
    "thousands commas": CLEAN.replace("1468326", '"1,468,326"').replace("3100", '"3,100"'),
    "sep line": "sep=;\n" + GERMAN,
    "lower case": CLEAN.lower(),
    "spaces": CLEAN.replace(",", ", "),
    "blank rows": CLEAN.replace("\n", "\n\n,,,,,,\n   \n"),
    "title rows": "FreeSurfer volumes, by RID and date\n\n" + CLEAN,
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "R's write.csv": re.sub("(?m)^(?=.)", '"",', CLEAN).replace(",,", ",NA,"),
    "Windows-1252": CLEAN.replace("seen", "vu à l'hôpital").encode("cp1252"),
    "escaped quotes": CLEAN.replace("seen", r'"said \"yes\", twice"'),
    "whole numbers with a point": CLEAN.replace("\n1,", "\n1.0,").replace("-4", "-4.0"),
    **{
        spelling: with_dates(spelling)
        for spelling in (
            *("%m/%d/%Y", "%-m/%-d/%y", "%d/%m/%Y", "%d.%m.%Y", "%Y/%m/%d", "%d-%b-%y"),
            *("%d%b%Y", '"%B %d, %Y"', "%Y%m%d", "%Y-%m-%d 00:00:00", "%-m/%-d/%Y 0:00"),
        )
    },
}


@pytest.mark.parametrize("saving", SAVED)
def test_a_resaved_file_gives_the_clean_rows(tmp_path, saving):
    clean = load(tmp_path, CLEAN)
    assert clean["st29sv"].to_list() == [3001.5, 2950.25, 3000]
    assert load(tmp_path, SAVED[saving]).equals(clean)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (with_dates("%d/%m/%Y").replace("13/", "12/"), "could have its day or its month first"),
        (with_dates("%y-%m-%d"), "could start or end with its year"),
        (CLEAN.replace("2012-01-13", "40921"), "is a count of days"),
        (
            "RID;EXAMDATE;OVERALLQC;ST29SV;ST88SV\n1;2012-01-13;;3,001;3000",
            "could mean 3.001 or 3001",
        ),
    ],
)
def test_an_ambiguous_file_is_refused_with_its_cause(tmp_path, content, cause):
    with pytest.raises(TableRefusedError, match=cause):
        load(tmp_path, content)


@pytest.mark.parametrize("text", ["3/4", "4-Mar", "03-Apr", "Mar-04", "3/4/2026", "2026-04-03"])
def test_a_genotype_survives_becoming_a_date(text):
    assert dates.read_genotype(text) == "3/4"


@pytest.mark.parametrize("text", ["02/1937", "Feb-37", "2/1/1937", "01/02/1937", "1937-02-01"])
def test_a_birth_month_survives_becoming_a_date(text):
    assert dates.read_month(text, 1890) == date(1937, 2, 1)


@pytest.mark.filterwarnings("ignore:.*:UserWarning")
def test_r_tables_with_labels_give_the_rows_of_their_codes(study):
    folder = study.download()
    form = {"RID": [1.0, 2.0], "COLPROT": pd.Categorical(["ADNI2", "ADNI3"])}
    tables = {
        "DXSUM": form | {"EXAMDATE": ["2012-01-13"] * 2, "DIAGNOSIS": ["CN", "Dementia"]},
        "PTDEMOG": form
        | {"PTGENDER": ["Female", "Male"], "PTEDUCAT": [16.0, None], "PTDOB": ["03/1940"] * 2}
        | {"PTRACCAT": ["Black or African American", "Asian|White"]},
        "ECOGPT": [ecog("2- Questionable/occasional problems", MEMORY1="9- I don't know")],
        "VITALS": form,
    }
    for name, table in tables.items():
        rdata.write_rda(folder / f"{name}.rda", {name: pd.DataFrame(table)})
    rdata.write_rda(folder / "METACORES.rda", {"METACORES": ["not a table"]})
    study.ingest(folder)
    assert study.rows("select phase, diagnosis from diagnoses order by 1") == [
        ("ADNI2", "CN"),
        ("ADNI3", "Dementia"),
    ]
    assert study.rows("select female, education, race from participants") == [
        (1, 16, "Black or African American"),
        (0, None, "More than one race"),
    ]
    assert study.values("ecog_self") == {1: 2}
    assert study.column("select participant_id from raw.vitals") == ["1", "2"]


def test_a_workbook_with_a_title_gives_the_clean_rows(study):
    pl.read_csv(CLEAN.encode(), try_parse_dates=True).write_excel(
        study.folder / "UCSFFSX7.xlsx", position="B3"
    )
    study.ingest(study.folder / "UCSFFSX7.xlsx")
    assert study.rows(
        "select date, value, source_line from measurements where variable = 'hippocampus'"
    ) == [(date(2012, 1, 13), 6101.5, 4)]


def test_r_dates_keep_their_day_and_a_wild_one_is_only_a_bad_value():
    paris_midnight = np.array([1325372400.0])
    assert readers._r_times(paris_midnight, {"tzone": ["Europe/Paris"]})[0] == "2012-01-01 00:00:00"
    days = readers._r_days(np.array([15340, np.nan, -642000, 1e9]), {})
    assert days.tolist() == ["2012-01-01", None, "0212-04-07", "1000000000.0"]
