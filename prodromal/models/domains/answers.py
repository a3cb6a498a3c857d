"""A survey's answers as arrays, and the vocabulary that turns each answer into a numbered entry."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from prodromal.stats.compute import kernel
from prodromal.stats.inputs import Flags, Floats, Integers

# The state of an answer. Higher numbers are the survey's own reasons, such as a refusal.
ANSWERED, NOT_ASKED = 0, 1
# A numeric variable is cut into at most this many bands of equal size.
BANDS = 32
# A code or a reason given by fewer people than this teaches nothing, and counts as unseen.
RAREST = 3


@dataclass(frozen=True)
class Answers:
    """A row for each respondent and a column for each variable, those of a domain side by side.

    `values` is NaN wherever `states` is not ANSWERED.
    """

    values: Floats
    states: NDArray[np.int8]
    categorical: Flags
    domains: Integers

    def rows(self, chosen: Flags | Integers) -> "Answers":
        return Answers(self.values[chosen], self.states[chosen], self.categorical, self.domains)

    def columns(self, chosen: Flags) -> "Answers":
        values, states = self.values[:, chosen], self.states[:, chosen]
        return Answers(values, states, self.categorical[chosen], self.domains[chosen])

    def gaps_only(self) -> "Answers":
        """Who answered what, and why not, with every answer made the same."""
        return Answers(0 * self.values, self.states, self.categorical, self.domains)


class Sample(NamedTuple):
    """Respondents' entries, and their standardised scores, NaN where one is lacking."""

    entries: Integers
    scores: Floats


@dataclass(frozen=True)
class Vocabulary:
    """An entry for each code, band of values or kind of gap that a variable had in training.

    Entries are in order of variable, then state, then value. `value` is a code or the bottom of a
    band, `share` the share of respondents with the entry, and `rank` its mid-rank among the
    variable's answers, from -1 to 1. A gap has rank 0. The last two arrays are by variable.
    """

    variable: Integers
    state: Integers
    value: Floats
    share: Floats
    rank: Floats
    categorical: Flags
    domains: Integers

    @classmethod
    def learn(cls, answers: Answers) -> Self:
        columns = zip(answers.values.T, answers.states.T, answers.categorical, strict=True)
        found = [_entries(*column) for column in columns]
        variable = np.repeat(np.arange(len(found)), [entries.shape[1] for entries in found])
        state, value, people, rank = np.concatenate(found, axis=1)
        described = (state.astype(np.int64), value, people / len(answers.values), rank)
        return cls(variable, *described, answers.categorical, answers.domains)

    @property
    def unseen(self) -> int:
        """The number of entries, which also stands for an answer that has none."""
        return len(self.variable)

    @property
    def coded(self) -> Flags:
        """The entries that are a category or a gap, and not a band of numbers."""
        coded: Flags = self.categorical[self.variable] | (self.state != ANSWERED)
        return coded

    @property
    def levels(self) -> Integers:
        """How many codes or bands each variable has."""
        return np.bincount(self.variable[self.state == ANSWERED], minlength=len(self.domains))

    @property
    def curve(self) -> Floats:
        """A band's squared rank, centred, which lets a number's effect bend."""
        return np.where(self.coded, 0, self.rank**2 - 1 / 3)

    def encode(self, answers: Answers) -> Integers:
        """Each answer's entry. A number beyond those of training falls in the nearest band."""
        variables = len(self.domains)
        gap, reasons = self.state != ANSWERED, np.iinfo(np.int8).max + 1
        by_state = np.full((variables, reasons), self.unseen)
        by_state[self.variable[gap], self.state[gap]] = np.flatnonzero(gap)
        starts = np.searchsorted(self.variable, np.arange(variables))
        values, states = np.ascontiguousarray(answers.values), np.ascontiguousarray(answers.states)
        return _encoded(values, states, by_state, starts, self.levels, self.value, self.categorical)


@kernel
def _encoded(
    values: Floats,
    states: NDArray[np.int8],
    by_state: Integers,
    starts: Integers,
    sizes: Integers,
    levels: Floats,
    categorical: Flags,
) -> Integers:
    """A variable's `sizes` levels begin at its `starts`. Any other cell has its state's entry."""
    entries = np.empty(values.shape, np.int64)
    for row in range(len(values)):
        for column in range(len(starts)):
            state, value = states[row, column], values[row, column]
            entry, length = starts[column], sizes[column]
            entries[row, column] = by_state[column, state]
            if state == ANSWERED and length:
                while length > 1:
                    entry += length // 2 * (levels[entry + length // 2] <= value)
                    length -= length // 2
                if levels[entry] == value or not categorical[column]:
                    entries[row, column] = entry
    return entries


def _entries(values: Floats, states: NDArray[np.int8], categorical: bool) -> Floats:
    """One variable's entries as four rows: state, value, people and rank."""
    levels, people = np.unique(values[states == ANSWERED], return_counts=True)
    if categorical:
        levels, people = levels[people >= RAREST], people[people >= RAREST]
    elif len(levels) > BANDS:
        middle = np.cumsum(people) - people / 2
        _, firsts = np.unique(BANDS * middle // people.sum(), return_index=True)
        levels, people = levels[firsts], np.add.reduceat(people, firsts)
    rank = (2 * np.cumsum(people) - people) / max(people.sum(), 1) - 1
    by_state = np.bincount(states)
    gaps = 1 + np.flatnonzero(by_state[1:] >= RAREST)
    nothing = np.zeros(len(gaps))
    return np.hstack(
        ([np.zeros(len(levels)), levels, people, rank], [gaps, nothing, by_state[gaps], nothing])
    )
