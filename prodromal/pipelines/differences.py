"""How two releases differ: in their tables' rows, and in who is in each cohort."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import duckdb
import numpy as np
from numpy.typing import ArrayLike

from prodromal.pipelines.manifest import Manifest
from prodromal.pipelines.quoting import identifier, source_relation
from prodromal.pipelines.warehouse import Warehouse
from prodromal.schemas.contracts import Source, load_source

Connections = tuple[duckdb.DuckDBPyConnection, duckdb.DuckDBPyConnection]

# Each cohort's key beside participant_id, and the columns that are its outcome.
COHORTS = {
    "cu_cohort": ((), ("event", "time_days")),
    "cu_cohort_paper": ((), ("event", "time_days")),
    "mci_cohort": ((), ("event", "time_days")),
    "mci_anchors": (("anchor_date",), ("outcome_date", "change")),
    "adas_cn_to_mci": (("date",), ("progressed", "next_progressed")),
    "adas_mci_to_dementia": (("date",), ("progressed", "next_progressed")),
}
# The core tables mean the same in every layout, so they compare across a change of layout.
_CORE_KEYS = {
    "participants": (),
    "diagnoses": ("date",),
    "measurements": ("date", "variable"),
    "deaths": (),
}
# What they say of how a value was taken can come and go with the layout.
_CIRCUMSTANCES = {"diagnoses": ("phase", "site"), "measurements": ("phase", "site", "batch")}
_SURVEY_KEYS = {
    "participants": (),
    "respondents": (),
    "questions": ("variable",),
    "answers": ("variable",),
    "answer_labels": ("variable", "value"),
}
_CODEBOOK_KEY = ("file", "variable", "code")
_RAW_KEY = ("phase", "viscode", "viscode2", "recno")
# These change from one download to the next when nothing else has.
_BOOKKEEPING = {
    *("source_file", "source_line", "record_id", "ptid", "created_at", "edited_at", "stamped_at"),
    *("id", "userdate2", "update_stamp"),
}


@dataclass(frozen=True)
class TableDifference:
    """A row is revised when its key is in both releases and what it says has changed."""

    table: str
    added: int
    revised: int
    withdrawn: int


@dataclass(frozen=True)
class CohortDifference:
    """Participants who entered or left a cohort, and rows whose outcome changed."""

    cohort: str
    entered: list[str]
    # The reason for which each is now out.
    left: dict[str, str]
    outcome_changed: list[dict[str, Any]]


@dataclass(frozen=True)
class Difference:
    """What changed from one release to another."""

    before: str
    after: str
    simulated: bool
    tables: list[TableDifference]
    cohorts: list[CohortDifference]


def _in_both(first: ArrayLike, second: ArrayLike) -> int:
    """How many values can be paired off with an equal one on the other side."""
    ours, theirs = np.sort(first), np.sort(second)
    earlier_copies = np.arange(len(ours)) - np.searchsorted(ours, ours)
    partners = np.searchsorted(theirs, ours, "right") - np.searchsorted(theirs, ours)
    return int(np.count_nonzero(partners > earlier_copies))


def _table_difference(
    name: str, relations: Sequence[duckdb.DuckDBPyRelation | None], key: Iterable[str]
) -> TableDifference:
    before, after = relations
    if before is None or after is None:
        sizes = [0 if relation is None else len(relation) for relation in relations]
        return TableDifference(name, added=sizes[1], revised=0, withdrawn=sizes[0])
    shared = [column for column in before.columns if column in after.columns]
    keys = [column for column in ("participant_id", *key) if column in shared]
    ignored = {*_BOOKKEEPING, *_CIRCUMSTANCES.get(name, ())}
    content = [column for column in shared if column in keys or column not in ignored]
    types = [dict(zip(side.columns, side.types, strict=True)) for side in (before, after)]
    cells = {c: identifier(c) + "::varchar" * (types[0][c] != types[1][c]) for c in shared}
    hashes = ", ".join(
        f"hash({', '.join(cells[column] for column in columns) or 'null'}) as {alias}"
        for alias, columns in (("row_key", keys), ("content", content))
    )
    # Compared here: a release's macros would read the other's tables on a shared connection.
    old, new = (side.select(hashes).fetchnumpy() for side in (before, after))
    kept, unchanged = (_in_both(old[alias], new[alias]) for alias in ("row_key", "content"))
    return TableDifference(
        name,
        added=len(new["row_key"]) - kept,
        revised=kept - unchanged,
        withdrawn=len(old["row_key"]) - kept,
    )


def _tables(
    source: Source, releases: Sequence[Manifest], connections: Connections
) -> list[TableDifference]:
    contracts = source.contracts
    differences = []
    for name in sorted({*releases[0].tables, *releases[1].tables}):
        relations = [
            connection.sql(f"from {source_relation(name)}")
            if name in release.tables and release.tables[name].header
            else None
            for release, connection in zip(releases, connections, strict=True)
        ]
        uncontracted = _CODEBOOK_KEY if source.survey else _RAW_KEY
        key = contracts[name].key if name in contracts else uncontracted
        label = name if "." in name else f"source.{name}"
        differences.append(_table_difference(label, relations, key))
    for name, key in (_SURVEY_KEYS if source.survey else _CORE_KEYS).items():
        differences.append(_table_difference(name, [c.table(name) for c in connections], key))
    return differences


def cohorts_in(*connections: duckdb.DuckDBPyConnection) -> list[str]:
    """The built-in cohorts that every one of these releases has."""
    query = "select view_name from duckdb_views()"
    views = [{name for (name,) in connection.sql(query).fetchall()} for connection in connections]
    return [name for name in COHORTS if all(name in found for found in views)]


def _cohort(name: str, connections: Connections) -> CohortDifference:
    key, outcome = COHORTS[name]
    key = ("participant_id", *key)
    query = f"select {', '.join((*key, *outcome))} from {name}"
    before, after = (
        {row[: len(key)]: row[len(key) :] for row in connection.sql(query).fetchall()}
        for connection in connections
    )
    was, now = (dict.fromkeys(row[0] for row in rows) for rows in (before, after))
    left = [person for person in was if person not in now]
    why_out = f"from {name}_exclusions union all from withdrawn"
    reasons = dict(connections[1].sql(why_out).fetchall()) if left else {}
    return CohortDifference(
        cohort=name,
        entered=[person for person in now if person not in was],
        left={person: reasons.get(person, "In no table") for person in left},
        outcome_changed=[
            {
                **dict(zip(key, row, strict=True)),
                "before": dict(zip(outcome, before[row], strict=True)),
                "after": dict(zip(outcome, after[row], strict=True)),
            }
            for row in after
            if row in before and before[row] != after[row]
        ],
    )


def diff(warehouse: Warehouse, before: str, after: str) -> Difference:
    """Compare two releases, each named as `Warehouse.release` takes it."""
    releases = warehouse.release(before), warehouse.release(after)
    source = load_source(releases[1].source, releases[1].description)
    with warehouse.connect(releases[0].id) as first, warehouse.connect(releases[1].id) as second:
        cohorts = [] if source.survey else cohorts_in(first, second)
        return Difference(
            before=releases[0].id,
            after=releases[1].id,
            simulated=any(release.simulated for release in releases),
            tables=_tables(source, releases, (first, second)),
            cohorts=[_cohort(name, (first, second)) for name in cohorts],
        )
