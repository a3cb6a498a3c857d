"""Forecasts from each participant's latest anchor, with a finished run's models."""

import logging
from typing import Any

import numpy as np
import polars as pl

from prodromal.errors import InputError, near_matches
from prodromal.models.forecast import fitting
from prodromal.models.forecast.finishing import finished
from prodromal.pipelines.studies.forecast.cohort import available, read_anchors, with_histories
from prodromal.pipelines.studies.forecast.settings import TRAITS, ForecastStudy
from prodromal.pipelines.studies.prediction import Request
from prodromal.stats.inputs import Floats

logger = logging.getLogger(__name__)

# A model has not learnt to do without an input that this share of its anchors had.
NEARLY_ALL = 0.95


def predict(study: ForecastStudy, request: Request) -> tuple[pl.DataFrame, bool]:
    """A row for each participant with an anchor, and whether those people are simulated."""
    finish = _saved(request, "forecast")
    saved = [name for name in study.listed if name in finish["intervals"]]
    model = request.model or study.primary(saved)
    if model not in saved:
        hint = near_matches(model, saved) or f" Choose from {', '.join(saved)}."
        raise InputError(f"This run has no model {model!r}.{hint}")
    members = finish["weights"] if model == "ensemble" else [model]
    fits = {name: _saved(request, name)["fits"] for name in members}
    with request.connect() as (connection, release):
        known = available(connection, release)
        if absent := [name for name in finish["variables"] if name not in known]:
            raise InputError(
                f"The model needs {', '.join(absent)}, which this warehouse lacks. Ingest the "
                "tables that hold them, or run the study again without them."
            )
        latest = read_anchors(connection, release, study).filter(
            pl.col("person").is_last_distinct()
        )
        cohort = with_histories(connection, latest, finish["variables"])
    raw = {name: fitting.predict(fits[name], cohort.histories, threads=None) for name in members}
    forecast = finished(finish, model, raw, cohort.column("anchor_value"))
    remarks = _remarks(finish, cohort.histories.table("latest"))
    rows = latest.select("participant_id", "anchor_date", "anchor_value", model=pl.lit(model))
    rows = rows.with_columns(**forecast._asdict(), later_assessments=latest["later_assessments"])
    return rows.with_columns(**remarks), release.simulated


def _remarks(finish: dict[str, Any], latest: Floats) -> dict[str, pl.Series]:
    """Each row's inputs that are missing, and those over 5 SD from the training mean."""
    names, (means, sds, recorded) = np.array([*TRAITS, *finish["variables"]]), finish["typical"]
    missing = np.isnan(latest) & (recorded > 0)
    if len(lacking := names[missing.all(axis=0) & (recorded > NEARLY_ALL)]):
        raise InputError(
            f"The model needs {', '.join(lacking)}, which nearly everyone had in training and "
            "nobody has here. Add it to the data, and ingest them again."
        )
    remarks = {"missing": missing, "unusual": np.abs(latest - means) > 5 * sds}
    for remark, flags in remarks.items():
        totals = [f"{name} ({n:,})" for name, n in zip(names, flags.sum(axis=0), strict=True) if n]
        if totals:
            logger.warning("Participants with %s values: %s", remark, ", ".join(totals))
    return {
        remark: pl.Series([", ".join(names[row]) or None for row in flags], dtype=pl.String)
        for remark, flags in remarks.items()
    }


def _saved(request: Request, name: str) -> Any:
    if name not in request.models:
        raise InputError(f"The run's folder has lost models/{name}.json. Run the study again.")
    return request.models[name]
