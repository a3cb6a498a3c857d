"""Do a block's values predict the outcome, given the reference terms and who was measured?"""

from dataclasses import dataclass, field
from functools import partial

import numpy as np
from scipy.linalg import orth

from prodromal.models.inputs.scaling import learn_scaling, standardise
from prodromal.models.survival.cox_solver import linear_predictor
from prodromal.models.survival.folds import CVSettings, plan_nested
from prodromal.models.survival.sample import Sample
from prodromal.models.survival.tuning import Prepared, prepare_plan, tune
from prodromal.stats import NotEstimableError
from prodromal.stats.inputs import Floats, Integers
from prodromal.stats.tasks import map_fits
from prodromal.stats.timeline import Timeline

# With less freedom than this beyond the reference terms, shuffles cannot differ enough.
MIN_RESIDUAL_DF = 10


@dataclass(frozen=True)
class PermutationTest:
    """`statistic` is the held-out score, near 0 when the block's values carry nothing.

    It sums, over held-out events, how far the block's part of the predicted log hazard exceeds that
    of the others then at risk. `null` holds the same for each shuffle. `p_value` is the share of
    shuffles that score at least as high, counting the data as one of them.
    """

    statistic: float
    null: Floats = field(repr=False)
    p_value: float
    permutations: int


def permutation_test(
    fixed: Sample, block: Floats, settings: CVSettings, permutations: int, threads: int | None
) -> PermutationTest:
    """Rerun the nested cross-validation on shuffles of `block`, which is [term, row].

    The design of `fixed` has the reference terms and the availability indicator. A row of `block`
    is either complete or wholly missing.
    """
    measured = np.flatnonzero(~np.isnan(block[0]))
    explaining = fixed.design.matrix(fixed.columns)
    if fixed.strata is not None:
        explaining = np.vstack((explaining, fixed.strata == np.unique(fixed.strata)[:, None]))
    shuffler = Shuffler(explaining, block, measured)
    statistic = _Statistic(fixed, len(block), settings)
    observed = statistic(block)
    shuffled = partial(_shuffled, statistic, shuffler, block, measured)
    null = np.array(map_fits(shuffled, range(permutations), threads, "Permutations"))
    p_value = (1 + int(np.count_nonzero(null >= observed))) / (1 + permutations)
    return PermutationTest(observed, null, p_value, permutations)


class _Statistic:
    """A block's held-out score. All that does not depend on the block is prepared once."""

    def __init__(self, fixed: Sample, width: int, settings: CVSettings) -> None:
        self.settings = settings
        self.plan = plan_nested(fixed.time, fixed.event, settings, fixed.strata)
        self.masks = np.vstack([tuning.masks for tuning in self.plan])
        self.references = [
            terms._replace(exempt=np.append(terms.exempt, np.zeros(width, np.bool_)))
            for fold in prepare_plan(fixed, self.plan)
            for terms in fold
        ]

    def __call__(self, block: Floats) -> float:
        # Without a formula, all training sets share one matrix, which is then extended only once.
        matrices = {id(terms.raw): terms.raw for terms in self.references}
        raws = {key: np.concatenate((raw, block)) for key, raw in matrices.items()}
        full = [
            Prepared(raws[id(raw)], np.concatenate((scaling, own)), exempt, learnt)
            for (raw, scaling, exempt, learnt), own in zip(
                self.references, learn_scaling(block, self.masks), strict=True
            )
        ]
        score, sets, grid = 0.0, self.settings.inner_folds + 1, self.settings.grid
        for k, tuning in enumerate(self.plan):
            prepared = full[k * sets : (k + 1) * sets]
            coefficients = tune(prepared, tuning, grid, self.settings.l1_ratio).coefficients
            parts = np.array([coefficients, coefficients])
            parts[0, -len(block) :] = parts[1, : -len(block)] = 0
            for held_out in tuning.outer.held_out:
                x = prepared[-1].x(held_out.order[: held_out.stop[-1]])
                score += held_out_score(held_out, *linear_predictor(x, parts))
        return score


def _shuffled(
    statistic: _Statistic, shuffler: "Shuffler", block: Floats, measured: Integers, number: int
) -> float:
    stream = np.random.SeedSequence(statistic.settings.seed, spawn_key=(number,))
    values = block.copy()
    values[:, measured] = shuffler.draw(np.random.default_rng(stream))
    return statistic(values)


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
        # Rounding error, once shuffled and scaled, would pass for a real column.
        self.residuals[np.ptp(self.residuals, axis=1) <= 1e-10 * np.abs(values).max(axis=1)] = 0
        self.explained = values - self.residuals
        self.lengths = np.linalg.norm(self.residuals, axis=1, keepdims=True)
        if not self.lengths.any():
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


def held_out_score(timeline: Timeline, rest: Floats, own: Floats) -> float:
    """The slope of the log partial likelihood as `own` starts to be added to the risk `rest`.

    That is the sum, over events, of `own` minus its hazard-weighted mean among those at risk. It
    has more power than a gain in C or in likelihood, which also carry the noise of refitting the
    reference terms and of estimating the effect's size.
    """
    # Summed as logarithms, since one extreme held-out value could overflow the hazards.
    log_sums = np.logaddexp.accumulate(rest)[timeline.stop - 1]
    log_baseline = np.logaddexp.accumulate((np.log(timeline.events) - log_sums)[::-1])[::-1]
    expected = np.exp(rest + log_baseline.repeat(timeline.leaving))
    totals = np.concatenate(([0], own.cumsum()))
    return float((totals[timeline.stop] - totals[timeline.start]).sum() - (own * expected).sum())
