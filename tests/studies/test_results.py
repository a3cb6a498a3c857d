import pytest

from prodromal.pipelines.studies.results import Results, read_results
from prodromal.stats import NotEstimableError


def test_the_file_holds_every_digit(tmp_path):
    results = Results()
    results.add("harrell.M3-M2", 0.1 + 0.2, -1 / 3, 1e-17, n=1643, events=221)
    results.add("flow.0.remaining", 5)
    results.write(tmp_path / "results.csv")
    assert (tmp_path / "results.csv").read_text().startswith("key,estimate,low,high,n,events\n")
    assert read_results(tmp_path / "results.csv").rows() == [
        ("harrell.M3-M2", 0.1 + 0.2, -1 / 3, 1e-17, 1643, 221),
        ("flow.0.remaining", 5, None, None, None, None),
    ]


def test_a_key_is_written_once():
    results = Results()
    results.add("a", 1)
    with pytest.raises(KeyError, match="share the key a"):
        results.add("a", 2)


def test_an_unsupported_analysis_leaves_its_reason_and_no_numbers():
    results = Results()
    results.add("before", 1)
    with results.attempt("subset", "The subset"):
        results.add(results.label("subset", "half_done", "Half done"), 2)
        raise NotEstimableError("No events.")
    assert results.frame()["key"].to_list() == ["before"]
    assert results.members("subset") == []
    assert results.skipped == {"subset": ("The subset", "No events.")}


def test_an_estimate_that_is_not_a_number_is_a_skip():
    results = Results()
    with results.attempt("subset", "The subset"):
        results.add("subset.c", float("nan"))
    assert "no finite estimate" in results.reason("subset")


def test_a_bug_is_not_mistaken_for_a_skip():
    with pytest.raises(ValueError, match="bug"), Results().attempt("subset", "The subset"):
        raise ValueError("bug")
