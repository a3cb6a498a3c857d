"""How two releases differ: in their tables' rows, and in who is in each cohort."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import duckdb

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

_COUNT_CHANGES = """
with by_content as (
    select row_key, sum(side) as surplus
    from (select *, -1 as side from before union all select *, 1 as side from after)
    group by row_key, content
),
by_key as (
    select sum(greatest(surplus, 0)) as came, sum(greatest(-surplus, 0)) as went
    from by_content group by row_key
)
select sum(came - least(came, went)), sum(least(came, went)), sum(went - least(came, went))
from by_key
"""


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


def _table_difference(
    name: str, relations: Sequence[duckdb.DuckDBPyRelation | None], key: Iterable[str]
) -> TableDifference:
    before, after = relations
    if before is None or after is None:
        sizes = [0 if relation is None else len(relation) for relation in relations]
        return TableDifference(name, added=sizes[1], revised=0, withdrawn=sizes[0])
    shared = [column for column in before.columns if column in after.columns]
    keys = [column for column in ("participant_id", *key) if column in shared]
    content = [column for column in shared if column not in _BOOKKEEPING]
    hashes = ", ".join(
        f"hash([{', '.join(f'{identifier(column)}::varchar' for column in columns)}]) as {alias}"
        for alias, columns in (("row_key", keys), ("content", content))
    )
    # A release's macros would read the other's tables if both were attached to one connection.
    with duckdb.connect() as neutral:
        neutral.register("before", before.select(hashes).to_arrow_table())
        neutral.register("after", after.select(hashes).to_arrow_table())
        counts = neutral.sql(_COUNT_CHANGES).fetchall()[0]
    return TableDifference(name, *(count or 0 for count in counts))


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
    why_out = f"from {name}_exclusions union all from withdrawn"
    reasons = dict(connections[1].sql(why_out).fetchall())
    return CohortDifference(
        cohort=name,
        entered=[person for person in now if person not in was],
        left={person: reasons.get(person, "In no table") for person in was if person not in now},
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
