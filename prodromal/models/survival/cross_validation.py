"""The prediction pipeline: cross-validated, fitted to some rows for others, or fitted to keep.

Every function takes the same rows, design and settings. `competing` is a time and a status
(0 censored, 1 event, 2 death) for absolute risks; without it, death is censoring. `horizons` are in
the unit of `time`. Rows that share one of `groups` share every fold, inner ones too.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from prodromal.models.inputs.columns import Table, take
from prodromal.models.survival.cox_solver import linear_predictor
from prodromal.models.survival.design import Design
from prodromal.models.survival.fitted import FittedPipeline, assemble
from prodromal.models.survival.folds import CVSettings, plan_nested, plan_whole
from prodromal.models.survival.forest import FittedForest
from prodromal.models.survival.incidence import Predictions, read_horizons
from prodromal.models.survival.sample import Sample, read_sample
from prodromal.models.survival.tuning import TunedFit, prepare, prepare_plan, tune
from prodromal.stats.compute import map_threads
from prodromal.stats.inputs import Column, Floats, Integers

DEFAULT_SETTINGS = CVSettings()


@dataclass(frozen=True)
class CrossValidated(Predictions):
    """Held-out predictions, in the order of the rows given.

    `risk` is the log hazard ratio against the average row of the training fold, so folds share an
    origin and a unit and can be pooled. `fold` counts from 0. `penalties` has each outer fold's
    choice, and `inner_c` its mean inner C at each of the settings' `grid`: NaN if no inner fold had
    a comparable pair, in which case the strongest penalty is used. Both are empty for a forest.
    """

    fold: Integers
    penalties: Floats
    inner_c: Floats


def nested_cv(
    data: Table,
    time: Column,
    event: Column,
    design: Design,
    settings: CVSettings = DEFAULT_SETTINGS,
    *,
    horizons: Sequence[float] = (),
    competing: tuple[Column, Column] | None = None,
    groups: Column | None = None,
    threads: int | None = None,
) -> CrossValidated:
    """Predict each row from a pipeline that never saw it.

    Imputation, the formula's state and scales are learnt in every training fold, inner ones too.
    Each outer fold takes the penalty with the best mean Harrell's C over its inner folds; of
    equals, the strongest. Raises `NotEstimableError` when there are fewer events than folds.
    """
    wanted = read_horizons(horizons)
    sample = read_sample(data, time, event, design, competing if wanted else None, groups)
    plan = plan_nested(sample.time, sample.event, settings, sample.strata, sample.groups)
    held_out = [np.flatnonzero(~tuning.masks[-1]) for tuning in plan]
    if design.learner == "forest":
        fits: Sequence[TunedFit] = ()
        parts: Sequence[Predictions] = [
            FittedForest(sample, tuning.masks[-1], settings, threads).score(
                take(sample.columns, rows), wanted
            )
            for tuning, rows in zip(plan, held_out, strict=True)
        ]
    else:
        prepared, grid = prepare_plan(sample, plan), settings.grid

        def run_fold(k: int) -> tuple[TunedFit, Predictions]:
            fit = tune(prepared[k], plan[k], grid, settings.l1_ratio)
            if wanted or design.strata or design.formula:
                model = assemble(sample, plan[k], prepared[k], fit, settings, absolute=bool(wanted))
                return fit, model.score(take(sample.columns, held_out[k]), wanted)
            # Baselines would cost more than the fit, and a plain ranking needs none.
            risk = linear_predictor(prepared[k][-1].x(held_out[k]), fit.coefficients[None])[0]
            return fit, Predictions(risk, {}, {}, [])

        fits, parts = zip(*map_threads(run_fold, range(len(plan)), threads), strict=True)

    back = np.empty(len(sample.time), np.int64)
    back[np.concatenate(held_out)] = np.arange(len(back))
    return CrossValidated(
        **vars(Predictions.join(parts, back)),
        fold=np.repeat(np.arange(len(plan)), [len(rows) for rows in held_out])[back],
        penalties=np.array([fit.penalty for fit in fits]),
        inner_c=np.array([fit.inner_c for fit in fits]),
    )


def fit_predict(
    data: Table,
    time: Column,
    event: Column,
    design: Design,
    new_data: Table,
    settings: CVSettings = DEFAULT_SETTINGS,
    *,
    horizons: Sequence[float] = (),
    competing: tuple[Column, Column] | None = None,
    groups: Column | None = None,
    threads: int | None = None,
) -> Predictions:
    """Fit to `data` and predict `new_data`, as one outer fold of `nested_cv` would."""
    wanted = read_horizons(horizons)
    sample = read_sample(data, time, event, design, competing if wanted else None, groups)
    columns = design.read(new_data)
    if design.learner == "forest":
        everyone = plan_whole(sample.time, sample.event, settings).masks[-1]
        return FittedForest(sample, everyone, settings, threads).score(columns, wanted)
    return _fit(sample, settings, absolute=bool(wanted)).score(columns, wanted)


def fit_pipeline(
    data: Table,
    time: Column,
    event: Column,
    design: Design,
    settings: CVSettings = DEFAULT_SETTINGS,
    *,
    competing: tuple[Column, Column] | None = None,
) -> FittedPipeline:
    """Fit the Cox pipeline of `nested_cv` to all rows, choosing the penalty by its inner folds."""
    sample = read_sample(data, time, event, design, competing)
    if design.learner != "cox":
        raise ValueError("A forest cannot be kept as plain numbers. Use fit_predict.")
    return _fit(sample, settings, absolute=True)


def _fit(sample: Sample, settings: CVSettings, *, absolute: bool) -> FittedPipeline:
    tuning = plan_whole(sample.time, sample.event, settings, sample.strata, sample.groups)
    prepared = prepare(sample, tuning.masks)
    fit = tune(prepared, tuning, settings.grid, settings.l1_ratio)
    return assemble(sample, tuning, prepared, fit, settings, absolute=absolute)
