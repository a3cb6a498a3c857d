"""A run's folder, which appears whole or not at all and never replaces another."""

import json
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from uuid import uuid4
from zipfile import BadZipFile

import numpy as np
import polars as pl

from prodromal.errors import InputError
from prodromal.pipelines.studies.results import read_results

FORMAT_VERSION = 1
_MANIFEST_KEYS = ("warehouse", "release", "source", "simulated", "settings", "other_protocols")
_DAMAGE = (
    *(OSError, EOFError, ValueError, KeyError, TypeError),
    *(BadZipFile, pl.exceptions.PolarsError),
)


@contextmanager
def new_run_folder(out: Path) -> Iterator[Path]:
    """Yield a hidden folder beside `out` to fill, and rename it to `out` if all goes well."""
    draft = out.with_name(f".{out.name}.unfinished-{uuid4().hex[:8]}")
    try:
        _refuse_if_taken(out)
        draft.mkdir(parents=True)
    except OSError as error:
        raise InputError(
            f"Cannot create {out}: {error.strerror}. Choose another folder for --out."
        ) from error
    try:
        yield draft
        try:
            # The system refuses to rename onto a folder with files in it, which settles a race.
            draft.rename(out)
        except OSError:
            _refuse_if_taken(out)
            raise
    finally:
        shutil.rmtree(draft, ignore_errors=True)


@contextmanager
def _reading_run(folder: Path) -> Iterator[None]:
    """Turn a missing or damaged file of a run into a message."""
    try:
        yield
    except InputError:
        raise
    except _DAMAGE as error:
        reason = f"{type(error).__name__}: {error}".splitlines()[0]
        raise InputError(
            f"{folder} is not a whole, finished run ({reason}). Name a folder that "
            "`prodromal run` wrote."
        ) from None


def read_manifest(folder: Path) -> dict[str, Any]:
    with _reading_run(folder):
        manifest = json.loads((folder / "manifest.json").read_text(encoding="utf-8"))
        if manifest["format_version"] > FORMAT_VERSION:
            raise InputError(
                f"{folder} has run format {manifest['format_version']}, and this prodromal reads "
                f"formats up to {FORMAT_VERSION}. Upgrade prodromal."
            )
        return {**manifest, **{key: manifest[key] for key in _MANIFEST_KEYS}}


def read_run(folder: Path) -> tuple[dict[str, Any], pl.DataFrame, pl.DataFrame]:
    """A run's manifest, results and predictions."""
    with _reading_run(folder):
        return (
            read_manifest(folder),
            read_results(folder / "results.csv"),
            pl.read_parquet(folder / "predictions.parquet", glob=False),
        )


def read_models(folder: Path) -> dict[str, Any]:
    """The content of each saved model, by the name of its file."""
    with _reading_run(folder):
        return {path.stem: _read_model(path) for path in folder.glob("models/*.json")}


def write_model(folder: Path, name: str, model: Mapping[str, Any], origin: str) -> None:
    """Write `models/<name>.json`. Its NumPy arrays go into `<name>.npz`, and it refers to them."""
    path, arrays = folder / "models" / f"{name}.json", []

    def set_apart(value: Any) -> Any:
        if not isinstance(value, np.ndarray):
            # A NumPy scalar, which JSON does not take as it is.
            return value.item()
        arrays.append(value)
        return {"$array": f"arr_{len(arrays) - 1}"}

    saved = {"format_version": FORMAT_VERSION, "data": origin, "model": model}
    write_json(path, saved, set_apart)
    if arrays:
        np.savez_compressed(path.with_suffix(".npz"), *arrays, allow_pickle=False)


def write_json(path: Path, content: Mapping[str, Any], default: Callable[[Any], Any] = str) -> None:
    text = json.dumps(content, indent=1, ensure_ascii=False, default=default)
    path.write_text(text + "\n", encoding="utf-8")


def _read_model(path: Path) -> Any:
    arrays = {}
    if path.with_suffix(".npz").exists():
        with path.with_suffix(".npz").open("rb") as file:
            arrays = dict(np.load(file))

    def put_back(table: dict[str, Any]) -> Any:
        return arrays[table["$array"]] if table.keys() == {"$array"} else table

    return json.loads(path.read_text(encoding="utf-8"), object_hook=put_back)["model"]


def _refuse_if_taken(out: Path) -> None:
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(
            f"{out} already exists, and a run never overwrites anything. "
            "Choose a new folder for --out."
        )
