"""Do a block's values predict the outcome, given the reference terms and who was measured?"""

from dataclasses import dataclass, field

import numpy as np
from scipy.linalg import orth

from prodromal.models.cox_solver import linear_predictor
from prodromal.models.cross_validation import learn_fold_scalings, tune
from prodromal.models.design import learn_scaling, standardise
from prodromal.models.folds import CVSettings, plan_nested
from prodromal.stats import NotEstimableError
from prodromal.stats.compute import map_threads
from prodromal.stats.inputs import Flags, Floats, Integers
from prodromal.stats.timeline import Timeline

# With less freedom than this beyond the reference terms, shuffles cannot differ enough.
MIN_RESIDUAL_DF = 10


@dataclass(frozen=True)
class PermutationTest:
    """`statistic` is the held-out log partial likelihood that the block's values add.

    `null` holds the same for each shuffle. `p_value` is one-sided and counts the data as one of the
    shuffles, so it is never below 1 / (permutations + 1).
    """

    statistic: float
    null: Floats = field(repr=False)
    p_value: float
    permutations: int


def permutation_test(
    fixed: Floats,
    block: Floats,
    time: Floats,
    event: Flags,
    settings: CVSettings,
    permutations: int,
    threads: int | None,
) -> PermutationTest:
    """Rerun the nested cross-validation on shuffles of `block`; both matrices are [term, row].

    `fixed` holds the reference terms and the availability indicator. A row of `block` is either
    complete or wholly missing.
    """
    measured = np.flatnonzero(~np.isnan(block[0]))
    shuffler = Shuffler(fixed, block, measured)
    plan, grid = plan_nested(time, event, settings), settings.grid
    fixed_scalings = learn_fold_scalings(fixed, plan)

    def statistic(values: Floats) -> float:
        raw = np.vstack((fixed, values))
        scalings = np.concatenate((fixed_scalings, learn_fold_scalings(values, plan)), axis=2)
        gain = 0.0
        for tuning, scaling in zip(plan, scalings, strict=True):
            fit = tune(raw, scaling, tuning, grid, settings.l1_ratio)
            pair = np.array([fit.coefficients, fit.coefficients])
            pair[1, len(fixed) :] = 0
            held_out = tuning.outer.held_out
            risks = linear_predictor(standardise(raw, scaling[-1], held_out.order), pair)
            gain += _log_likelihood(held_out, risks[0]) - _log_likelihood(held_out, risks[1])
        return gain

    def shuffled_statistic(number: int) -> float:
        stream = np.random.SeedSequence(settings.seed, spawn_key=(number,))
        values = block.copy()
        values[:, measured] = shuffler.draw(np.random.default_rng(stream))
        return statistic(values)

    observed = statistic(block)
    null = np.array(map_threads(shuffled_statistic, range(permutations), threads))
    p_value = (1 + int(np.count_nonzero(null >= observed))) / (1 + permutations)
    return PermutationTest(observed, null, p_value, permutations)


class Shuffler:
    """Shuffles what the reference terms leave unexplained of a block, among the measured.

    Shuffling the values themselves would also cut their tie to the reference terms, and a mere
    proxy for age could then look informative.
    """

    def __init__(self, fixed: Floats, block: Floats, measured: Integers) -> None:
        everyone = np.ones((1, fixed.shape[1]), np.bool_)
        terms = standardise(fixed, learn_scaling(fixed, everyone)[0], measured)
        self.basis: Floats = orth(np.vstack((np.ones(len(measured)), terms)).T)
        if len(measured) - self.basis.shape[1] < MIN_RESIDUAL_DF:
            raise NotEstimableError(
                f"Only {len(measured)} people were measured, too few to shuffle their values "
                "while allowing for the reference predictors."
            )
        values = block[:, measured]
        self.residuals = self._unexplained(values)
        self.explained = values - self.residuals
        self.lengths = np.linalg.norm(self.residuals, axis=1, keepdims=True)
        if (self.lengths[:, 0] <= 1e-9 * np.linalg.norm(values, axis=1)).all():
            raise NotEstimableError(
                "Among the measured, the values are constant or follow exactly from the reference "
                "predictors, so there is nothing to shuffle."
            )

    def draw(self, random: np.random.Generator) -> Floats:
        """Values with the same regression on the reference terms, and the same spread about it."""
        shuffled = self._unexplained(random.permutation(self.residuals, axis=1))
        lengths = np.linalg.norm(shuffled, axis=1, keepdims=True)
        values: Floats = self.explained + shuffled * self.lengths / np.where(lengths, lengths, 1)
        return values

    def _unexplained(self, values: Floats) -> Floats:
        return values - values @ self.basis @ self.basis.T


def _log_likelihood(timeline: Timeline, risk: Floats) -> float:
    """Breslow's log partial likelihood of risks in timeline order."""
    log_sums = np.logaddexp.accumulate(risk)[timeline.stop - 1]
    totals = np.concatenate(([0], np.cumsum(risk)))
    return float(
        np.sum(totals[timeline.stop] - totals[timeline.start] - timeline.events * log_sums)
    )
