"""Gives every table, view, macro and column of a release its comment."""

import re
from collections.abc import Iterator, Mapping
from functools import cache

import duckdb

from prodromal.pipelines.ingest.sql_files import SQL, opening_comment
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


def comment_on_contract(
    connection: duckdb.DuckDBPyConnection, name: str, contract: Contract
) -> None:
    """Comment on a table of the `source` schema."""
    connection.execute(";".join(_source_comments(name, contract)))


def comment_on_raw(connection: duckdb.DuckDBPyConnection, name: str, file: str) -> None:
    """Comment on a table of the `raw` schema."""
    about = f"{file} as unchecked text, with participant_id and source_line."
    connection.execute(f"comment on table {source_relation(name)} is {literal(about)}")


def create_with_comments(
    connection: duckdb.DuckDBPyConnection,
    scripts: Mapping[str, str],
    own_meanings: Mapping[str, str] | None = None,
) -> None:
    """Create the table, view or macro of each script, with its opening comment and its columns'."""
    connection.execute("".join(scripts.values()))
    statements = []
    for name, text in scripts.items():
        kind = re.findall(r"^create (\w+)", text, re.MULTILINE)[0]
        entry = "macro table" if kind == "macro" and " as table" in text else kind
        statements.append(f"comment on {entry} {name} is {literal(opening_comment(text))}")
    columns = connection.sql(
        "select table_name, list(column_name) from duckdb_columns() where not internal "
        "and database_name = current_database() and schema_name = 'main' group by table_name"
    )
    own = own_meanings or {}
    for relation, names in columns.fetchall():
        if relation in scripts:
            meanings = {name: own.get(name) or describe_column(relation, name) for name in names}
            statements += _column_comments(relation, meanings)
    connection.execute(";".join(statements))
