"""Decides when bad values are too many, and says what is wrong in words."""

from collections.abc import Mapping

import polars as pl

VIOLATIONS = pl.Schema(
    {
        "line": pl.Int32(),
        "participant_id": pl.String(),
        "column_name": pl.String(),
        "value": pl.String(),
        "reason": pl.String(),
        "row_set_aside": pl.Boolean(),
    }
)

# Real downloads hold a few impossible values. More than this is a changed or damaged file.
MAX_SHARE_OF_ROWS = 0.02
# A rarely filled column can be wholly unreadable within that share, so it has a limit of its own.
MAX_SHARE_OF_COLUMN = 0.2
FEW_VALUES = 4

_MAX_SENTENCES = 20


def too_many(violations: pl.DataFrame, rows_read: int, filled: Mapping[str, int]) -> str | None:
    """Which limit the violations pass, in words."""
    affected = violations["line"].n_unique()
    if affected > MAX_SHARE_OF_ROWS * rows_read:
        return (
            f"{affected} of {rows_read} rows have a bad value; "
            f"at most {MAX_SHARE_OF_ROWS:.0%} can go to quarantine"
        )
    for name, count in violations["column_name"].drop_nulls().value_counts(sort=True).iter_rows():
        if count > max(FEW_VALUES, MAX_SHARE_OF_COLUMN * filled[name]):
            return (
                f"{count} of the {filled[name]} values of {name} are bad; "
                f"at most {MAX_SHARE_OF_COLUMN:.0%} of a column can go to quarantine"
            )
    return None


def describe(file: str, violations: pl.DataFrame) -> list[str]:
    """A sentence for each column with violations: the first of them, and how many there are."""
    firsts = violations.group_by("column_name", maintain_order=True).agg(
        pl.col("line", "value", "reason").first(), pl.len()
    )
    sentences = []
    for column, line, value, reason, count in firsts.head(_MAX_SENTENCES).iter_rows():
        if column is not None:
            shown = repr(value if len(value) <= 60 else value[:57] + "...") if value else "empty"
            reason = (
                f"{column} is {shown} {'but' if reason.startswith('must') else 'which'} {reason}"
            )
        sentences.append(
            f"{file}, line {line}: {reason} ({count} {'row' if count == 1 else 'rows'} affected)."
        )
    if firsts.height > _MAX_SENTENCES:
        sentences.append(f"{file}: {firsts.height - _MAX_SENTENCES} more columns have bad values.")
    return sentences
