"""Selects a study's participants from the warehouse, whose SQL holds every rule of who is in."""

import logging
import re
from itertools import pairwise
from uuid import uuid4

import duckdb
import polars as pl

from prodromal.errors import InputError, near_matches
from prodromal.pipelines.quoting import identifier, literal
from prodromal.pipelines.studies.own_sql import NUMBER_TYPES, sql_reason
from prodromal.pipelines.studies.release import Release
from prodromal.pipelines.studies.survival.cohort import OUTCOME_COLUMNS, Cohort
from prodromal.pipelines.studies.survival.cohort_settings import CohortRules, CohortSettings
from prodromal.pipelines.studies.survival.own_cohort import OwnCohort
from prodromal.pipelines.studies.survival.settings import SurvivalStudy
from prodromal.pipelines.studies.traits import known_traits
from prodromal.stats import NotEstimableError

logger = logging.getLogger(__name__)

# An event happened at some time after the last event-free diagnosis, and by end_date.
_EVENT_FREE_DAYS = "(last_event_free_date - landmark_date)"
_EVENT_DAY = {
    "diagnosis": "time_days",
    "midpoint": f"({_EVENT_FREE_DAYS} + time_days + 1) // 2",
    "earliest": f"least({_EVENT_FREE_DAYS} + 1, time_days)",
}
_ORDER = "length(participant_id), participant_id"
# The last day whose records a predictor may use. Only the paper's window outlasts the landmark.
_KNOWN_BY = "greatest(landmark_date, window_end)"


class Cohorts:
    """The cohorts of one study on one release.

    With `variables`, only those are anchored, and one that the release lacks is missing for all.
    With `followed` false, people count even if nobody has seen them since their landmark.
    """

    def __init__(
        self,
        connection: duckdb.DuckDBPyConnection,
        release: Release,
        study: SurvivalStudy,
        variables: list[str] | None = None,
        *,
        followed: bool = True,
    ) -> None:
        self._connection, self._release, self._study = connection, release, study
        self._followed = followed
        self._tables: dict[CohortSettings, str] = {}
        self._selected: dict[CohortSettings, duckdb.DuckDBPyRelation] = {}
        self._own = (
            OwnCohort(connection, study.cohort, followed=followed) if study.cohort.is_own else None
        )
        screening = connection.table(self._screening(study.cohort))
        self._columns = dict(zip(screening.columns, screening.types, strict=True))
        self._usable = {"era"} | {
            name
            for name, kind in self._columns.items()
            if kind.id in (*NUMBER_TYPES, "varchar") and name not in ("participant_id", "exclusion")
        }
        wanted = self._checked_names() if variables is None else set(variables)
        self._anchored = sorted(name for name in wanted if not self._has(name))
        # The variables that come from the user's own SQL, and whose timing is theirs to vouch for.
        self.supplied = sorted(wanted.difference(self._anchored) & self._own_columns)
        if self._own:
            for name in self.supplied:
                self._own.require_known_by_landmark(name)
        # For each trait that the study names, how many members' values came too late to be used.
        self.hidden = self._count_hidden(sorted(wanted.difference(self._anchored) - {"era"}))
        if variables is None:
            for place, expression in study.expressions().items():
                self._check_expression(place, expression)

    @property
    def knows_deaths(self) -> bool:
        return self._own is None or "competing_status" in self._own_columns

    @property
    def _own_columns(self) -> set[str]:
        return set(self._own.columns if self._own else ())

    def select(
        self,
        changes: CohortRules | None = None,
        where: str | None = None,
        event_at: str = "diagnosis",
    ) -> Cohort:
        settings = self._study.cohort.changed(changes) if changes else self._study.cohort
        if self._own and settings != self._study.cohort:
            raise NotEstimableError(f"The cohort is fixed by {settings.origin}.")
        if (
            self._own
            and event_at != "diagnosis"
            and "last_event_free_date" not in self._own_columns
        ):
            raise NotEstimableError(f"There is no last_event_free_date in {settings.origin}.")
        members = self._members(settings)
        if where is not None:
            members = members.filter(where)
        times = ", ".join(
            f"if(event = 1, {_EVENT_DAY[event_at]}, {days})::integer as {days}"
            for days in ("time_days", "competing_days")
        )
        codes = "event::integer as event, competing_status::integer as competing_status"
        return Cohort(members.select(f"* replace ({times}, {codes})").order(_ORDER).pl())

    def evaluate(self, expression: str) -> pl.Series:
        """A SQL expression's value for each row of `select()`."""
        members = self._members(self._study.cohort)
        values = members.select(f"participant_id, ({expression}) as value").order(_ORDER)
        return pl.Series(values.pl()["value"])

    def flow(self) -> list[tuple[int, str, int, int]]:
        """Each step of the definition, its criterion, and how many it excludes and leaves."""
        screening = literal(self._screening(self._study.cohort))
        return self._connection.sql(
            f"select step, criterion, excluded, remaining from cohort_flow({screening}) order by 1"
        ).fetchall()

    def _screening(self, settings: CohortSettings) -> str:
        """The name of a temporary table of everyone, screened under `settings`."""
        if settings not in self._tables:
            variable = settings.entry_variable
            if variable is not None and variable not in self._release.labels:
                raise _unknown("entry_variable", variable, set(self._release.labels))
            arguments = ", ".join(f"{k} := {literal(v)}" for k, v in settings.arguments.items())
            query = (
                self._own.screening(settings.window_days)
                if self._own
                else f"from landmark_screening({arguments})"
            )
            name = self._tables[settings] = f"study_{uuid4().hex}"
            self._connection.execute(f"create temp table {name} as {query}")
        return self._tables[settings]

    def _eligible(self, settings: CohortSettings) -> duckdb.DuckDBPyRelation:
        """The people who pass screening, with their traits from any date."""
        # The macro's last criterion is that somebody saw the person after the landmark.
        unseen = "false" if self._followed or self._own else "exclusion = criteria[-1]"
        screened = self._connection.table(self._screening(settings))
        return screened.filter(f"exclusion is null or {unseen}")

    def _members(self, settings: CohortSettings) -> duckdb.DuckDBPyRelation:
        """The eligible, with their era, the traits known in time and the variables to anchor."""
        if settings in self._selected:
            return self._selected[settings]
        table = f"{self._screening(settings)}_members"
        wanted = f"{literal(self._anchored)}::varchar[]"
        present = [name for name in self._anchored if name in self._release.labels]
        values = "".join(
            f", any_value(value) filter (variable = {literal(name)}) as {identifier(name)}"
            for name in self._anchored
        )
        era = "" if "era" in self._columns else f", {self._era()} as era"
        create = f"""
            create temp table {table} as
            with study_members as (select * exclude (criteria, exclusion) {era} from study_eligible)
            select * from (
                select columns(lambda name: not list_contains({wanted}, name)) from study_members
            )
            left join (
                select participant_id {values}
                from cohort_values('study_members', {literal(present)}::varchar[])
                group by participant_id
            ) using (participant_id)
        """
        eligible = self._eligible(settings)
        known_traits(self._connection, self._release, eligible, _KNOWN_BY).query(
            "study_eligible", create
        )
        self._selected[settings] = self._connection.table(table)
        return self._selected[settings]

    def _count_hidden(self, columns: list[str]) -> dict[str, int]:
        settings, counts = self._study.cohort, [f"count({identifier(name)})" for name in columns]
        (given,), (kept,) = (
            rows.aggregate(", ".join(["count(*)", *counts])).fetchall()
            for rows in (self._eligible(settings), self._members(settings))
        )
        pairs = zip(columns, given[1:], kept[1:], strict=True)
        hidden = {name: before - after for name, before, after in pairs if before > after}
        if hidden:
            logger.warning(
                "Values recorded too late to be predictors count as missing: %s.",
                ", ".join(f"{name} ({people:,})" for name, people in hidden.items()),
            )
        return hidden

    def _era(self) -> str:
        """SQL for the band of calendar years in which someone entered."""
        year, starts = "year(entry_date)", sorted(set(self._study.eras))
        if self._release.nominal_dates:
            return "null::varchar"
        if not starts:
            return f"concat({year} // 5 * 5, ' to ', {year} // 5 * 5 + 4)"
        labels = [f"{starts[0] - 1} or earlier"]
        labels += [f"{start} to {end - 1}" for start, end in pairwise(starts)]
        cases = (f"when {year} < {y} then '{text}'" for y, text in zip(starts, labels, strict=True))
        return f"case {' '.join(cases)} else '{starts[-1]} or later' end"

    def _has(self, name: str) -> bool:
        """Whether the cohort's own column is meant by `name`, and not a variable to anchor."""
        if name not in self._usable or name not in self._release.labels:
            return name in self._usable
        # The macro anchors the variables that it dates. Where another of its columns has a
        # variable's name, as a survey's own `race` or `ecog_mean` may, the variable is meant.
        if name not in self._own_columns:
            return f"{name}_date" in self._columns
        screening = self._connection.table(self._screening(self._study.cohort))
        return bool(screening.count(identifier(name)).fetchall()[0][0])

    def _checked_names(self) -> set[str]:
        """Every variable that the study names, having refused those that it may not."""
        known = (self._usable | set(self._release.labels)) - OUTCOME_COLUMNS
        known -= set(self._columns) - self._usable
        wanted = set()
        for place, names in self._study.names().items():
            for name in names:
                _refuse_outcome(place, name)
                if name not in known and name not in self._study.missing.optional:
                    raise _unknown(place, name, known)
                wanted.add(name)
        for place, expression in self._study.expressions().items():
            words = set(re.findall(r"\w+", expression.lower()))
            wanted |= known & words
            if place.startswith("subgroups."):
                for word in words:
                    _refuse_outcome(place, word)
        return wanted

    def _check_expression(self, place: str, expression: str) -> None:
        is_condition = place.endswith(".where")
        try:
            if is_condition:
                self._members(self._study.cohort).filter(expression).count("*").fetchall()
            elif len(self.evaluate(expression)) != len(self.evaluate("1")):
                raise InputError(f"{place} is {expression!r} but must give one value a person.")
        except duckdb.Error as error:
            column = re.search(r'Referenced column "([^"]+)" not found', str(error))
            known = self._usable | set(self._release.labels)
            hint = near_matches(column[1], known) if column else ""
            reason = f"There is no {column[1]}.{hint}" if column and hint else sql_reason(error)
            raise InputError(
                f"{place} is {expression!r} but must be a SQL "
                f"{'condition' if is_condition else 'expression'} on the cohort's columns and "
                f"the warehouse's variables. {reason}"
            ) from None


def _refuse_outcome(place: str, name: str) -> None:
    if name in OUTCOME_COLUMNS:
        raise InputError(f"{place} names {name}, which is part of the outcome. Remove it.")


def _unknown(place: str, name: str, known: set[str]) -> InputError:
    # People write ptau217 for plasma_ptau217, which is too short to count as a misspelling.
    containing = sorted((other for other in known if name.lower() in other), key=len)[:3]
    hint = f" Did you mean {' or '.join(containing)}?" if containing and len(name) > 2 else ""
    return InputError(
        f"{place} names {name!r}, which is not a variable of this release."
        f"{hint or near_matches(name.lower(), sorted(known))} "
        '`prodromal sql "from variables"` lists them.'
    )
