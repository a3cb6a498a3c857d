"""Runs every analysis of a forecast study."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from prodromal.errors import InputError
from prodromal.pipelines.studies.forecast import checks, describe, evaluation
from prodromal.pipelines.studies.forecast.cohort import (
    Cohort,
    choose_variables,
    read_anchors,
    with_histories,
)
from prodromal.pipelines.studies.forecast.settings import ForecastStudy
from prodromal.pipelines.studies.forecast.splits import Split, fit_splits
from prodromal.pipelines.studies.job import Analysis, Job
from prodromal.pipelines.studies.results import Results
from prodromal.stats import NotEstimableError

FEWEST_PARTICIPANTS = 50


def analyse(protocols: Mapping[str, ForecastStudy], job: Job) -> Analysis:
    """The study under the chosen protocol."""
    study, results = next(iter(protocols.values())), Results()
    with job.stage("cohort", "Selecting the anchors and their histories"):
        variables = choose_variables(job.connection, job.release, study)
        anchors = read_anchors(job.connection, job.release, study)
        cohort = with_histories(job.connection, anchors, variables)
        steps = describe.flow(job.connection, study, cohort)
        _require_enough(study, steps, cohort.anchors)
        describe.describe_cohort(results, cohort, steps)
    try:
        with job.stage("models", f"Fitting the models on {study.seeds} splits and on everyone"):
            fitted = fit_splits(results, study, cohort, job.threads)
            describe.describe_models(results, fitted.splits, variables)
        with job.stage("evaluation", "Evaluating the held-out forecasts"):
            held_out = evaluation.HeldOut(study, cohort, fitted.held_out)
            _evaluate(results, held_out)
    except NotEstimableError as reason:
        raise InputError(f"The cohort is too small for this study. {reason}") from None
    return Analysis(results, _predictions(held_out), _saved(cohort, fitted.final))


def _predictions(held_out: evaluation.HeldOut) -> pl.DataFrame:
    anchors = held_out.cohort.anchors.select("participant_id", "anchor_date", observed="change")
    return (
        anchors[held_out.frame["anchor"]]
        .hstack(held_out.frame)
        .filter(pl.col("observed").is_not_null(), pl.col("model").is_in(held_out.study.models))
        .select(
            "participant_id", "anchor_date", "seed", "model", "observed", "predicted", "low", "high"
        )
    )


def _saved(cohort: Cohort, final: Split) -> dict[str, Any]:
    """Each model's fits, the finish, and what is typical of each input, for `predict`'s remarks."""
    latest = pl.DataFrame(cohort.histories.table("latest"), nan_to_null=True)
    recorded = latest.select(pl.all().is_not_null().mean())
    typical = pl.concat((latest.mean(), latest.std(), recorded)).to_numpy()
    saved = {"forecast": {"variables": cohort.variables, "typical": typical, **final.finish}}
    return saved | {name: {"fits": fits} for name, fits in final.fits.items()}


def _evaluate(results: Results, held_out: evaluation.HeldOut) -> None:
    baseline = evaluation.accuracy(results, held_out)
    primary = held_out.study.primary(list(held_out.by_model))
    evaluation.by_split(results, held_out)
    evaluation.intervals(results, held_out)
    for model in dict.fromkeys(filter(None, (primary, baseline))):
        evaluation.calibration(results, held_out, model)
    evaluation.subgroups(results, held_out, primary, baseline)
    checks.sensitivity(results, held_out, baseline)
    selectors = [m for m in dict.fromkeys((primary, baseline)) if m and m != "no_change"]
    checks.enrichment(results, held_out, selectors)


def _require_enough(
    study: ForecastStudy, steps: list[tuple[str, int]], anchors: pl.DataFrame
) -> None:
    if steps[-1][1] < FEWEST_PARTICIPANTS:
        first, last = study.window_days
        left = "".join(f"\n  {criterion}: {people:,} left" for criterion, people in steps[1:])
        needed = f"an assessment {first} to {last} days after an anchor"
        if study.outcome == "interpolated":
            needed = "an assessment from one to two horizons after an anchor"
        raise InputError(
            f"A forecast needs {FEWEST_PARTICIPANTS} participants with an outcome, which takes "
            f"{needed}. Of {steps[0][1]:,} in the warehouse:{left}\n"
            "Set horizon_months and window_months to suit the visits."
        )
    change = anchors["change"].drop_nulls().to_numpy()
    # Subtraction leaves rounding errors of the size of the values' last digits.
    if np.ptp(change) <= 1e-12 * np.abs(anchors["anchor_value"].to_numpy()).max():
        raise InputError(
            f"The change in {study.target} is {change[0]:g} after every anchor, so "
            "there is nothing to forecast. Choose another target."
        )
