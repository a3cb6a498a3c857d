"""Builds the database of one release from its checked tables."""

from collections import defaultdict
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

import duckdb
import polars as pl

from prodromal import __version__
from prodromal.errors import IngestRefusedError
from prodromal.pipelines.ingest.comments import (
    comment_on_contract,
    comment_on_raw,
    create_with_comments,
)
from prodromal.pipelines.ingest.loading import Loaded
from prodromal.pipelines.ingest.own_views import build_own_views
from prodromal.pipelines.ingest.sql_files import sql_files
from prodromal.pipelines.ingest.staging import (
    StoredTable,
    put,
    read_from_memory,
    stage,
    stored_tables,
)
from prodromal.pipelines.ingest.wide_view import create_visits_wide
from prodromal.pipelines.manifest import Manifest, TableRecord
from prodromal.pipelines.quoting import literal, source_relation
from prodromal.schemas.contracts import Source


@dataclass(frozen=True)
class Plan:
    """Everything that a release is built from."""

    release_id: str
    source: Source
    tables: Mapping[str, Loaded]
    withdrawn: dict[str, str]
    own_views: Mapping[str, str]


def _cursor(connection: duckdb.DuckDBPyConnection) -> duckdb.DuckDBPyConnection:
    """Another connection to the release, with its own transaction and temporary tables."""
    return connection.cursor().execute("use warehouse")


def _is_withdrawn(plan: Plan) -> pl.Expr:
    return pl.col("participant_id").is_in(list(plan.withdrawn)).fill_null(False)


def _without_withdrawn(plan: Plan) -> Mapping[str, Loaded]:
    if not plan.withdrawn:
        return plan.tables
    return {
        name: replace(table, rows=table.rows.filter(~_is_withdrawn(plan)))
        for name, table in plan.tables.items()
    }


def _record_rejects(connection: duckdb.DuckDBPyConnection, plan: Plan) -> None:
    """Record the bad values and the withdrawn people's lines."""
    is_withdrawn = _is_withdrawn(plan)
    quarantined, set_aside = [], []
    for name, table in plan.tables.items():
        place = {"source_table": pl.lit(name), "file": pl.lit(table.file.name)}
        bad = table.violations.lazy().filter(~is_withdrawn).with_columns(**place)
        quarantined.append(bad)
        spoiled = bad.filter("row_set_aside").unique("line")
        set_aside.append(
            spoiled.select(*place, "line", "participant_id", reason=pl.lit("In quarantine"))
        )
        # Of a withdrawn person a release keeps no value, and no link from a line to the person.
        gone = pl.concat(
            [
                table.rows.lazy().filter(is_withdrawn).select(line="source_line"),
                table.violations.lazy().filter(is_withdrawn).select("line"),
            ]
        )
        set_aside.append(gone.unique().with_columns(**place, reason=pl.lit("Withdrawn")))
    for relation, parts in (("quarantine", quarantined), ("set_aside", set_aside)):
        rows = pl.concat(parts, how="diagonal").sort("source_table", "line").collect()
        put(connection, f"insert into {relation} by name", rows)
    people = {"participant_id": list(plan.withdrawn), "reason": list(plan.withdrawn.values())}
    put(connection, "insert into withdrawn by name", pl.DataFrame(people))


def _account(
    connection: duckdb.DuckDBPyConnection, tables: Mapping[str, Loaded], plan: Plan
) -> dict[str, TableRecord]:
    """Count what became of each table's rows, and insist that none went missing."""

    def counts(query: str) -> dict[str, int]:
        return defaultdict(int, connection.sql(query).fetchall())

    reasons: dict[str, dict[str, int]] = defaultdict(dict)
    by_reason = "select source_table, reason, count(*) from set_aside group by all order by all"
    for name, reason, count in connection.sql(by_reason).fetchall():
        reasons[name][reason] = count
    quarantined = counts("select source_table, count(*) from quarantine group by all")
    used = counts("select source_table, count(*) - count(verdict) from judged_forms group by all")
    records = {}
    for name, table in tables.items():
        records[name] = record = TableRecord(
            file=table.file,
            header=table.header,
            last_edited=plan.tables[name].last_edited,
            participants=table.rows["participant_id"].drop_nulls().n_unique(),
            rows_read=table.rows_read,
            rows_kept=used.get(name, table.rows.height),
            set_aside=reasons[name],
            values_quarantined=quarantined[name],
        )
        if record.rows_read != record.rows_kept + record.rows_set_aside:
            raise AssertionError(f"Rows of {name} are unaccounted for: {record}")
    described = [
        {"table_name": name, "sha256": record.file.sha256, **record.counts()}
        for name, record in records.items()
    ]
    put(connection, "insert into source_tables by name", pl.DataFrame(described))
    return records


def _store(
    connection: duckdb.DuckDBPyConnection, plan: Plan, stored: Mapping[str, StoredTable]
) -> None:
    """Write all that does not wait for staging: the checked tables, the macros and the views."""
    connection.execute("create schema source; create schema raw")
    for name, (contract, rows) in stored.items():
        put(connection, f"create table {source_relation(name)} as", rows)
        if contract:
            comment_on_contract(connection, name, contract)
        else:
            comment_on_raw(connection, name, plan.tables[name].file.name)
    scripts = sql_files("macros", "cohorts")
    later = {
        name: text for name, text in scripts.items() if name not in ("severity", "visits_wide")
    }
    create_with_comments(connection, later)


def _fill_core(
    connection: duckdb.DuckDBPyConnection, plan: Plan, tables: Mapping[str, Loaded]
) -> tuple[Manifest, list[str]]:
    _record_rejects(connection, plan)
    if plan.source.survey:
        from prodromal.pipelines.ingest.survey_staging import stage_survey

        stage_survey(connection, plan.source.survey, tables)
    else:
        stage(connection, plan.source, tables)
    findings = connection.sql("select finding, refuses from findings").fetchall()
    if problems := [finding for finding, refuses in findings if refuses]:
        raise IngestRefusedError(problems)
    manifest = Manifest(
        id=plan.release_id,
        created_at=datetime.now(UTC).isoformat(timespec="microseconds"),
        source=plan.source.name,
        simulated=any(table.simulated for table in tables.values()),
        tables=_account(connection, tables, plan),
        withdrawn=plan.withdrawn,
        broken_views={},
        prodromal_version=__version__,
        description=plan.source.description,
    )
    info = {
        "release_id": manifest.id,
        "created_at": manifest.created_at[:19],
        "source": manifest.source,
        "simulated": manifest.simulated,
        "nominal_dates": connection.sql("from nominal_dates").fetchall()[0][0],
        "format_version": manifest.format_version,
        "prodromal_version": manifest.prodromal_version,
    }
    put(connection, "insert into release_info by name", pl.DataFrame([info]))
    return manifest, sorted(finding for finding, _ in findings)


def _fill(connection: duckdb.DuckDBPyConnection, plan: Plan) -> tuple[Manifest, list[str]]:
    """Store the checked tables on one connection while another stages them.

    DuckDB gives a statement one thread unless its table is large, so neither alone fills two cores.
    """
    severity = {"severity": sql_files("macros")["severity"]}
    create_with_comments(connection, sql_files("core") | severity)
    tables = _without_withdrawn(plan)
    stored = stored_tables(plan.source, tables)
    with _cursor(connection) as storing, _cursor(connection) as staging:
        read_from_memory(staging, stored)
        with ThreadPoolExecutor(1) as pool:
            written = pool.submit(_store, storing.begin(), plan, stored)
            outcome = _fill_core(staging.begin(), plan, tables)
        written.result()
        storing.commit()
        staging.commit()
    create_visits_wide(connection)
    return outcome


def _write(plan: Plan, database: Path) -> tuple[Manifest, list[str]]:
    settings = {"temp_directory": f"{database}.spill", "python_enable_replacements": False}
    with duckdb.connect(config=settings) as connection:  # type: ignore[arg-type]
        # Clients from 1.4 on can open this storage version. An unfinished file is thrown away,
        # so it needs no write-ahead log.
        connection.execute(
            f"attach {literal(str(database))} as warehouse "
            "(storage_version 'v1.4.0', recovery_mode 'no_wal_writes'); use warehouse"
        )
        manifest, notes = _fill(connection, plan)
        if plan.own_views:
            with _cursor(connection) as reader:
                manifest = replace(manifest, broken_views=build_own_views(reader, plan.own_views))
        connection.execute("checkpoint warehouse")
    return manifest, notes


def build_release(plan: Plan, database: Path) -> tuple[Manifest, list[str]]:
    """Write a release's database. Returns its manifest and what staging found worth a note."""
    try:
        return _write(plan, database)
    except (duckdb.IOException, duckdb.TransactionException, duckdb.FatalException) as error:
        # These are how DuckDB reports a full disk.
        raise OSError(
            f"The release could not be written, so nothing has changed: {error}"
        ) from error
