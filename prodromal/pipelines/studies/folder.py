"""A run's folder, which appears whole or not at all and never replaces another."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from uuid import uuid4

import polars as pl

from prodromal.errors import InputError

FORMAT_VERSION = 1
_MANIFEST_KEYS = ("warehouse", "release", "source", "simulated", "settings", "other_protocols")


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
def reading_run(folder: Path) -> Iterator[None]:
    """Turn a missing or damaged file of a run into a message."""
    try:
        yield
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError, pl.exceptions.PolarsError) as error:
        reason = f"{type(error).__name__}: {str(error).splitlines()[0]}"
        raise InputError(
            f"{folder} is not a whole, finished run ({reason}). Name a folder that "
            "`prodromal run` wrote."
        ) from None


def read_manifest(folder: Path) -> dict[str, Any]:
    with reading_run(folder):
        manifest = json.loads((folder / "manifest.json").read_text(encoding="utf-8"))
        if manifest["format_version"] > FORMAT_VERSION:
            raise InputError(
                f"{folder} has run format {manifest['format_version']}, and this prodromal reads "
                f"formats up to {FORMAT_VERSION}. Upgrade prodromal."
            )
        return {**manifest, **{key: manifest[key] for key in _MANIFEST_KEYS}}


def read_models(folder: Path) -> dict[str, Any]:
    """The content of each saved model, by the name of its file."""
    with reading_run(folder):
        return {
            path.stem: json.loads(path.read_text(encoding="utf-8"))["model"]
            for path in folder.glob("models/*.json")
        }


def _refuse_if_taken(out: Path) -> None:
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(
            f"{out} already exists, and a run never overwrites anything. "
            "Choose a new folder for --out."
        )
