import json
import shutil

import polars as pl
import pytest
import typer
from typer.testing import CliRunner

import prodromal
from prodromal.cli import studies as commands
from prodromal.errors import InputError
from prodromal.pipelines.warehouse import Warehouse


@pytest.fixture
def copy(planted_run, tmp_path):
    return shutil.copytree(planted_run.folder, tmp_path / "copy")


def command_line(*arguments):
    app = typer.Typer()
    app.command()(commands.run)
    app.command()(commands.reproduce)
    return CliRunner().invoke(app, list(map(str, arguments)))


def shift(folder, key, by):
    results = pl.read_csv(folder / "results.csv", infer_schema_length=None)
    moved = pl.col("estimate") + by * (pl.col("key") == key)
    results.with_columns(moved).write_csv(folder / "results.csv")


def test_the_shipped_study_reproduces_with_both_protocols(ecog_run):
    outcome = prodromal.reproduce(ecog_run.folder)
    assert outcome.differences == []
    assert outcome.results == ecog_run.results.height


@pytest.mark.usefixtures("no_drawing")
def test_a_run_reproduces_on_its_own_release_after_a_new_ingest(planted, planted_visits, tmp_path):
    warehouse, out = shutil.copytree(planted[1], tmp_path / "w", symlinks=True), tmp_path / "run"
    options = ["-w", warehouse, "--out", out, "--set", "seed=3", "--set", "title=Plain words"]
    ran = command_line("run", planted[0], *options)
    assert (ran.exit_code, ran.stdout) == (0, f"{out / 'report.html'}\n")
    first = Warehouse(warehouse).release().id
    assert Warehouse(warehouse).recorded_runs()[out] == first

    planted_visits.filter(pl.col("participant_id") != "PERSON1").write_csv(tmp_path / "visits.csv")
    prodromal.ingest(tmp_path / "visits.csv", warehouse=warehouse, source="visits")
    assert Warehouse(warehouse).release().id != first
    moved = warehouse.rename(tmp_path / "moved")
    again = command_line("reproduce", out, "-w", moved)
    assert again.exit_code == 0
    assert again.stdout.startswith(f"Reproduced on release {first}")


def test_a_changed_result_is_named_and_rounding_is_not(copy):
    shift(copy, "harrell.marker", 1e-5)
    shift(copy, "harrell.base", 1e-9)
    outcome = command_line("reproduce", copy)
    assert outcome.exit_code == 1
    assert outcome.stdout.startswith("harrell.marker: estimate was")
    assert "harrell.base" not in outcome.stdout


def test_changed_predictions_models_and_keys_are_found(copy):
    predictions = pl.read_parquet(copy / "predictions.parquet")
    predictions[3, "risk"] += 0.001
    predictions.write_parquet(copy / "predictions.parquet")
    (copy / "models/base.json").unlink()
    results = copy / "results.csv"
    results.write_text(results.read_text().replace("\nuno.base,", "\nuno.other,"))
    assert prodromal.reproduce(copy).differences == [
        "uno.other is only in the run.",
        "uno.base is only in the rerun.",
        "predictions.parquet: risk differs in 1 of its rows.",
        "models/base.json is not the model that the rerun fits.",
    ]


@pytest.mark.parametrize("name", ["manifest.json", "results.csv", "predictions.parquet"])
def test_a_damaged_folder_is_refused(copy, name):
    (copy / name).write_text("damaged\nfile")
    with pytest.raises(InputError, match="not a whole, finished run"):
        prodromal.reproduce(copy)


@pytest.mark.parametrize(
    ("change", "message"),
    [({"format_version": 2}, "Upgrade prodromal"), ({"release": "0123456789ab"}, "no release")],
)
def test_a_later_format_or_a_pruned_release_is_explained(copy, change, message):
    manifest = json.loads((copy / "manifest.json").read_text(encoding="utf-8"))
    (copy / "manifest.json").write_text(json.dumps(manifest | change))
    with pytest.raises(InputError, match=message):
        prodromal.reproduce(copy)
