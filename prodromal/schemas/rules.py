"""A contract's ranges and codes: as Polars expressions and as a Pandera schema."""

from datetime import date
from typing import TYPE_CHECKING

import polars as pl

from prodromal.schemas.cells import DTYPES
from prodromal.schemas.contracts import Column, Contract

if TYPE_CHECKING:
    from pandera.polars import DataFrameSchema


def allowed(column: Column, value: pl.Expr, today: date) -> pl.Expr | None:
    """Whether a typed value is possible, or None for a column in which any is."""
    if column.range:
        # A range with no upper end is one of dates, which cannot lie in the future.
        low, high = column.range
        within = value.is_between(low, today if high is None else high)
        return within | value.is_in(column.codes) if column.codes else within
    if column.codes:
        return value.is_in(column.codes)
    if column.values and DTYPES[column.type].is_numeric():
        return pl.any_horizontal(value == choice for choice in column.values)
    return None


def stored_dtypes(contract: Contract) -> dict[str, pl.DataType]:
    """The columns of a checked table."""
    dtypes: dict[str, pl.DataType] = {}
    for column in contract.columns:
        # An id is text everywhere, so that it joins across sources and is never summed.
        dtypes[column.name] = pl.String() if column.type == "serial" else DTYPES[column.type]
        if column.type == "censored":
            dtypes[f"{column.name}_limit"] = pl.String()
    return dtypes | {"source_line": pl.Int32()}


def pandera_schema(contract: Contract, today: date | None = None) -> "DataFrameSchema":
    """The schema that a table's rows meet once its bad values are in quarantine."""
    # Pandera takes half a second to import, which an ingest that finds no change is spared.
    import pandera.polars as pa

    rules = [
        rule
        for column in contract.columns
        if (rule := allowed(column, pl.col(column.name), today or date.max)) is not None
    ]
    # One check over the frame: a check per column costs ten times as much.
    within_contract = pa.Check(
        lambda data: data.lazyframe.select(pl.all_horizontal(rules).fill_null(True)),
        name="within_contract",
    )
    return pa.DataFrameSchema(
        {
            name: pa.Column(dtype, nullable=name not in ("participant_id", "source_line"))
            for name, dtype in stored_dtypes(contract).items()
        },
        checks=[within_contract] if rules else [],
        strict=True,
        name=contract.name,
    )
