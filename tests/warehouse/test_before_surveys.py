"""A release written before there were surveys has none of their tables."""

import json

import duckdb

from tests.downloads import dxsum, mmse


def test_every_command_works_on_it(study, cli):
    study.given(DXSUM=dxsum([1, 2]), MMSE=mmse([1, 2]))
    (home,) = (study.warehouse / "releases").iterdir()
    for file in home.iterdir():
        file.chmod(0o640)
    with duckdb.connect(home / "warehouse.duckdb") as connection:
        for table in ("respondents", "questions", "answers", "answer_labels"):
            connection.execute(f"drop table {table}")
    manifest = json.loads((home / "release.json").read_text())
    del manifest["description"]
    (home / "release.json").write_text(json.dumps(manifest))

    assert json.loads(cli("status", "--json").out)["variables"] == ["mmse"]
    assert study.given(MMSE=mmse([1, 2], 20)).previous_release == home.name
    tables = json.loads(cli("diff", "--json").out)["tables"]
    assert [table["table"] for table in tables if table["revised"]] == [
        "source.mmse",
        "measurements",
    ]
    assert cli("prune", "--keep", 1, "--yes").code == 0
    assert not home.exists()
