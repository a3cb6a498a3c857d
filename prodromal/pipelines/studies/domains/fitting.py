"""Cross-validation by household. A task is one model in one ablation, and needs only arrays."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from prodromal.errors import InputError
from prodromal.models.domains.answers import Answers
from prodromal.models.networks.domain_recipe import Recipe
from prodromal.models.splits import hashed_folds
from prodromal.pipelines.studies.domains.members import (
    Member,
    fit_member,
    member_attention,
    predict_member,
)
from prodromal.pipelines.studies.domains.settings import DomainsStudy
from prodromal.pipelines.studies.domains.survey import Survey
from prodromal.stats.inputs import Flags, Floats, Integers

# The fold that holds nobody out. Its fits are the ones that a run saves.
FINAL = -1
_FEWEST_IN_PART = 3


class Split(NamedTuple):
    """Who is held out for testing, and which of the others validate this fit."""

    fold: int
    test: Flags
    validation: Flags
    seed: int


class Fit(NamedTuple):
    """`predicted` is NaN for the rows that were fitted. `attention` sums over the test rows."""

    split: Split
    predicted: Floats
    attention: Floats | None
    member: Member | None


@dataclass(frozen=True)
class Task:
    model: str
    answers: Answers
    scores: Floats
    columns: Flags
    splits: list[Split]
    recipe: Recipe | None = None
    with_attention: bool = False


def split_households(survey: Survey, study: DomainsStudy) -> tuple[Integers, list[list[Split]]]:
    """Each respondent's fold, and the inner splits of each fold, with those of FINAL last."""
    households = survey.people["household_id"].to_list()
    folds, splits = hashed_folds(households, study.folds, study.seed), []
    for fold in (*range(study.folds), FINAL):
        inner = hashed_folds(households, study.inner_folds, study.seed, "inner", fold)
        test, seeds = folds == fold, np.random.SeedSequence([study.seed, fold + 1])
        own = enumerate(seeds.generate_state(study.inner_folds).tolist())
        splits.append([Split(fold, test, ~test & (inner == part), seed) for part, seed in own])
    for split in (split for own in splits for split in own):
        for rows in (split.validation,) if split.fold == FINAL else (split.validation, split.test):
            known = np.isfinite(survey.scores[rows]).sum(axis=0)
            if known.min() < _FEWEST_IN_PART:
                raise InputError(
                    f"{len(set(households)):,} households are too few for {study.folds} folds with "
                    f"{study.inner_folds} inner folds: one part has {known.min()} people with "
                    f"{list(survey.outcomes)[known.argmin()]}. Lower folds and inner_folds."
                )
    return folds, splits


def run_task(task: Task) -> list[Fit]:
    answers = task.answers.columns(task.columns)
    return [_fit(task, answers, split) for split in task.splits]


def _fit(task: Task, answers: Answers, split: Split) -> Fit:
    training, unfitted = ~split.test, split.test | split.validation
    member = fit_member(
        task.model,
        answers.rows(training),
        task.scores[training],
        split.validation[training],
        task.recipe,
        split.seed,
    )
    predicted = np.full(task.scores.shape, np.nan)
    predicted[unfitted] = predict_member(task.model, member, answers.rows(unfitted))
    if split.fold == FINAL:
        return Fit(split, predicted, None, member)
    if task.with_attention:
        attention = member_attention(member, answers.rows(split.test)).sum(axis=0)
        return Fit(split, predicted, attention, None)
    return Fit(split, predicted, None, None)


def on_test_rows(fits: list[Fit]) -> Floats:
    """Each respondent's prediction: the mean over the fits that held them out."""
    total = np.sum([np.where(fit.split.test[:, None], fit.predicted, 0) for fit in fits], axis=0)
    mean: Floats = total / np.sum([fit.split.test for fit in fits], axis=0)[:, None]
    return mean


def on_validation_rows(fits: list[Fit]) -> Floats:
    """One fold's predictions for its training rows, each from the fit that it validated."""
    predicted = np.full(fits[0].predicted.shape, np.nan)
    for fit in fits:
        predicted[fit.split.validation] = fit.predicted[fit.split.validation]
    return predicted
