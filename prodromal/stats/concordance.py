"""Harrell's and Uno's concordance in O(n log n)."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from prodromal.stats.censoring import uncensored_chance
from prodromal.stats.compute import kernel
from prodromal.stats.errors import NoComparablePairsError, NotEstimableError
from prodromal.stats.inputs import Column, Floats, Integers, numbers, outcome, real_number
from prodromal.stats.timeline import Timeline, sort_follow_up

Convention: TypeAlias = Literal["r", "sksurv"]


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
    concordant, discordant, tied = count_pairs(
        timeline.order, timeline.start, timeline.stop, weights, risk, risk.argsort()
    )
    comparable = concordant + discordant + tied
    if comparable == 0:
        raise NoComparablePairsError(
            "There are no comparable pairs: concordance needs an event (within tau, if set) and "
            "someone else who is followed longer, or censored at the same time."
        )
    return Concordance((concordant + tied / 2) / comparable, concordant, discordant, tied)


def harrell_by_model(timeline: Timeline, risks: Floats) -> Floats:
    """Harrell's C of each row of `risks`, whose columns are in timeline order."""
    return _harrell_by_model(timeline.start, timeline.stop, risks, risks.argsort(axis=1))


@kernel
def _harrell_by_model(
    start: Integers, stop: Integers, risks: Floats, ascending: Integers
) -> Floats:
    order, weights, c = np.arange(risks.shape[1]), np.ones(len(stop)), np.empty(len(risks))
    for k in range(len(risks)):
        concordant, discordant, tied = count_pairs(
            order, start, stop, weights, risks[k], ascending[k]
        )
        c[k] = (concordant + tied / 2) / (concordant + discordant + tied)
    return c


@kernel
def rank_among_events(
    order: Integers, start: Integers, stop: Integers, risk: Floats, ascending: Integers
) -> tuple[Integers, int]:
    """Place each row's risk among the events' distinct risks, and count those.

    A row's place is 2k + 1 if it equals the k-th event risk (from 0), and 2k if it lies just below.
    Ranking against events alone keeps the trees that count pairs small.
    """
    rows = len(risk)
    is_event = np.zeros(rows, np.bool_)
    for k in range(len(stop)):
        for position in range(start[k], stop[k]):
            is_event[order[position]] = True
    place = np.empty(rows, np.int64)
    levels = first = shared = 0
    for position in range(rows):
        row = ascending[position]
        shared |= is_event[row]
        if position == rows - 1 or risk[ascending[position + 1]] != risk[row]:
            for equal in range(first, position + 1):
                place[ascending[equal]] = 2 * levels + shared
            levels, first, shared = levels + shared, position + 1, 0
    return place, levels


@kernel
def count_pairs(
    order: Integers,
    start: Integers,
    stop: Integers,
    weights: Floats,
    risk: Floats,
    ascending: Integers,
) -> tuple[float, float, float]:
    """Weighted concordant, discordant and tied pairs; `ascending` sorts `risk`.

    Going back in time, a Fenwick tree holds everyone who outlasts the current events.
    """
    place, levels = rank_among_events(order, start, stop, risk, ascending)
    tree = np.zeros(levels + 1, np.int32)
    at_place = np.zeros(2 * levels + 1, np.int32)
    concordant = discordant = tied = 0.0
    entered = 0
    for k in range(len(stop)):
        if start[k] == stop[k] or weights[k] == 0:
            continue
        for position in range(entered, start[k]):
            own = place[order[position]]
            at_place[own] += 1
            node = (own + 3) >> 1
            while node <= levels:
                tree[node] += 1
                node += node & -node
        entered = start[k]
        lower = equal = 0
        for position in range(start[k], stop[k]):
            own = place[order[position]]
            equal += at_place[own]
            node = (own + 1) >> 1
            while node:
                lower += tree[node]
                node &= node - 1
        concordant += weights[k] * lower
        discordant += weights[k] * (entered * (stop[k] - entered) - lower - equal)
        tied += weights[k] * equal
    return concordant, discordant, tied
