"""The Brier score and time-dependent AUC of absolute risks, weighted against censoring."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from prodromal.stats.bootstrap import Counts, Paired, paired
from prodromal.stats.compute import kernel
from prodromal.stats.horizon import at_horizon
from prodromal.stats.inputs import Column, Flags, Floats, Integers, numbers, probabilities


@dataclass(frozen=True)
class Accuracy:
    """Several models' accuracy at one horizon.

    `scaled_brier` is 1 − Brier / (the Brier score of giving everyone the observed risk). A resample
    with no case or no control is undefined for it and for `auc`.
    """

    brier: Paired
    scaled_brier: Paired
    auc: Paired


def brier_score(
    time: Column,
    status: Column,
    risk: Column,
    horizon: float,
    *,
    training: tuple[Column, Column] | None = None,
) -> float:
    """The mean squared error of `risk`, the predicted chance of the event by `horizon`.

    `status` is 0 (censored), 1 (event) or 2 (death without the event). An event or death at t
    weighs 1/G(t−), and someone followed beyond the horizon 1/G(horizon), as in R's riskRegression.
    G comes from these rows, or from the times and statuses in `training`.
    """
    rows = at_horizon(time, status, horizon)
    risks = probabilities("risk", risk, rows=len(rows.time))[rows.timeline.order]
    return float(np.mean(rows.weights(training) * (rows.case - risks) ** 2))


def time_dependent_auc(
    time: Column,
    status: Column,
    risk: Column,
    horizon: float,
    *,
    training: tuple[Column, Column] | None = None,
) -> float:
    """The chance that someone with the event by `horizon` has a higher risk than a control.

    Controls are event-free at the horizon, or died without the event before it. Equal risks count
    a half. Weights are those of `brier_score`, but `risk` may be a score on any scale.
    """
    rows = at_horizon(time, status, horizon)
    risks = numbers("risk", risk, rows=len(rows.time))[rows.timeline.order]
    rows.require_cases()
    weights = rows.weights(training)
    ascending = _known_by_risk(risks, weights)
    return float(_scores(ascending, risks, rows.case, weights, rows.everyone_once)[2, 0])


def compare_accuracy(
    time: Column,
    status: Column,
    risks: Mapping[str, Column],
    horizon: float,
    replicates: int = 1000,
    seed: int = 0,
    *,
    training: tuple[Column, Column] | None = None,
    threads: int | None = None,
) -> Accuracy:
    """Bootstrap the Brier score and AUC of named absolute risks, all on the same resamples.

    Each row must be one participant. G is estimated once. The answer depends on `seed`, never on
    `threads` (default: all cores).
    """
    rows = at_horizon(time, status, horizon)
    models = rows.risks(risks)
    rows.require_cases()
    weights = rows.weights(training)
    ranked = [(_known_by_risk(risk, weights), risk) for risk in models.values()]

    def scores(counts: Counts) -> Floats:
        return np.stack([_scores(*model, rows.case, weights, counts) for model in ranked], axis=1)

    values = rows.bootstrap(scores, replicates, seed, threads)
    return Accuracy(*(paired(models, measure) for measure in values))


def _known_by_risk(risk: Floats, weights: Floats) -> Integers:
    """The positions of the cases and controls, from the lowest risk up."""
    known = np.flatnonzero(weights)
    return known[risk[known].argsort(kind="stable")]


@kernel
def _scores(
    ascending: Integers, risk: Floats, case: Flags, weights: Floats, counts: Counts
) -> Floats:
    """The Brier score, scaled Brier score and AUC as [measure, lane], in one pass up the risks."""
    rows, lanes = counts.shape
    error, concordant, cases = np.zeros(lanes), np.zeros(lanes), np.zeros(lanes)
    controls, below = np.zeros(lanes), np.zeros(lanes)
    first = 0
    while first < len(ascending):
        level, last = risk[ascending[first]], first + 1
        while last < len(ascending) and risk[ascending[last]] == level:
            last += 1
        # A case outranks the controls below its level and half of those at it.
        for lane in range(lanes):
            below[lane] = controls[lane]
        for position in ascending[first:last]:
            if not case[position]:
                drawn, weight = counts[position], weights[position]
                for lane in range(lanes):
                    controls[lane] += weight * drawn[lane]
                    error[lane] += weight * level * level * drawn[lane]
        for position in ascending[first:last]:
            if case[position]:
                drawn, weight = counts[position], weights[position]
                for lane in range(lanes):
                    cases[lane] += weight * drawn[lane]
                    error[lane] += weight * (1 - level) * (1 - level) * drawn[lane]
                    concordant[lane] += weight * drawn[lane] * (below[lane] + controls[lane])
        first = last
    scores = np.empty((3, lanes))
    for lane in range(lanes):
        pairs = cases[lane] * controls[lane]
        scores[0, lane] = error[lane] / rows
        scores[1, lane] = 1 - error[lane] * (cases[lane] + controls[lane]) / pairs
        scores[2, lane] = concordant[lane] / (2 * pairs)
    return scores
