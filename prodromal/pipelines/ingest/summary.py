"""What an ingest did, for people and for monitoring."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import asdict, dataclass
from typing import Any, Literal

from prodromal.errors import abridged
from prodromal.pipelines.manifest import Manifest

Status = Literal["published", "unchanged", "checked"]


@dataclass(frozen=True)
class Summary:
    """The outcome of an ingest. `checked` means that nothing was published, as asked."""

    status: Status
    release: str
    previous_release: str | None
    source: str
    simulated: bool
    # Per table: its file, whether it is new, replaced, unchanged or carried over, and its counts.
    tables: list[dict[str, Any]]
    rows_read: int
    rows_kept: int
    rows_set_aside: int
    values_quarantined: int
    participants_withdrawn: int
    notes: list[str]
    broken_views: dict[str, str]

    def as_dict(self) -> dict[str, Any]:
        """The summary as `--json` prints it."""
        return asdict(self)


def summarise(
    status: Status,
    release: Manifest,
    previous: Manifest | None,
    offered: Collection[str] = (),
    notes: Iterable[str] = (),
) -> Summary:
    """Describe `release`, given the one before it and the tables that the download offered."""
    before = previous.tables if previous else {}
    notes = list(notes)
    tables = []
    for name, record in release.tables.items():
        if name not in before:
            change = "new"
        elif before[name].file.sha256 != record.file.sha256:
            change = "replaced"
            if lost := [column for column in before[name].header if column not in record.header]:
                notes.append(f"{record.file.name} no longer has these columns: {abridged(lost)}.")
        else:
            change = "unchanged" if name in offered else "carried over"
        tables.append(
            {"table": name, "change": change, **record.counts(), "set_aside": record.set_aside}
        )
    notes += [
        f"{record.file.name} is superseded by another layout of that table."
        for name, record in before.items()
        if name not in release.tables
    ]
    records = release.tables.values()
    if status != "unchanged":
        notes += [
            f"{record.file.name}: none of its rows is used."
            for record in records
            if record.rows_read and not record.rows_kept
        ]
        gone = previous.withdrawn if previous else {}
        newly = Counter(why for person, why in release.withdrawn.items() if person not in gone)
        notes += [
            f"{n} {'more ' * bool(gone)}participants are left out of every table. {why}."
            for why, n in newly.items()
        ]
    return Summary(
        status=status,
        release=release.id,
        previous_release=previous.id if previous else None,
        source=release.source,
        simulated=release.simulated,
        tables=tables,
        rows_read=sum(record.rows_read for record in records),
        rows_kept=sum(record.rows_kept for record in records),
        rows_set_aside=sum(record.rows_set_aside for record in records),
        values_quarantined=sum(record.values_quarantined for record in records),
        participants_withdrawn=len(release.withdrawn),
        notes=notes,
        broken_views=release.broken_views,
    )
