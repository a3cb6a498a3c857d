"""Harrell's and Uno's concordance in O(n log n)."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from prodromal.stats.censoring import uncensored_chance
from prodromal.stats.compute import kernel
from prodromal.stats.errors import NoComparablePairsError, NotEstimableError
from prodromal.stats.inputs import Column, Floats, Integers, numbers, outcome, real_number
from prodromal.stats.timeline import Timeline, sort_follow_up

Convention: TypeAlias = Literal["r", "sksurv"]
Places: TypeAlias = NDArray[np.uint32]


@dataclass(frozen=True)
class Concordance:
    """C with the pairs behind it: counts for Harrell's C, sums of weights for Uno's."""

    c: float
    concordant: float
    discordant: float
    tied_risk: float


def harrell_c(time: Column, event: Column, risk: Column) -> Concordance:
    """The share of comparable pairs in which the earlier event has the higher risk.

    An event is comparable with every later time, and with a censoring at its own time; two events
    at one time are not. Equal risks count a half. Raises `NoComparablePairsError` if no pair is
    comparable.
    """
    timeline = sort_follow_up(*outcome(time, event))
    risks = numbers("risk", risk, rows=len(timeline.order))
    pairs = concordance(timeline, np.ones(len(timeline.times)), risks)
    return Concordance(pairs.c, int(pairs.concordant), int(pairs.discordant), int(pairs.tied_risk))


def uno_c(
    time: Column,
    event: Column,
    risk: Column,
    tau: float | None = None,
    *,
    convention: Convention = "r",
) -> Concordance:
    """Concordance with each pair weighted against censoring, for events up to `tau`.

    Pairs are those of `harrell_c`. By default an event at t weighs 1/G(t−)² and events at `tau`
    count, as in R's `concordance(timewt="n/G2", ymax=tau)`. With `convention="sksurv"` it weighs
    1/G(t)² and events at `tau` are left out, as in scikit-survival.
    """
    timeline = sort_follow_up(*outcome(time, event))
    risks = numbers("risk", risk, rows=len(timeline.order))
    return concordance(timeline, uno_weights(timeline, tau, convention), risks)


def uno_weights(timeline: Timeline, tau: float | None, convention: Convention) -> Floats:
    """The weight of a pair whose event falls at each time."""
    if convention not in ("r", "sksurv"):
        raise ValueError(f"convention is {convention!r} but must be 'r' or 'sksurv'.")
    horizon = np.inf if tau is None or tau == np.inf else real_number("tau", tau)
    before, at = uncensored_chance(timeline.start, timeline.stop)
    if convention == "r":
        return (timeline.times <= horizon) / (before * before)
    counted = (timeline.times < horizon) & (timeline.events > 0)
    if counted[0] and at[0] == 0:
        raise NotEstimableError(
            f"An event ties with a censoring at the last time, {timeline.times[0]:g}, where "
            "scikit-survival's weight is infinite. Set tau to that time or less, or use the "
            "default convention."
        )
    return np.divide(1, at * at, out=np.zeros(len(at)), where=counted)


def concordance(timeline: Timeline, weights: Floats, risk: Floats) -> Concordance:
    """Concordance of checked risks, with one weight for each time of the timeline."""
    pairs = count_pairs(timeline, weights, risk.take(timeline.order)[None])
    concordant, discordant, tied = pairs[0].tolist()
    comparable = concordant + discordant + tied
    if comparable == 0:
        raise NoComparablePairsError(
            "There are no comparable pairs: concordance needs an event (within tau, if set) and "
            "someone else who is followed longer, or censored at the same time."
        )
    return Concordance((concordant + tied / 2) / comparable, concordant, discordant, tied)


def count_pairs(timeline: Timeline, weights: Floats, risks: Floats) -> Floats:
    """Weighted concordant, discordant and tied pairs of each model, as [model, 3].

    `risks` is [model, position in the timeline].
    """
    return _count_pairs(timeline.start, timeline.stop, weights, *place_risks(timeline, risks))


def place_risks(timeline: Timeline, risks: Floats) -> tuple[Places, int]:
    """Place each risk among its model's event risks, and count the events.

    A risk above k of them has place 2k, plus 1 if it equals the next. Ranking against events alone
    leaves less to sort, and keeps the trees that count pairs small.
    """
    ladders = _event_risks(timeline.start, timeline.stop, risks)
    ladders.sort()
    return _search(ladders, risks), ladders.shape[1] - 1


@kernel
def _event_risks(start: Integers, stop: Integers, risks: Floats) -> Floats:
    """Each model's risks at the events, then infinity, so that every search finds a rung."""
    positions, events = np.empty(risks.shape[1], np.int64), 0
    for k in range(len(stop)):
        for position in range(start[k], stop[k]):
            positions[events] = position
            events += 1
    ladders = np.empty((len(risks), events + 1))
    for model in range(len(risks)):
        for i in range(events):
            ladders[model, i] = risks[model, positions[i]]
        ladders[model, events] = np.inf
    return ladders


@kernel
def _search(ladders: Floats, risks: Floats) -> Places:
    """Binary search, a block of rows in step, which leaves no branch to mispredict."""
    places = np.zeros(risks.shape, np.uint32)
    for model in range(len(risks)):
        ladder = ladders[model]
        for first in range(0, risks.shape[1], 512):
            risk, place = risks[model][first : first + 512], places[model][first : first + 512]
            span = len(ladder)
            while span > 1:
                half = span >> 1
                probes = ladder[half - 1 :]
                for i in range(len(risk)):
                    place[i] += half * (probes[place[i]] < risk[i])
                span -= half
            for i in range(len(risk)):
                place[i] = 2 * place[i] + (ladder[place[i]] == risk[i])
    return places


@kernel
def _count_pairs(
    start: Integers, stop: Integers, weights: Floats, places: Places, events: int
) -> Floats:
    """Going back in time, tally by place everyone who outlasts the current events.

    Level d of the tally counts runs of 16**d places, so entering a row touches one cell per level.
    """
    depth = 1
    while (2 * events) >> (4 * depth):
        depth += 1
    pairs = np.zeros((len(places), 3))
    for model, place in enumerate(places):
        tally = np.zeros((depth, 2 * events + 16), np.int32)
        entered = 0
        for k in range(len(stop)):
            if start[k] == stop[k] or weights[k] == 0:
                continue
            for position in range(entered, start[k]):
                own = np.int64(place[position])
                for level in range(depth):
                    tally[level, np.uint64(own >> (4 * level))] += 1
            entered = start[k]
            lower = equal = 0
            for position in range(entered, stop[k]):
                own = np.int64(place[position])
                equal += tally[0, own]
                for level in range(depth):
                    cell = own >> (4 * level)
                    for sibling in range(16):
                        count = tally[level, np.uint64((cell & ~15) + sibling)]
                        lower += count * (sibling < (cell & 15))
            pairs[model, 0] += weights[k] * lower
            pairs[model, 1] += weights[k] * (entered * (stop[k] - entered) - lower - equal)
            pairs[model, 2] += weights[k] * equal
    return pairs
