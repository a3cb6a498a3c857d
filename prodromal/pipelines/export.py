"""Writes query results and tables to files that are safe to open in a spreadsheet."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import duckdb

from prodromal.pipelines.quoting import identifier, literal

if TYPE_CHECKING:
    import polars as pl

# A spreadsheet runs text that starts like this as a formula, unless a quote mark leads it.
_FORMULA_START = "=+-@\t\r"


def _inert(column: str) -> str:
    text = f"({identifier(column)}::varchar)"
    return (
        f"if({text}[1] in {literal(list(_FORMULA_START))} and try_cast({text} as double) is null, "
        f"'''' || {text}, {text})"
    )


def write_relation_csv(relation: duckdb.DuckDBPyRelation, path: Path) -> None:
    """Write a query's rows as CSV. Text that would run as a formula gets a leading quote mark."""
    relation = relation.select("*")  # Makes repeated column names distinct.
    columns = [
        f"{_inert(name) if kind.id in ('varchar', 'enum') else identifier(name)} "
        f"as {identifier(chr(39) + name if name[0] in _FORMULA_START else name)}"
        for name, kind in zip(relation.columns, relation.types, strict=True)
    ]
    relation.select(", ".join(columns)).write_csv(str(path), compression="none")


def write_csv(frame: "pl.DataFrame", path: Path) -> None:
    """Write a frame as `write_relation_csv` writes a query."""
    with _engine().cursor() as connection:
        write_relation_csv(connection.from_arrow(frame.to_arrow()), path)


@cache
def _engine() -> duckdb.DuckDBPyConnection:
    """Starting one takes longer than writing a report's table."""
    return duckdb.connect()


def _with_finite_numbers(relation: duckdb.DuckDBPyRelation) -> duckdb.DuckDBPyRelation:
    """JSON has no NaN or infinity, so they become null."""
    columns = [
        f"if(isfinite({name}), {name}, null) as {name}" if kind.id in ("float", "double") else name
        for name, kind in zip(map(identifier, relation.columns), relation.types, strict=True)
    ]
    return relation.select(", ".join(columns))


def write_relation(relation: duckdb.DuckDBPyRelation, path: Path, format: str) -> None:
    """Write a query's rows as `csv`, `parquet`, or `json` (an array of objects)."""
    if format == "csv":
        write_relation_csv(relation, path)
    else:
        options = "format json, array true" if format == "json" else "format parquet"
        if format == "json":
            relation = _with_finite_numbers(relation.select("*"))
        relation.query("exported", f"copy exported to {literal(str(path))} ({options})")
