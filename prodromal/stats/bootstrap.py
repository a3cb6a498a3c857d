"""The paired bootstrap, and its use on concordance: sort once, treat each resample as counts."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from prodromal.stats.compute import kernel, map_threads
from prodromal.stats.concordance import Convention, Places, concordance, place_risks, uno_weights
from prodromal.stats.errors import NoComparablePairsError, NotEstimableError
from prodromal.stats.inputs import (
    Column,
    Floats,
    Integers,
    named_risks,
    numbers,
    outcome,
    whole_number,
)
from prodromal.stats.timeline import sort_follow_up

MAX_REPLICATES = 1_000_000
# Replicates walk the tree together, in the innermost loop, which the compiler vectorises.
LANES = 128

# How often each position of a timeline is drawn, as [position, lane].
Counts: TypeAlias = NDArray[np.uint8]


@dataclass(frozen=True)
class Estimate:
    """An estimate with its 95% interval."""

    estimate: float
    low: float
    high: float


@dataclass(frozen=True)
class Paired:
    """One measure of several models, on the same participants and the same resamples.

    `estimates` holds each model's value on the data as given, and `draws` its value in each usable
    resample. Of the `replicates` drawn, `undefined` gave no value and are in no interval.
    """

    estimates: dict[str, float]
    draws: dict[str, Floats] = field(repr=False)
    replicates: int
    undefined: int

    def estimate(self, model: str) -> Estimate:
        """One model's value, with its percentile interval."""
        self._require(model)
        return percentile_interval(self.estimates[model], self.draws[model])

    def contrast(self, model: str, reference: str) -> Estimate:
        """`model`'s value minus `reference`'s, with its paired percentile interval."""
        differences = self._differences(model, reference)
        return percentile_interval(self.estimates[model] - self.estimates[reference], differences)

    def p_value(self, model: str, reference: str) -> float:
        """Two-sided, for no difference: twice the share of resamples on the rarer side of zero.

        The data count as one more resample on that side, so the p-value is never 0.
        """
        differences = self._differences(model, reference)
        rarer = min(int((differences <= 0).sum()), int((differences >= 0).sum()))
        return min(1.0, 2 * (rarer + 1) / (len(differences) + 1))

    def _differences(self, model: str, reference: str) -> Floats:
        self._require(model)
        self._require(reference)
        return self.draws[model] - self.draws[reference]

    def _require(self, model: str) -> None:
        if model not in self.estimates:
            raise ValueError(f"No model is named {model!r}. Choose from {list(self.estimates)}.")


class Comparison(Paired):
    """Several models' concordance. An undefined resample is one with no comparable pair."""

    @property
    def c(self) -> dict[str, float]:
        """Each model's C on the data as given."""
        return self.estimates


def compare_c(
    time: Column,
    event: Column,
    risks: Mapping[str, Column],
    metric: Literal["harrell", "uno"] = "harrell",
    replicates: int = 1000,
    seed: int = 0,
    *,
    tau: float | None = None,
    convention: Convention = "r",
    threads: int | None = None,
) -> Comparison:
    """Bootstrap the concordance of named risk scores, all on the same resamples.

    Each row must be one participant. `tau` and `convention` are those of `uno_c`, whose censoring
    curve is estimated once. The answer depends on `seed`, never on `threads` (default: all cores).
    """
    streams = random_streams(replicates, seed)
    timeline = sort_follow_up(*outcome(time, event))
    order, _, start, stop = timeline
    if metric == "uno":
        weights = uno_weights(timeline, tau, convention)
    elif metric != "harrell":
        raise ValueError(f"metric is {metric!r} but must be 'harrell' or 'uno'.")
    elif tau is not None or convention != "r":
        raise ValueError("tau and convention apply to Uno's C. Set metric='uno' or leave them out.")
    else:
        weights = np.ones(len(stop))
    scores = named_risks(risks, len(order), numbers)
    c = {name: concordance(timeline, weights, risk).c for name, risk in scores.items()}

    places, events = place_risks(timeline, np.array([risk[order] for risk in scores.values()]))

    def resampled_c(counts: Counts) -> Floats:
        return np.array([_resampled_c(start, stop, weights, p, events, counts) for p in places])

    draws = resample(resampled_c, len(order), streams, threads)
    # Whether a pair is comparable does not depend on the model.
    usable = draws[:, ~np.isnan(draws[0])]
    if usable.size == 0:
        raise NoComparablePairsError(
            f"There are no comparable pairs in any of the {replicates:,} resamples. Draw more."
        )
    undefined = len(streams) - len(usable[0])
    return Comparison(c, dict(zip(c, usable, strict=True)), len(streams), undefined)


def random_streams(replicates: int, seed: int) -> NDArray[np.uint64]:
    """Where each replicate's random numbers start."""
    replicates = whole_number("replicates", replicates, minimum=1, maximum=MAX_REPLICATES)
    seeds = np.random.SeedSequence(whole_number("seed", seed, minimum=0))
    return np.random.default_rng(seeds).bit_generator.random_raw(replicates)


def resample(
    statistic: Callable[[Counts], Floats],
    rows: int,
    streams: NDArray[np.uint64],
    threads: int | None,
) -> Floats:
    """A statistic in every replicate, as [..., replicate]. It turns counts into [..., lane]."""

    def batch(first: int) -> Floats:
        return statistic(draw_counts(streams[first : first + LANES], rows))

    batches = map_threads(batch, range(0, len(streams), LANES), threads)
    return np.concatenate(batches, axis=-1)[..., : len(streams)]


def paired(names: Iterable[str], values: Floats) -> Paired:
    """Name rows that hold an estimate and then its draws. Those with no estimate are left out."""
    defined = np.isfinite(values[:, 0])
    names = [name for name, kept in zip(names, defined, strict=True) if kept]
    estimates, draws = values[defined, 0].tolist(), values[defined, 1:]
    usable = np.asarray(np.isfinite(draws).all(axis=0))
    if not usable.any():
        raise NotEstimableError(f"None of the {len(usable):,} resamples gave a value. Draw more.")
    return Paired(
        dict(zip(names, estimates, strict=True)),
        dict(zip(names, draws[:, usable], strict=True)),
        len(usable),
        int((~usable).sum()),
    )


def percentile_interval(estimate: float, draws: Floats) -> Estimate:
    """`estimate` with the 2.5th and 97.5th percentiles of its draws."""
    low, high = np.quantile(draws, [0.025, 0.975])
    return Estimate(float(estimate), float(low), float(high))


@kernel
def draw_counts(streams: NDArray[np.uint64], rows: int) -> Counts:
    """How often each timeline position is drawn, as [position, lane]; spare lanes stay empty.

    Each replicate has its own SplitMix64 stream, so its draw does not depend on which thread runs
    it. A byte is enough: the chance of one row being drawn 256 times is below 1e-500.
    """
    counts = np.empty((rows, LANES // 8), np.uint64)
    # Eight lanes at a time are tallied in the bytes of one word per row, which stays in cache.
    words, drawn = np.empty(rows, np.uint64), np.empty(rows + 1, np.uint32)
    size, half, pairs = np.uint64(np.uint32(rows)), np.uint64(32), (rows + 1) // 2
    for group in range(LANES // 8):
        words.fill(0)
        for lane in range(8 * group, min(8 * group + 8, len(streams))):
            state, second = streams[lane], drawn[pairs:]
            for i in range(pairs):
                state += np.uint64(0x9E3779B97F4A7C15)
                bits = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
                bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
                bits ^= bits >> np.uint64(31)
                drawn[i] = ((bits >> half) * size) >> half
                second[i] = ((bits & np.uint64(0xFFFFFFFF)) * size) >> half
            one = np.uint64(1 << (8 * (lane & 7)))
            for i in range(rows):
                words[drawn[i]] += one
        for i in range(rows):
            counts[i, group] = words[i]
    return counts.view(np.uint8)


@kernel
def _resampled_c(
    start: Integers,
    stop: Integers,
    weights: Floats,
    place: Places,
    levels: int,
    counts: Counts,
) -> Floats:
    """C in each lane. Going back in time, a Fenwick tree holds those who outlast the events."""
    tree = np.zeros((levels + 1, LANES), np.int32)
    at_level = np.zeros((levels + 1, LANES), np.int32)
    outlasting, halves = np.zeros(LANES, np.int32), np.zeros(LANES, np.int32)
    score, comparable = np.zeros(LANES), np.zeros(LANES)
    entered = 0
    for k in range(len(stop)):
        if start[k] == stop[k] or weights[k] == 0:
            continue
        for position in range(entered, start[k]):
            own = np.int64(place[position])
            for lane in range(LANES):
                outlasting[lane] += counts[position, lane]
            if own & 1:
                for lane in range(LANES):
                    at_level[own >> 1, lane] += counts[position, lane]
            node = (own + 3) >> 1
            while node <= levels:
                for lane in range(LANES):
                    tree[node, lane] += counts[position, lane]
                node += node & -node
        entered = start[k]
        for position in range(start[k], stop[k]):
            own = np.int64(place[position])
            for lane in range(LANES):
                halves[lane] = at_level[own >> 1, lane]
            node = (own + 1) >> 1
            while node:
                for lane in range(LANES):
                    halves[lane] += 2 * tree[node, lane]
                node &= node - 1
            for lane in range(LANES):
                weight = weights[k] * counts[position, lane]
                score[lane] += weight * halves[lane]
                comparable[lane] += weight * outlasting[lane]
    return score / (2 * comparable)
