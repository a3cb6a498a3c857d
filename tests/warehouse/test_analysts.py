"""The warehouse as someone at a SQL prompt meets it."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

from prodromal.pipelines.ingest import rebuild
from tests.downloads import dxsum, mmse, records
from tests.ingest.tables import adnimerge, ecog

OLDEST_CLIENT = Path(sys.prefix) / "oldest-duckdb"
READ_EVERYTHING = """
import duckdb, sys
connection = duckdb.connect(sys.argv[1], read_only=True, config={"enable_external_access": False})
views = connection.sql("select view_name from duckdb_views() where not internal order by 1").fetchall()
macros = ["landmark_cohort(window_days := 90)", "anchored('mci_anchors_all', ['mmse'])"]
for relation in [name for (name,) in views] + macros:
    print(relation, connection.sql(f"from {relation} order by all").fetchall())
"""


@pytest.fixture
def filled(study):
    merged = adnimerge({"DX": "MCI", "CDRSB": 1, "ABETA": ">1700", "EXAMDATE": "2012-01-20"})
    study.given(
        DXSUM=dxsum([1, 2], later=2), MMSE=mmse([1, 2]), ECOGPT=records(ecog(2)), ADNIMERGE=merged
    )
    return study


def test_the_oldest_supported_client_reads_the_file_alone(filled):
    if not OLDEST_CLIENT.is_dir():
        pytest.skip("`make test` installs the oldest DuckDB client")
    alone = shutil.copy(filled.warehouse / "warehouse.duckdb", filled.folder / "renamed.duckdb")
    newest, oldest = (
        subprocess.check_output(
            [sys.executable, "-c", READ_EVERYTHING, alone], cwd=folder, text=True
        )
        for folder in (filled.folder, OLDEST_CLIENT)
    )
    assert "cu_cohort [('1'" in oldest
    assert oldest == newest


def test_every_table_view_macro_and_column_has_a_comment(filled):
    uncommented = " union all ".join(
        f"select {name} from duckdb_{kind}() where not internal and coalesce(comment, '') = ''"
        for kind, name in (
            ("tables", "table_name"),
            ("views", "view_name"),
            ("functions", "function_name"),
            ("columns", "table_name || '.' || column_name"),
        )
    )
    assert filled.rows(uncommented) == []


def test_own_views_are_built_in_and_a_broken_one_stops_nothing(filled):
    views = {
        "a_needs_b": "select count(*) as n from b_converters; -- trailing remark",
        "b": "-- Those who progressed.\ncreate or replace view b_converters as from cu_cohort where event = 1;",
        "typo": "select nonsense from cu_cohort",
        "fails_when_run": "select diagnosis::integer from diagnoses",
        "takeover": "create or replace view cu_cohort as select 1",
        "vandal": "delete from diagnoses",
        "outside": f"from read_csv('{filled.folder}/download1/MMSE.csv')",
        "staging": "from judged_forms",
    }
    for name, text in views.items():
        (filled.warehouse / "views" / f"{name}.sql").write_text(text)
    summary = rebuild(filled.warehouse)
    assert sorted(summary.broken_views) == sorted(f"{name}.sql" for name in list(views)[2:])
    assert "nonsense" in summary.broken_views["typo.sql"]
    assert filled.rows("from a_needs_b") == [(2,)]
    assert filled.column("select comment from duckdb_views() where view_name = 'b_converters'") == [
        "Those who progressed."
    ]
    assert filled.given(MMSE=mmse([1, 2], 20)).broken_views == summary.broken_views
    assert filled.rows("from a_needs_b") == [(0,)]


def test_sql_writes_each_format_and_keeps_text_inert(filled, cli):
    query = "select '=1+1' as note, '-4' as code, -4 as number, date '2010-01-13' as day"
    assert (
        cli("sql", query, "--format", "csv").out == "note,code,number,day\n'=1+1,-4,-4,2010-01-13\n"
    )
    assert json.loads(cli("sql", query, "--format", "json").out) == [
        {"note": "=1+1", "code": "-4", "number": -4, "day": "2010-01-13"}
    ]
    assert json.loads(cli("sql", "select 0 / 0 as x", "--format", "json").out) == [{"x": None}]
    assert "=1+1" in cli("sql", query).out
    assert cli("sql", "from cu_cohort", "--out", "it's.parquet").code == 0
    assert pl.read_parquet("it's.parquet")["participant_id"].to_list() == ["1", "2"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["from cu_cohrt"], 'Did you mean "cu_cohort"'),
        (["delete from diagnoses"], "read-only"),
        (["select 1", "--release", "nonesuch"], "has no release called 'nonesuch'"),
        (["select 1", "-w", "elsewhere"], "There is no warehouse in"),
        (
            ["select 1", "--format", "csv", "--out", "warehouse/warehouse.duckdb"],
            "outside the warehouse",
        ),
    ],
)
def test_sql_explains_bad_input(filled, cli, arguments, message):
    code, out, err = cli("sql", *arguments)
    assert (code, out) == (2, "")
    assert message in err


def test_a_query_imports_none_of_the_heavy_libraries(filled):
    command = [sys.executable, "-X", "importtime", "-m", "prodromal", "sql", "from cu_cohort"]
    imports = subprocess.run(command, cwd=filled.folder, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in imports.stderr.splitlines()}
    assert "duckdb" in loaded
    assert not loaded & {"numba", "sklearn", "polars", "pandas"}
