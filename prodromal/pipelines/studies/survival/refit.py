"""A bootstrap that repeats everything: imputation, tuning, fitting and the censoring curve."""

import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial

import numpy as np

from prodromal.models import Predictions, nested_cv
from prodromal.pipelines.studies.results import Results
from prodromal.pipelines.studies.survival.cohort import Cohort
from prodromal.pipelines.studies.survival.fitting import Fitter, Inputs, record_paired
from prodromal.pipelines.studies.survival.settings import SurvivalStudy
from prodromal.stats import (
    NotEstimableError,
    Paired,
    brier_score,
    harrell_c,
    time_dependent_auc,
    uno_c,
)
from prodromal.stats.inputs import Floats
from prodromal.stats.tasks import map_fits

Measure = Callable[[Cohort, Predictions], float]


def refit_bootstrap(results: Results, fitter: Fitter, fits: Mapping[str, Predictions]) -> None:
    """Record under `refit` a second interval for each of the main models' measures."""
    study, cohort = fitter.study, fitter.cohort
    replicates = study.validation.refit_replicates
    replicate = partial(
        _replicate, fitter.for_a_task(), [fitter.model_inputs(name) for name in fits]
    )
    draws = np.array(map_fits(replicate, range(1, replicates + 1), fitter.threads, "Refits"))
    for row, key in enumerate(_measures(study)):
        main = {name: results[f"{key}.{name}"] for name in fits if f"{key}.{name}" in results}
        if not main:
            continue
        own = draws[:, row, [name in main for name in fits]]
        usable = own[~np.isnan(own).any(axis=1)]
        with results.attempt(f"refit.{key}", f"The refitting bootstrap of {key}"):
            if len(usable) < replicates / 2:
                raise NotEstimableError("Most resamples gave no estimate.")
            estimates = {name: result.estimate for name, result in main.items()}
            undefined = replicates - len(usable)
            paired = Paired(
                estimates, dict(zip(main, usable.T, strict=True)), replicates, undefined
            )
            at = results.label("refit", key, key)
            record_paired(results, at, paired, study.contrasts, cohort.size)


def _replicate(fitter: Fitter, models: list[Inputs], number: int) -> Floats:
    """One resample's values, as [measure, model]. NaN is no estimate."""
    study, people, measures = fitter.study, len(fitter.cohort.time), _measures(fitter.study)
    rows = np.random.default_rng([study.seed, number]).integers(people, size=people)
    resample = Cohort(fitter.cohort.frame[rows])
    values = np.full((len(measures), len(models)), math.nan)
    for column, inputs in enumerate(models):
        with suppress(NotEstimableError):
            # Copies of one person share a fold, or a model would be tested on its own rows.
            fit = nested_cv(
                *inputs.take(rows),
                fitter.settings(number),
                horizons=study.risks.horizons_days,
                competing=resample.competing,
                groups=rows,
                threads=1,
            )
            for row, measure in enumerate(measures.values()):
                with suppress(NotEstimableError):
                    values[row, column] = measure(resample, fit)
    return values


def _measures(study: SurvivalStudy) -> dict[str, Measure]:
    """Each measure, by the key that the main analysis gives it."""

    def at_horizon(statistic: Callable[..., float], days: float) -> Measure:
        def measure(cohort: Cohort, fit: Predictions) -> float:
            if days in fit.skipped:
                raise NotEstimableError(fit.skipped[days])
            return statistic(*cohort.competing, fit.absolute[days], days)

        return measure

    tau, convention = study.uno.tau_days, study.uno.convention
    measures: dict[str, Measure] = {
        "harrell": lambda people, fit: harrell_c(people.time, people.event, fit.risk).c,
        "uno": lambda people, fit: (
            uno_c(people.time, people.event, fit.risk, tau, convention=convention).c
        ),
    }
    for years, days in zip(study.risks.horizons_years, study.risks.horizons_days, strict=True):
        measures[f"risks.year_{years:g}.auc"] = at_horizon(time_dependent_auc, days)
        measures[f"risks.year_{years:g}.brier"] = at_horizon(brier_score, days)
    return measures
