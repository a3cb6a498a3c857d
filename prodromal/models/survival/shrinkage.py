"""Undoes the shrinkage that tuning by C cannot see, for the sake of absolute risks.

C depends only on the order of the risks, so it readily picks a penalty that pulls every coefficient
far towards zero. People are then ranked well, but their absolute risks lie too close together.
"""

from collections.abc import Sequence

import numpy as np

from prodromal.models.survival.cox_solver import (
    RiskSets,
    join_strata,
    linear_predictor,
    solve_path,
)
from prodromal.models.survival.folds import Tuning
from prodromal.models.survival.tuning import INNER_TOLERANCE, TOLERANCE, Prepared, TunedFit
from prodromal.stats.errors import ConvergenceError
from prodromal.stats.inputs import Floats


def _slope(risk: Floats, sets: RiskSets) -> float:
    """The coefficient of `risk`, given for `sets.rows`, in a Cox model of its own."""
    if not risk.size or not np.ptp(risk):
        return 1.0
    try:
        return float(
            solve_path((risk - risk.mean())[None], sets, np.zeros(1), 0.0, TOLERANCE)[0, 0]
        )
    except ConvergenceError:
        return 1.0  # So few events are ordered so well that they say nothing of the scale.


def unshrunk(
    fit: TunedFit, prepared: Sequence[Prepared], tuning: Tuning, l1_ratio: float
) -> Floats:
    """The coefficients times the calibration slope that the inner folds measure on held-out rows.

    The factor is at least 1, and at most the slope on the training rows (1 with no penalty).
    """
    held_out, timelines = [np.empty(0)], []
    for (training, scored), terms in zip(tuning.inner, prepared, strict=False):
        x, penalty = terms.x(training.rows), np.array([fit.penalty])
        inner = solve_path(x, training, penalty, l1_ratio, INNER_TOLERANCE, terms.exempt)
        held_out.append(linear_predictor(terms.x(join_strata(scored).rows), inner)[0])
        timelines += scored
    whole = tuning.outer.training
    seen = linear_predictor(prepared[-1].x(whole.rows), fit.coefficients[None])[0]
    slopes = _slope(np.concatenate(held_out), join_strata(timelines)), _slope(seen, whole)
    return max(1.0, min(slopes)) * fit.coefficients
