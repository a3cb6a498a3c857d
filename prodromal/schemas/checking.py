"""Checks a table's text against its contract: typed rows, and every value that broke it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date

import polars as pl

from prodromal.schemas.cells import NO_VALUE, Cells, read_cells
from prodromal.schemas.codes import Question
from prodromal.schemas.contracts import ANY_NUMBER, Column, Contract, Variable
from prodromal.schemas.rules import allowed, pandera_schema, stored_dtypes
from prodromal.schemas.violations import VIOLATIONS

_NUMERAL = re.compile(r"[\s(<>=≤≥-]*\d+([.,]\d+)?[\s)%-]*")


@dataclass(frozen=True)
class Checked:
    """A table after its check."""

    # With `open_columns`, the contract as the file's own numeric columns complete it.
    contract: Contract
    rows: pl.DataFrame
    violations: pl.DataFrame
    # How many cells each header with a violation has filled.
    filled: dict[str, int]
    # In a survey, what each column's codes mean.
    questions: Sequence[Question] = ()


def _completed(contract: Contract, text: pl.DataFrame, points_are_decimal: bool) -> Contract:
    """Add a variable for each further column that mostly holds numbers."""
    candidates = [
        Column(name.lower(), (name,), range=ANY_NUMBER) for name in contract.unknown(text.columns)
    ]
    found = []
    for cells in read_cells(text, candidates, points_are_decimal=points_are_decimal):
        # Text such as 1,234 or >1700 counts as a number, so that it is reported and not dropped.
        numerals = [c for c, doubt in cells.unreadable.items() if doubt or _NUMERAL.fullmatch(c)]
        words = [*cells.unreadable.keys() - numerals]
        column = text[cells.header]
        if cells.values.count() + column.is_in(numerals).sum() > column.is_in(words).sum():
            found.append(cells.column)
    variables = [Variable(c.name, c.name, None, False, c.name, None) for c in found]
    return replace(contract, columns=(*contract.columns, *found), variables=tuple(variables))


def _violations(
    cells: Cells, text: pl.Series, bad: pl.Series, lines: pl.Series, whole_row: bool
) -> pl.DataFrame:
    shown = text.filter(bad).fill_null("")
    expectation = f"must be {cells.column.expected}"
    doubts = {cell: doubt for cell, doubt in cells.unreadable.items() if doubt}
    return pl.DataFrame({"line": lines.filter(bad), "value": shown}).with_columns(
        column_name=pl.lit(cells.header),
        reason=pl.col("value").replace_strict(doubts, default=expectation, return_dtype=pl.String),
        row_set_aside=pl.lit(whole_row),
    )


def check(
    contract: Contract,
    text: pl.DataFrame,
    lines: pl.Series,
    *,
    today: date,
    points_are_decimal: bool = True,
) -> Checked:
    """Type and check `text`, whose columns are named by upper-case headers.

    A bad value sets its row aside, since it casts doubt on the whole form. In a table of
    `independent_values` only the value goes, unless its column is `essential`.
    """
    if contract.open_columns:
        contract = _completed(contract, text, points_are_decimal)
    typed = read_cells(text, contract.columns, points_are_decimal=points_are_decimal)
    rules = {
        cells.values.name: rule
        for cells in typed
        if (rule := allowed(cells.column, pl.col(cells.values.name), today)) is not None
    }
    impossible = pl.DataFrame([cells.values for cells in typed]).select(
        (~rule).fill_null(False).alias(name) for name, rule in rules.items()
    )

    columns: dict[str, pl.Series] = {}
    found, filled = [], {}
    for cells in typed:
        column, source, values = cells.column, text[cells.header], cells.values
        flaws = []
        if values.name in rules and impossible[values.name].any():
            flaws.append(impossible[values.name])
        if cells.unreadable:
            flaws.append(source.is_in(list(cells.unreadable)).fill_null(False))
        if column.name == "participant_id" and values.has_nulls():
            flaws.append(values.is_null())
        if flaws:
            bad = pl.select(pl.any_horizontal(flaws)).to_series()
            values = values.set(bad, None)
            if not column.lenient:
                whole_row = column.essential or not contract.independent_values
                found.append(_violations(cells, source, bad, lines, whole_row))
                given = ~source.str.strip_chars().str.to_uppercase().is_in(NO_VALUE)
                filled[cells.header] = int((given.fill_null(False) | bad).sum())
        if column.type == "censored":
            sign = source.str.strip_chars().str.head(1)
            side = sign.replace_strict({"<": "below", ">": "above"}, default=None)
            columns.setdefault(f"{column.name}_limit", side)
        earlier = columns.get(column.name)
        columns[column.name] = values if earlier is None else earlier.fill_null(values)

    columns["source_line"] = lines
    rows = pl.DataFrame(
        {
            name: columns[name].cast(dtype)
            if name in columns
            else pl.Series(dtype=dtype).extend_constant(None, text.height)
            for name, dtype in stored_dtypes(contract).items()
        }
    )
    violations = pl.DataFrame(schema=VIOLATIONS)
    if found:
        owners = rows.select("participant_id", line="source_line")
        violations = pl.concat(found).join(owners, on="line").select(*VIOLATIONS).sort("line")
        spoiled = violations.filter("row_set_aside")["line"]
        rows = rows.filter(~pl.col("source_line").is_in(spoiled.implode()))
    return Checked(contract, pandera_schema(contract, today).validate(rows), violations, filled)
