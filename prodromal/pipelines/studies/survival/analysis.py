"""Runs every analysis of a survival study."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import polars as pl

from prodromal.errors import InputError
from prodromal.models import CrossValidated, fit_pipeline
from prodromal.pipelines.studies.job import Analysis, Job
from prodromal.pipelines.studies.results import Results
from prodromal.pipelines.studies.survival import describe, diagnostics
from prodromal.pipelines.studies.survival.audit import audit
from prodromal.pipelines.studies.survival.cohort import Cohort, Cohorts
from prodromal.pipelines.studies.survival.fitting import Fitter
from prodromal.pipelines.studies.survival.settings import SurvivalStudy, distinct, sides
from prodromal.stats import NotEstimableError


def analyse(protocols: Mapping[str, SurvivalStudy], job: Job) -> Analysis:
    """The whole study under the first of `protocols`, and its main contrasts under the others."""
    (_, study), *others = protocols.items()
    results = Results()
    with job.stage("cohort", "Selecting the cohort"):
        cohorts = Cohorts(job.connection, job.release, study)
        fitter = Fitter(study, cohorts.select(), job.threads)
    with job.stage("models", "Cross-validating the models"):
        try:
            fits = _main_models(results, "", fitter)
        except NotEstimableError as reason:
            raise InputError(_nothing_to_fit(str(reason), cohorts)) from None
        saved = {name: _final_model(results, fitter, name) for name in fits}
    with job.stage("description", "Describing the participants"):
        _describe(results, fitter, cohorts, job)
    with job.stage("sensitivity", "Running the sensitivity analyses"):
        for name in study.sensitivity:
            _sensitivity(results, name, fitter, cohorts)
        _diagnostics(results, fitter, cohorts)
    for name, settings in study.audit.items():
        message = f"Auditing {settings.label or name}, with {settings.permutations:,} permutations"
        with job.stage(f"audit.{name}", message):
            audit(results, name, fitter, cohorts)
    for name, other in others:
        prefix = f"protocol.{name}"
        with job.stage(prefix, f"Repeating the main contrasts under the {name} protocol"):
            cohort = Cohorts(job.connection, job.release, other).select()
            describe.describe_size(results, f"{prefix}.cohort", cohort)
            with results.attempt(prefix, f"The {name} protocol"):
                _main_models(results, f"{prefix}.", Fitter(other, cohort, job.threads))
    return Analysis(results, _predictions(fitter.cohort, fits), saved)


def _main_models(results: Results, prefix: str, fitter: Fitter) -> dict[str, CrossValidated]:
    study, fits = fitter.study, {}
    under = f" under the {study.protocol} protocol" if prefix else ""
    for name in study.main_models:
        with results.attempt(f"{prefix}model.{name}", f"Model {name}{under}"):
            fits[name] = fitter.cross_validate(fitter.model_inputs(name))
    if not fits:
        raise NotEstimableError(results.skipped[f"{prefix}model.{study.main_models[0]}"].reason)
    fitter.compare(results, f"{prefix}harrell", fits, study.contrasts)
    with results.attempt(f"{prefix}uno", f"Uno's C{under}"):
        fitter.compare(results, f"{prefix}uno", fits, study.contrasts, "uno")
    for name in distinct([p for model in fits for p in study.predictors(model)]):
        if not fitter.cohort.recorded(name).any():
            reason = "Nobody in this cohort has it, so the models were fitted without it."
            results.skip(f"{prefix}predictor.{name}", f"Predictor {name}{under}", reason)
    return fits


def _nothing_to_fit(reason: str, cohorts: Cohorts) -> str:
    (_, _, _, everyone), *steps = cohorts.flow()
    excluded = "".join(f"\n  {criterion}: {people:,}" for _, criterion, people, _ in steps)
    return (
        f"No model can be fitted. {reason}\nOf {everyone:,} participants in the warehouse, these "
        f"were left out:{excluded}\n`prodromal status` shows which tables the warehouse lacks."
    )


def _final_model(results: Results, fitter: Fitter, name: str) -> dict[str, Any]:
    """Fit a model to everyone, record its coefficients and return it as plain numbers."""
    size = fitter.cohort.size
    model = fit_pipeline(*fitter.model_inputs(name), fitter.settings())
    results.add(f"penalty.{name}", model.penalty, **size)
    results.add(f"events_per_term.{name}", size["events"] / len(model.terms), **size)
    for term, coefficient in zip(model.terms, model.coefficients, strict=True):
        results.add(results.label(f"coefficient.{name}", term, term), coefficient, **size)
    return asdict(model)


def _describe(results: Results, fitter: Fitter, cohorts: Cohorts, job: Job) -> None:
    study, cohort = fitter.study, fitter.cohort
    describe.describe_flow(results, cohorts)
    describe.describe_definition(results, cohort, cohorts)
    describe.describe_people(results, "cohort", cohort, study.described)
    describe.describe_cohort(results, cohort, job.release)
    for name in distinct(study.by_availability):
        key = f"by_availability.{name}"
        with results.attempt(key, f"Characteristics by availability of {name}"):
            describe.describe_by_availability(results, key, cohort, [name], study.described)


def _sensitivity(results: Results, name: str, fitter: Fitter, cohorts: Cohorts) -> None:
    key, settings = f"sensitivity.{name}", fitter.study.sensitivity[name]
    contrast = fitter.study.contrast_of(settings)
    with results.attempt(key, settings.label or name):
        fitter = fitter.on(cohorts.select(settings.cohort, settings.where, settings.event_at))
        fitter.require_events()
        fitter.cohort.require(settings.add)
        fits = {
            model: fitter.cross_validate(fitter.model_inputs(model, settings.add))
            for model in sides(contrast)
        }
        fitter.compare(results, key, fits, [contrast])


def _diagnostics(results: Results, fitter: Fitter, cohorts: Cohorts) -> None:
    study = fitter.study
    if study.validation.repeats:
        with results.attempt("stability", "Repeated splits"):
            diagnostics.stability(results, fitter)
    for model in study.schoenfeld_models:
        with results.attempt(f"schoenfeld.{model}", f"Proportional hazards in {model}"):
            diagnostics.proportional_hazards(results, fitter, model)
    for name, groups in study.risk_groups.items():
        key = f"risk_groups.{name}"
        with results.attempt(key, f"Risk groups among {groups.label}"):
            subset = fitter.on(cohorts.select(where=groups.where))
            diagnostics.risk_groups(results, key, subset, groups.model or study.primary_model)


def _predictions(cohort: Cohort, fits: Mapping[str, CrossValidated]) -> pl.DataFrame:
    return pl.concat(
        cohort.frame.select(
            "participant_id",
            pl.lit(name).alias("model"),
            pl.Series("fold", fit.fold),
            "time_days",
            "event",
            pl.Series("risk", fit.risk),
        )
        for name, fit in fits.items()
    )
