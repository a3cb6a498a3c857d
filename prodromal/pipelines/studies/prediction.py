"""Scores participants with a finished run's model."""

import logging
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

import duckdb
import polars as pl

from prodromal.errors import InputError
from prodromal.pipelines.export import write_relation
from prodromal.pipelines.studies.folder import read_manifest, read_models
from prodromal.pipelines.studies.job import require_libraries
from prodromal.pipelines.studies.release import Release, describe_release
from prodromal.pipelines.studies.study_file import validate
from prodromal.pipelines.warehouse import Warehouse

logger = logging.getLogger(__name__)

FORMATS = ("csv", "json", "parquet")
RUN_FILES = ("manifest.json", "predictions.parquet", "results.csv", "models", "tables")


@dataclass(frozen=True)
class Request:
    """A run's saved models, and the options of `predict`, for `<kind>.prediction.predict`."""

    models: dict[str, Any]
    manifest: dict[str, Any]
    warehouse: str | os.PathLike[str] | None
    release: str | None
    data: Path | None
    rename: Mapping[str, str]
    cohort: str | None
    model: str | None
    years: Sequence[float] | None
    indicators: bool

    @contextmanager
    def connect(self) -> Iterator[tuple[duckdb.DuckDBPyConnection, Release]]:
        """The warehouse named, else the default one, else the one that the run read."""
        store = Warehouse(self.warehouse)
        if self.warehouse is None and not store.path.exists():
            store = Warehouse(self.manifest["warehouse"])
        with store.confine(self.release) as connection:
            described = describe_release(connection)
            logger.info("Reading release %s of %s", described.id, store.path)
            yield connection, described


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
    """Score the people in the file `data`, or else those of a warehouse.

    A survival run gives absolute risks, a forecast run each participant's next change, and a
    domains run each respondent's scores. The rows are returned, and written to `out` if given.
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
    if not study.predict_options:
        raise InputError(
            f"{folder} is a study of kind {study.kind}, which saves no model to score."
        )
    given = {"data": data, "cohort": cohort, "model": model, "years": years}
    for option, value in (given | {"indicators": indicators or None}).items():
        if value is not None and option not in study.predict_options:
            raise InputError(f"--{option} does not apply to a study of kind {study.kind}.")
    place = (warehouse, release, file, rename or {}, cohort)
    request = Request(read_models(folder), manifest, *place, model, years, indicators)
    try:
        kind = import_module(f"{__package__}.{study.kind}.prediction")
        answer: tuple[pl.DataFrame, bool] = kind.predict(study, request)
    except ModuleNotFoundError:
        # Only now, since a run's other models score without the networks' libraries.
        require_libraries(study)
        raise
    scored, simulated = answer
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
