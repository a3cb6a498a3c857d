"""Event-stratified folds, laid out once so that many models and permutations can share them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from prodromal.stats import NotEstimableError
from prodromal.stats.inputs import Flags, Floats, Integers, numbers, real_number, whole_number
from prodromal.stats.timeline import Timeline, sort_follow_up


@dataclass(frozen=True)
class CVSettings:
    """How models are tuned and validated.

    The folds depend only on `seed`, the numbers of folds and the event column, so models run with
    the same settings on the same participants share their folds, inner ones included.
    """

    penalties: Sequence[float] = (0.001, 0.005, 0.01, 0.05, 0.1)
    l1_ratio: float = 0.5
    outer_folds: int = 5
    inner_folds: int = 3
    seed: int = 0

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

    @property
    def grid(self) -> Floats:
        """The distinct penalties, strongest first."""
        return np.unique(numbers("penalties", self.penalties))[::-1].copy()


class Split(NamedTuple):
    """Rows to fit on, and rows to predict."""

    training: Timeline
    held_out: Timeline


class Tuning(NamedTuple):
    """A training set and its inner splits. `masks` flags their training rows, its own last."""

    inner: list[Split]
    outer: Split
    masks: Flags


def plan_nested(time: Floats, event: Flags, settings: CVSettings) -> list[Tuning]:
    """One tuning problem for each outer fold."""
    random = np.random.default_rng(settings.seed)
    timeline = sort_follow_up(time, event).at_events()
    fold = _deal(event, np.ones(len(event), np.bool_), settings.outer_folds, random)
    return [
        _plan_tuning(timeline, event, fold != k, settings.inner_folds, random)
        for k in range(settings.outer_folds)
    ]


def plan_whole(time: Floats, event: Flags, settings: CVSettings) -> Tuning:
    """The tuning problem that holds nothing out."""
    random = np.random.default_rng(settings.seed)
    timeline, everyone = sort_follow_up(time, event).at_events(), np.ones(len(event), np.bool_)
    return _plan_tuning(timeline, event, everyone, settings.inner_folds, random)


def _plan_tuning(
    timeline: Timeline, event: Flags, training: Flags, folds: int, random: np.random.Generator
) -> Tuning:
    fold = _deal(event, training, folds, random)
    masks = np.array([*(training & (fold != k) for k in range(folds)), training])
    inner = [Split(timeline.subset(masks[k]), timeline.subset(fold == k)) for k in range(folds)]
    return Tuning(inner, Split(timeline.subset(training), timeline.subset(~training)), masks)


def _deal(event: Flags, eligible: Flags, folds: int, random: np.random.Generator) -> Integers:
    """Deal shuffled events, then shuffled censorings, round the folds. Other rows get -1."""
    cases, others = np.flatnonzero(eligible & event), np.flatnonzero(eligible & ~event)
    if len(cases) < folds:
        raise NotEstimableError(
            f"Too few events to cross-validate: {len(cases)} cannot fill {folds} folds."
        )
    deck = np.concatenate((random.permutation(cases), random.permutation(others)))
    fold = np.full(len(event), -1)
    fold[deck] = np.arange(len(deck)) % folds
    return fold
