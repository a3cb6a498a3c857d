"""The fewest items whose plain sum discriminates about as well as the sum of them all."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from prodromal.stats.auc import auc, difference_error
from prodromal.stats.inputs import Flags, Floats

# How many of the best sets of one size are extended to the next.
BEAM = 5
# Sets scored at once, which bounds the memory.
_BATCH = 64


class ShortForm(NamedTuple):
    items: tuple[int, ...]
    # 1 if a higher total goes with the outcome, otherwise −1.
    direction: int


def sums(X: Floats, item_sets: Sequence[Sequence[int]]) -> Floats:
    """Each set's sum score in millionths, as [set, row]. Being whole, equal sums tie exactly."""
    return _sums(_millionths(X), item_sets)


def _millionths(X: Floats) -> Floats:
    """The scores as whole numbers, as [item, row]."""
    return np.round(1e6 * X).T.copy()


def _sums(whole: Floats, item_sets: Sequence[Sequence[int]]) -> Floats:
    members = np.zeros((len(item_sets), len(whole)))
    for row, items in zip(members, item_sets, strict=True):
        row[list(items)] = 1
    return members @ whole


def choose_short_form(X: Floats, outcome: Flags, margin: float) -> ShortForm:
    """The best set of the first size at which it loses no more than `margin` of the total's AUC.

    It must do so with a standard error to spare: the best of many sets is partly lucky, and
    one that only just passes here usually fails in other people.
    """
    everything, whole = range(X.shape[1]), _millionths(X)
    direction = 1 if auc(whole.sum(axis=0), outcome)[0] >= 0.5 else -1
    whole *= direction
    total = whole.sum(axis=0)
    enough = auc(total, outcome)[0] - margin
    beam: list[tuple[int, ...]] = [()]
    for _ in everything:
        grown = {tuple(sorted((*old, new))) for old in beam for new in everything if new not in old}
        candidates = sorted(grown)
        batches = (candidates[first : first + _BATCH] for first in range(0, len(grown), _BATCH))
        areas = np.concatenate([auc(_sums(whole, batch), outcome) for batch in batches])
        beam = [candidates[place] for place in np.argsort(-areas, kind="stable")[:BEAM]]
        spare = areas.max() - enough
        if spare >= 0 and spare >= difference_error(_sums(whole, beam[:1])[0], total, outcome):
            break
    return ShortForm(beam[0], direction)
