"""Finds the tables in folders and archives.

Archives are unpacked into a scratch folder under numbers. A member's own path is never used to
write, so an archive cannot reach outside that folder.
"""

import gzip
import lzma
import os
import tarfile
import zipfile
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import IO

from prodromal.errors import InputError
from prodromal.pipelines.ingest import limits

DELIMITED = ("csv", "tsv", "txt", "tab")
WORKBOOKS = ("xlsx", "xlsm", "xls", "ods")
R_FORMATS = ("rda", "rdata")
FORMATS = (*DELIMITED, *WORKBOOKS, *R_FORMATS, "parquet", "dta", "sav", "zsav", "sas7bdat", "xpt")
_ARCHIVES = (".zip", ".gz", ".tgz", ".tar")
_DAMAGED = (zipfile.BadZipFile, tarfile.TarError, gzip.BadGzipFile, zlib.error, lzma.LZMAError)


@dataclass(frozen=True)
class Found:
    """A table's file: the name that it came under, and where its bytes are."""

    name: str
    path: Path

    @property
    def format(self) -> str:
        """The extension, in lower case."""
        return self.name.rpartition(".")[2].lower()


def _is_hidden(parts: Iterable[str]) -> bool:
    """Dot files, macOS's resource forks and the lock files of an open spreadsheet."""
    return any(
        part == "__MACOSX" or (part.startswith((".", "~$")) and part not in (".", ".."))
        for part in parts
    )


def _is_wanted(name: str) -> bool:
    return name.lower().endswith((*_ARCHIVES, *(f".{format}" for format in FORMATS)))


def allowance(packed_bytes: int) -> int:
    """The most that an archive of this size may unpack to."""
    return max(limits.ALWAYS_EXPANDS_TO, limits.MAX_EXPANSION * packed_bytes)


@dataclass
class _Search:
    scratch: Path
    warehouse: Path
    found: list[Found] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    files: int = 0
    total_bytes: int = 0
    # What the outermost archive in hand may still unpack to.
    allowed_bytes: int = 0

    def folder(self, root: Path) -> None:
        def refuse(error: OSError) -> None:
            self.problems.append(f"{error.filename} cannot be read: {error.strerror}.")

        seen = {self.warehouse}
        for location, folders, names in os.walk(root, onerror=refuse, followlinks=True):
            here = Path(location)
            if here.resolve() in seen or (here / "warehouse.duckdb").is_symlink():
                folders.clear()
                continue
            seen.add(here.resolve())
            if len(here.relative_to(root).parts) > limits.MAX_FOLDER_DEPTH:
                raise InputError(f"{root} nests folders over {limits.MAX_FOLDER_DEPTH} deep.")
            folders[:] = sorted(name for name in folders if not _is_hidden([name]))
            for name in sorted(names):
                if _is_wanted(name) and not _is_hidden([name]):
                    self.file(name, here / name)

    def file(self, name: str, path: Path, depth: int = 0) -> None:
        if not path.is_file() or not os.access(path, os.R_OK):
            self.problems.append(f"{path} cannot be read. Check that it is a file you may open.")
            return
        size = path.stat().st_size
        self._admit(name, size)
        self.files += 1
        self.total_bytes += size
        if not name.lower().endswith(_ARCHIVES):
            self.found.append(Found(name, path))
            return
        if depth == limits.MAX_ARCHIVE_DEPTH:
            raise InputError(f"{name} lies inside {depth} archives, which is the limit. Unpack it.")
        if depth == 0:
            self.allowed_bytes = allowance(size)
        try:
            self._archive(name, path, depth)
        except (*_DAMAGED, EOFError, RuntimeError) as error:
            # zipfile raises RuntimeError for a password or an unknown compression method.
            self.problems.append(
                f"{name} cannot be unpacked ({error}). Download it again, or unpack it yourself."
            )

    def _archive(self, name: str, path: Path, depth: int) -> None:
        if name.lower().endswith(".zip"):
            with zipfile.ZipFile(path) as zipped:
                entries = [entry for entry in zipped.infolist() if _member_name(entry.filename)]
                for entry in entries:
                    self._admit(entry.filename, entry.file_size)
                self._admit_unpacking(name, sum(entry.file_size for entry in entries))
                for entry in entries:
                    with zipped.open(entry) as stream:
                        self._member(_member_name(entry.filename), stream, depth)
        elif name.lower().endswith((".tar", ".tgz", ".tar.gz")):
            with tarfile.open(path) as tarred:
                for member in tarred:
                    self._admit_unpacking(name, member.size)
                    content = member.isfile() and tarred.extractfile(member)
                    if content and _member_name(member.name):
                        self._member(_member_name(member.name), content, depth)
        elif _is_wanted(name[:-3]):
            with gzip.open(path) as unzipped:
                self._member(name[:-3], unzipped, depth)

    def _member(self, name: str, stream: IO[bytes] | gzip.GzipFile, depth: int) -> None:
        path = self.scratch / f"unpacked-{self.files}-{len(self.problems)}"
        with path.open("wb") as out:
            while chunk := stream.read(2**22):
                self._admit(name, out.tell() + len(chunk))
                self._admit_unpacking(name, len(chunk))
                self.allowed_bytes -= out.write(chunk)
        self.file(name, path, depth + 1)

    def _admit(self, name: str, size: int) -> None:
        if size > limits.MAX_FILE_BYTES:
            raise InputError(f"{name} is over the limit of {limits.MAX_FILE_BYTES >> 30} GiB.")
        if self.total_bytes + size > limits.MAX_DOWNLOAD_BYTES or self.files >= limits.MAX_FILES:
            raise InputError(
                f"The download is over the limit of {limits.MAX_DOWNLOAD_BYTES >> 30} GiB or "
                f"{limits.MAX_FILES:,} tables. Name only the folder that holds the study's tables."
            )

    def _admit_unpacking(self, name: str, size: int) -> None:
        if size > self.allowed_bytes:
            raise InputError(
                f"{name} unpacks to over {limits.MAX_EXPANSION} times its size, which is the "
                "limit. If it is a real table, unpack it yourself."
            )


def _member_name(member: str) -> str:
    """The bare name of an archive's member, or nothing if it is to be passed over."""
    path = PurePosixPath(member.replace("\\", "/"))
    wanted = _is_wanted(member) and not _is_hidden(path.parts)
    return path.name if wanted else ""


def discover(
    paths: Iterable[Path], scratch: Path, warehouse: Path, problems: list[str]
) -> list[Found]:
    """Every table at or under `paths`. What cannot be opened is added to `problems`."""
    search = _Search(scratch, warehouse, problems=problems)
    for path in paths:
        if path.is_dir():
            search.folder(path)
        elif not path.exists():
            problems.append(f"{path} does not exist.")
        elif _is_wanted(path.name):
            search.file(path.name, path)
        elif path.name != "SIMULATED.json":
            problems.append(
                f"{path} is not a kind of file that can be read. Use one of: "
                f"{', '.join(FORMATS)}, or a zip, tar or gzip archive of them."
            )
    return search.found
