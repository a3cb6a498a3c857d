"""Quoting for the places where SQL takes no parameters, so that users' text stays text."""

import math
from collections.abc import Sequence

Literal = str | int | float | bool | None


def identifier(name: str) -> str:
    """`name` as a quoted SQL identifier."""
    return '"' + name.replace('"', '""') + '"'


def literal(value: Literal | Sequence[Literal]) -> str:
    """`value` as a SQL literal."""
    if value is None:
        return "null"
    if isinstance(value, str):
        return "'" + value.replace("'", "''") + "'"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        return str(value) if math.isfinite(value) else f"'{value}'::double"
    return "[" + ", ".join(literal(item) for item in value) + "]"


def source_relation(table: str) -> str:
    """Where a release keeps a source table: `raw.x` is in schema raw, any other in `source`."""
    schema, _, name = table.rpartition(".")
    return f"{schema or 'source'}.{identifier(name)}"
