"""Keeps simulated files apart from everything else, real ADNI files above all."""

import hashlib
import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from prodromal.errors import InputError

TRUTH_FILE = "SIMULATED.json"
NOTICE = "Simulated data made by prodromal. No row describes a real person."
UNFINISHED = ".prodromal-simulating"


@contextmanager
def replacing(directory: Path, truth: dict[str, Any]) -> Iterator[Path]:
    """Yield a place to write tables, which then take over from any earlier simulation.

    An interrupted run leaves no half-written table where an ingest would find it.
    """
    _own_files(directory)
    staging = directory / UNFINISHED
    shutil.rmtree(staging, ignore_errors=True)
    staging.mkdir(parents=True)
    try:
        yield staging
        digests = {path.name: _digest(path) for path in sorted(staging.iterdir())}
        text = json.dumps({"notice": NOTICE, **truth, "files": digests}, indent=2)
        (staging / TRUTH_FILE).write_text(text + "\n")
        # Checked again, because files can arrive during a long run.
        for path in _own_files(directory):
            path.unlink()
        for name in (TRUTH_FILE, *digests):
            (staging / name).replace(directory / name)
    finally:
        shutil.rmtree(staging)


def _own_files(directory: Path) -> list[Path]:
    """The tables of an earlier simulation. Anything else in the folder is an error."""
    if not directory.exists():
        return []
    digests = _recorded_digests(directory / TRUTH_FILE)
    # Finder leaves .DS_Store in any folder that someone has looked at.
    ignored = {UNFINISHED, ".DS_Store", *([TRUTH_FILE] if digests else [])}
    paths = sorted(path for path in directory.iterdir() if path.name not in ignored)
    for path in paths:
        if not (path.name in digests and path.is_file() and _digest(path) == digests[path.name]):
            raise InputError(
                f"{directory} holds {path.name}, which the simulator did not write or which was "
                "changed since. Simulated files never replace or join other files, so nothing "
                "was written. Choose a new or empty folder."
            )
    return paths


def _recorded_digests(path: Path) -> dict[str, str]:
    try:
        truth = json.loads(path.read_text())
        return dict(truth["files"]) if truth["notice"] == NOTICE else {}
    except (OSError, ValueError, KeyError, TypeError):
        return {}


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
