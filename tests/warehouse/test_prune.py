import io
import json

import polars as pl

from prodromal.pipelines.ingest import identity, rebuild
from prodromal.pipelines.warehouse import Warehouse
from tests.downloads import mmse, roster

TEN = range(1, 11)


def test_prune_lists_the_runs_it_would_strand_and_asks(study, cli, monkeypatch):
    first, second = (study.given(MMSE=mmse(TEN, score)).release for score in (20, 21))
    Warehouse(study.warehouse).record_run(first, study.folder / "my-run")

    monkeypatch.setattr("sys.stdin", io.StringIO(""))
    code, out, _ = cli("prune", "--keep", 1)
    assert code == 2
    assert f"my-run used release {first} and could no longer be reproduced" in out
    assert len(json.loads(cli("releases", "--json").out)) == 2

    monkeypatch.setattr("sys.stdin", io.StringIO("y\n"))
    assert cli("prune", "--keep", 1).code == 0
    assert [row["release"] for row in json.loads(cli("releases", "--json").out)] == [second]
    assert len(list((study.warehouse / "store").iterdir())) == 1
    assert cli("sql", "select 1", "--release", first).code == 2


def test_erasing_leaves_nothing_of_a_withdrawn_person_on_disk(study, cli, monkeypatch):
    notes = [["PTID", "NOTE"], *([f"002_S_{rid:04}", f"secret of {rid}."] for rid in TEN)]
    scores = [["Title"], ["RID", "VISDATE", "TOTAL", "NOTE"]]
    scores += [[rid, "2010-01-13", 28, f"secret of {rid}."] for rid in TEN]
    harmless = study.given(ROSTER=roster(TEN[1:])).release
    study.ingest(
        study.download(ROSTER=roster(TEN), NOTES=notes, MMSE=scores), rename={"TOTAL": "MMSCORE"}
    )
    current = study.given(ROSTER=roster(TEN[1:])).release
    queries = ("from measurements order by all", "from source_tables", "from raw.notes")
    before = [study.rows(query) for query in queries]

    assert cli("prune", "--erase-withdrawn", "--yes").code == 0
    assert [release.id for release in Warehouse(study.warehouse).releases()] == [harmless, current]
    contents = [
        pl.read_parquet(path).write_csv().encode()
        if path.suffix == ".erased"
        else path.read_bytes()
        for path in study.warehouse.rglob("*")
        if path.is_file()
    ]
    assert not any(b"secret of 1." in content for content in contents)
    assert any(b"secret of 2." in content for content in contents)

    monkeypatch.setattr(identity, "code_hash", lambda: "a later version")
    assert rebuild(study.warehouse).status == "published"
    assert [study.rows(query) for query in queries] == before


def test_someone_erased_comes_back_only_with_their_rows(study, cli):
    study.given(ROSTER=roster(TEN), MMSE=mmse(TEN))
    study.given(ROSTER=roster(TEN[1:]))
    cli("prune", "--erase-withdrawn", "--yes")
    assert "erased from the stored MMSE.csv" in study.refusal(study.download(ROSTER=roster(TEN)))
    study.given(ROSTER=roster(TEN), MMSE=mmse(TEN))
    assert len(study.values("mmse")) == 10
