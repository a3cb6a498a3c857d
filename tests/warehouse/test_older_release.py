"""A release built before the item cohorts existed stays usable."""

import json

import pytest

from prodromal.pipelines.ingest import building, identity
from prodromal.pipelines.ingest.sql_files import sql_files
from tests.downloads import dxsum, mmse


@pytest.fixture
def older(study, monkeypatch):
    def older_sql(*folders):
        scripts = sql_files(*folders).items()
        return {name: text for name, text in scripts if not name.startswith(("adas_", "item_"))}

    with monkeypatch.context() as patch:
        patch.setattr(building, "sql_files", older_sql)
        patch.setattr(identity, "code_hash", lambda: "older")
        study.given(DXSUM=dxsum([1, 2], later=2), MMSE=mmse([1, 2]))
    return study


def test_status_sql_and_diff_work_before_and_after_a_rebuild(older, cli):
    def compared(*releases):
        return [c["cohort"] for c in json.loads(cli("diff", *releases, "--json").out)["cohorts"]]

    status = json.loads(cli("status", "--json").out)
    assert status["cohorts"]["cu_cohort"] == 2
    assert "adas_cn_to_mci" not in status["views"]
    assert cli("sql", "select count(*) as n from cu_cohort", "--format", "csv").out == "n\n2\n"

    assert cli("rebuild").code == 0
    assert "cu_cohort" in compared("previous", "latest")
    assert "adas_cn_to_mci" not in compared("previous", "latest") + compared("latest", "previous")
    assert "adas_cn_to_mci" in compared("latest", "latest")
    assert cli("status", "--release", "previous").code == 0


def test_the_item_study_says_to_rebuild(older, cli):
    code, _, err = cli("run", "adas-items", "--out", "run")
    assert code == 2
    assert "prodromal rebuild" in err
