"""Event-stratified folds, laid out once so that many models and permutations can share them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from prodromal.models.survival.cox_solver import RiskSets, join_strata
from prodromal.stats import NotEstimableError
from prodromal.stats.inputs import Flags, Floats, Integers, numbers, real_number, whole_number
from prodromal.stats.timeline import Timeline, sort_follow_up


@dataclass(frozen=True)
class CVSettings:
    """How models are tuned and validated.

    The folds depend only on `seed`, the numbers of folds and the event column, so models run with
    the same settings on the same participants share their folds, inner ones included. `trees`
    is the size of a random survival forest.
    """

    penalties: Sequence[float] = (0.001, 0.005, 0.01, 0.05, 0.1)
    l1_ratio: float = 0.5
    outer_folds: int = 5
    inner_folds: int = 3
    seed: int = 0
    trees: int = 200

    def __post_init__(self) -> None:
        if self.grid[-1] <= 0:
            raise ValueError(
                f"penalties include {self.grid[-1]:g} but must be above 0: without a penalty, a "
                "rare indicator leaves some folds with no finite estimate."
            )
        real_number("l1_ratio", self.l1_ratio, maximum=1)
        whole_number("outer_folds", self.outer_folds, minimum=2, maximum=100)
        whole_number("inner_folds", self.inner_folds, minimum=2, maximum=100)
        whole_number("seed", self.seed, minimum=0)
        whole_number("trees", self.trees, minimum=1, maximum=10_000)

    @property
    def grid(self) -> Floats:
        """The distinct penalties, strongest first."""
        return np.unique(numbers("penalties", self.penalties))[::-1].copy()


class Split(NamedTuple):
    """Rows to fit on; and rows to score, as a timeline for each stratum that has an event."""

    training: RiskSets
    held_out: list[Timeline]


class Tuning(NamedTuple):
    """A training set and its inner splits. `masks` flags their training rows, its own last."""

    inner: list[Split]
    outer: Split
    masks: Flags


def plan_nested(
    time: Floats,
    event: Flags,
    settings: CVSettings,
    strata: Integers | None = None,
    groups: Integers | None = None,
) -> list[Tuning]:
    """One tuning problem for each outer fold. The rows of one of `groups` share every fold."""
    random, timelines = np.random.default_rng(settings.seed), stratify(time, event, strata)
    fold = _deal(event, np.ones(len(event), np.bool_), groups, settings.outer_folds, random)
    return [
        lay_out(timelines, _masks(event, fold != k, groups, settings.inner_folds, random))
        for k in range(settings.outer_folds)
    ]


def plan_whole(
    time: Floats,
    event: Flags,
    settings: CVSettings,
    strata: Integers | None = None,
    groups: Integers | None = None,
) -> Tuning:
    """The tuning problem that holds nothing out."""
    random, everyone = np.random.default_rng(settings.seed), np.ones(len(event), np.bool_)
    masks = _masks(event, everyone, groups, settings.inner_folds, random)
    return lay_out(stratify(time, event, strata), masks)


def stratify(time: Floats, event: Flags, strata: Integers | None) -> list[Timeline]:
    """Each stratum's timeline, at its event times."""
    timeline = sort_follow_up(time, event).at_events()
    if strata is None:
        return [timeline]
    return [timeline.subset(strata == stratum) for stratum in np.unique(strata)]


def lay_out(timelines: list[Timeline], masks: Flags) -> Tuning:
    """An outcome's risk sets in the training sets that `masks` flags."""

    def split(training: Flags, held_out: Flags) -> Split:
        scored = [timeline.subset(held_out) for timeline in timelines]
        fitted = join_strata([timeline.subset(training) for timeline in timelines])
        return Split(fitted, [timeline for timeline in scored if len(timeline.stop)])

    whole = masks[-1]
    return Tuning([split(mask, whole ^ mask) for mask in masks[:-1]], split(whole, ~whole), masks)


def _masks(
    event: Flags, training: Flags, groups: Integers | None, folds: int, random: np.random.Generator
) -> Flags:
    fold = _deal(event, training, groups, folds, random)
    return np.array([*(training & (fold != k) for k in range(folds)), training])


def _deal(
    event: Flags, eligible: Flags, groups: Integers | None, folds: int, random: np.random.Generator
) -> Integers:
    """Deal shuffled events, then shuffled censorings, round the folds. Other rows get -1."""
    if groups is not None:
        any_event, any_eligible = (np.bincount(groups, flags) > 0 for flags in (event, eligible))
        return _deal(any_event, any_eligible, None, folds, random)[groups]
    cases, others = np.flatnonzero(eligible & event), np.flatnonzero(eligible & ~event)
    if len(cases) < folds:
        raise NotEstimableError(
            f"Too few events to cross-validate: {len(cases)} cannot fill {folds} folds."
        )
    deck = np.concatenate((random.permutation(cases), random.permutation(others)))
    fold = np.full(len(event), -1)
    fold[deck] = np.arange(len(deck)) % folds
    return fold
