"""Proximal Newton for the elastic-net Cox model, with Breslow ties.

`x` is [predictor, row]: centred, with the rows of a `RiskSets`, whose `start`, `stop` and `fresh`
the kernels take. Losses here are sums, not means.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from prodromal.models.inputs.matrix import MAX_PREDICTORS
from prodromal.stats.compute import kernel, summing_kernel
from prodromal.stats.errors import ConvergenceError
from prodromal.stats.inputs import Flags, Floats, Integers
from prodromal.stats.timeline import Timeline

MAX_STEPS = 200
MAX_HALVINGS = 40
MAX_SWEEPS = 400
# An exempt column keeps this trace of ridge, so that a level with no events stays finite.
EXEMPT_RIDGE = 1e-6
# Rows are taken in blocks that stay in the processor's cache.
BLOCK = 1024
EXP_SERIES = tuple(1 / math.factorial(k) for k in range(12, -1, -1))


class RiskSets(NamedTuple):
    """The strata's timelines end to end, at event times and cut to the `rows` ever at risk.

    `fresh` flags each time that begins another stratum. `size` also counts those never at risk.
    """

    rows: Integers
    start: Integers
    stop: Integers
    fresh: Flags
    size: int


def join_strata(timelines: Sequence[Timeline]) -> RiskSets:
    """Lay out timelines that list only their event times."""
    if len(timelines) == 1 and len(timelines[0].stop):
        order, _, start, stop = timelines[0]
        return RiskSets(order[: stop[-1]], start, stop, np.zeros(len(stop), np.bool_), len(order))
    none = np.empty(0, np.int64)
    parts, placed = [(none, none, none, none > 0)], 0
    for order, _, start, stop in timelines:
        if len(stop):
            parts.append((order[: stop[-1]], start + placed, stop + placed, stop == stop[0]))
            placed += stop[-1]
    rows, start, stop, fresh = map(np.concatenate, zip(*parts, strict=True))
    return RiskSets(rows, start, stop, fresh, sum(len(timeline.order) for timeline in timelines))


def solve_path(
    x: Floats,
    sets: RiskSets,
    penalties: Floats,
    l1_ratio: float,
    tolerance: float,
    exempt: Flags | None = None,
) -> Floats:
    """Coefficients as [penalty, predictor]. Each fit starts from the last, so order them downwards.

    A fit ends when a step moves no coefficient by `tolerance` per standard deviation.
    """
    if len(x) > MAX_PREDICTORS:
        raise ValueError(
            f"The model has {len(x):,} predictors but may have at most {MAX_PREDICTORS:,}. "
            "Check that rows are participants, or screen the predictors first."
        )
    if not len(sets.rows):
        return np.zeros((len(penalties), len(x)))
    exempt = np.zeros(len(x), np.bool_) if exempt is None else exempt
    path, solved = _newton_path(x, *sets[1:], penalties, l1_ratio, exempt, tolerance)
    if solved < len(penalties):
        raise ConvergenceError(
            f"The Cox model did not converge at penalty {penalties[solved]:g}. A predictor may "
            "order the events almost perfectly, or hold an extreme value. Use a larger penalty."
        )
    return path


@kernel
def linear_predictor(x: Floats, coefficients: Floats) -> Floats:
    """`coefficients @ x`. BLAS rounds equal rows differently, which would break ties in risk."""
    risk = np.zeros((len(coefficients), x.shape[1]))
    for k in range(len(coefficients)):
        for j in range(len(x)):
            coefficient = coefficients[k, j]
            for i in range(x.shape[1]):
                risk[k, i] += coefficient * x[j, i]
    return risk


@summing_kernel
def _dot(a: Floats, b: Floats) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@summing_kernel
def _add_multiple(target: Floats, factor: float, source: Floats) -> None:
    for i in range(len(target)):
        target[i] += factor * source[i]


@kernel
def _copy(target: Floats, source: Floats) -> None:
    # Slice assignment takes Numba seconds to compile.
    for i in range(len(target)):
        target[i] = source[i]


@summing_kernel
def _exponentiate(values: Floats) -> None:
    """exp(x) in place, as 2**k times a series. Unlike the C library's, this loop vectorises."""
    for i in range(len(values)):
        value = min(max(values[i], -708.0), 710.0)
        power = np.floor(value * (1 / np.log(2)) + 0.5)
        rest, series = value - power * np.log(2), 0.0
        for coefficient in EXP_SERIES:
            series = series * rest + coefficient
        values[i] = series * np.int64((np.int64(power) + 1023) << 52).view(np.float64)


@summing_kernel
def _log_risk_sums(
    x: Floats,
    start: Integers,
    stop: Integers,
    fresh: Flags,
    beta: Floats,
    hazard: Floats,
    sums: Floats,
) -> float:
    """Fill each row's relative hazard and each risk set's sum; return the events' log sums."""
    for first in range(0, len(hazard), BLOCK):
        block = hazard[first : first + BLOCK]
        block.fill(0)
        for j in range(len(beta)):
            if beta[j] != 0:
                _add_multiple(block, beta[j], x[j][first : first + BLOCK])
        _exponentiate(block)
    total = running = 0.0
    entered = 0
    for k in range(len(stop)):
        if fresh[k]:
            running = 0.0
        for i in range(np.uint64(entered), np.uint64(stop[k])):
            running += hazard[i]
        entered, sums[k] = stop[k], running
        total += (stop[k] - start[k]) * np.log(running)
    return total


@kernel
def _expected_events(
    start: Integers, stop: Integers, fresh: Flags, hazard: Floats, sums: Floats, expected: Floats
) -> None:
    cumulative = 0.0
    for k in range(len(stop) - 1, -1, -1):
        cumulative += (stop[k] - start[k]) / sums[k]
        for i in range(np.uint64(stop[k - 1] if k else 0), np.uint64(stop[k])):
            expected[i] = hazard[i] * cumulative
        if fresh[k]:
            cumulative = 0.0


@kernel
def _add_gram(target: Floats, sign: float, x: Floats, weights: Floats) -> None:
    """Add `sign * x @ diag(weights) @ x.T`."""
    scratch = np.empty(BLOCK)
    for first in range(0, len(weights), BLOCK):
        weight = weights[first : first + BLOCK]
        weighted = scratch[: len(weight)]
        for j in range(len(x)):
            column = x[j][first : first + BLOCK]
            for i in range(len(weight)):
                weighted[i] = sign * weight[i] * column[i]
            for m in range(j + 1):
                target[j, m] += _dot(weighted, x[m][first : first + BLOCK])
                target[m, j] = target[j, m]


@kernel
def _information(
    x: Floats,
    start: Integers,
    stop: Integers,
    fresh: Flags,
    hazard: Floats,
    sums: Floats,
    expected: Floats,
) -> Floats:
    means, events = np.empty((len(x), len(stop))), np.empty(len(stop))
    for j in range(len(x)):
        running, entered = 0.0, 0
        for k in range(len(stop)):
            if fresh[k]:
                running = 0.0
            for i in range(np.uint64(entered), np.uint64(stop[k])):
                running += hazard[i] * x[j, i]
            entered, means[j, k], events[k] = stop[k], running / sums[k], stop[k] - start[k]
    information = np.zeros((len(x), len(x)))
    _add_gram(information, 1.0, x, expected)
    _add_gram(information, -1.0, means, events)
    return information


@kernel
def _solve_active(curvature: Floats, slope: Floats, l1: Floats, l2: Floats, target: Floats) -> None:
    """Jump to the quadratic's minimum over the non-zero coefficients, or until one reaches zero.

    Coordinate descent alone crawls when columns are nearly collinear.
    """
    active, size = np.empty(len(target), np.int64), 0
    for j in range(len(target)):
        active[size] = j
        size += target[j] != 0
    factor, move = np.zeros((size, size)), np.empty(size)
    for a in range(size):
        j = active[a]
        for b in range(a):
            known = _dot(factor[a][:b], factor[b][:b])
            factor[a, b] = (curvature[j, active[b]] - known) / factor[b, b]
        pivot = curvature[j, j] + l2[j] - _dot(factor[a][:a], factor[a][:a])
        if not pivot > 1e-13 * curvature[j, j]:
            return
        factor[a, a] = np.sqrt(pivot)
        pull = -slope[j] - l2[j] * target[j] - l1[j] * np.sign(target[j])
        move[a] = (pull - _dot(factor[a][:a], move[:a])) / factor[a, a]
    length, blocking = 1.0, -1
    for a in range(size - 1, -1, -1):
        move[a] /= factor[a, a]
        _add_multiple(move[:a], -move[a], factor[a][:a])
        reach = -target[active[a]] / move[a]
        if l1[active[a]] > 0 and 0 < reach < length:
            length, blocking = reach, a
    for a in range(size):
        change = -target[active[a]] if a == blocking else length * move[a]
        target[active[a]] += change
        _add_multiple(slope, change, curvature[active[a]])


@kernel
def _minimise_quadratic(
    curvature: Floats, gradient: Floats, beta: Floats, spread: Floats, l1: Floats, l2: Floats
) -> tuple[Floats, float]:
    """The penalised quadratic model's minimum by coordinate descent, and its distance from beta."""
    target, slope = beta.copy(), gradient.copy()
    distance = 0.0
    for sweep in range(MAX_SWEEPS):
        if sweep % 8 == 7:
            _solve_active(curvature, slope, l1, l2, target)
        largest = distance = 0.0
        for j in range(len(beta)):
            pull = curvature[j, j] * target[j] - slope[j]
            value = 0.0
            if abs(pull) > l1[j] and spread[j] > 0:
                value = (pull - np.copysign(l1[j], pull)) / (curvature[j, j] + l2[j])
            if not np.isfinite(value):
                return target, np.inf
            change = value - target[j]
            if change != 0:
                target[j] = value
                for m in range(len(beta)):
                    slope[m] += change * curvature[j, m]
            largest = max(largest, abs(change) * spread[j])
            distance = max(distance, abs(value - beta[j]) * spread[j])
        if largest <= 1e-3 * distance + 1e-14:
            break
    return target, distance


@kernel
def _update_curvature(curvature: Floats, step: Floats, change: Floats) -> None:
    """BFGS: correct the curvature by the change in gradient that the last step brought."""
    predicted = np.empty(len(step))
    for j in range(len(step)):
        predicted[j] = _dot(curvature[j], step)
    seen, assumed = _dot(step, change), _dot(step, predicted)
    if seen > 1e-14 and assumed > 1e-14:
        for j in range(len(step)):
            gain, loss = change[j] / seen, predicted[j] / assumed
            for m in range(len(step)):
                curvature[j, m] += gain * change[m] - loss * predicted[m]


@kernel
def _smallest(values: Floats) -> float:
    least = np.inf
    for value in values:
        least = min(least, value)
    return least


@kernel
def _penalty(beta: Floats, l1: Floats, l2: Floats) -> float:
    total = 0.0
    for j, value in enumerate(beta):
        total += l1[j] * abs(value) + l2[j] / 2 * value * value
    return total


@kernel
def _newton_path(
    x: Floats,
    start: Integers,
    stop: Integers,
    fresh: Flags,
    size: int,
    penalties: Floats,
    l1_ratio: float,
    exempt: Flags,
    tolerance: float,
) -> tuple[Floats, int]:
    """The path, and how many of its penalties were solved before one failed.

    The information matrix costs as much as many gradients, so it is carried from step to step by
    BFGS and computed afresh only when steps stop shrinking quickly.
    """
    width, rows = x.shape
    path = np.zeros((len(penalties), width))
    beta, trial, step = np.zeros(width), np.zeros(width), np.zeros(width)
    gradient, change = np.zeros(width), np.zeros(width)
    observed, spread = np.zeros(width), np.zeros(width)
    l1, l2 = np.zeros(width), np.zeros(width)
    hazard, expected, sums = np.empty(rows), np.zeros(rows), np.empty(len(stop))
    for k in range(len(stop)):
        expected[start[k] : stop[k]].fill(1)
    for j in range(width):
        observed[j], spread[j] = _dot(x[j], expected), np.sqrt(_dot(x[j], x[j]) / rows)
    loss = _log_risk_sums(x, start, stop, fresh, beta, hazard, sums)
    _expected_events(start, stop, fresh, hazard, sums, expected)
    for j in range(width):
        gradient[j] = _dot(x[j], expected) - observed[j]
    curvature = _information(x, start, stop, fresh, hazard, sums, expected)

    for index, penalty in enumerate(penalties):
        for j in range(width):
            l1[j] = 0.0 if exempt[j] else penalty * size * l1_ratio
            l2[j] = EXEMPT_RIDGE * size if exempt[j] else penalty * size * (1 - l1_ratio)
        last_distance, stale = np.inf, False
        for _ in range(MAX_STEPS):
            if stale:
                curvature = _information(x, start, stop, fresh, hazard, sums, expected)
            target, distance = _minimise_quadratic(curvature, gradient, beta, spread, l1, l2)
            if distance < tolerance:
                _copy(path[index], target)
                break
            if distance == np.inf:
                return path, index
            objective = loss + _penalty(beta, l1, l2)
            # Near the optimum the objective changes by less than its own rounding error.
            ceiling = objective + 1e-12 * (abs(objective) + 1)
            length = min(1.0, 4 / distance)
            for _ in range(MAX_HALVINGS):
                for j in range(width):
                    step[j] = length * (target[j] - beta[j])
                    trial[j] = beta[j] + step[j]
                loss = _log_risk_sums(x, start, stop, fresh, trial, hazard, sums) - _dot(
                    trial, observed
                )
                # Overflow makes the loss infinite; underflow would make it wrongly small.
                if _smallest(sums) > 1e-280 and loss + _penalty(trial, l1, l2) <= ceiling:
                    break
                length /= 2
            else:
                return path, index
            _copy(beta, trial)
            _expected_events(start, stop, fresh, hazard, sums, expected)
            for j in range(width):
                slope = _dot(x[j], expected) - observed[j]
                change[j], gradient[j] = slope - gradient[j], slope
            _update_curvature(curvature, step, change)
            stale = penalty == 0 or length < 1 or distance > last_distance / 2
            last_distance = distance
        else:
            return path, index
    return path, len(penalties)
