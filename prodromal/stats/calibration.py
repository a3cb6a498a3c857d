"""Whether absolute risks are right: on average, in their spread, and group by group."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import logit

from prodromal.stats.bootstrap import Counts, Estimate, Paired, paired, percentile_interval
from prodromal.stats.compute import kernel
from prodromal.stats.horizon import Horizon, at_horizon
from prodromal.stats.inputs import Column, Flags, Floats, whole_number

MAX_GROUPS = 100
# A forest may predict exactly 0 or 1, whose log odds are infinite.
EXTREME_RISK = 1e-4
MAX_STEPS = 50


@dataclass(frozen=True)
class RiskGroup:
    """People of similar predicted risk. `observed` is None if their follow-up ends too soon."""

    n: int
    events: int
    expected: float
    observed: Estimate | None


@dataclass(frozen=True)
class Calibration:
    """Several models' calibration at one horizon.

    `observed` is the Aalen-Johansen risk of everyone and `expected` each model's mean risk. A model
    whose risks are all equal, or separate cases from controls, is not in `slope`.
    """

    observed: Estimate
    expected: Paired
    observed_to_expected: Paired
    slope: Paired
    groups: dict[str, list[RiskGroup]]


def calibrate(
    time: Column,
    status: Column,
    risks: Mapping[str, Column],
    horizon: float,
    replicates: int = 1000,
    seed: int = 0,
    *,
    groups: int = 5,
    threads: int | None = None,
) -> Calibration:
    """Set named absolute risks against what happened, on the resamples of `compare_accuracy`.

    The slope is that of a logistic regression of the event on the log odds of the risk, with the
    weights of `brier_score`. `groups` are cut once, at quantiles of each model's risks; equal risks
    stay together, so there may be fewer.
    """
    rows = at_horizon(time, status, horizon)
    models = rows.risks(risks)
    groups = whole_number("groups", groups, minimum=1, maximum=MAX_GROUPS)
    rows.require_cases()
    matrix, weights = np.array(list(models.values())), rows.weights()
    log_odds = logit(matrix.clip(EXTREME_RISK, 1 - EXTREME_RISK))
    everyone = np.ones((1, len(weights)), bool)

    def measures(counts: Counts) -> Floats:
        observed, _ = rows.incidence(everyone, counts)
        slopes = [_slope(x, rows.case, weights, counts) for x in log_odds]
        return np.vstack([observed, _means(matrix, counts), *slopes])

    values = rows.bootstrap(measures, replicates, seed, threads)
    observed, expected, slope = np.split(values, [1, 1 + len(models)])
    with np.errstate(divide="ignore", invalid="ignore"):
        ratio = observed / expected
    return Calibration(
        percentile_interval(observed[0, 0], observed[0, 1:]),
        paired(models, expected),
        paired(models, ratio),
        paired(models, slope),
        {
            name: _by_group(rows, risk, groups, replicates, seed, threads)
            for name, risk in models.items()
        },
    )


def _by_group(
    rows: Horizon, risk: Floats, groups: int, replicates: int, seed: int, threads: int | None
) -> list[RiskGroup]:
    band = np.searchsorted(np.quantile(risk, np.arange(1, groups) / groups), risk)
    members = band == np.unique(band)[:, None]

    def observed(counts: Counts) -> Floats:
        incidence, size = rows.incidence(members, counts)
        return np.where(size > 0, incidence, np.nan)

    values = rows.bootstrap(observed, replicates, seed, threads)
    return [
        RiskGroup(
            int(group.sum()),
            int(rows.case[group].sum()),
            float(risk[group].mean()),
            paired([""], value[None]).estimate("") if followed else None,
        )
        for group, value, followed in zip(members, values, rows.followed(members), strict=True)
    ]


@kernel
def _means(values: Floats, counts: Counts) -> Floats:
    """As [model, lane]. A matrix product would sum in an order that depends on BLAS's threads."""
    rows, lanes = counts.shape
    means = np.zeros((len(values), lanes))
    for model in range(len(values)):
        for position in range(rows):
            share = values[model, position] / rows
            for lane in range(lanes):
                means[model, lane] += share * counts[position, lane]
    return means


@kernel
def _slope(x: Floats, case: Flags, weights: Floats, counts: Counts) -> Floats:
    """The slope in each lane, or NaN where there is no finite one."""
    slopes = np.empty(counts.shape[1])
    xs, ys, ws = np.empty(len(x)), np.empty(len(x)), np.empty(len(x))
    for lane in range(len(slopes)):
        kept = 0
        for position in range(len(x)):
            xs[kept], ys[kept] = x[position], case[position]
            ws[kept] = weights[position] * counts[position, lane]
            kept += ws[kept] > 0
        slopes[lane] = _logistic_slope(xs[:kept], ys[:kept], ws[:kept])
    return slopes


@kernel
def _logistic_slope(x: Floats, y: Floats, weight: Floats) -> float:
    """Newton's method from zero, once cases and controls are known to overlap."""
    lowest, highest = np.full(2, np.inf), np.full(2, -np.inf)
    for i in range(len(x)):
        kind = int(y[i])
        lowest[kind], highest[kind] = min(lowest[kind], x[i]), max(highest[kind], x[i])
    if lowest[0] >= highest[1] or lowest[1] >= highest[0]:
        return np.nan
    intercept = slope = 0.0
    for _ in range(MAX_STEPS):
        score = score_x = information = information_x = information_xx = 0.0
        for i in range(len(x)):
            centred = x[i] - x[0]
            p = 1 / (1 + np.exp(-intercept - slope * centred))
            residual, variance = weight[i] * (y[i] - p), weight[i] * p * (1 - p)
            score += residual
            score_x += residual * centred
            information += variance
            information_x += variance * centred
            information_xx += variance * centred * centred
        determinant = information * information_xx - information_x * information_x
        shift = (information_xx * score - information_x * score_x) / determinant
        step = (information * score_x - information_x * score) / determinant
        intercept, slope = intercept + shift, slope + step
        # Convergence is quadratic, so the error left is about the square of this step.
        if abs(shift) + abs(step) < 1e-5 * (1 + abs(slope)):
            return slope
    return np.nan
