"""What a release was built from: the content of its `release.json`."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Self

from prodromal.errors import InputError

FORMAT_VERSION = 1


@dataclass(frozen=True)
class SourceFile:
    """The file behind one source table."""

    name: str
    sha256: str
    # How the stored content is read: the file's extension, without any ".gz".
    format: str
    downloaded_on: str | None = None
    rename: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class TableRecord:
    """What was found in one source table, and what became of its rows."""

    file: SourceFile
    header: list[str]
    last_edited: str | None
    participants: int
    rows_read: int
    rows_kept: int
    set_aside: dict[str, int]
    values_quarantined: int

    @property
    def rows_set_aside(self) -> int:
        """The rows that were read but not used, for any reason."""
        return sum(self.set_aside.values())

    def counts(self) -> dict[str, str | int | None]:
        """The file and the counts that `source_tables` and an ingest's summary show."""
        return {
            "file": self.file.name,
            "downloaded_on": self.file.downloaded_on,
            "participants": self.participants,
            "rows_read": self.rows_read,
            "rows_kept": self.rows_kept,
            "rows_set_aside": self.rows_set_aside,
            "values_quarantined": self.values_quarantined,
        }


@dataclass(frozen=True)
class Manifest:
    """One release. Its id is a hash of its inputs and of the code that built it."""

    id: str
    created_at: str
    source: str
    simulated: bool
    tables: dict[str, TableRecord]
    # The reason for each participant who is left out of every table.
    withdrawn: dict[str, str]
    # The error of each of the analysts' own views that could not be built, by file.
    broken_views: dict[str, str]
    prodromal_version: str
    format_version: int = FORMAT_VERSION
    # The survey.yaml of a source that is not built in.
    description: str | None = None

    @property
    def files(self) -> dict[str, SourceFile]:
        """The file behind each source table."""
        return {name: table.file for name, table in self.tables.items()}

    def write(self, path: Path) -> None:
        """Save as JSON."""
        path.write_text(json.dumps(asdict(self), indent=1), encoding="utf-8")

    @classmethod
    def read(cls, path: Path) -> Self:
        """Load what `write` saved."""
        fields = json.loads(path.read_text(encoding="utf-8"))
        if fields["format_version"] > FORMAT_VERSION:
            raise InputError(
                f"{path.parent} has warehouse format {fields['format_version']}, and this "
                f"prodromal reads formats up to {FORMAT_VERSION}. Upgrade prodromal."
            )
        fields["tables"] = {
            name: TableRecord(**{**table, "file": SourceFile(**table["file"])})
            for name, table in fields["tables"].items()
        }
        return cls(**fields)
