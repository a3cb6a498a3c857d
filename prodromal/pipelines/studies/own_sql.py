"""Opens the view or query with which a study file defines a cohort of its own."""

from collections.abc import Sequence

import duckdb

from prodromal.errors import InputError, near_matches
from prodromal.pipelines.quoting import identifier

_WHOLE = ("tinyint", "smallint", "integer", "bigint", "hugeint")
NUMBER_TYPES = {*_WHOLE, *(f"u{kind}" for kind in _WHOLE), "boolean", "float", "double", "decimal"}


def own_relation(
    connection: duckdb.DuckDBPyConnection, view: str | None, query: str | None
) -> duckdb.DuckDBPyRelation:
    if view is not None:
        names = [name.lower() for (name,) in connection.sql("show tables").fetchall()]
        if view.lower() not in names:
            raise InputError(
                f"The release has no view called {view!r}.{near_matches(view, names)} A new file "
                "in the warehouse's views folder takes effect after `prodromal rebuild`."
            )
        return connection.sql(f"from {identifier(view)}")
    statements = connection.extract_statements(query or "")
    if [statement.type for statement in statements] != [duckdb.StatementType.SELECT]:
        raise InputError("The cohort's query must be one SELECT statement.")
    return connection.sql(statements[0])


def column_types(
    relation: duckdb.DuckDBPyRelation, needed: Sequence[str], place: str
) -> dict[str, str]:
    """Each column's type by its name in lower case, once all of `needed` are seen to be there."""
    types = {n.lower(): str(t.id) for n, t in zip(relation.columns, relation.types, strict=True)}
    if len(types) < len(relation.columns):
        raise InputError(f"{place} has two columns of one name. Rename or drop one.")
    for name in needed:
        if name not in types:
            hint = near_matches(name, set(types) - set(needed))
            raise InputError(f"{place} has no column {name}.{hint} It needs {', '.join(needed)}.")
    return types


def sql_reason(error: duckdb.Error) -> str:
    """DuckDB's complaint on one line, without its echo of the query."""
    return str(error).split("\n\n")[0].replace("\n", " ")
