"""Nested cross-validation of imputation, scaling and the elastic-net Cox model."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from prodromal.models.cox_solver import linear_predictor, solve_path
from prodromal.models.design import Design, FittedPipeline, Table, learn_scaling, standardise
from prodromal.models.folds import CVSettings, Tuning, plan_nested, plan_whole
from prodromal.stats.compute import map_threads
from prodromal.stats.concordance import count_pairs
from prodromal.stats.inputs import Column, Floats, Integers, outcome
from prodromal.stats.timeline import Timeline

DEFAULT_SETTINGS = CVSettings()
TOLERANCE = 1e-6
# Inner fits only rank penalties, and C does not see a coefficient's fifth decimal.
INNER_TOLERANCE = 1e-4


@dataclass(frozen=True)
class CrossValidated:
    """Held-out predictions, in the order of the rows given.

    `risk` is the log hazard ratio against the average row of the training fold, so folds share an
    origin and a unit and can be pooled. `fold` counts from 0. `penalties` has each outer fold's
    choice, and `inner_c` its mean inner C at each of the settings' `grid`: NaN if no inner fold had
    a comparable pair, in which case the strongest penalty is used.
    """

    risk: Floats
    fold: Integers
    penalties: Floats
    inner_c: Floats


class TunedFit(NamedTuple):
    """A training set's coefficients at the penalty that its inner folds chose."""

    coefficients: Floats
    penalty: float
    inner_c: Floats


def nested_cv(
    data: Table,
    time: Column,
    event: Column,
    design: Design,
    settings: CVSettings = DEFAULT_SETTINGS,
    *,
    threads: int | None = None,
) -> CrossValidated:
    """Predict each participant (one row each) from a pipeline that never saw them.

    Medians and scales are learnt in every training fold, inner ones too. Each outer fold takes the
    penalty with the best mean Harrell's C over its inner folds; of equals, the strongest. Raises
    `NotEstimableError` when there are fewer events than folds.
    """
    times, events = outcome(time, event)
    raw = design.matrix(data, len(times))
    plan, grid = plan_nested(times, events, settings), settings.grid
    scalings = learn_fold_scalings(raw, plan)
    risk, fold = np.empty(len(times)), np.empty(len(times), np.int64)

    def run_fold(k: int) -> TunedFit:
        scaling = scalings[k]
        fit = tune(raw, scaling, plan[k], grid, settings.l1_ratio)
        rows = plan[k].outer.held_out.order
        risk[rows] = linear_predictor(standardise(raw, scaling[-1], rows), fit.coefficients[None])
        fold[rows] = k
        return fit

    fits = map_threads(run_fold, range(len(plan)), threads)
    return CrossValidated(
        risk, fold, np.array([fit.penalty for fit in fits]), np.array([fit.inner_c for fit in fits])
    )


def fit_pipeline(
    data: Table,
    time: Column,
    event: Column,
    design: Design,
    settings: CVSettings = DEFAULT_SETTINGS,
) -> FittedPipeline:
    """Fit the pipeline of `nested_cv` to all rows, choosing the penalty by its inner folds."""
    times, events = outcome(time, event)
    raw = design.matrix(data, len(times))
    tuning = plan_whole(times, events, settings)
    scaling = learn_scaling(raw, tuning.masks)
    fit = tune(raw, scaling, tuning, settings.grid, settings.l1_ratio)
    medians, means, scales = scaling[-1].T.tolist()
    return FittedPipeline(
        values=list(design.values),
        indicators={name: list(columns) for name, columns in design.indicators.items()},
        medians=medians,
        means=means,
        scales=scales,
        coefficients=fit.coefficients.tolist(),
        penalty=fit.penalty,
        l1_ratio=float(settings.l1_ratio),
    )


def learn_fold_scalings(raw: Floats, plan: list[Tuning]) -> Floats:
    """`learn_scaling` for every training set of a plan, as [outer fold, training set, term, 3]."""
    scalings = learn_scaling(raw, np.vstack([tuning.masks for tuning in plan]))
    return scalings.reshape(len(plan), -1, len(raw), 3)


def tune(raw: Floats, scaling: Floats, tuning: Tuning, grid: Floats, l1_ratio: float) -> TunedFit:
    """Choose a penalty by the inner folds that have comparable pairs, then refit."""

    def fit(timeline: Timeline, learnt: Floats, penalties: Floats, tolerance: float) -> Floats:
        x = standardise(raw, learnt, timeline.order[: timeline.stop[-1]])
        return solve_path(x, timeline, penalties, float(l1_ratio), tolerance)

    total, scored = np.zeros(len(grid)), 0
    for (training, held_out), learnt in zip(tuning.inner, scaling, strict=False):
        if held_out.start[-1] > 0:
            path = fit(training, learnt, grid, INNER_TOLERANCE)
            x = standardise(raw, learnt, held_out.order[: held_out.stop[-1]])
            pairs = count_pairs(held_out, np.ones(len(held_out.stop)), linear_predictor(x, path))
            total += (pairs[:, 0] + pairs[:, 2] / 2) / pairs[0].sum()
            scored += 1
    best = int(total.argmax())
    path = fit(tuning.outer.training, scaling[-1], grid[best : best + 1], TOLERANCE)
    return TunedFit(path[0], float(grid[best]), total / (scored or np.nan))
