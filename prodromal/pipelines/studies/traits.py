"""Keeps a trait from a model until it is recorded: being genotyped later tells of the future."""

from duckdb import DuckDBPyConnection, DuckDBPyRelation

from prodromal.pipelines.quoting import identifier, literal
from prodromal.pipelines.studies.release import Release

# Columns that are worked out from a trait of another name.
_TRAIT_BEHIND = {"apoe4_carrier": "apoe4"}
_ON_SOME_ROWS = """
select participant_id, trait
from (
    select participant_id, count(*) as lines, count(columns('^(age|female|education|apoe4|site)$'))
    from source.visits
    where participant_id in (select participant_id from main.visits)
    group by participant_id
) unpivot (filled for trait in (columns(* exclude (participant_id, lines))))
where 0 < filled and filled < lines and trait in {wanted}
"""


def known_traits(
    connection: DuckDBPyConnection, release: Release, rows: DuckDBPyRelation, day: str
) -> DuckDBPyRelation:
    """`rows` in any order, each trait null unless recorded on or before `day`, a SQL expression.

    Only a `visits` warehouse dates its traits. A trait that nobody in `rows` had recorded too late
    is left as it is, since a user's SQL may have filled its gaps or found it elsewhere.
    """
    if release.source != "visits":
        return rows
    if not _may_be_late(connection, release, rows.columns):
        return rows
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


def _may_be_late(connection: DuckDBPyConnection, release: Release, columns: list[str]) -> bool:
    """Whether a trait is on only some of a person's rows. The release must then have dated it."""
    wanted = [_TRAIT_BEHIND.get(name, name) for name in columns]
    partial = connection.sql(_ON_SOME_ROWS.format(wanted=literal(wanted)))
    if not partial.limit(1).fetchall():
        return False
    release.require("trait_dates", "traits had dates")
    undated = partial.join(connection.table("trait_dates"), "participant_id, trait", "anti")
    if found := undated.select("trait").order("trait").limit(1).fetchall():
        raise release.outdated(f"every record of {found[0][0]} had a date")
    return True


def _recorded_by(trait: str, day: str) -> str:
    return f"""exists (
        from trait_dates as recorded
        where recorded.participant_id = person.participant_id
            and recorded.trait = {literal(trait)}
            and recorded.date <= {day}
    )"""
