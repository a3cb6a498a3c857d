"""Finds and opens the releases of a warehouse. Nothing here changes a release.

warehouse.duckdb                  symbolic link to the current release's database
releases/<id>/warehouse.duckdb    one immutable database
releases/<id>/release.json        what it was built from
store/<sha256>                    the content of each source file, once
views/*.sql                       the analysts' own views
runs/*.json                       which run folders used which release
"""

import hashlib
import json
import logging
import os
import tempfile
import uuid
from pathlib import Path

import duckdb

from prodromal.errors import InputError, near_matches
from prodromal.pipelines.manifest import Manifest, SourceFile
from prodromal.pipelines.quoting import literal

logger = logging.getLogger(__name__)

DATABASE = "warehouse.duckdb"
MANIFEST = "release.json"
# The extension of stored content from which withdrawn people have been erased.
ERASED = ".erased"


class Warehouse:
    """A warehouse folder: `path`, else `PRODROMAL_WAREHOUSE`, else `./warehouse`."""

    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        chosen = path or os.environ.get("PRODROMAL_WAREHOUSE") or "warehouse"
        self.path = Path(chosen).expanduser().resolve()
        self.link = self.path / DATABASE
        # Leads to a finished release until the moment that it is published.
        self.pending_link = self.path / ".pending"
        self.releases_folder = self.path / "releases"
        self.store = self.path / "store"
        self.views = self.path / "views"
        self.runs = self.path / "runs"

    def current(self) -> Manifest | None:
        """The release that `warehouse.duckdb` leads to, if anything has been published."""
        release_id = linked_release(self.link)
        if release_id is None and self.link.exists():
            raise InputError(
                f"{self.link} should be a symbolic link into releases/, but is a copy. "
                "Copy a warehouse with `cp -a` or `rsync -a`, which keep links."
            )
        if release_id and (self.releases_folder / release_id).is_dir():
            return self._manifest(release_id)
        if release_id or self.releases():
            newest = "".join(release.id for release in self.releases()[-1:]) or "ID"
            raise InputError(
                f"{self.link} is missing or leads to no release. Restore it from a backup, or in "
                f"that folder run: ln -sf releases/{newest}/{DATABASE} {DATABASE}"
            )
        return None

    def releases(self) -> list[Manifest]:
        """Every published release, oldest first."""
        found = {path.parent.name for path in self.releases_folder.glob(f"*/{MANIFEST}")}
        found.discard(linked_release(self.pending_link) or "")
        return sorted(map(self._manifest, found), key=lambda release: release.created_at)

    def release(self, name: str | None = None) -> Manifest:
        """A release by its id, the start of its id, `latest` or `previous`."""
        current = self.current()
        if current is None:
            raise InputError(
                f"There is no warehouse in {self.path}. Create one with `prodromal ingest "
                "DOWNLOAD`, or name another with --warehouse."
            )
        if name in (None, "latest"):
            return current
        releases = self.releases()
        if name == "previous":
            matches = [release for release in releases if release.id != current.id][-1:]
        else:
            matches = [release for release in releases if release.id.startswith(name or "?")]
        if len(matches) != 1:
            raise InputError(
                f"{self.path} has {'several releases' if matches else 'no release'} called "
                f"{name!r}.{near_matches(name or '', [release.id for release in releases])} "
                "`prodromal releases` lists them."
            )
        return matches[0]

    def connect(self, release: str | None = None) -> duckdb.DuckDBPyConnection:
        """A read-only connection to one release, which later ingests leave undisturbed."""
        database = self._database(release)
        connection = duckdb.connect(database, read_only=True)
        (spill,) = connection.sql("select current_setting('temp_directory')").fetchall()[0]
        if spill.startswith(str(database.parent)):
            # By default large queries spill beside the database, where analysts cannot write.
            connection.execute(f"set temp_directory = {literal(_spill_folder())}")
        return connection

    def confine(
        self, release: str | None = None, threads: int | None = None
    ) -> duckdb.DuckDBPyConnection:
        """A connection for SQL out of a study file: it can read one release, and no other file.

        It has an engine of its own, since settings would reach the process's other connections.
        """
        database = self._database(release)
        connection = duckdb.connect()
        connection.execute(f"""
            attach {literal(str(database))} as warehouse (read_only);
            use warehouse;
            set temp_directory = {literal(_spill_folder())};
            {f"set threads = {threads};" if threads else ""}
            set python_enable_replacements = false;
            set enable_external_access = false;
            set lock_configuration = true;
        """)
        return connection

    def stored(self, file: SourceFile) -> Path:
        """Where a source file's content is kept, whole or with withdrawn people erased."""
        whole = self.store / file.sha256
        for path in (whole, whole.with_suffix(ERASED)):
            if path.exists():
                return path
        raise InputError(f"The content of {file.name} is gone from {self.store}. Ingest it again.")

    def record_run(self, release_id: str, folder: Path) -> None:
        """Remember that a run used a release, so that `prune` can warn before deleting it."""
        location = str(folder.resolve())
        name = hashlib.sha256(location.encode()).hexdigest()[:16]
        try:
            self.runs.mkdir(exist_ok=True)
            draft = self.runs / f"{name}.draft"
            draft.write_text(json.dumps({"release": release_id, "folder": location}))
            draft.replace(draft.with_suffix(".json"))
        except OSError as error:
            logger.warning("`prodromal prune` will not know of this run: %s", error)

    def recorded_runs(self) -> dict[Path, str]:
        """The release of each recorded run, by the folder that it was written to."""
        records = (json.loads(path.read_text()) for path in sorted(self.runs.glob("*.json")))
        return {Path(record["folder"]): record["release"] for record in records}

    def _database(self, release: str | None) -> Path:
        # By its real path: through the link, DuckDB would hand back a release already open.
        return self.releases_folder / self.release(release).id / DATABASE

    def _manifest(self, release_id: str) -> Manifest:
        return Manifest.read(self.releases_folder / release_id / MANIFEST)


def _spill_folder() -> str:
    return str(Path(tempfile.gettempdir()) / f"prodromal-{uuid.uuid4().hex}")


def linked_release(link: Path) -> str | None:
    """The id of the release that a symbolic link leads to."""
    return link.readlink().parent.name if link.is_symlink() else None


def connect(
    warehouse: str | os.PathLike[str] | None = None, release: str | None = None
) -> duckdb.DuckDBPyConnection:
    """Open a warehouse's newest release, or the one named, as a read-only DuckDB connection."""
    return Warehouse(warehouse).connect(release)
