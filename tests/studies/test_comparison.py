import json
import shutil
from unittest.mock import patch

import polars as pl
import pytest

import prodromal
from prodromal.errors import InputError


@pytest.fixture(scope="module")
@patch("prodromal.pipelines.report.figures.save", lambda *_, **__: b"")
def runs(planted, planted_visits, tmp_path_factory):
    """Runs before and after a download that drops, adds, converts and follows up a person."""
    study, warehouse = planted
    folder = tmp_path_factory.mktemp("compared")
    light = {"validation.repeats": 0, "risk_groups": {}, "schoenfeld.models": []}
    prodromal.run(study, warehouse=warehouse, out=folder / "a", settings=light)

    person = pl.col("participant_id")
    last = planted_visits.sort("day").group_by(person).last().filter(diagnosis="CN").sort(person)
    left, converted, followed = last["participant_id"][:3]
    later = last[1:3].with_columns(pl.col("day") + 365, diagnosis=pl.Series(["MCI", "CN"]))
    new = planted_visits.filter(person == left).with_columns(participant_id=pl.lit("NEW"))
    pl.concat([planted_visits.filter(person != left), later, new]).write_csv(folder / "visits.csv")
    prodromal.ingest(folder / "visits.csv", warehouse=folder / "warehouse", source="visits")
    changes = light | {
        "seed": 1,
        "hazard_ratios.models": ["base"],
        "models.old.predictors": ["age"],
    }
    prodromal.run(study, warehouse=folder / "warehouse", out=folder / "b", settings=changes)
    return folder / "a", folder / "b", left, converted, followed


def test_the_people_settings_and_estimates_that_changed_are_found(runs):
    a, b, left, converted, followed = runs
    found = prodromal.compare(a, b)
    cohort = found.cohort
    assert (cohort.entered, cohort.left, cohort.event_changed) == (["NEW"], [left], [converted])
    gained = {c.key: c.after["time_days"] - c.before["time_days"] for c in cohort.outcome_changed}
    assert gained == {converted: 365, followed: 365}
    assert "models.old.learner" in found.defaults
    assert {c.key: (c.before, c.after) for c in found.settings if c.key not in found.defaults} == {
        "models.old.predictors": (None, ["age"]),
        "seed": (0, 1),
        "hazard_ratios.models": (None, ["base"]),
    }
    assert "release" in [change.key for change in found.provenance]
    moved = {change.key: change for change in found.moved}
    assert moved["cohort.events"].after["estimate"] == moved["cohort.events"].before["estimate"] + 1
    assert "hazard_ratio.base.age" in found.only_after
    assert prodromal.compare(b, a).only_before == found.only_after
    total = pl.read_csv(a / "results.csv", infer_schema=False).height
    assert len(found.moved) + found.unchanged + len(found.only_before) == total


def test_a_run_does_not_differ_from_itself(runs):
    found = prodromal.compare(runs[0], runs[0])
    assert found.unchanged > 20
    assert not any([found.moved, found.settings, found.provenance, found.cohort.outcome_changed])


def test_the_command_prints_the_main_estimates_or_everything(runs, cli):
    a, b, left, converted, _ = runs
    code, out, _ = cli("compare", a, b)
    assert code == 0
    for text in (f"left: 1: {left}", f"event changed: 1: {converted}", "harrell.marker-base"):
        assert text in out
    assert "models.old.predictors" in out
    everything = cli("compare", a, b, "--all").out
    for text in ("cohort.events", "models.old.learner"):
        assert text not in out
        assert text in everything
    assert json.loads(cli("compare", a, b, "--json").out)["cohort"]["entered"] == ["NEW"]


@pytest.mark.parametrize("lost", ["manifest.json", "results.csv", "predictions.parquet"])
def test_a_folder_that_is_not_a_finished_run_is_refused(runs, cli, tmp_path, lost):
    broken = shutil.copytree(runs[0], tmp_path / "broken")
    (broken / lost).unlink()
    code, _, err = cli("compare", runs[0], broken)
    assert code == 2
    assert "broken is not a whole, finished run" in err


def test_an_edited_run_or_another_kind_is_refused(runs, tmp_path):
    edited = shutil.copytree(runs[0], tmp_path / "edited")
    manifest = json.loads((edited / "manifest.json").read_text())
    (edited / "manifest.json").write_text(json.dumps(manifest | {"kind": "forecast"}))
    with pytest.raises(InputError, match="two runs of one kind"):
        prodromal.compare(runs[0], edited)
    (edited / "manifest.json").write_text(json.dumps(manifest | {"source_tables": 3}))
    with pytest.raises(InputError, match="has been changed since it was run"):
        prodromal.compare(runs[0], edited)
