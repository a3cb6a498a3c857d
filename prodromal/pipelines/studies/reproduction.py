"""Reruns a finished run on the release that it used, and compares every number."""

import json
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from prodromal.errors import InputError
from prodromal.pipelines.studies.folder import FORMAT_VERSION
from prodromal.pipelines.studies.job import Job
from prodromal.pipelines.studies.release import describe_release
from prodromal.pipelines.studies.results import read_results
from prodromal.pipelines.studies.study_file import validate
from prodromal.pipelines.warehouse import Warehouse

# Processors sum in different orders. This is far below the last digit that a report prints.
TOLERANCE = 1e-6
_MANIFEST_KEYS = {"format_version", "warehouse", "release", "settings", "other_protocols"}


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
    run_dir: str | os.PathLike[str], *, warehouse: str | os.PathLike[str] | None = None
) -> Reproduction:
    """Rerun the study in `run_dir` from its manifest. Nothing is written.

    The warehouse is the one that the run recorded, unless another is named or that one is gone.
    """
    folder = Path(run_dir).expanduser()
    manifest, results, predictions, models = _read_run(folder)
    documents = [manifest["settings"], *manifest["other_protocols"].values()]
    studies = [validate(document, str(folder / "manifest.json")) for document in documents]
    if warehouse is None and Path(manifest["warehouse"]).is_dir():
        warehouse = manifest["warehouse"]
    with Warehouse(warehouse).connect(manifest["release"]) as connection:
        job = Job(connection, describe_release(connection), threads=None)
        again = job.analyse({study.protocol: study for study in studies})
    differences = [
        *_result_differences(results, again.results.frame()),
        *_prediction_differences(predictions, again.predictions),
        *(
            f"models/{name}.json is not the model that the rerun fits."
            for name in sorted({*models, *again.models})
            if not _same(models.get(name), again.models.get(name))
        ),
    ]
    return Reproduction(job.release.id, results.height, predictions.height, differences)


def _read_run(folder: Path) -> tuple[dict[str, Any], pl.DataFrame, pl.DataFrame, dict[str, Any]]:
    try:
        manifest = json.loads((folder / "manifest.json").read_text(encoding="utf-8"))
        if manifest["format_version"] > FORMAT_VERSION:
            raise InputError(
                f"{folder} has run format {manifest['format_version']}, and this prodromal reads "
                f"formats up to {FORMAT_VERSION}. Upgrade prodromal."
            )
        models = {
            path.stem: json.loads(path.read_text(encoding="utf-8"))["model"]
            for path in folder.glob("models/*.json")
        }
        return (
            {key: manifest[key] for key in _MANIFEST_KEYS},
            read_results(folder / "results.csv"),
            pl.read_parquet(folder / "predictions.parquet", glob=False),
            models,
        )
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError, pl.exceptions.PolarsError) as error:
        reason = f"{type(error).__name__}: {str(error).splitlines()[0]}"
        raise InputError(
            f"{folder} is not a whole, finished run ({reason}). Name a folder that "
            "`prodromal run` wrote."
        ) from None


def _result_differences(recorded: pl.DataFrame, again: pl.DataFrame) -> Iterator[str]:
    before, after = (frame.rows_by_key("key", named=True) for frame in (recorded, again))
    for key in {**before, **after}:
        if key not in before or key not in after:
            yield f"{key} is only in the {'run' if key in before else 'rerun'}."
        elif len(before[key]) > 1:
            yield f"{key} is in results.csv more than once."
        else:
            (old,), (new,) = before[key], after[key]
            for column in (column for column in old if not _same(old[column], new[column])):
                yield f"{key}: {column} was {old[column]} and is now {new[column]}."


def _prediction_differences(recorded: pl.DataFrame, again: pl.DataFrame) -> Iterator[str]:
    if (recorded.schema, recorded.height) != (again.schema, again.height):
        yield "predictions.parquet has other rows or columns than the rerun."
        return
    for old, new in zip(recorded, again, strict=True):
        if old.dtype.is_float():
            same = np.isclose(old, new, rtol=0, atol=TOLERANCE, equal_nan=True)
        else:
            same = old.eq_missing(new).to_numpy()
        if not same.all():
            yield f"predictions.parquet: {old.name} differs in {np.sum(~same):,} of its rows."


def _same(old: Any, new: Any) -> bool:
    """Equality of JSON-like values: floats within the tolerance, all else exactly."""
    if isinstance(old, dict) and isinstance(new, dict):
        return old.keys() == new.keys() and all(_same(old[key], new[key]) for key in old)
    if isinstance(old, list) and isinstance(new, list):
        return len(old) == len(new) and all(map(_same, old, new))
    if isinstance(old, float) and isinstance(new, float):
        return abs(old - new) <= TOLERANCE
    return bool(old == new)
