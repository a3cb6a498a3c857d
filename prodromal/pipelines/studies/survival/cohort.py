"""Selects a study's participants from the warehouse, whose SQL holds every rule of who is in."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import TypedDict
from uuid import uuid4

import duckdb
import polars as pl

from prodromal.errors import InputError, near_matches
from prodromal.pipelines.quoting import identifier, literal
from prodromal.pipelines.studies.release import Release
from prodromal.pipelines.studies.survival.settings import CohortSettings, SurvivalStudy
from prodromal.stats import NotEstimableError
from prodromal.stats.inputs import Flags, Floats

# No summary describes fewer people than this, so that none stands for an individual.
SMALLEST_GROUP = 10
DAYS_PER_YEAR = 365.25

# These tell the future, so a model must never see them.
OUTCOME_COLUMNS = {
    "event",
    "time_days",
    "end_date",
    "last_event_free_date",
    "event_diagnosis",
    "competing_status",
    "competing_days",
}

# An event happened at some time after the last event-free diagnosis, and by end_date.
_EVENT_FREE_DAYS = "(last_event_free_date - landmark_date)"
_EVENT_DAY = {
    "diagnosis": "time_days",
    "midpoint": f"({_EVENT_FREE_DAYS} + time_days + 1) // 2",
    "earliest": f"least({_EVENT_FREE_DAYS} + 1, time_days)",
}


class Size(TypedDict):
    n: int
    events: int


@dataclass(frozen=True)
class Cohort:
    """One row per participant, in a fixed order, with every variable that the study names."""

    frame: pl.DataFrame

    @cached_property
    def time(self) -> Floats:
        return self.frame["time_days"].cast(pl.Float64).to_numpy()

    @cached_property
    def event(self) -> Flags:
        return self.frame["event"].cast(pl.Boolean).to_numpy()

    @property
    def size(self) -> Size:
        return {"n": self.frame.height, "events": int(self.event.sum())}

    def subset(self, rows: Flags) -> "Cohort":
        return Cohort(self.frame.filter(rows))

    def recorded(self, name: str) -> Flags:
        return self.frame[name].is_not_null().to_numpy()

    def require(self, names: list[str]) -> None:
        """Refuse an analysis of variables that nobody has."""
        absent = [name for name in names if not self.recorded(name).any()]
        if "era" in absent:
            raise NotEstimableError("The source has no calendar dates.")
        if absent:
            raise NotEstimableError(f"Nobody in this cohort has {' or '.join(absent)} recorded.")

    def is_category(self, name: str) -> bool:
        return self.frame[name].dtype == pl.String

    def numbers(self, name: str) -> Floats:
        return self.frame[name].cast(pl.Float64).to_numpy()

    def levels(self, name: str) -> dict[str, Flags]:
        """Who is in each level of a text column. Levels too small to show are pooled."""
        column = self.frame[name].cast(pl.String)
        counts = column.drop_nulls().value_counts(name="people of this level").sort(name)
        shown = [level for level, people in counts.iter_rows() if people >= SMALLEST_GROUP]
        levels = {level: column.eq_missing(level).to_numpy() for level in shown}
        if len(shown) < counts.height:
            levels["(small groups)"] = (~column.is_in(shown)).fill_null(False).to_numpy()
        return levels


class Cohorts:
    """The cohorts of one study on one release."""

    def __init__(
        self, connection: duckdb.DuckDBPyConnection, release: Release, study: SurvivalStudy
    ) -> None:
        self._connection, self._release, self._study = connection, release, study
        self._tables: dict[CohortSettings, str] = {}
        screening = connection.table(self._screening(study.cohort))
        self._columns = dict(zip(screening.columns, screening.types, strict=True))
        self._anchored = self._variables_to_anchor()
        for place, where in self._conditions():
            self._check_condition(place, where)

    def select(
        self,
        changes: CohortSettings | None = None,
        where: str | None = None,
        event_at: str = "diagnosis",
    ) -> Cohort:
        settings = self._study.cohort.changed(changes) if changes else self._study.cohort
        members = self._members(settings)
        if where is not None:
            members = members.filter(where)
        time_days = f"if(event = 1, {_EVENT_DAY[event_at]}, time_days)"
        members = members.select(f"* replace ({time_days} as time_days)")
        return Cohort(members.order("length(participant_id), participant_id").pl())

    def flow(self) -> list[tuple[int, str, int, int]]:
        """Each step of the definition, its criterion, and how many it excludes and leaves."""
        screening = literal(self._screening(self._study.cohort))
        return self._connection.sql(
            f"select step, criterion, excluded, remaining from cohort_flow({screening}) order by 1"
        ).fetchall()

    def _screening(self, settings: CohortSettings) -> str:
        """The name of a temporary table of everyone, screened under `settings`."""
        if settings not in self._tables:
            name = self._tables[settings] = f"study_{uuid4().hex}"
            chosen = settings.model_dump(exclude_none=True).items()
            arguments = ", ".join(f"{key} := {literal(value)}" for key, value in chosen)
            self._connection.execute(
                f"create temp table {name} as from landmark_screening({arguments})"
            )
        return self._tables[settings]

    def _members(self, settings: CohortSettings) -> duckdb.DuckDBPyRelation:
        """The people who pass screening, with their era and the variables anchored on demand."""
        screening = self._screening(settings)
        wanted = f"{literal(self._anchored)}::varchar[]"
        values = "".join(
            f", any_value(value) filter (variable = {literal(name)}) as {identifier(name)}"
            for name in self._anchored
        )
        self._connection.execute(f"""
            create temp table if not exists {screening}_members as
            with study_members as (
                select * exclude (criteria, exclusion), {self._era()} as era
                from {screening}
                where exclusion is null
            )
            select * from (
                select columns(lambda name: not list_contains({wanted}, name)) from study_members
            )
            left join (
                select participant_id {values}
                from cohort_values('study_members', {wanted})
                group by participant_id
            ) using (participant_id)
        """)
        return self._connection.table(f"{screening}_members")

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

    def _variables_to_anchor(self) -> list[str]:
        """Check every name in the study, and list those that the cohort does not already have."""
        usable = {"era"} | {
            name
            for name, kind in self._columns.items()
            if kind.id not in ("date", "list") and name not in ("participant_id", "exclusion")
        }
        known = (usable | set(self._release.labels)) - OUTCOME_COLUMNS
        known -= set(self._columns) - usable
        wanted = set()
        for place, name in self._names():
            if name in OUTCOME_COLUMNS:
                raise InputError(f"{place} names {name}, which is part of the outcome. Remove it.")
            if name not in known and name not in self._study.missing.optional:
                raise InputError(
                    f"{place} names {name!r}, which is not a variable of this release."
                    f"{near_matches(name, sorted(known))} "
                    '`prodromal sql "from variables"` lists them.'
                )
            wanted.add(name)
        for _, where in self._conditions():
            wanted |= known & set(re.findall(r"\w+", where.lower()))
        # The cohort anchors the variables that it dates. Where another of its columns has a
        # variable's name, as a survey's own `race` or `ecog_mean` may, the variable is meant.
        own = {n for n in usable if n not in self._release.labels or f"{n}_date" in self._columns}
        return sorted(wanted - own)

    def _names(self) -> Iterator[tuple[str, str]]:
        study = self._study
        lists = {
            "characteristics": study.characteristics or [],
            "by_availability": study.by_availability,
            "missing.no_indicator": study.missing.no_indicator,
            **{f"missing.shared.{name}": names for name, names in study.missing.shared.items()},
            **{f"models.{name}.predictors": m.predictors for name, m in study.models.items()},
            **{f"sensitivity.{name}.add": s.add for name, s in study.sensitivity.items()},
            **{f"audit.{name}.predictors": a.predictors for name, a in study.audit.items()},
        }
        return ((place, name) for place, names in lists.items() for name in names)

    def _conditions(self) -> list[tuple[str, str]]:
        study = self._study
        conditions = {
            **{f"sensitivity.{name}.where": s.where for name, s in study.sensitivity.items()},
            **{f"risk_groups.{name}.where": g.where for name, g in study.risk_groups.items()},
        }
        return [(place, where) for place, where in conditions.items() if where is not None]

    def _check_condition(self, place: str, where: str) -> None:
        try:
            self._members(self._study.cohort).filter(where).count("*").fetchall()
        except duckdb.Error as error:
            reason = str(error).split("\n\n")[0].replace("\n", " ")
            raise InputError(
                f"{place} is {where!r} but must be a SQL condition on the cohort's columns and "
                f"the warehouse's variables. {reason}"
            ) from None
