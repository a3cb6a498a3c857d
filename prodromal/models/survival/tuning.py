"""Choose the elastic-net Cox model's penalty by inner folds, each with its own preprocessing."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from prodromal.models.inputs.columns import take
from prodromal.models.inputs.scaling import learn_scaling, standardise
from prodromal.models.survival.cox_solver import RiskSets, linear_predictor, solve_path
from prodromal.models.survival.design import Learnt
from prodromal.models.survival.folds import Tuning
from prodromal.models.survival.sample import Sample
from prodromal.stats.concordance import count_pairs
from prodromal.stats.inputs import Flags, Floats, Integers

TOLERANCE = 1e-6
# Inner fits only rank penalties, and C does not see a coefficient's fifth decimal.
INNER_TOLERANCE = 1e-4


class Prepared(NamedTuple):
    """Every row's columns, as one training set codes, imputes and scales them."""

    raw: Floats
    scaling: Floats
    exempt: Flags
    learnt: Learnt

    def x(self, rows: Integers) -> Floats:
        return standardise(self.raw, self.scaling, rows)


class TunedFit(NamedTuple):
    """A training set's coefficients at the penalty that its inner folds chose."""

    coefficients: Floats
    penalty: float
    inner_c: Floats


def prepare(sample: Sample, masks: Flags) -> list[Prepared]:
    """One `Prepared` for each training set that `masks` flags."""
    design = sample.design

    def sharing(learnt: Learnt, sets: Flags) -> list[Prepared]:
        raw, _, terms = design.block(sample.columns, learnt)
        exempt = design.exempts(terms)
        return [Prepared(raw, scaling, exempt, learnt) for scaling in learn_scaling(raw, sets)]

    if design.formula is None and not design.imputations:
        return sharing(Learnt(), masks)
    return [sharing(design.learn(take(sample.columns, mask)), mask[None])[0] for mask in masks]


def prepare_plan(sample: Sample, plan: list[Tuning]) -> list[list[Prepared]]:
    """`prepare` for every training set of a plan, as [outer fold][training set]."""
    prepared, sets = prepare(sample, np.vstack([t.masks for t in plan])), len(plan[0].masks)
    return [prepared[first : first + sets] for first in range(0, len(prepared), sets)]


def tune(prepared: Sequence[Prepared], tuning: Tuning, grid: Floats, l1_ratio: float) -> TunedFit:
    """Choose a penalty by the inner folds that have comparable pairs within strata, then refit."""

    def fit(terms: Prepared, sets: RiskSets, penalties: Floats, tolerance: float) -> Floats:
        x = terms.x(sets.rows)
        return solve_path(x, sets, penalties, float(l1_ratio), tolerance, terms.exempt)

    total, scored = np.zeros(len(grid)), 0
    for (training, held_out), terms in zip(tuning.inner, prepared, strict=False):
        if comparable := [timeline for timeline in held_out if timeline.start[-1] > 0]:
            path, pairs = fit(terms, training, grid, INNER_TOLERANCE), np.zeros((len(grid), 3))
            for timeline in comparable:
                risks = linear_predictor(terms.x(timeline.order[: timeline.stop[-1]]), path)
                pairs += count_pairs(timeline, np.ones(len(timeline.stop)), risks)
            total += (pairs[:, 0] + pairs[:, 2] / 2) / pairs[0].sum()
            scored += 1
    best = int(total.argmax())
    path = fit(prepared[-1], tuning.outer.training, grid[best : best + 1], TOLERANCE)
    return TunedFit(path[0], float(grid[best]), total / (scored or np.nan))
