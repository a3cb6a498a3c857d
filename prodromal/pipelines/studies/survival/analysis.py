"""Runs every analysis of a survival study."""

import logging
from collections.abc import Mapping

import polars as pl

from prodromal.errors import InputError, near_matches
from prodromal.models import CrossValidated
from prodromal.pipelines.studies.job import Analysis, Job
from prodromal.pipelines.studies.results import Results
from prodromal.pipelines.studies.survival import describe, diagnostics, validation
from prodromal.pipelines.studies.survival.audit import audit
from prodromal.pipelines.studies.survival.cohort import Cohort
from prodromal.pipelines.studies.survival.estimates import estimates
from prodromal.pipelines.studies.survival.fitting import Fitter, record_splits
from prodromal.pipelines.studies.survival.judging import count_events_per_term, main_models
from prodromal.pipelines.studies.survival.recipe import distinct
from prodromal.pipelines.studies.survival.refit import refit_bootstrap
from prodromal.pipelines.studies.survival.saving import final_models
from prodromal.pipelines.studies.survival.selection import Cohorts
from prodromal.pipelines.studies.survival.settings import SurvivalStudy, sides
from prodromal.stats import NotEstimableError, holm

logger = logging.getLogger(__name__)


def analyse(protocols: Mapping[str, SurvivalStudy], job: Job) -> Analysis:
    """The whole study under the first of `protocols`, and its main contrasts under the others."""
    (_, study), *others = protocols.items()
    results = Results()
    with job.stage("cohort", "Selecting the cohort"):
        cohorts = Cohorts(job.connection, job.release, study)
        fitter = Fitter(study, cohorts.select(), job.threads)
        _warn_of_idle_labels(study, [*job.release.labels, *fitter.cohort.frame.columns])
        # Before any fitting, so that a mistake in the study file shows at once.
        plan = validation.plan(results, fitter, cohorts, job)
    with job.stage("models", "Cross-validating the models"):
        try:
            fits = main_models(results, "", fitter)
        except NotEstimableError as reason:
            raise InputError(_nothing_to_fit(str(reason), cohorts)) from None
        count_events_per_term(results, "", fitter, list(fits))
        saved = final_models(results, fitter, list(fits))
        for name in study.audit:
            _among_measured(results, name, fitter)
    estimates(results, fitter, job)
    with job.stage("description", "Describing the participants"):
        _describe(results, fitter, cohorts, job)
    with job.stage("sensitivity", "Running the sensitivity analyses"):
        _sensitivity(results, fitter, cohorts)
        _diagnostics(results, fitter, cohorts)
    if any(plan):
        with job.stage("validation", "Validating in subgroups and on people left out"):
            validation.validate(results, fitter, fits, plan)
    if replicates := study.validation.refit_replicates:
        with job.stage("refit", f"Refitting the models on {replicates:,} resamples"):
            refit_bootstrap(results, fitter, fits)
    for name, settings in study.audit.items():
        message = f"Auditing {settings.label or name}, with {settings.permutations:,} permutations"
        with job.stage(f"audit.{name}", message):
            audit(results, name, fitter, cohorts)
    for name, other in others:
        prefix, under = f"protocol.{name}", f" under the {name} protocol"
        with job.stage(prefix, f"Repeating the main contrasts{under}"):
            cohort = Cohorts(job.connection, job.release, other).select()
            describe.describe_size(results, f"{prefix}.cohort", cohort)
            with results.attempt(prefix, f"The {name} protocol"):
                again = Fitter(other, cohort, job.threads)
                main_models(results, f"{prefix}.", again, under, absolute=False)
    return Analysis(results, _predictions(fitter.cohort, fits), saved)


def _warn_of_idle_labels(study: SurvivalStudy, variables: list[str]) -> None:
    """No refusal: a study may run on a warehouse that lacks a variable which it labels."""
    terms = (term for name in study.models for term in study.recipe(name).term_names)
    known = {*variables, *terms, *study.missing.shared, *study.missing.optional}
    for name in (name for name in study.labels if name not in known):
        hint = near_matches(name, known)
        logger.warning("Warning: labels.%s names no variable, so it is not used.%s", name, hint)


def _among_measured(results: Results, name: str, fitter: Fitter) -> None:
    """The main analysis again, on only the people who had an audited test."""
    study, cohort, settings = fitter.study, fitter.cohort, fitter.study.audit[name]
    measured = cohort.complete(settings.predictors)
    contrast = study.contrast_adding(settings)
    if not settings.measured_first or contrast is None or measured.all():
        return
    key, among = f"measured.{name}", f" among those with {settings.label or name} measured"
    with results.attempt(key, f"The comparison{among}"):
        subset = fitter.on(cohort.subset(measured))
        subset.require_events()
        fits = main_models(results, f"{key}.", subset, among)
        count_events_per_term(results, f"{key}.", subset, list(fits), among)
        after, before = (study.recipe(model).variables for model in sides(contrast))
        added = (variable for variable in after if variable not in before)
        if any(0 < subset.cohort.recorded(v).sum() < measured.sum() for v in added):
            results.add(f"{key}.other_gaps", 1)
        if study.validation.repeats and set(sides(contrast)) <= set(fits):
            model, reference = (
                subset.c_on_other_splits(subset.model_inputs(name)) for name in sides(contrast)
            )
            record_splits(results, f"{key}.other_splits", model - reference, subset.cohort.size)


def _nothing_to_fit(reason: str, cohorts: Cohorts) -> str:
    (_, _, _, everyone), *steps = cohorts.flow()
    excluded = "".join(f"\n  {criterion}: {people:,}" for _, criterion, people, _ in steps)
    return (
        f"No model can be fitted. {reason}\nOf {everyone:,} participants in the warehouse, these "
        f"were left out:{excluded}\n`prodromal status` shows which tables the warehouse lacks."
    )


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


def _sensitivity(results: Results, fitter: Fitter, cohorts: Cohorts) -> None:
    study, p_values = fitter.study, {}
    for name, settings in study.sensitivity.items():
        key, contrast = f"sensitivity.{name}", study.contrast_of(settings)
        with results.attempt(key, settings.label or name):
            varied = fitter.on(cohorts.select(settings.cohort, settings.where, settings.event_at))
            varied.require_events()
            varied.cohort.require(settings.add)
            fits = {
                model: varied.cross_validate(varied.model_inputs(model, settings.add))
                for model in sides(contrast)
            }
            comparison = varied.compare(results, key, fits, [contrast])
            p_values[f"{key}.{contrast}"] = comparison.p_value(*sides(contrast))
    if p_values:
        for (key, p), adjusted in zip(p_values.items(), holm([*p_values.values()]), strict=True):
            results.add(f"{key}.p", p)
            results.add(f"{key}.p_holm", adjusted)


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
