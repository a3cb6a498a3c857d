"""Reruns a finished run on the release that it used, and compares every number."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from prodromal.pipelines.studies.comparison import TOLERANCE, same
from prodromal.pipelines.studies.folder import read_models, read_run
from prodromal.pipelines.studies.job import Job, usable_threads
from prodromal.pipelines.studies.release import describe_release
from prodromal.pipelines.studies.study_file import validate
from prodromal.pipelines.warehouse import Warehouse
from prodromal.stats.cluster import Scheduler


@dataclass(frozen=True)
class Reproduction:
    """How a rerun compares with the run. Each of `differences` is a sentence."""

    release: str
    results: int
    predictions: int
    differences: list[str]

    @property
    def matches(self) -> bool:
        return not self.differences

    @property
    def summary(self) -> str:
        if self.differences:
            found = len(self.differences)
            return f"Not reproduced on release {self.release}. Differences found: {found:,}."
        return (
            f"Reproduced on release {self.release}: {self.results:,} results, {self.predictions:,} "
            f"predictions and the fitted models agree to within {TOLERANCE:g}."
        )


def reproduce(
    run_dir: str | os.PathLike[str],
    *,
    warehouse: str | os.PathLike[str] | None = None,
    jobs: int | None = None,
    scheduler: Scheduler | None = None,
) -> Reproduction:
    """Rerun the study in `run_dir` from its manifest. Nothing is written.

    The warehouse is the one that the run recorded, unless another is named or that one is gone.
    `jobs` and `scheduler` are those of `run`.
    """
    folder, threads = Path(run_dir).expanduser(), usable_threads(jobs)
    manifest, results, predictions = read_run(folder)
    models = read_models(folder)
    documents = [manifest["settings"], *manifest["other_protocols"].values()]
    studies = [validate(document, str(folder / "manifest.json")) for document in documents]
    if warehouse is None and Path(manifest["warehouse"]).is_dir():
        warehouse = manifest["warehouse"]
    with Warehouse(warehouse).confine(manifest["release"], threads) as connection:
        job = Job(connection, describe_release(connection), threads, scheduler)
        again = job.analyse({study.protocol: study for study in studies})
    differences = [
        *_result_differences(results, again.results.frame()),
        *_prediction_differences(predictions, again.predictions),
        *(
            f"models/{name}.json is not the model that the rerun fits."
            for name in sorted({*models, *again.models})
            if not same(models.get(name), again.models.get(name))
        ),
    ]
    return Reproduction(job.release.id, results.height, predictions.height, differences)


def _result_differences(recorded: pl.DataFrame, again: pl.DataFrame) -> Iterator[str]:
    before, after = (frame.rows_by_key("key", named=True) for frame in (recorded, again))
    for key in {**before, **after}:
        if key not in before or key not in after:
            yield f"{key} is only in the {'run' if key in before else 'rerun'}."
        elif len(before[key]) > 1:
            yield f"{key} is in results.csv more than once."
        else:
            (old,), (new,) = before[key], after[key]
            for column in (column for column in old if not same(old[column], new[column])):
                yield f"{key}: {column} was {old[column]} and is now {new[column]}."


def _prediction_differences(recorded: pl.DataFrame, again: pl.DataFrame) -> Iterator[str]:
    if (recorded.schema, recorded.height) != (again.schema, again.height):
        yield "predictions.parquet has other rows or columns than the rerun."
        return
    for old, new in zip(recorded, again, strict=True):
        if old.dtype.is_float():
            agree = np.isclose(old, new, rtol=0, atol=TOLERANCE, equal_nan=True)
        else:
            agree = old.eq_missing(new).to_numpy()
        if not agree.all():
            yield f"predictions.parquet: {old.name} differs in {np.sum(~agree):,} of its rows."
