"""The only code that changes a warehouse: one writer at a time, and one rename to publish.

A release is built in `.scratch`. Publishing points `.pending` at the release's final place, moves
it there, and renames `.pending` over `warehouse.duckdb`. Whenever the process dies, readers see the
old release or the new one, and the next writer can tell what to clear away.
"""

import os
import shutil
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from prodromal.errors import InputError, WarehouseBusyError
from prodromal.pipelines.manifest import Manifest
from prodromal.pipelines.warehouse import DATABASE, ERASED, MANIFEST, Warehouse, linked_release

_LOCK = ".lock"
_SCRATCH = ".scratch"
# What a folder may already hold when it becomes a warehouse.
_HARMLESS = {_LOCK, "views", ".DS_Store", "lost+found"}


def flush(path: Path) -> None:
    """Make sure that a file, or a folder's entries, would survive a power cut."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@dataclass(frozen=True)
class Draft:
    """A scratch folder in which the next release of a warehouse is put together."""

    warehouse: Warehouse
    scratch: Path

    def __post_init__(self) -> None:
        for name in ("release", "store"):
            (self.scratch / name).mkdir(parents=True)

    @property
    def database(self) -> Path:
        """Where to build the release's database."""
        return self.scratch / "release" / DATABASE

    def keep(self, content: Path, sha256: str) -> None:
        """Copy a source file's content, to join the store when the release is published."""
        if not (self.warehouse.store / sha256).exists():
            flush(shutil.copyfile(content, self.scratch / "store" / sha256))

    def publish(self, manifest: Manifest) -> None:
        """Make the built database the warehouse's current release."""
        warehouse, built = self.warehouse, self.database.parent
        for folder in (warehouse.store, warehouse.releases_folder, warehouse.views, warehouse.runs):
            folder.mkdir(exist_ok=True)
        for content in (self.scratch / "store").iterdir():
            content.replace(warehouse.store / content.name).with_suffix(ERASED).unlink(
                missing_ok=True
            )
        flush(warehouse.store)

        home = warehouse.releases_folder / manifest.id
        target = home.relative_to(warehouse.path) / DATABASE
        # The same inputs as an earlier release's give that release again.
        link = self.scratch / "link" if home.exists() else warehouse.pending_link
        link.symlink_to(target)
        if not home.exists():
            manifest.write(built / MANIFEST)
            for file in (self.database, built / MANIFEST):
                file.chmod(stat.S_IMODE(file.stat().st_mode) & 0o440)
                flush(file)
            flush(built)
            built.rename(home)
            flush(warehouse.releases_folder)
        link.replace(warehouse.link)
        flush(warehouse.path)

    def discard_release(self, release_id: str) -> None:
        """Remove a release in one step, so that none is ever seen half deleted."""
        (self.warehouse.releases_folder / release_id).rename(self.scratch / f"old-{release_id}")


def _clear_away(warehouse: Warehouse) -> None:
    """Remove what an unfinished writer left, and stored content that no release uses."""
    shutil.rmtree(warehouse.path / _SCRATCH, ignore_errors=True)
    if unpublished := linked_release(warehouse.pending_link):
        shutil.rmtree(warehouse.releases_folder / unpublished, ignore_errors=True)
        warehouse.pending_link.unlink()
    used = {file.sha256 for release in warehouse.releases() for file in release.files.values()}
    for content in warehouse.store.glob("*"):
        if content.stem not in used:
            content.unlink()


def _claim(folder: Path) -> None:
    """Create the folder, or check that it is a warehouse or can safely become one."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. --warehouse names a folder.")
    folder.mkdir(mode=0o770, parents=True, exist_ok=True)
    names = {entry.name for entry in folder.iterdir()}
    if names - _HARMLESS and not names & {_LOCK, DATABASE}:
        raise InputError(
            f"{folder} holds other files and is not a warehouse. Name a new or empty folder with "
            "--warehouse."
        )


@contextmanager
def changing(warehouse: Warehouse) -> Iterator[Draft]:
    """Become the warehouse's one writer, for the length of the block."""
    folder = warehouse.path
    is_new = not folder.exists()
    _claim(folder)
    lock = FileLock(folder / _LOCK, timeout=0, preserve_lock_file=True)
    try:
        lock.acquire()
    except Timeout:
        raise WarehouseBusyError(
            f"Another ingest is running in {folder}. Try again when it has finished."
        ) from None
    try:
        if (mode := stat.S_IMODE(folder.stat().st_mode)) & stat.S_IRWXO:
            folder.chmod(mode & ~stat.S_IRWXO)
        _clear_away(warehouse)
        ignore = folder / ".gitignore"
        if not (ignore.exists() and ignore.stat().st_size):
            ignore.write_text("# Participant data: nothing here belongs in version control.\n*\n")
        yield Draft(warehouse, folder / _SCRATCH)
    finally:
        # If this fails too, the first error is the one to show; the next writer clears up.
        with suppress(OSError, InputError):
            _clear_away(warehouse)
            if is_new and not warehouse.link.is_symlink():
                shutil.rmtree(folder)
        lock.release()


@contextmanager
def trying(warehouse: Warehouse) -> Iterator[Draft]:
    """A draft outside the warehouse, for a release that will not be published."""
    with tempfile.TemporaryDirectory(prefix="prodromal-") as scratch:
        yield Draft(warehouse, Path(scratch))
