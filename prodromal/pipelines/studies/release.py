"""What a run records about the data that it read."""

from dataclasses import dataclass
from typing import NamedTuple

from duckdb import DuckDBPyConnection

from prodromal.errors import InputError


class SourceTable(NamedTuple):
    name: str
    file: str
    downloaded_on: str | None
    rows: int


@dataclass(frozen=True)
class Release:
    id: str
    source: str
    simulated: bool
    nominal_dates: bool
    tables: list[SourceTable]
    # Every variable, with its label and unit.
    labels: dict[str, str]
    # Its tables, views and macros. Those added to prodromal since it was built are not among them.
    relations: frozenset[str] = frozenset()

    def require(self, relation: str, since: str) -> None:
        if relation not in self.relations:
            raise self.outdated(since)

    def outdated(self, since: str) -> InputError:
        return InputError(
            f"Release {self.id} was built before {since}. Run `prodromal rebuild`, then use the "
            "new release."
        )

    @property
    def origin(self) -> str:
        if self.simulated:
            return "simulated data"
        return "ADNI data" if self.source == "adni" else f"cohort data ({self.source} source)"


def describe_release(connection: DuckDBPyConnection) -> Release:
    [info] = connection.sql(
        "select release_id, source, simulated, nominal_dates from release_info"
    ).fetchall()
    tables = connection.sql(
        "select table_name, file, downloaded_on::text, rows_read from source_tables order by all"
    ).fetchall()
    labels = connection.sql(
        "select variable, concat(label, ', ' || nullif(unit, '')) from variables"
    ).fetchall()
    relations = connection.sql(
        "select name from (show tables) "
        "union select function_name from duckdb_functions() where not internal"
    ).fetchall()
    release_id, source, simulated, nominal_dates = info
    return Release(
        release_id,
        source,
        simulated,
        nominal_dates,
        [SourceTable(*t) for t in tables],
        dict(labels),
        frozenset(name for (name,) in relations),
    )
