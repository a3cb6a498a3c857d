"""Checks a user's own view or query, and completes it with the columns that a study reads."""

from uuid import uuid4

import duckdb

from prodromal.errors import InputError
from prodromal.pipelines.quoting import identifier, literal
from prodromal.pipelines.studies.own_sql import NUMBER_TYPES, column_types, own_relation, sql_reason
from prodromal.pipelines.studies.survival.cohort_settings import CohortSettings

WINDOW_DAYS = 180

_DATE_TYPES = {"date", "timestamp", "timestamp_s", "timestamp_ms", "timestamp_ns"}

_PERSON = ("participant_id", "landmark_date")
_OUTCOME = ("event", "time_days")
_COMPETING = ("competing_status", "competing_days")
_DATES = ("landmark_date", "entry_date", "window_end", "last_event_free_date")
# Worked out here, whatever the relation holds under these names.
_DERIVED = ("window_start", "window_end", "end_date", "criteria", "exclusion")

_DEFAULTS = {
    "entry_date": "own.landmark_date",
    "event": "null::integer",
    "time_days": "null::integer",
    "competing_status": "own.event",
    "competing_days": "own.time_days",
    "last_event_free_date": "null::date",
    "event_diagnosis": "null::varchar",
    "age": "years_between(participants.birth_date, own.landmark_date)",
    "apoe4_carrier": "(participants.apoe4 > 0)::integer",
    **{
        trait: f"participants.{trait}"
        for trait in ("female", "education", "apoe4", "race", "ethnicity", "site", "phase")
    },
}

# For each column, what every row must satisfy, in SQL and in words.
_RULES = [
    (
        "participant_id",
        "participant_id in (select participant_id from participants)",
        "that of a participant in the warehouse",
    ),
    (
        "participant_id",
        "count(*) over (partition by participant_id) = 1",
        "in one row only. Keep one landmark for each participant",
    ),
    ("landmark_date", "isfinite(landmark_date)", "a date"),
    (
        "entry_date",
        "isfinite(entry_date) and entry_date <= landmark_date",
        "no later than landmark_date",
    ),
    (
        "window_end",
        "coalesce(window_end <= landmark_date, true)",
        "no later than landmark_date, or predictors would come from during follow-up",
    ),
    ("event", "event in (0, 1)", "0 (censored) or 1"),
    (
        "time_days",
        "time_days between 0 and 50000 and time_days = round(time_days)",
        "a whole number of days since landmark_date, from 0 to 50,000",
    ),
    (
        "time_days",
        "time_days > 0 or event = 0",
        "above 0 for an event. Leave out people who had it by their landmark",
    ),
    (
        "competing_status",
        "competing_status in (0, 1, 2) and (competing_status = 1) = (event = 1)",
        "1 where event is 1, and otherwise 0 (censored) or 2 (death)",
    ),
    (
        "competing_days",
        "competing_days between 0 and 50000 and (event = 0 or competing_days = time_days)",
        "0 to 50,000, and equal to time_days for an event",
    ),
    (
        "last_event_free_date",
        "event = 0 or last_event_free_date - landmark_date between 0 and time_days",
        "from landmark_date to the day of the event",
    ),
]


class OwnCohort:
    """A user's relation, copied once so that every analysis sees the same rows.

    With `followed` false the outcome is neither needed nor read, as for people yet to be seen.
    """

    def __init__(
        self, connection: duckdb.DuckDBPyConnection, settings: CohortSettings, *, followed: bool
    ) -> None:
        self._connection, self._origin = connection, settings.origin
        self._place = f"The cohort from {settings.origin}"
        self._table = f"own_{uuid4().hex}"
        try:
            relation = own_relation(connection, settings.view, settings.query)
            self.columns = self._copy(relation, followed)
        except duckdb.Error as error:
            raise InputError(f"{self._place} cannot be read. {sql_reason(error)}") from None
        for column, condition, expectation in _RULES:
            if column in self.columns:
                self._check(column, condition, expectation)

    def screening(self, window_days: int | None) -> str:
        """A query with a row for everyone in the warehouse, as `landmark_screening` gives."""
        days = WINDOW_DAYS if window_days is None else window_days
        kept = [name for name in self.columns if name not in ("participant_id", *_DERIVED)]
        defaults = {name: sql for name, sql in _DEFAULTS.items() if name not in kept}
        if "event" not in kept:
            defaults |= dict.fromkeys(_COMPETING, "null::integer")
        columns = [f"own.{identifier(name)}" for name in kept]
        columns += [f"{sql} as {name}" for name, sql in defaults.items()]
        criterion = literal(f"Not in {self._origin}")
        return f"""
            select
                *,
                entry_date - {days} as window_start,
                least(entry_date + {days}, landmark_date) as window_end,
                landmark_date + time_days::integer as end_date,
                [{criterion}] as criteria,
                if(landmark_date is null, {criterion}, null) as exclusion
            from (
                select participants.participant_id, {", ".join(columns)}
                from participants
                left join {self._table} as own on participants.participant_id = own.participant_id
            )
        """

    def require_known_by_landmark(self, name: str) -> None:
        """Refuse one of the relation's own predictors if the date beside it gives it away."""
        if (column := f"{name}_date") in self.columns:
            self._check(
                column,
                f"coalesce(try_cast({identifier(column)} as date) <= landmark_date, true)",
                f"no later than landmark_date, or {name} would come from during follow-up",
            )

    def _copy(self, relation: duckdb.DuckDBPyRelation, followed: bool) -> list[str]:
        needed = [*_PERSON, *_OUTCOME] if followed else [*_PERSON]
        if followed and set(_COMPETING) & {name.lower() for name in relation.columns}:
            needed += _COMPETING
        types = column_types(relation, needed, self._place)
        ignored = () if followed else (*_OUTCOME, *_COMPETING, "last_event_free_date")
        types = {name: kind for name, kind in types.items() if name not in ignored}
        columns = [f"{self._cast(*column)} as {identifier(column[0])}" for column in types.items()]
        copy = f"create temp table {self._table} as select {', '.join(columns)} from given_cohort"
        relation.query("given_cohort", copy)
        return list(types)

    def _cast(self, name: str, kind: str) -> str:
        column = identifier(name)
        for names, kinds, what in (
            (_DATES, _DATE_TYPES, "a date"),
            ((*_OUTCOME, *_COMPETING), NUMBER_TYPES, "a number"),
        ):
            if name in names and kind not in kinds:
                raise InputError(f"{self._place}: {name} has type {kind} but must be {what}.")
        if name in ("participant_id", "event_diagnosis") or kind == "enum":
            return f"{column}::varchar"
        if name in _DATES:
            return f"{column}::date"
        if kind == "boolean":
            return f"{column}::integer"
        if kind in ("float", "double", "decimal"):
            # NaN and infinity, as from a division by zero, are no measurement.
            return f"if(isfinite({column}::double), {column}::double, null)"
        return column

    def _check(self, column: str, condition: str, expectation: str) -> None:
        found = self._connection.sql(f"""
            select participant_id, value, count(*) over ()
            from (
                select participant_id, {identifier(column)}::varchar as value, {condition} as sound
                from {self._table}
            )
            where sound is not true
            order by all
            limit 1
        """).fetchall()
        for person, value, rows in found:
            whose = "" if column == "participant_id" else f" for participant {person}"
            raise InputError(
                f"{self._place}: {column} is {'missing' if value is None else value}{whose} "
                f"({rows:,} {'row' if rows == 1 else 'rows'} affected) but must be {expectation}."
            )
