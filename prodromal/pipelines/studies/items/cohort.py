"""Reads an item study's assessments from the warehouse. The SQL decides who is in."""

from typing import NamedTuple

import duckdb
import polars as pl

from prodromal.errors import InputError, abridged, near_matches
from prodromal.pipelines.quoting import identifier, literal
from prodromal.pipelines.studies.items.settings import CohortSettings, ItemsStudy
from prodromal.pipelines.studies.job import Job
from prodromal.pipelines.studies.own_sql import NUMBER_TYPES, column_types, own_relation, sql_reason

MAX_ROWS = 500_000
# Far beyond any test's score, and small enough for sums of millionths to be exact.
MAX_SCORE = 1e7


class Step(NamedTuple):
    criterion: str
    excluded: int
    remaining: int
    assessments_excluded: int
    assessments_remaining: int


class Cohort(NamedTuple):
    """`rows` has participant_id, date, unit (who is never split), and a column per target.

    `scores` has the same rows' items, of which the user's own SQL scored those in `rescored`.
    `eligible` is `rows` and those left out only for lacking an item, which are `incomplete`.
    """

    rows: pl.DataFrame
    scores: pl.DataFrame
    eligible: pl.DataFrame
    targets: list[str]
    flow: list[Step]
    rescored: list[str]


def read_cohort(job: Job, study: ItemsStudy, name: str) -> Cohort:
    settings, place = study.cohorts[name], f"cohorts.{name}"
    try:
        cohort = (_staged if settings.stage else _own)(job, study, settings, place)
    except duckdb.Error as error:
        raise InputError(f"{place} cannot be read. {sql_reason(error)}") from None
    for scores in cohort.scores:
        if (scores.abs() > MAX_SCORE).any():
            raise InputError(
                f"{place}: {scores.name} has scores beyond {MAX_SCORE:,.0f}. Rescale it in a query."
            )
    return cohort


def item_list(job: Job, study: ItemsStudy) -> str:
    """The items as a SQL list for the macros, once the release is known to have both."""
    job.release.require("item_screening", "the item cohorts were added")
    _require_variables(job, list(study.items))
    return f"[{', '.join(literal(item.lower()) for item in study.items)}]"


def _require_variables(job: Job, items: list[str]) -> None:
    known = job.release.labels
    absent = [item for item in items if item.lower() not in known]
    if not absent:
        return
    tables = {table.name: table.file for table in job.release.tables}
    has_items = tables.keys() & {"adas", "adas_adnigo23", "adasscores"}
    if job.release.source == "adni" and absent[0].startswith("adas_") and not has_items:
        found = "This release has no ADAS table with items."
        if "adas_totals" in tables:
            found = f"{tables['adas_totals']} holds totals only, as ADNI's did in late 2025."
        raise InputError(
            f"{found} The study needs each item's score. Fetch ADAS again (Study Files > "
            "Assessments), check that it has the columns Q1SCORE to Q13SCORE, and ingest it. "
            "ADASSCORES and ADAS_ADNIGO23 from a download up to April 2025 also have the items."
        )
    raise InputError(
        f"items: this release has no variable {absent[0]} (items absent: {len(absent)})."
        f"{near_matches(absent[0], known)} "
        '`prodromal sql "from variables"` lists those that it has.'
    )


def _fetch(connection: duckdb.DuckDBPyConnection, query: str, place: str) -> pl.DataFrame:
    rows: pl.DataFrame = connection.sql(query).limit(MAX_ROWS + 1).pl()
    if rows.height > MAX_ROWS:
        raise InputError(f"{place} has over {MAX_ROWS:,} assessments. Select fewer in a query.")
    return rows.sort("participant_id", "date")


def _staged(job: Job, study: ItemsStudy, settings: CohortSettings, place: str) -> Cohort:
    connection, days = job.connection, settings.days
    given = {"stage": settings.stage, "progressors_only": study.progressors_only, **days}
    arguments = "".join(f", {name} := {value!r}" for name, value in given.items())
    connection.execute(
        "create or replace temp table screened as "
        f"from item_screening(items := {item_list(job, study)}{arguments})"
    )
    flow = connection.sql("select * exclude (step) from item_flow('screened')").fetchall()
    columns = (
        "participant_id, date, participant_id as unit, "
        "screened.progressed as same_visit, screened.next_progressed as next_visit"
    )
    scores = _scores(study, {item: f"scores[{literal(item.lower())}]" for item in study.items})
    found = _fetch(
        connection, f"select {columns}, {scores} from screened where exclusion is null", place
    )
    # A row has only its first exclusion, which for an incomplete one hides whether it has others.
    eligible = _fetch(
        connection,
        f"""
        with assessed as (select participant_id, date, total, diagnosis_date from screened)
        select {columns}, screened.total is null as incomplete
        from screened
        join item_labels(
            'assessed', {given["stage"]!r}, {days["diagnosis_days"]}, {days["next_days"]}
        ) as labelled using (participant_id, date)
        where exclusion is distinct from criteria[1]
            and days_since_first_diagnosis <= {days["last_day"]}
            and not labelled.is_reversion and labelled.is_after_progression is not true""",
        place,
    )
    targets = ["same_visit", "next_visit"] if study.next_visit else ["same_visit"]
    return Cohort(*_apart(found), eligible, targets, [Step(*step) for step in flow], [])


def _apart(found: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    return found.drop("scores"), found["scores"].struct.unnest()


def _scores(study: ItemsStudy, sources: dict[str, str]) -> str:
    """One struct of the items, so that no item's name can meet another column's."""
    fields = ", ".join(f"{literal(item)}: {sources[item]}::double" for item in study.items)
    return f"{{{fields}}} as scores"


def _own(job: Job, study: ItemsStudy, settings: CohortSettings, place: str) -> Cohort:
    """Items are the relation's own columns, or else what was measured on each row's date."""
    columns = _copy(job.connection, study, settings, place)
    measured = [item for item in study.items if item.lower() not in columns]
    if measured and "date" not in columns:
        raise InputError(
            f"{place} has no column {abridged(measured)}. Add the items as columns, or add `date` "
            "to take those measured on that day."
        )
    _require_variables(job, measured)
    outcome = identifier(settings.outcome)
    _check(job.connection, study, settings, columns, place)
    sources = {
        item: f"measured.scores[{literal(item.lower())}]"
        if item in measured
        else f"own.{identifier(item)}"
        for item in study.items
    }
    found = _fetch(
        job.connection,
        f"""
        with measured as (
            select participant_id, date, map(list(variable), list(value)) as scores
            from measurements
            where variable in ({", ".join(literal(item.lower()) for item in study.items)})
            group by all
        )
        select
            own.participant_id::varchar as participant_id, own.date::date as date,
            {_unit(job, columns)}::varchar as unit, own.{outcome}::integer as outcome,
            {_scores(study, sources)}
        from own_items as own
        left join measured
            on own.participant_id::varchar = measured.participant_id
            and own.date::date = measured.date""",
        place,
    )
    complete = pl.all_horizontal(pl.col("scores").struct.unnest().is_finite())
    eligible = found.select(pl.exclude("scores"), incomplete=~complete.fill_null(False))
    flow = [Step(f"In {settings.origin}", 0, found["participant_id"].n_unique(), 0, found.height)]
    for criterion, passes in (
        ("No assessment with every item", complete),
        ("Outcome not known", pl.col("outcome").is_not_null()),
    ):
        found, before = found.filter(passes), flow[-1]
        people, rows = found["participant_id"].n_unique(), found.height
        lost = before.assessments_remaining - rows
        flow.append(Step(criterion, before.remaining - people, people, lost, rows))
    rescored = [item for item in study.items if item not in measured]
    return Cohort(*_apart(found), eligible, ["outcome"], flow, rescored)


def _unit(job: Job, columns: set[str]) -> str:
    """Who is never split between folds: a household where there is one, else the participant."""
    if "household_id" in columns:
        return "own.household_id"
    if "respondents" not in job.release.relations:
        return "own.participant_id"
    return """coalesce(
        (select household_id from respondents where participant_id = own.participant_id::varchar),
        own.participant_id::varchar
    )"""


def _copy(
    connection: duckdb.DuckDBPyConnection, study: ItemsStudy, settings: CohortSettings, place: str
) -> set[str]:
    """Copy the user's relation to `own_items`, so that it runs once, and return its columns."""
    relation = own_relation(connection, settings.view, settings.query)
    needed = ["participant_id", settings.outcome.lower()]
    types = column_types(relation, needed, place)
    for name in (needed[-1], *map(str.lower, study.items)):
        if types.get(name, "double") not in NUMBER_TYPES:
            raise InputError(f"{place}: {name} has type {types[name]} but must be a number.")
    dated = "*" if "date" in types else "*, null::date as date"
    relation.limit(MAX_ROWS + 1).query(
        "given_items", f"create or replace temp table own_items as select {dated} from given_items"
    )
    return set(types)


def _check(
    connection: duckdb.DuckDBPyConnection,
    study: ItemsStudy,
    settings: CohortSettings,
    columns: set[str],
    place: str,
) -> None:
    outcome = settings.outcome.lower()
    rules = [
        (
            "participant_id",
            "participant_id::varchar in (select participant_id from participants)",
            "that of a participant in the warehouse",
        ),
        ("date", "isfinite(try_cast(date::varchar as date))", "a date"),
        (
            "participant_id",
            "count(*) over (partition by participant_id, try_cast(date::varchar as date)) = 1",
            "in one row only for each date",
        ),
        (outcome, f"coalesce({identifier(outcome)}::double in (0, 1), true)", "0, 1 or null"),
        (
            "household_id",
            "household_id is not null "
            "and count(distinct household_id) over (partition by participant_id) = 1",
            "given, and the same in all of a participant's rows",
        ),
        (
            "outcome_date",
            "coalesce(outcome_date::date >= date::date, true)",
            "no earlier than date, or the items would come after the outcome",
        ),
        *(
            (
                f"{item.lower()}_date",
                f"coalesce({identifier(f'{item}_date')}::date <= date::date, true)",
                f"no later than date, or {item} would come from the future",
            )
            for item in study.items
        ),
    ]
    for column, condition, expectation in (rule for rule in rules if rule[0] in columns):
        broken = connection.sql(
            f"select participant_id, {identifier(column)}::varchar, {condition} as sound "
            "from own_items order by all"
        ).filter("sound is not true")
        for person, value, _ in broken.limit(1).fetchall():
            whose = "" if column == "participant_id" else f" for participant {person}"
            raise InputError(
                f"{place}: {column} is {value or 'missing'}{whose} but must be {expectation} "
                f"(rows affected: {len(broken):,})."
            )
