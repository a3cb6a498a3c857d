"""Scores participants with a finished run's model."""

import logging
import os
from collections.abc import Mapping, Sequence
from pathlib import Path

import duckdb
import polars as pl

from prodromal.errors import InputError
from prodromal.pipelines.export import write_relation
from prodromal.pipelines.studies.folder import read_manifest, read_models
from prodromal.pipelines.studies.release import describe_release
from prodromal.pipelines.studies.study_file import validate
from prodromal.pipelines.studies.survival.people import from_file, from_warehouse
from prodromal.pipelines.studies.survival.scoring import Scorer
from prodromal.pipelines.studies.survival.settings import SurvivalStudy
from prodromal.pipelines.warehouse import Warehouse

logger = logging.getLogger(__name__)

FORMATS = ("csv", "json", "parquet")
RUN_FILES = ("manifest.json", "predictions.parquet", "results.csv", "models", "tables")


def predict(
    run_dir: str | os.PathLike[str],
    *,
    out: str | os.PathLike[str] | None = None,
    data: str | os.PathLike[str] | None = None,
    rename: Mapping[str, str] | None = None,
    warehouse: str | os.PathLike[str] | None = None,
    release: str | None = None,
    cohort: str | None = None,
    model: str | None = None,
    years: Sequence[float] | None = None,
    indicators: bool = False,
) -> pl.DataFrame:
    """Absolute risks for the people in the file `data`, or else for a warehouse's cohort.

    That cohort is the study's, with those not yet followed up, or the view or query `cohort`. The
    model is the study's primary one, without its missingness indicators unless `indicators`. The
    rows are returned, and written to `out` if that is given.
    """
    folder = Path(run_dir).expanduser()
    file, target = (None if path is None else Path(path).expanduser() for path in (data, out))
    if file and (release or cohort):
        raise InputError(
            "--release and --cohort choose from a warehouse, so cannot go with --data."
        )
    if rename and not file:
        raise InputError("--rename applies to the columns of a file. Add --data FILE.")
    if target:
        _check_target(target, folder, file)
    manifest = read_manifest(folder)
    study = validate(manifest["settings"], str(folder / "manifest.json"))
    assert isinstance(study, SurvivalStudy)
    scorer = Scorer.choose(study, read_models(folder), model, indicators)
    horizons = scorer.horizons(years)
    if file:
        people, simulated = from_file(file, rename or {}, scorer, manifest["source"])
    else:
        store = Warehouse(warehouse)
        if warehouse is None and not store.path.exists():
            store = Warehouse(manifest["warehouse"])
        with store.confine(release) as connection:
            described = describe_release(connection)
            logger.info("Reading release %s of %s", described.id, store.path)
            people = from_warehouse(connection, described, study, scorer, cohort)
        simulated = described.simulated
    scored = scorer.score(people, horizons)
    if simulated or manifest["simulated"]:
        logger.warning("The model or the participants come from simulated data.")
        scored = scored.with_columns(origin=pl.lit("simulated data"))
    if target:
        target.parent.mkdir(parents=True, exist_ok=True)
        with duckdb.connect() as connection:
            write_relation(connection.from_arrow(scored.to_arrow()), target, _format(target))
    return scored


def _format(path: Path) -> str:
    return path.suffix[1:].lower()


def _check_target(target: Path, folder: Path, file: Path | None) -> None:
    if _format(target) not in FORMATS or target.is_dir():
        raise InputError(f"--out is {target} but must be a file ending in .csv, .json or .parquet.")
    inputs = [folder / name for name in RUN_FILES] + ([file] if file else [])
    if any(target.resolve().is_relative_to(path.resolve()) for path in inputs):
        raise InputError(f"{target} belongs to the run or is the input. Choose another for --out.")
