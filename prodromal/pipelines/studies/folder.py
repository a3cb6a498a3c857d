"""A run's folder, which appears whole or not at all and never replaces another."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from prodromal.errors import InputError

FORMAT_VERSION = 1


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


def _refuse_if_taken(out: Path) -> None:
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(
            f"{out} already exists, and a run never overwrites anything. "
            "Choose a new folder for --out."
        )
