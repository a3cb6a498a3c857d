import json
from datetime import date, datetime

import pytest

from prodromal.errors import InputError
from prodromal.pipelines.simulate import DEFAULT_EFFECTS, download, simulate


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_returns_every_file_and_records_the_truth(tmp_path):
    files = simulate(tmp_path / "new" / "folder", participants=50, seed=3, effects={"ecog": 0})
    assert sorted(files) == sorted((tmp_path / "new" / "folder").iterdir())
    truth = json.loads(files[-1].read_text())
    assert (truth["participants"], truth["seed"], truth["as_of"]) == (50, 3, "2026-10-06")
    assert truth["effects"] == DEFAULT_EFFECTS | {"cn_to_mci.ecog": 0, "mci_to_dementia.ecog": 0}
    assert truth["meanings"].keys() == truth["effects"].keys()


def test_a_seed_gives_the_same_bytes_and_another_seed_does_not(tmp_path):
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        simulate(tmp_path / name, participants=50, seed=seed)
    assert contents(tmp_path / "a") == contents(tmp_path / "b") != contents(tmp_path / "c")


@pytest.mark.parametrize("as_of", [date(2018, 1, 1), "2030-12-31", datetime(2024, 3, 1, 12)])
def test_a_single_participant_works_on_any_day(tmp_path, as_of):
    assert any("ROSTER" in path.name for path in simulate(tmp_path, participants=1, as_of=as_of))


def test_an_earlier_simulation_is_replaced_whole(tmp_path):
    simulate(tmp_path, participants=50, as_of="2022-01-01")
    files = simulate(tmp_path, participants=50)
    assert sorted(tmp_path.iterdir()) == sorted(files)


@pytest.mark.parametrize("simulated_before", [False, True])
@pytest.mark.parametrize("name", ["notes.txt", "All_Subjects_CDR_06Oct2026.csv", "SIMULATED.json"])
def test_a_folder_with_someone_elses_file_is_left_alone(tmp_path, name, simulated_before):
    if simulated_before:
        simulate(tmp_path, participants=10)
    (tmp_path / name).write_text("RID,CDGLOBAL\n1,0\n")
    before = contents(tmp_path)
    with pytest.raises(InputError, match=r"did not write.*new or empty folder"):
        simulate(tmp_path, participants=10)
    assert contents(tmp_path) == before


def test_a_file_is_not_a_folder(tmp_path):
    (tmp_path / "file").write_text("mine")
    with pytest.raises(InputError, match=r"Cannot write to .*file: Not a directory"):
        simulate(tmp_path / "file", participants=10)


def test_an_interrupted_run_keeps_the_earlier_simulation(tmp_path, monkeypatch):
    def interrupt(batch):
        raise KeyboardInterrupt

    simulate(tmp_path, participants=10)
    before = contents(tmp_path)
    monkeypatch.setattr(download, "WRITERS", (*download.WRITERS, interrupt))
    with pytest.raises(KeyboardInterrupt):
        simulate(tmp_path, participants=20)
    assert contents(tmp_path) == before


def test_a_full_name_wins_over_a_short_one(tmp_path):
    files = simulate(tmp_path, participants=1, effects={"cn_to_mci.apoe4": 1, "apoe4": 0})
    effects = json.loads(files[-1].read_text())["effects"]
    assert (effects["cn_to_mci.apoe4"], effects["mci_to_dementia.apoe4"]) == (1, 0)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"participants": 0}, "from 1 to 1,000,000"),
        ({"participants": 1_000_001}, "from 1 to 1,000,000"),
        ({"participants": 50.5}, "whole number"),
        ({"seed": -1}, "seed is -1"),
        ({"as_of": "31/01/2026"}, "written as YYYY-MM-DD"),
        ({"as_of": "2017-12-31"}, "from 2018-01-01 to 2030-12-31"),
        ({"as_of": "2031-01-01"}, "from 2018-01-01 to 2030-12-31"),
        ({"effects": {"ptau": 1}}, "no effect named 'ptau'. Did you mean ptau217"),
        ({"effects": {"ecog": float("nan")}}, "from -5 to 5"),
        ({"effects": {"ecog": 6}}, "natural logarithms"),
        ({"effects": {"ecog": "high"}}, "must be a number"),
    ],
)
def test_bad_settings_are_refused_before_anything_is_written(tmp_path, settings, message):
    with pytest.raises(InputError, match=message):
        simulate(tmp_path / "out", **settings)
    assert not (tmp_path / "out").exists()
