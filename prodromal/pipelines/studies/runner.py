"""Runs a study and writes its folder."""

import os
import platform
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from importlib import import_module, metadata
from pathlib import Path
from typing import Any

import polars as pl

from prodromal import __version__
from prodromal.errors import InputError
from prodromal.pipelines.studies import study_file
from prodromal.pipelines.studies.folder import (
    FORMAT_VERSION,
    new_run_folder,
    write_json,
    write_model,
)
from prodromal.pipelines.studies.job import LIBRARIES, Analysis, Job, usable_threads
from prodromal.pipelines.studies.release import describe_release
from prodromal.pipelines.studies.settings import Study
from prodromal.pipelines.warehouse import Warehouse
from prodromal.stats.cluster import Scheduler


@dataclass(frozen=True)
class Run:
    """A finished run. `results` is the content of its `results.csv`."""

    folder: Path
    results: pl.DataFrame = field(repr=False)

    @property
    def report(self) -> Path:
        return self.folder / "report.html"


def run(
    study: str | os.PathLike[str],
    *,
    out: str | os.PathLike[str],
    warehouse: str | os.PathLike[str] | None = None,
    release: str | None = None,
    settings: Mapping[str, Any] | None = None,
    jobs: int | None = None,
    scheduler: Scheduler | None = None,
) -> Run:
    """Run a study file, or a shipped study by name, into the new folder `out`.

    `settings` changes the study by dotted key, as in `{"cohort.window_days": 90}`. `jobs` caps the
    cores used here. `scheduler` is a Dask cluster, or its address, to send the long tasks to, with
    their participants' data. Neither changes a result.
    """
    threads = usable_threads(jobs)
    protocols = study_file.load(os.fspath(study), settings or {})
    protocol = next(iter(protocols))
    chosen = protocols[protocol] = _pinned(protocols[protocol])
    store, folder = Warehouse(warehouse), Path(out).expanduser().resolve()
    with store.confine(release, threads) as connection, new_run_folder(folder) as draft:
        job = Job(connection, describe_release(connection), threads, scheduler)
        analysis = job.analyse(protocols)
        with job.stage("report", "Writing the report"):
            _write_outputs(draft, analysis, job)
            kind = import_module(f"{__package__}.{chosen.kind}.report")
            kind.report(protocols, job.release, analysis.results).write(draft)
        manifest = _manifest(Path(study).stem, protocols, store, job, analysis)
        write_json(draft / "manifest.json", manifest)
    for other in chosen.external.values():
        Warehouse(other.warehouse).record_run(str(other.release), folder)
    store.record_run(job.release.id, folder)
    return Run(folder, analysis.results.frame())


def _pinned(study: Study) -> Study:
    """The study with each other warehouse's full path and release, which a rerun then finds."""
    pinned = {}
    for name, other in study.external.items():
        store = Warehouse(other.warehouse)
        try:
            place = {"warehouse": str(store.path), "release": store.release(other.release).id}
        except InputError as error:
            reason = str(error).replace("--warehouse", f"external.{name}.warehouse")
            raise InputError(f"external.{name}: {reason}") from None
        pinned[name] = other.model_copy(update=place)
    return study.model_copy(update={"external": pinned})


def _write_outputs(folder: Path, analysis: Analysis, job: Job) -> None:
    analysis.results.write(folder / "results.csv")
    origin = {"data": job.release.origin}
    analysis.predictions.write_parquet(folder / "predictions.parquet", metadata=origin)
    (folder / "models").mkdir()
    for name, model in analysis.models.items():
        write_model(folder, name, model, job.release.origin)


def _manifest(
    name: str, protocols: Mapping[str, Study], store: Warehouse, job: Job, analysis: Analysis
) -> dict[str, Any]:
    (_, study), *others = protocols.items()
    release = job.release
    return {
        "format_version": FORMAT_VERSION,
        "study": name,
        "kind": study.kind,
        "data": release.origin,
        "simulated": release.simulated,
        "finished_at": datetime.now(UTC).isoformat(timespec="seconds"),
        "warehouse": str(store.path),
        "release": release.id,
        "source": release.source,
        "source_tables": [table._asdict() for table in release.tables],
        "seed": study.seed,
        "settings": study.model_dump(),
        "other_protocols": {name: other.model_dump() for name, other in others},
        "skipped": {key: skip._asdict() for key, skip in analysis.results.skipped.items()},
        "versions": {
            "prodromal": __version__,
            "python": platform.python_version(),
            **{name: metadata.version(name) for name in (*LIBRARIES, *study.deep_learning)},
        },
        "timings": job.seconds,
    }
