"""Fits every model on every split of the participants, as independent tasks."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from prodromal.errors import InputError
from prodromal.models.forecast.finishing import finished, learn_finish
from prodromal.models.forecast.fitting import CrossFit, Options, Sample, cross_fit, predict
from prodromal.models.forecast.histories import Histories
from prodromal.models.forecast.names import ABLATIONS, MODELS, NETWORKS
from prodromal.models.splits import hashed_folds
from prodromal.pipelines.studies.forecast.cohort import Cohort
from prodromal.pipelines.studies.forecast.settings import PARTS, ForecastStudy
from prodromal.pipelines.studies.results import Results
from prodromal.stats import NotEstimableError
from prodromal.stats.conformal import conformal_limits
from prodromal.stats.inputs import Flags, Floats, Integers
from prodromal.stats.tasks import map_processes

# What a report says of a fit. A task keeps only these, unless its fit is the one to be saved.
_DETAILS = ("epochs", "penalties", "first_penalties", "coefficients", "coding", "group_variance")


@dataclass(frozen=True)
class Fitted:
    """`held_out` has a row for each split, model and test anchor, whether or not it has an outcome.

    `splits` has each split's finish and its models' fits; `final` the same, fitted to everyone.
    """

    held_out: pl.DataFrame
    splits: list[dict[str, Any]]
    final: dict[str, Any]


class _Task(NamedTuple):
    model: str
    split: int
    histories: Histories
    change: Floats
    person: Integers
    fold: Integers
    test: Flags
    options: Options

    @property
    def sample(self) -> Sample:
        everyone = Sample(self.histories, self.change, self.person, self.fold)
        return everyone.take(~self.test & ~np.isnan(self.change))


def fit_splits(results: Results, study: ForecastStudy, cohort: Cohort, jobs: int | None) -> Fitted:
    """A model that cannot be fitted in every split is skipped in all."""
    needed = [name for name in MODELS if name in (*study.evaluated, *study.stacked)]
    plans = [_plan(study, cohort, split) for split in range(study.seeds + 1)]
    for plan in plans:
        # Before any fitting: a coverage too high for so few people is refused here.
        conformal_limits((sample := plan.sample).change, sample.person, study.coverage)
    tasks = [
        plan._replace(model=model)
        # The slowest first, so that no worker is left with a long task at the end.
        for model in sorted(needed, key=lambda name: (name != "strats", name not in NETWORKS))
        for plan in plans
        if model != "ensemble" and (plan.split < study.seeds or _is_saved(study, model))
    ]
    if study.deep_learning:
        from prodromal.models.networks.training import network_jobs

        jobs = network_jobs(jobs)
    answers = map_processes(_run, tasks, jobs, "Fitting")
    failed = {t.model: a for t, a in zip(tasks, answers, strict=True) if isinstance(a, str)}
    for model, reason in failed.items():
        results.skip(f"model.{model}", MODELS[model], reason)
    if failed.keys() >= {*study.models}:
        raise InputError(f"No model can be fitted. {next(iter(failed.values()))}")

    frames, splits = [], []
    for plan in plans:
        own = {
            task.model: answer
            for task, answer in zip(tasks, answers, strict=True)
            if task.split == plan.split and task.model not in failed and not isinstance(answer, str)
        }
        members = [name for name in study.stacked if name in own]
        out_of_fold = {name: own[name][0].out_of_fold for name in needed if name in own}
        finish = learn_finish(out_of_fold, plan.sample, members, study.coverage, plan.options.seed)
        splits.append({"finish": finish, "fits": {name: own[name][0].fits for name in out_of_fold}})
        rows, start = np.flatnonzero(plan.test), cohort.column("anchor_value")[plan.test]
        raw = {name: predicted for name, (_, predicted) in own.items()}
        frames += [
            pl.DataFrame(
                {"anchor": rows, **finished(finish, model, raw, start)._asdict()}
            ).with_columns(seed=pl.lit(plan.split, pl.Int64), model=pl.lit(model))
            for model in study.evaluated
            if model not in failed and len(rows)
        ]
    if not frames:
        raise InputError("No participant fell into a test set. Raise seeds.")
    return Fitted(pl.concat(frames), splits[:-1], splits[-1])


def _is_saved(study: ForecastStudy, model: str) -> bool:
    return model not in ABLATIONS or model in study.models


def _plan(study: ForecastStudy, cohort: Cohort, split: int) -> _Task:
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
    return _Task("", split, cohort.histories, cohort.column("change"), person, fold, test, options)


def _run(task: _Task) -> tuple[CrossFit, Floats] | str:
    """The fits and the test anchors' predictions, or why there are none."""
    try:
        fitted = cross_fit(task.model, task.sample, task.options)
    except NotEstimableError as reason:
        return str(reason)
    if not task.test.any():
        return fitted, np.zeros(0)
    details = [{key: fit[key] for key in _DETAILS if key in fit} for fit in fitted.fits]
    return fitted._replace(fits=details), predict(fitted.fits, task.histories.take(task.test))
