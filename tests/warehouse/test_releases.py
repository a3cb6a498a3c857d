import json
import os
import random
import stat
import subprocess
from collections import Counter

import pytest

import prodromal
from prodromal.pipelines.ingest import identity, rebuild
from prodromal.pipelines.publishing import changing
from prodromal.pipelines.warehouse import Warehouse
from tests.downloads import dxsum, mmse, records, roster

TEN = range(1, 11)


def test_the_same_files_again_change_nothing(study):
    folder = study.download(MMSE=mmse(TEN))
    first = study.ingest(folder)
    os.utime(folder / "MMSE.csv")
    again = study.ingest(folder)
    assert (again.status, again.release) == ("unchanged", first.release)
    assert len(Warehouse(study.warehouse).releases()) == 1


def test_a_table_is_replaced_whole_and_the_others_carry_over(study):
    first = study.given(MMSE=mmse(TEN, 20), DXSUM=dxsum(TEN))
    with prodromal.connect(study.warehouse) as held:
        second = study.given(MMSE=mmse(TEN[1:], 29))
        assert held.sql("select distinct value from measurements").fetchall() == [(20,)]
        assert study.values("mmse") == dict.fromkeys(TEN[1:], 29)
    assert [table["change"] for table in second.tables] == ["carried over", "replaced"]
    for name in (first.release, first.release[:8], "previous"):
        assert study.rows("select count(*) from measurements", release=name) == [(10,)]
    assert len(list((study.warehouse / "store").iterdir())) == 3


def test_an_older_download_is_refused_unless_it_is_meant(study):
    def edited(stamp):
        return records({"RID": 1, "VISDATE": "2010-01-13", "MMSCORE": 20, "update_stamp": stamp})

    study.given(MMSE_06Oct2026=edited("2026-01-01"))
    for older in (
        study.download(MMSE_05Oct2026=mmse([1])),
        study.download(MMSE=edited("2020-01-01")),
    ):
        assert "--allow-older" in study.refusal(older)
    assert study.ingest(older, allow_older=True).status == "published"


def test_losing_over_a_fifth_of_the_participants_is_refused_unless_it_is_meant(study):
    study.given(MMSE=mmse(TEN))
    others = study.download(MMSE=mmse(range(4, 30)))
    assert "lacks 3 of the 10 participants" in study.refusal(others)
    assert study.ingest(study.download(MMSE=mmse(TEN[2:])), check=True).status == "checked"
    assert study.ingest(others, allow_partial=True).status == "published"


def test_a_withdrawal_reaches_carried_over_tables_until_the_person_is_listed_again(study):
    study.given(ROSTER=roster(TEN), MMSE=mmse(TEN), VITALS=mmse(TEN))
    assert study.given(ROSTER=roster(TEN[1:])).participants_withdrawn == 1
    study.given(DXSUM=dxsum(TEN))
    for relation in ("participants", "measurements", "diagnoses", "source.mmse", "raw.vitals"):
        assert study.rows(f"from {relation} where participant_id = '1'") == []
    study.given(ROSTER=roster(range(1, 12)))
    assert 1 in study.values("mmse")


def test_site_381s_withdrawn_ids_are_left_out_of_tables_that_have_no_ptid(study):
    summary = study.given(
        ROSTER="RID | PTID\n10123 | 381_S_10123\n6001 | 381_S_6001\n10124 | 002_S_10124",
        MMSE=mmse([10123, 6001, 10124]),
    )
    assert set(study.values("mmse")) == {6001, 10124}
    assert [table["set_aside"] for table in summary.tables] == [{"Withdrawn": 1}] * 2


def test_diff_counts_rows_and_names_who_moved(study, cli):
    study.given(ROSTER=roster(TEN), DXSUM=dxsum(TEN), MMSE=mmse(TEN))
    study.given(
        ROSTER=roster(range(2, 12)),
        DXSUM=dxsum([2], later=2) + dxsum(range(3, 12))[1:],
        MMSE=mmse([3], 20) + mmse([2, *range(4, 12)])[1:],
    )
    found = json.loads(cli("diff", "previous", "latest", "--json").out)
    tables = {row.pop("table"): tuple(row.values()) for row in found["tables"]}
    assert (tables["source.mmse"], tables["diagnoses"]) == ((1, 1, 1), (2, 1, 2))
    cohort = found["cohorts"][0]
    assert cohort["entered"] == ["11"]
    assert cohort["left"] == {"1": "No longer in ROSTER.csv", "3": "MMSE below 24"}
    assert [
        (row["participant_id"], row["after"]["event"]) for row in cohort["outcome_changed"]
    ] == [("2", 1)]
    shown = cli("diff").out
    assert "3 (MMSE below 24)" in shown
    assert "in the event and not only its time: 1: 2" in shown


def test_diff_does_not_count_a_value_as_revised_when_a_layout_adds_its_batch(study, cli):
    header, row = (
        "RID | EXAMDATE | OVERALLQC | ST29SV | ST88SV",
        "1 | 2010-01-01 | Pass | 3000 | 3100",
    )
    study.given(UCSFFSX7=f"{header}\n{row}")
    study.given(UCSFFSX7=f"{header} | FIELD_STRENGTH\n{row} | 3T")
    assert study.column("select batch from measurements") == ["3T"]
    found = {row.pop("table"): row for row in json.loads(cli("diff", "--json").out)["tables"]}
    assert (found["source.freesurfer7"]["revised"], found["measurements"]["revised"]) == (1, 0)


def test_rebuild_applies_new_code_without_the_download(study, monkeypatch):
    folder = study.download(MMSE=mmse(TEN))
    first = study.ingest(folder)
    (folder / "MMSE.csv").unlink()
    assert rebuild(study.warehouse).status == "unchanged"
    monkeypatch.setattr(identity, "code_hash", lambda: "a later version")
    assert rebuild(study.warehouse).release != first.release
    assert len(study.values("mmse")) == 10


def test_a_later_format_is_refused_by_name(study, cli):
    manifest = study.warehouse / "releases" / study.given(MMSE=mmse([1])).release / "release.json"
    text = manifest.read_text()
    assert study.column("select format_version from release_info") == [1]
    manifest.unlink()
    manifest.write_text(text.replace('"format_version": 1', '"format_version": 2'))
    assert "Upgrade prodromal" in cli("sql", "select 1").err


def test_a_second_ingest_exits_75(study, cli):
    folder = study.download(MMSE=mmse([1]))
    with changing(Warehouse(study.warehouse)):
        code, out, _ = cli("ingest", folder, "--json")
    assert (code, json.loads(out)["status"]) == (75, "busy")


@pytest.mark.parametrize("made_beforehand", [False, True])
def test_the_folder_is_private_and_ignores_itself_in_git(study, made_beforehand):
    if made_beforehand:
        study.warehouse.mkdir(mode=0o777)
    study.given(MMSE=mmse([1]))
    assert not study.warehouse.stat().st_mode & stat.S_IRWXO
    subprocess.run(["git", "init", "-q"], cwd=study.folder, check=True)
    assert b"warehouse" not in subprocess.check_output(["git", "status", "-s"], cwd=study.folder)


def test_a_folder_of_other_things_is_never_taken_over(study):
    folder = study.download(MMSE=mmse([1]))
    with pytest.raises(prodromal.InputError, match="is not a warehouse"):
        prodromal.ingest(folder, warehouse=folder)
    assert [entry.name for entry in folder.iterdir()] == ["MMSE.csv"]


def test_nobody_is_withdrawn_whom_the_downloads_roster_still_lists(study):
    def registry(people):
        return [["RID", "VISCODE", "EXAMDATE"], *([rid, "bl", "2010-01-13"] for rid in people)]

    study.given(ROSTER=roster(TEN), REGISTRY=registry(TEN))
    assert study.given(ROSTER=roster(TEN), REGISTRY=registry(TEN[1:])).participants_withdrawn == 0
    alone = study.given(REGISTRY=registry(TEN[2:]))
    assert "1 participants are left out of every table. No longer in REGISTRY.csv." in alone.notes
    assert study.given(ROSTER_06Oct2026=roster(TEN)).participants_withdrawn == 0


def test_a_table_that_keeps_its_rows_but_loses_its_values_is_refused(study):
    study.given(MMSE=mmse(TEN), DXSUM=dxsum(TEN))
    blank = study.download(
        MMSE=mmse(TEN, ""),
        DXSUM=[[*row[:2], row[2] if row[0] == "RID" else ""] for row in dxsum(TEN)],
    )
    message = study.refusal(blank)
    assert "MMSE.csv gives mmse for 0 participants, down from 10" in message
    assert "DXSUM.csv gives diagnosis for 0 participants" in message
    assert "MMSE.csv: none of its rows is used." in study.ingest(blank, allow_partial=True).notes


def test_a_lost_link_does_not_start_the_warehouse_afresh(study):
    release = study.given(MMSE=mmse(TEN)).release
    (study.warehouse / "warehouse.duckdb").unlink()
    with pytest.raises(prodromal.InputError, match=f"ln -sf releases/{release}/"):
        study.given(DXSUM=dxsum(TEN))
    assert len(Warehouse(study.warehouse).releases()) == 1


def test_diff_pairs_off_rows_that_share_a_key(study, cli):
    chance = random.Random(0)
    before, after = (
        [(chance.choice(TEN), chance.choice(["bl", "m12"]), chance.choice("ab")) for _ in range(60)]
        for _ in range(2)
    )
    for rows in (before, after):
        vitals = [["RID", "VISCODE2", "NOTE"], *map(list, rows)]
        study.ingest(study.download(MMSE=mmse(TEN), VITALS=vitals), allow_partial=True)
    went, came = (
        Counter(row[:2] for row in (Counter(ours) - Counter(theirs)).elements())
        for ours, theirs in ((before, after), (after, before))
    )
    found = {row.pop("table"): row for row in json.loads(cli("diff", "--json").out)["tables"]}
    assert found["raw.vitals"] == {
        "added": (came - went).total(),
        "revised": (came & went).total(),
        "withdrawn": (went - came).total(),
    }
