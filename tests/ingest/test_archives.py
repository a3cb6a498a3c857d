import gzip
import io
import shutil
import zipfile

import pytest

from prodromal import InputError
from prodromal.pipelines.ingest import limits
from prodromal.pipelines.ingest.naming import parse_name
from tests.downloads import dxsum, mmse, records, roster

ONE_ROW = "RID,VISDATE,MMSCORE\n1,2010-01-13,28\n"


def zipped(**members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content.getvalue()


def test_folders_zips_tars_and_gzip_give_one_release(study):
    plain = study.download(MMSE=mmse([1]), DXSUM=dxsum([1]), ROSTER=roster([1]))
    release = study.ingest(plain).release
    mixed = study.download()
    inner = zipped(**{"deep/MMSE.csv.gz": gzip.compress((plain / "MMSE.csv").read_bytes())})
    (mixed / "Tables.ZIP").write_bytes(zipped(**{"inner.zip": inner, "notes.pdf": "x"}))
    (mixed / "a" / "b").mkdir(parents=True)
    shutil.copy(plain / "DXSUM.csv", mixed / "a" / "b")
    shutil.copy(plain / "ROSTER.csv", mixed)
    tarred = shutil.make_archive(study.folder / "ADNIMERGE2", "gztar", plain)
    assert [study.ingest(path, check=True).release for path in (mixed, tarred)] == [release] * 2


def test_a_zip_cannot_write_outside_the_warehouse(study):
    path = study.folder / "download.zip"
    path.write_bytes(
        zipped(**{"../../MMSE.csv": ONE_ROW, f"{study.folder}/VITALS.csv": "RID\n1\n"})
    )
    study.ingest(path)
    assert study.values("mmse") == {1: 28}
    assert sorted(entry.name for entry in study.folder.iterdir()) == ["download.zip", "warehouse"]


def test_input_past_a_limit_is_refused(study, monkeypatch):
    nested = zipped(**{"MMSE.csv": ONE_ROW})
    for _ in range(limits.MAX_ARCHIVE_DEPTH):
        nested = zipped(**{"inner.zip": nested})
    padding = bytes(limits.ALWAYS_EXPANDS_TO + 1)
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 2 * len(padding))
    cases = {
        "nested.zip": (nested, "lies inside 3 archives"),
        "padded.zip": (zipped(**{"MMSE.csv": padding}), "unpacks to over 400 times"),
        "MMSE.csv.gz": (gzip.compress(padding), "unpacks to over 400 times"),
        "MMSE.csv": (padding * 2 + b"\n", "is over the limit"),
    }
    for name, (content, message) in cases.items():
        (study.folder / name).write_bytes(content)
        with pytest.raises(InputError, match=message):
            study.ingest(study.folder / name)
    assert not study.warehouse.exists()


@pytest.mark.parametrize("name", ["Tables.zip", "MMSE.csv.gz"])
def test_a_cut_off_archive_is_named(study, name):
    whole = zipped(**{"MMSE.csv": ONE_ROW}) if "zip" in name else gzip.compress(ONE_ROW.encode())
    (study.folder / name).write_bytes(whole[:-12])
    assert f"{name} cannot be unpacked" in study.refusal(study.folder / name)


def test_copies_without_dates_are_told_apart_by_their_edits_or_refused(study):
    def edited(stamp, score):
        return records({"RID": 1, "VISDATE": "2010-01-13", "MMSCORE": score, "update_stamp": stamp})

    study.given(**{"MMSE": edited("2021-01-01", 21), "MMSE (1)": edited("2020-01-01", 20)})
    assert study.values("mmse") == {1: 21}
    rivals = study.download(Site_A_MMSE=mmse([1]), Site_B_MMSE=mmse([2]))
    assert "neither is plainly newer" in study.refusal(rivals)


def test_a_warehouse_inside_the_download_is_not_searched(study):
    study.download(MMSE=mmse([1]))
    study.ingest(study.folder)
    (study.warehouse / "views" / "CDR.csv").write_text("not a table")
    assert study.ingest(study.folder).status == "unchanged"


@pytest.mark.parametrize("name", ["MMSE_06Nov26", "MMSE 06Nov2026", "MMSE_06Nov2026_1"])
def test_a_date_stamp_may_have_been_retyped(name):
    parsed = parse_name(f"{name}.csv")
    assert (parsed.stem, str(parsed.downloaded_on)) == ("MMSE", "2026-11-06")


def test_stray_files_stop_nothing_and_a_misnamed_table_is_pointed_out(study):
    folder = study.download(DXSUM=dxsum([1]), MMSE_final=mmse([1]), notes="")
    (folder / "ADNI FAQ.txt").write_text("Questions, and some answers")
    (note,) = study.ingest(folder).notes
    assert note.startswith("MMSE_final.csv has the columns of MMSE but not its name")
