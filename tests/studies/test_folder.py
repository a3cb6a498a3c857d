import pytest

from prodromal.errors import InputError
from prodromal.pipelines.studies.folder import new_run_folder


def fill(out, meanwhile=lambda: None):
    with new_run_folder(out) as draft:
        (draft / "report.html").write_text("ours")
        meanwhile()


def test_the_folder_appears_only_when_the_run_is_done(tmp_path):
    out = tmp_path / "runs" / "first"
    seen = []
    fill(out, lambda: seen.append(out.exists()))
    assert seen == [False]
    assert list(out.parent.iterdir()) == [out]
    assert (out / "report.html").read_text() == "ours"


def test_an_interrupted_run_leaves_nothing(tmp_path):
    def interrupt():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fill(tmp_path / "run", interrupt)
    assert list(tmp_path.iterdir()) == []


def test_an_empty_folder_may_be_used_but_only_once(tmp_path):
    out = tmp_path / "run"
    out.mkdir()
    fill(out)
    with pytest.raises(InputError, match="never overwrites"):
        fill(out)


def test_of_two_runs_racing_for_a_folder_the_first_to_finish_keeps_it(tmp_path):
    out = tmp_path / "run"

    def rival():
        with new_run_folder(out) as draft:
            (draft / "report.html").write_text("theirs")

    with pytest.raises(InputError, match="never overwrites"):
        fill(out, rival)
    assert (out / "report.html").read_text() == "theirs"
    assert list(tmp_path.iterdir()) == [out]


def test_a_file_in_the_way_is_left_alone(tmp_path):
    (tmp_path / "notes").write_text("mine")
    with pytest.raises(InputError, match="already exists"):
        fill(tmp_path / "notes")
    with pytest.raises(InputError, match="Cannot create"):
        fill(tmp_path / "notes" / "run")
    assert (tmp_path / "notes").read_text() == "mine"
