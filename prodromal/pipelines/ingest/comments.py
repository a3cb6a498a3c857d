"""Gives every table, view, macro and column of a release its comment."""

import re
from collections.abc import Iterator, Mapping
from functools import cache

import duckdb

from prodromal.pipelines.ingest.loading import Loaded
from prodromal.pipelines.ingest.sql_files import SQL, opening_comment, sql_files
from prodromal.pipelines.quoting import identifier, literal, source_relation
from prodromal.schemas.contracts import Contract, read_yaml


@cache
def glossary() -> dict[str, str]:
    """What each column of the core tables and cohort views means, by name or `relation.name`."""
    terms: dict[str, str] = read_yaml(SQL / "glossary.yaml")
    return terms


def describe_column(relation: str, column: str) -> str | None:
    """The meaning of a built-in column."""
    terms = glossary()
    if known := terms.get(f"{relation}.{column}", terms.get(column)):
        return known
    anchored = re.fullmatch(r"(\w+?)_(date|offset_days)", column)
    if anchored and anchored[1] in terms:
        return terms[f"anchored {anchored[2]}"].format(anchored[1])
    return None


def _column_comments(relation: str, meanings: Mapping[str, str | None]) -> Iterator[str]:
    for column, meaning in meanings.items():
        yield f"comment on column {relation}.{identifier(column)} is {literal(meaning)}"


def _source_comments(name: str, contract: Contract) -> Iterator[str]:
    relation = source_relation(name)
    about = (
        f"{contract.title}: the rows that passed their contract, with the columns that are read."
    )
    yield f"comment on table {relation} is {literal(about)}"
    meanings = {"source_line": glossary()["source_line"]}
    for column in contract.columns:
        meanings[column.name] = f"From {' or '.join(column.headers)}: {column.expected}."
        if column.type == "censored":
            meanings[f"{column.name}_limit"] = glossary()["assay_limit"]
    yield from _column_comments(relation, meanings)


def add_comments(
    connection: duckdb.DuckDBPyConnection,
    contracts: Mapping[str, Contract],
    tables: Mapping[str, Loaded],
    variable_columns: Mapping[str, str],
) -> None:
    """Comment on a release. `variable_columns` describes the variables' columns in visits_wide."""
    statements = []
    for kind, folder in (("table", "core"), ("macro", "macros"), ("view", "cohorts")):
        for name, text in sql_files(folder).items():
            entry = "macro table" if kind == "macro" and " as table" in text else kind
            statements.append(f"comment on {entry} {name} is {literal(opening_comment(text))}")
    columns = connection.sql(
        "select table_name, list(column_name) from duckdb_columns() where not internal "
        "and database_name = current_database() and schema_name = 'main' group by table_name"
    )
    for relation, names in columns.fetchall():
        own = variable_columns if relation == "visits_wide" else {}
        meanings = {name: own.get(name) or describe_column(relation, name) for name in names}
        statements += _column_comments(relation, meanings)
    for name, contract in contracts.items():
        statements += _source_comments(name, contract)
    for name, table in tables.items():
        if table.header and not table.contract:
            about = f"{table.file.name} as unchecked text, with participant_id and source_line."
            statements.append(f"comment on table {source_relation(name)} is {literal(about)}")
    connection.execute(";\n".join(statements))
