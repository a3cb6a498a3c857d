"""Fits every model on every split of the participants, as independent tasks."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl

from prodromal.errors import InputError
from prodromal.models.forecast.finishing import finished, learn_finish
from prodromal.models.forecast.fitting import Options, Sample, cross_fit, predict
from prodromal.models.forecast.names import ABLATIONS, MODELS, NETWORKS
from prodromal.models.forecast.tabular import Fit
from prodromal.models.splits import hashed_folds
from prodromal.pipelines.studies.forecast.cohort import Cohort
from prodromal.pipelines.studies.forecast.settings import PARTS, ForecastStudy
from prodromal.pipelines.studies.results import Results
from prodromal.stats import NotEstimableError
from prodromal.stats.conformal import conformal_limits
from prodromal.stats.inputs import Flags, Floats
from prodromal.stats.tasks import map_processes

# What a report says of a fit. A task keeps only these, unless its fit is the one to be saved.
_DETAILS = ("epochs", "penalties", "first_penalties", "coefficients", "coding", "group_variance")


class Split(NamedTuple):
    """What one split's training people taught: the finish, and each model's fits."""

    finish: dict[str, Any]
    fits: dict[str, list[Fit]]


class Fitted(NamedTuple):
    """`held_out` has a row for each split, model and test anchor, whether or not it has an outcome.

    `final` is fitted to everyone.
    """

    held_out: pl.DataFrame
    splits: list[Split]
    final: Split


class _Plan(NamedTuple):
    """A split. `everyone` includes its test anchors, and anchors without an outcome."""

    split: int
    everyone: Sample
    test: Flags
    options: Options

    @property
    def training(self) -> Sample:
        return self.everyone.take(~self.test & ~np.isnan(self.everyone.change))


class _Answer(NamedTuple):
    fits: list[Fit]
    out_of_fold: Floats
    tested: Floats


def fit_splits(results: Results, study: ForecastStudy, cohort: Cohort, jobs: int | None) -> Fitted:
    plans = [_plan(study, cohort, split) for split in range(study.seeds + 1)]
    if not any(plan.test.any() for plan in plans):
        raise InputError("No participant fell into a test set. Raise seeds.")
    for plan in plans:
        # Before any fitting: a coverage too high for so few people is refused here.
        conformal_limits((sample := plan.training).change, sample.person, study.coverage)
    frames, splits = [], []
    for plan, answers in zip(plans, _fit_models(results, study, plans, jobs), strict=True):
        members = [name for name in study.stacked if name in answers]
        out_of_fold = {name: answer.out_of_fold for name, answer in answers.items()}
        finish = learn_finish(
            out_of_fold, plan.training, members, study.coverage, plan.options.seed
        )
        splits.append(Split(finish, {name: answer.fits for name, answer in answers.items()}))
        rows, start = np.flatnonzero(plan.test), cohort.column("anchor_value")[plan.test]
        raw = {name: answer.tested for name, answer in answers.items()}
        frames += [
            pl.DataFrame(
                {"anchor": rows, **finished(finish, model, raw, start)._asdict()}
            ).with_columns(seed=pl.lit(plan.split, pl.Int64), model=pl.lit(model))
            for model in study.evaluated
            if model in finish["intervals"] and len(rows)
        ]
    return Fitted(pl.concat(frames), splits[:-1], splits[-1])


def _fit_models(
    results: Results, study: ForecastStudy, plans: list[_Plan], jobs: int | None
) -> list[dict[str, _Answer]]:
    """Each plan's answers by model. A model that cannot be fitted in all is skipped in all."""
    needed = [n for n in MODELS if n in (*study.evaluated, *study.stacked) and n != "ensemble"]
    tasks = [
        (model, plan)
        # The slowest first, so that no worker is left with a long task at the end.
        for model in sorted(needed, key=lambda name: (name != "strats", name not in NETWORKS))
        # An ablation that is not listed is not saved, so needs no fit to everyone.
        for plan in (plans[:-1] if model in ABLATIONS and model not in study.models else plans)
    ]
    if study.deep_learning:
        from prodromal.models.networks.training import network_jobs

        jobs = network_jobs(jobs)
    answers, failed = {}, {}
    for (model, plan), answer in zip(
        tasks, map_processes(_run, tasks, jobs, "Fitting"), strict=True
    ):
        if isinstance(answer, str):
            failed[model] = answer
        else:
            answers[model, plan.split] = answer
    for model, reason in failed.items():
        results.skip(f"model.{model}", MODELS[model], reason)
    if failed.keys() >= {*study.models}:
        raise InputError(f"No model can be fitted. {next(iter(failed.values()))}")
    fitted = [name for name in needed if name not in failed]
    return [
        {name: answers[name, p.split] for name in fitted if (name, p.split) in answers}
        for p in plans
    ]


def _plan(study: ForecastStudy, cohort: Cohort, split: int) -> _Plan:
    """Five splits in a row test everyone once. The one after the last tests nobody."""
    ids, is_final = cohort.anchors["participant_id"].to_list(), split == study.seeds
    name = "final" if is_final else split
    test = (hashed_folds(ids, PARTS, study.seed, split // PARTS) == split % PARTS) & (not is_final)
    options = Options(
        study.reference,
        study.random_slope,
        **study.networks.model_dump(),
        window=study.window_days[1] / 365.25,
        seed=int(hashed_folds(["seed"], 2**31, study.seed, name)[0]),
    )
    fold = hashed_folds(ids, study.inner_folds, study.seed, name, "inner")
    person = cohort.anchors["person"].to_numpy()
    everyone = Sample(cohort.histories, cohort.column("change"), person, fold)
    return _Plan(split, everyone, test, options)


def _run(task: tuple[str, _Plan]) -> _Answer | str:
    """A model's fits and predictions in one split, or why there are none."""
    model, plan = task
    try:
        fits, out_of_fold = cross_fit(model, plan.training, plan.options)
    except NotEstimableError as reason:
        return str(reason)
    if not plan.test.any():
        return _Answer(fits, out_of_fold, np.zeros(0))
    details = [{key: fit[key] for key in _DETAILS if key in fit} for fit in fits]
    return _Answer(details, out_of_fold, predict(fits, plan.everyone.histories.take(plan.test)))
