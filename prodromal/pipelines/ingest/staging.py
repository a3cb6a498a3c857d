"""Runs a source's staging SQL over the checked tables, to fill the core tables.

The staging SQL can read each checked table as `source.<name>`, and these temporary relations:

    loaded              name and file of each table in the release
    everyone            each participant_id in any table, with its ptid
    staged_forms        a row per line of each table that has variables or diagnoses
    offered_variables   which variable each position in staged_forms.scores holds
"""

import re
from collections.abc import Mapping
from typing import NamedTuple

import duckdb
import polars as pl
import pyarrow as pa

from prodromal.pipelines.ingest.loading import Loaded
from prodromal.pipelines.ingest.sql_files import sql_files
from prodromal.pipelines.quoting import identifier, literal, source_relation
from prodromal.schemas.contracts import Contract, Source
from prodromal.schemas.rules import stored_dtypes

# What a table's own SQL may add to its rows to steer the steps that all tables share.
_STEERING = {
    "diagnosis": "varchar",
    "due_to_ad": "integer",
    "quality": "double",
    "skip": "varchar",
    "kind": "varchar",
    "batch": "varchar",
    "pipeline": "varchar",
}


class StoredTable(NamedTuple):
    """A table of the `source` schema or, if it has no contract, of `raw`."""

    contract: Contract | None
    rows: pa.Table


def put(
    connection: duckdb.DuckDBPyConnection, statement: str, rows: pl.DataFrame | pa.Table
) -> None:
    """Run a `create table ... as` or `insert into ...` over a frame."""
    connection.register("frame", rows.to_arrow() if isinstance(rows, pl.DataFrame) else rows)
    connection.execute(f"{statement} select * from frame")


def _scripts(source: Source) -> dict[str, str]:
    return sql_files("staging/shared", f"staging/{source.name}")


def stored_tables(source: Source, tables: Mapping[str, Loaded]) -> dict[str, StoredTable]:
    """The tables that a release stores. One that the staging SQL reads is there even if empty."""
    stored = {
        name: StoredTable(table.contract, table.rows.to_arrow())
        for name, table in tables.items()
        if table.header
    }
    if source.survey:
        return stored
    read = re.findall(r"\bsource\.(\w+)", "".join(_scripts(source).values()))
    for name in sorted({source.diagnoses_in, *read} - {*tables}):
        contract = source.contracts[name]
        stored[name] = StoredTable(
            contract, pl.DataFrame(schema=stored_dtypes(contract)).to_arrow()
        )
    return stored


def read_from_memory(
    connection: duckdb.DuckDBPyConnection, stored: Mapping[str, StoredTable]
) -> None:
    """Make `source.<name>` mean the rows in memory, so that staging need not wait for the disk."""
    connection.execute("create schema memory.source")
    for name, (contract, rows) in stored.items():
        if contract:
            connection.register(f"checked_{name}", rows)
            connection.execute(f"create view memory.source.{name} as from checked_{name}")
    connection.execute("set search_path = 'warehouse.main,memory.source'")


def _form_query(source: Source, contract: Contract, file: str) -> str:
    relation = source_relation(contract.name)
    if contract.staging:
        own = sql_files(f"staging/{source.name}/tables")[contract.staging].rstrip().rstrip(";")
        relation = f"(with form_rows as not materialized (from {relation}) from (\n{own}\n))"
    passed_on = "|".join([*source.staged_columns, *_STEERING])
    scores = ", ".join(identifier(variable.column) for variable in contract.variables)
    limits = [variable.limit_column for variable in contract.variables]
    columns = [
        f"{literal(contract.name)} as source_table",
        f"{literal(contract.instrument)} as instrument",
        f"{literal(file)} as source_file",
        f"[{scores}]::double[] as scores",
    ]
    if contract.open_columns:
        # Here a user's own variable could bear the name of a steering column.
        columns += map(identifier, source.staged_columns)
    else:
        columns.append(f"columns('^({passed_on})$')")
    if any(limits):
        columns.append(f"[{', '.join(limit or 'null' for limit in limits)}] as limits")
    if contract.pipeline:
        columns.append(f"{literal(contract.pipeline)} as pipeline")
    return f"select {', '.join(columns)} from {relation}"


def _staged_forms(source: Source, forms: list[tuple[Contract, str]]) -> str:
    # An empty first branch gives every column its type, whichever tables are present.
    blanks = ", ".join(f"null::{kind} as {name}" for name, kind in _STEERING.items())
    first = (
        f"select {blanks}, null::varchar[] as limits where false",
        _form_query(source, source.contracts[source.diagnoses_in], "") + " where false",
    )
    queries = [*first, *(_form_query(source, contract, file) for contract, file in forms)]
    return "create temp view staged_forms as " + " union all by name ".join(queries)


def _offered_variables(contracts: list[Contract]) -> pl.DataFrame:
    schema = {"source_table": str, "rank": int, "position": int, "variable": str, "label": str}
    rows = [
        (contract.name, contract.rank, position, *variable[:4])
        for contract in contracts
        for position, variable in enumerate(contract.variables, start=1)
    ]
    return pl.DataFrame(rows, schema={**schema, "unit": str, "by_pipeline": bool}, orient="row")


def _everyone(frames: list[pl.DataFrame]) -> pl.DataFrame:
    ids = pl.concat([rows.lazy().select(pl.col("^(participant_id|ptid)$")) for rows in frames])
    return ids.group_by("participant_id").agg(pl.all().min()).collect()


def stage(
    connection: duckdb.DuckDBPyConnection, source: Source, tables: Mapping[str, Loaded]
) -> None:
    """Fill the core tables."""
    scripts = _scripts(source)
    contracts = {name: table.contract for name, table in tables.items() if table.contract}
    files = {name: table.file.name for name, table in tables.items()}
    forms = [
        (contracts[name], file)
        for name, file in files.items()
        if name in contracts and (contracts[name].variables or name == source.diagnoses_in)
    ]
    helpers = {
        "loaded": pl.DataFrame({"name": list(files), "file": list(files.values())}),
        "everyone": _everyone([tables[name].rows for name in contracts]),
        "offered_variables": _offered_variables([contract for contract, _ in forms]),
    }
    for name, rows in helpers.items():
        put(connection, f"create temp table {name} as", rows)
    macros = [name for name, text in scripts.items() if "create temp macro" in text]
    connection.execute("".join(scripts[name] for name in macros))
    connection.execute(_staged_forms(source, forms))
    for name, text in scripts.items():
        if name not in macros:
            connection.execute(text)
