"""A study's participants, as its analyses read them."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias, TypedDict

import numpy as np
import polars as pl

from prodromal.models.inputs.columns import Columns
from prodromal.pipelines.studies.results import SMALLEST_GROUP
from prodromal.stats import NotEstimableError
from prodromal.stats.inputs import Flags, Floats

SMALL_GROUPS = "(small groups)"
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

Pooling: TypeAlias = dict[str, dict[str, str]]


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

    @cached_property
    def competing(self) -> tuple[Floats, Floats]:
        """Days and status, which is 0 for censored, 1 for the event and 2 for a death before it."""
        return self.numbers("competing_days"), self.numbers("competing_status")

    @property
    def size(self) -> Size:
        return {"n": self.frame.height, "events": int(self.event.sum())}

    def subset(self, rows: Flags) -> "Cohort":
        return Cohort(self.frame.filter(rows))

    def recorded(self, name: str) -> Flags:
        return self.frame[name].is_not_null().to_numpy()

    def complete(self, names: Iterable[str]) -> Flags:
        """Who has every one of `names`."""
        return np.asarray(np.all([self.recorded(name) for name in names], axis=0))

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

    def pooling(self, names: Iterable[str]) -> Pooling:
        """The label of each level of the text columns among `names`."""
        return {name: _level_labels(self.frame[name]) for name in filter(self.is_category, names)}

    def columns(self, variables: list[str]) -> Columns:
        """Variables as models take them, with levels too small to show pooled."""
        return model_columns(self.frame, variables, self.pooling(variables))

    def levels(self, name: str) -> dict[str, Flags]:
        """Who is in each level of a column, read as text."""
        return divide(self.frame[name])


def divide(values: pl.Series) -> dict[str, Flags]:
    """Who has each of `values`, read as text. Levels too small to show are pooled, and last."""
    text = values.cast(pl.String)
    labels = _level_labels(text)
    shown = sorted(set(labels.values()), key=lambda label: (label == SMALL_GROUPS, label))
    pooled = text.replace(labels)
    return {label: pooled.eq_missing(label).to_numpy() for label in shown}


def _level_labels(text: pl.Series) -> dict[str, str]:
    counts = text.drop_nulls().rename("level").value_counts().sort("level")
    return {
        level: level if people >= SMALLEST_GROUP else SMALL_GROUPS
        for level, people in counts.iter_rows()
    }


def model_columns(frame: pl.DataFrame, names: Iterable[str], pooling: Pooling) -> Columns:
    """Columns by name: a number, a text variable of `pooling`, or one's level, as "race=Asian"."""

    def column(name: str) -> np.ndarray:
        variable, is_level, level = name.partition("=")
        if variable not in pooling:
            return frame[name].cast(pl.Float64).to_numpy()
        text = frame[variable].cast(pl.String).replace(pooling[variable])
        if is_level:
            return (text == level).cast(pl.Float64).to_numpy()
        return text.fill_null("").to_numpy().astype(str)

    return {name: column(name) for name in names}
