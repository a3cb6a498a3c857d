"""Runs every analysis of a domains study."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from prodromal.models.domains.answers import ANSWERED, NOT_ASKED
from prodromal.pipelines.studies.domains.crossing import Crossed, cross_validate
from prodromal.pipelines.studies.domains.judging import judge
from prodromal.pipelines.studies.domains.prediction import models_to_save
from prodromal.pipelines.studies.domains.settings import DomainsStudy
from prodromal.pipelines.studies.domains.survey import Survey, read_survey
from prodromal.pipelines.studies.job import Analysis, Job
from prodromal.pipelines.studies.results import Results


def analyse(protocols: Mapping[str, DomainsStudy], job: Job) -> Analysis:
    """The study under the first of `protocols`."""
    study, results = next(iter(protocols.values())), Results()
    with job.stage("survey", "Reading the survey"):
        survey = read_survey(job.connection, job.release, study, results)
        _describe(results, survey)
    with job.stage("models", "Cross-validating the models and their ablations"):
        crossed = cross_validate(survey, study, job.threads)
    with job.stage("intervals", "Resampling households"):
        judge(results, survey, study, crossed)
    _note_skips(results, survey, study)
    if crossed.weights is not None:
        for model, weights in zip(study.blended, crossed.weights, strict=True):
            for outcome, weight in zip(survey.outcomes, weights, strict=True):
                results.add(f"blend_weight.{outcome}.{model}", weight)
    return Analysis(results, _predictions(survey, crossed), models_to_save(survey, crossed))


def _describe(results: Results, survey: Survey) -> None:
    results.add("participants", survey.people.height)
    results.add("households", survey.people["household_id"].n_unique())
    results.add("predictors", survey.predictors.sum())
    results.add("cognition_questions", (~survey.predictors).sum())
    for (outcome, label), scores in zip(survey.outcomes.items(), survey.scores.T, strict=True):
        key, given = results.label("outcome", outcome, label), scores[~np.isnan(scores)]
        results.add(f"{key}.mean", given.mean(), n=len(given))
        results.add(f"{key}.sd", given.std(ddof=1), n=len(given))
    for domain, label in survey.domains.items():
        key = results.label("domain", domain, label)
        states = survey.answers.states[:, survey.in_domain(domain)]
        results.add(f"{key}.variables", states.shape[1])
        results.add(f"{key}.answered", (states == ANSWERED).mean())
        results.add(f"{key}.not_asked", (states == NOT_ASKED).mean())
        results.add(f"{key}.other_gaps", (states > NOT_ASKED).mean())


def _note_skips(results: Results, survey: Survey, study: DomainsStudy) -> None:
    if "with_cognition" in study.ablations and survey.predictors.all():
        reason = "These respondents were asked no question about cognition."
        results.skip("with_cognition", "Adding the cognition questions", reason)
    if "without" in study.ablations and len(survey.domains) == 1:
        results.skip("without", "Leaving each domain out", "There is only one domain.")


def _predictions(survey: Survey, crossed: Crossed) -> pl.DataFrame:
    """Held-out predictions from all domains, for each score that a respondent has."""
    frames = (
        survey.people.with_columns(
            fold=pl.Series(crossed.folds),
            outcome=pl.lit(outcome),
            model=pl.lit(model),
            observed=pl.Series(survey.scores[:, place]),
            predicted=pl.Series(predicted[:, place]),
        )
        for place, outcome in enumerate(survey.outcomes)
        for model, predicted in crossed.main.items()
    )
    return pl.concat(frames).filter(pl.col("observed").is_not_nan())
