"""Keeps a trait from a model until it is recorded: being genotyped later tells of the future."""

from duckdb import DuckDBPyConnection, DuckDBPyRelation

from prodromal.pipelines.quoting import identifier, literal
from prodromal.pipelines.studies.release import Release

# Columns that are worked out from a trait of another name.
_TRAIT_BEHIND = {"apoe4_carrier": "apoe4"}


def known_traits(
    connection: DuckDBPyConnection, release: Release, rows: DuckDBPyRelation, day: str
) -> DuckDBPyRelation:
    """`rows` in any order, each trait null unless recorded on or before `day`, a SQL expression.

    Only a `visits` warehouse dates its traits. A trait that nobody in `rows` had recorded too late
    is left as it is, since a user's SQL may have filled its gaps or found it elsewhere.
    """
    if release.source != "visits":
        return rows
    release.require("trait_dates", "traits had dates")
    rows = rows.set_alias("person")
    dated = rows.join(connection.table("trait_dates").set_alias("recorded"), "participant_id")
    found = dated.filter(f"recorded.date > {day}").select("recorded.trait").distinct()
    late = {trait for (trait,) in found.fetchall()}
    blanked = [
        f"case when {_recorded_by(trait, day)} then {identifier(name)} end as {identifier(name)}"
        for name in rows.columns
        if (trait := _TRAIT_BEHIND.get(name, name)) in late
    ]
    return rows.select(f"* replace ({', '.join(blanked)})") if blanked else rows


def _recorded_by(trait: str, day: str) -> str:
    return f"""exists (
        from trait_dates as recorded
        where recorded.participant_id = person.participant_id
            and recorded.trait = {literal(trait)}
            and recorded.date <= {day}
    )"""
