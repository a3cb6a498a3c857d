"""Newton's method for the unpenalised Cox model, with Efron ties and strata."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from prodromal.models.survival.identifiability import refuse_redundant, refuse_separation
from prodromal.stats.compute import kernel, summing_kernel
from prodromal.stats.errors import ConvergenceError
from prodromal.stats.inputs import Flags, Floats, Integers
from prodromal.stats.timeline import Timeline, sort_follow_up

MAX_STEPS = 60
# The fit ends when a step is this small, in standard deviations. That step is still taken.
TOLERANCE = 1e-6
# A standard error this large, per standard deviation, is checked for being infinite in truth.
SUSPICIOUS_ERROR = 10
# The information matrix squares rounding errors, so a variance inflated this much is checked
# against the columns themselves.
SUSPICIOUS_INFLATION = 1e8
# Rows are taken in blocks that stay in the processor's cache.
BLOCK = 256


class RiskSets(NamedTuple):
    """The strata's timelines end to end, at event times only and cut to the rows ever at risk.

    Stratum s has the times from `bounds[s]` up to `bounds[s + 1]`.
    """

    timeline: Timeline
    bounds: Integers

    @property
    def edges(self) -> Integers:
        """The first row of each stratum, and then the number of rows."""
        return np.concatenate(([0], self.timeline.stop[self.bounds[1:] - 1]))


class Optimum(NamedTuple):
    coefficients: Floats
    covariance: Floats
    loglik: float
    null_loglik: float


def risk_sets(time: Floats, event: Flags, strata: Integers | None) -> RiskSets:
    """Lay out follow-up with at least one event. A stratum without any carries no information."""
    timeline = sort_follow_up(time, event)
    strata = np.zeros(len(time), np.int64) if strata is None else strata
    order, times, start, stop, bounds = _stratify(*timeline, strata)
    return RiskSets(Timeline(order, times, start, stop), bounds)


def maximise(columns: Sequence[Floats], sets: RiskSets, names: list[str]) -> Optimum:
    """The maximum of the partial likelihood. Columns that leave it without one are named."""
    x, width = np.empty((len(columns), len(sets.timeline.order))), len(columns)
    edges = sets.edges
    spreads = np.array(
        [_centre(c, sets.timeline.order, edges, row) for c, row in zip(columns, x, strict=True)]
    )
    beta, step = np.zeros(width), np.zeros(width)
    loglik, gradient, information = _likelihood(x, sets, beta)
    null_loglik = loglik
    covariance, singular = _invert(information)
    if singular or (covariance.diagonal() * information.diagonal()).max() > SUSPICIOUS_INFLATION:
        refuse_redundant(x, names)
    for _ in range(MAX_STEPS):
        if singular:
            break
        if not step.any():
            step = covariance @ gradient
            if np.abs(step) @ spreads < TOLERANCE:
                if (covariance.diagonal() * spreads**2).max() > SUSPICIOUS_ERROR**2:
                    _refuse_separation(x, sets, names)
                return Optimum(beta + step, covariance, loglik, null_loglik)
        trial = _likelihood(x, sets, beta + step)
        # Near the optimum the likelihood changes by less than its own rounding error.
        if loglik - 1e-11 * (abs(loglik) + 1) <= trial[0] < np.inf:
            beta, step, (loglik, gradient, information) = beta + step, 0 * step, trial
            covariance, singular = _invert(information)
        else:
            step = step / 2
    _refuse_separation(x, sets, names)
    raise ConvergenceError(
        "The Cox model did not converge. A predictor may order the events almost perfectly, or "
        "hold an extreme value. Transform it, or use a penalty."
    )


def _refuse_separation(x: Floats, sets: RiskSets, names: list[str]) -> None:
    """Shift each stratum to begin where the last one ends, so that no comparison crosses strata."""
    start, bounds = sets.timeline.start, sets.bounds[1:-1]
    shifts = np.cumsum(x[:, start[bounds - 1]] - x[:, start[bounds]], axis=1)
    shifts = np.repeat(np.pad(shifts, ((0, 0), (1, 0))), np.diff(sets.edges), axis=1)
    refuse_separation(x + shifts, sets.timeline, names)


def _likelihood(x: Floats, sets: RiskSets, beta: Floats) -> tuple[float, Floats, Floats]:
    """The log partial likelihood, its gradient and the information matrix."""
    hazard = np.zeros(x.shape[1])
    observed = _scores(x, beta, hazard, sets.timeline.start, sets.timeline.stop, sets.bounds)
    np.exp(hazard, out=hazard)
    denominators, gradient, information = _efron(
        x, hazard, sets.timeline.start, sets.timeline.stop, sets.bounds
    )
    # A risk set whose hazards all underflow would make the likelihood wrongly large.
    if not denominators.min() > 1e-150:
        return -np.inf, gradient, information
    return observed - float(np.log(denominators).sum()), gradient, information


@kernel
def _stratify(
    order: Integers, times: Floats, start: Integers, stop: Integers, strata: Integers
) -> tuple[Integers, Floats, Integers, Integers, Integers]:
    """Deal a timeline's rows out to their strata, each up to its earliest event."""
    count = strata.max() + 1
    earliest, latest = np.full(count, -1), np.full(count, -1)
    slots, places = np.zeros(count + 1, np.int64), np.zeros(count + 1, np.int64)
    for k in range(len(stop)):
        for i in range(start[k], stop[k]):
            s = strata[order[i]]
            slots[s + 1] += earliest[s] != k
            earliest[s] = k
    for k in range(len(stop)):
        for i in range(stop[k - 1] if k else 0, stop[k]):
            s = strata[order[i]]
            places[s + 1] += k <= earliest[s]
    bounds, kept = np.zeros(count + 1, np.int64), 1
    for s in range(count):
        slots[s + 1] += slots[s]
        places[s + 1] += places[s]
        bounds[kept] = slots[s + 1]
        kept += earliest[s] >= 0
    rows, own_times = np.empty(places[count], np.int64), np.empty(slots[count])
    own_start, own_stop = np.empty(slots[count], np.int64), np.empty(slots[count], np.int64)
    for k in range(len(stop)):
        for i in range(stop[k - 1] if k else 0, stop[k]):
            s = strata[order[i]]
            if k > earliest[s]:
                continue
            if i >= start[k]:
                if latest[s] != k:
                    latest[s], own_times[slots[s]], own_start[slots[s]] = k, times[k], places[s]
                    slots[s] += 1
                own_stop[slots[s] - 1] = places[s] + 1
            rows[places[s]] = order[i]
            places[s] += 1
    return rows, own_times, own_start, own_stop, bounds[:kept]


@summing_kernel
def _centre(column: Floats, order: Integers, edges: Integers, target: Floats) -> float:
    """Fill `target` with `column[order]`, centred within strata, and return its spread.

    Taking off one row first leaves a constant column exactly 0.
    """
    squares = 0.0
    for s in range(len(edges) - 1):
        rows, part = order[edges[s] : edges[s + 1]], target[edges[s] : edges[s + 1]]
        origin, total = column[rows[0]], 0.0
        for i in range(len(rows)):
            part[i] = column[np.uint64(rows[i])] - origin
            total += part[i]
        mean = total / len(rows)
        for i in range(len(rows)):
            part[i] -= mean
            squares += part[i] * part[i]
    return float(np.sqrt(squares / len(order)))


@kernel
def _invert(matrix: Floats) -> tuple[Floats, bool]:
    """A symmetric matrix's inverse, and whether it fell short of being positive definite.

    On a busy machine, LAPACK's threads take far longer to start than this takes to finish.
    """
    result = matrix.copy()
    for k in range(len(result)):
        row, pivot = result[k], result[k, k]
        if not 0 < pivot < np.inf:
            return result, True
        row[k] = 1
        for m in range(len(row)):
            row[m] /= pivot
        for j in range(len(result)):
            if j != k:
                factor, result[j, k] = result[j, k], 0
                for m in range(len(row)):
                    result[j, m] -= factor * row[m]
    return result, False


@kernel
def _scores(
    x: Floats, beta: Floats, score: Floats, start: Integers, stop: Integers, bounds: Integers
) -> float:
    """Add `beta @ x` to `score`, less each stratum's top against overflow; sum those of events."""
    for first in range(0, len(score), 4 * BLOCK):
        block = score[first : first + 4 * BLOCK]
        for j in range(len(beta)):
            coefficient, column = beta[j], x[j][first:]
            for i in range(len(block)):
                block[i] += coefficient * column[i]
    observed = 0.0
    for s in range(len(bounds) - 1):
        part = score[stop[bounds[s] - 1] if s else 0 : stop[bounds[s + 1] - 1]]
        top = part[0]
        for i in range(len(part)):
            top = max(top, part[i])
        for i in range(len(part)):
            part[i] -= top
    for k in range(len(stop)):
        for i in range(start[k], stop[k]):
            observed += score[i]
    return observed


@summing_kernel
def _add_gram(target: Floats, x: Floats, weights: Floats) -> None:
    """Add `x @ diag(weights) @ x.T` to the lower triangle, four columns to a pass."""
    scratch, last = np.empty(BLOCK), len(x) - 1
    for first in range(0, len(weights), BLOCK):
        weight = weights[first : first + BLOCK]
        for j in range(len(x)):
            column = x[j][first : first + BLOCK]
            for i in range(len(weight)):
                scratch[i] = weight[i] * column[i]
            for m in range(0, j + 1, 4):
                a, b = x[m][first:], x[min(m + 1, last)][first:]
                c, d = x[min(m + 2, last)][first:], x[min(m + 3, last)][first:]
                sum_a = sum_b = sum_c = sum_d = 0.0
                for i in range(len(weight)):
                    sum_a += scratch[i] * a[i]
                    sum_b += scratch[i] * b[i]
                    sum_c += scratch[i] * c[i]
                    sum_d += scratch[i] * d[i]
                for offset, total in enumerate((sum_a, sum_b, sum_c, sum_d)):
                    if m + offset <= j:
                        target[j, m + offset] += total


@summing_kernel
def _efron(
    x: Floats, hazard: Floats, start: Integers, stop: Integers, bounds: Integers
) -> tuple[Floats, Floats, Floats]:
    """Each event's denominator, and the gradient and information.

    Of d tied events, the l-th sees the risk set less l/d of the tied events' hazard. The d outer
    products of those sets' means add up to two: one about their weighted average, and one of
    the tied events' own sum. So the cost does not grow with the number of ties.
    """
    (width, rows), times = x.shape, len(stop)
    denominators = np.empty((stop - start).sum())
    increment, relief, share = np.zeros(times), np.zeros(times), np.zeros(times)
    weights, sums = np.zeros(2 * times), np.zeros((width, 2 * times))
    expected, residual = np.empty(rows), np.empty(rows)
    running, event = np.empty(width), 0
    for s in range(len(bounds) - 1):
        total = 0.0
        running.fill(0)
        for k in range(bounds[s], bounds[s + 1]):
            entered = np.uint64(stop[k - 1] if k else 0)
            first, last, ties = np.uint64(start[k]), np.uint64(stop[k]), stop[k] - start[k]
            tied = flat = linear = square = 0.0
            for i in range(entered, last):
                total += hazard[i]
            for i in range(first, last):
                tied += hazard[i]
            for position in range(ties):
                fraction = position / ties
                denominators[event] = total - fraction * tied
                inverse = 1 / denominators[event]
                increment[k] += inverse
                relief[k] += fraction * inverse
                flat += inverse**2
                linear += fraction * inverse**2
                square += (fraction * inverse) ** 2
                event += 1
            share[k] = linear / flat
            weights[k], weights[times + k] = -flat, share[k] * linear - square
            for j in range(width):
                entering = leaving = 0.0
                for i in range(entered, first):
                    entering += hazard[i] * x[j, i]
                for i in range(first, last):
                    leaving += hazard[i] * x[j, i]
                running[j] += entering + leaving
                sums[j, k], sums[j, times + k] = running[j] - share[k] * leaving, leaving
        cumulative = 0.0
        for k in range(bounds[s + 1] - 1, bounds[s] - 1, -1):
            cumulative += increment[k]
            for i in range(np.uint64(stop[k - 1] if k else 0), np.uint64(start[k])):
                expected[i] = hazard[i] * cumulative
                residual[i] = -expected[i]
            for i in range(np.uint64(start[k]), np.uint64(stop[k])):
                expected[i] = hazard[i] * (cumulative - relief[k])
                residual[i] = 1 - expected[i]
    gradient, information = np.empty(width), np.zeros((width, width))
    _add_gram(information, x, expected)
    _add_gram(information, sums, weights)
    for j in range(width):
        slope = 0.0
        for i in range(rows):
            slope += x[j, i] * residual[i]
        gradient[j] = slope
        for m in range(j):
            information[m, j] = information[j, m]
    return denominators, gradient, information
