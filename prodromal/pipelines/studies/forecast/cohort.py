"""The anchors of a forecast study and their histories, read from a release."""

from dataclasses import dataclass
from importlib.resources import files
from typing import Any

import numpy as np
import polars as pl
from duckdb import DuckDBPyConnection, DuckDBPyRelation

from prodromal.errors import InputError, abridged, near_matches
from prodromal.models.forecast.histories import Histories
from prodromal.pipelines.studies.forecast.settings import DAYS_IN_A_MONTH, TRAITS, ForecastStudy
from prodromal.pipelines.studies.release import Release
from prodromal.pipelines.studies.traits import known_traits
from prodromal.stats.inputs import Flags, Floats

MAX_TOKENS = 50_000_000


@dataclass(frozen=True)
class Cohort:
    """A row of `anchors`, and a history of `variables`, for each anchor with an outcome or not."""

    anchors: pl.DataFrame
    histories: Histories
    variables: list[str]

    def column(self, name: str) -> Floats:
        """A column as numbers, NaN where it is null."""
        return self.anchors[name].cast(pl.Float64).to_numpy(writable=True)

    def take(self, rows: Flags) -> "Cohort":
        return Cohort(self.anchors.filter(rows), self.histories.take(rows), self.variables)


def choose_variables(
    connection: DuckDBPyConnection, release: Release, study: ForecastStudy
) -> list[str]:
    """The target, then the predictors. Only one that the study merely `uses` may be absent."""
    known = available(connection, release)
    if study.target not in release.labels:
        raise InputError(_unknown("target", study.target, list(release.labels)))
    listed = [
        name for name in dict.fromkeys((study.target, *study.predictors)) if name not in TRAITS
    ]
    for name in listed:
        if name not in known and name not in study.uses:
            raise InputError(_unknown("predictors", name, known))
    return [name for name in listed if name in known]


def available(connection: DuckDBPyConnection, release: Release) -> list[str]:
    """What a history can hold."""
    has_diagnoses = connection.sql("from diagnoses limit 1").fetchall()
    return [*release.labels, *(["diagnosis"] if has_diagnoses else [])]


def _unknown(setting: str, name: str, known: list[str]) -> str:
    hint = near_matches(name, known) or f" It has {abridged(sorted(known)) or 'none'}."
    return f"{setting}: this warehouse has no variable {name!r}.{hint}"


def read_anchors(
    connection: DuckDBPyConnection, release: Release, study: ForecastStudy
) -> pl.DataFrame:
    """Every anchor, in order. `change` is the study's outcome, and `person` counts from 0."""
    first_day, last_day = study.window_days
    found = _query(
        connection,
        "anchors",
        target=study.target,
        anchor_diagnosis=None if study.anchor_diagnosis == "any" else study.anchor_diagnosis,
        diagnosis_days=study.diagnosis_days,
        horizon_days=study.horizon_months * DAYS_IN_A_MONTH,
        first_day=first_day,
        last_day=last_day,
    )
    known = known_traits(connection, release, found, "anchor_date")
    anchors: pl.DataFrame = known.order("length(participant_id), participant_id, anchor_date").pl()
    if anchors.is_empty():
        raise InputError(
            f"No assessment of {study.target} in this warehouse lies within {study.diagnosis_days} "
            f"days of a diagnosis of {study.anchor_diagnosis}. For a cohort without diagnoses, "
            "use --set anchor_diagnosis=any."
        )
    person = pl.col("participant_id").rle_id().cast(pl.Int64)
    return anchors.with_columns(change=pl.col(study.outcome), person=person)


def with_histories(
    connection: DuckDBPyConnection, anchors: pl.DataFrame, variables: list[str]
) -> Cohort:
    chosen = anchors.select("participant_id", "anchor_date").with_row_index("anchor")
    connection.register("chosen_anchors", chosen.to_arrow())
    tokens = _query(connection, "histories", variables=variables, most=MAX_TOKENS + 1).pl()
    connection.unregister("chosen_anchors")
    if tokens.height > MAX_TOKENS:
        raise InputError(
            f"The anchors' histories hold over {MAX_TOKENS:,} values. List fewer predictors."
        )
    traits = np.ascontiguousarray(anchors.select(TRAITS).cast(pl.Float64).to_numpy())
    anchor, variable, years, value = (column.to_numpy() for column in tokens)
    histories = Histories.from_tokens(traits, anchor, variable, years, value, len(variables))
    return Cohort(anchors, histories, variables)


def _query(connection: DuckDBPyConnection, name: str, **parameters: Any) -> DuckDBPyRelation:
    query = (files(__package__) / f"{name}.sql").read_text(encoding="utf-8")
    return connection.sql(query, params=parameters)
