"""What was known at each anchor, and the tables of numbers that summarise it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from prodromal.stats.compute import kernel
from prodromal.stats.inputs import Flags, Floats, Integers

SUMMARIES = (
    *("latest", "years_since", "lowest", "highest", "mean", "slope"),
    *("last_change", "above_mean", "above_lowest", "below_highest", "count", "years_known"),
)
_LATEST, _YEARS_SINCE, _LOWEST, _HIGHEST, _MEAN, _SLOPE = range(6)
_LAST_CHANGE, _ABOVE_MEAN, _ABOVE_LOWEST, _BELOW_HIGHEST, _COUNT, _YEARS_KNOWN = range(6, 12)
# Added to the spread of a variable's times, in years², so that two close visits give no wild slope.
SLOPE_DAMPING = 0.25
# A network reads this many of an anchor's newest values, and each variable's latest however old.
MOST_TOKENS = 96


@dataclass(frozen=True)
class Histories:
    """A row of `traits` for each anchor, and its (variable, years before the anchor, value) tokens.

    Anchor i's tokens are those from `starts[i]` to `starts[i + 1]`, newest first. Variable 0 is the
    target, which every anchor has. A trait that is not known is NaN.
    """

    traits: Floats
    starts: Integers
    variable: Integers
    years: Floats
    value: Floats
    variables: int

    @classmethod
    def from_tokens(
        cls,
        traits: Floats,
        anchor: Integers,
        variable: Integers,
        years: Floats,
        value: Floats,
        variables: int,
    ) -> Self:
        """From tokens in any order, each with its anchor's row."""
        if (years < 0).any():
            raise ValueError("A history holds a value dated after its anchor.")
        order = np.lexsort((variable, years, anchor))
        starts = np.searchsorted(anchor[order], np.arange(len(traits) + 1))
        return cls(traits, starts, variable[order], years[order], value[order], variables)

    def __len__(self) -> int:
        return len(self.traits)

    @property
    def lengths(self) -> Integers:
        return np.diff(self.starts)

    def take(self, rows: Flags) -> "Histories":
        kept, starts = np.repeat(rows, self.lengths), np.append(0, np.cumsum(self.lengths[rows]))
        tokens = self.variable[kept], self.years[kept], self.value[kept]
        return Histories(self.traits[rows], starts, *tokens, self.variables)

    @cached_property
    def summaries(self) -> Floats:
        """Each of `SUMMARIES` as [anchor, variable, summary]; NaN where it is not defined."""
        return _summarise(self.starts, self.variable, self.years, self.value, self.variables)

    def summary(self, name: str) -> Floats:
        return self.summaries[:, :, SUMMARIES.index(name)]

    def table(self, *names: str) -> Floats:
        """The traits, then each named summary of every variable."""
        return np.hstack((self.traits, *map(self.summary, names)))


@kernel
def _summarise(
    starts: Integers, variable: Integers, years: Floats, value: Floats, variables: int
) -> Floats:
    out = np.full((len(starts) - 1, variables, len(SUMMARIES)), np.nan)
    sums = np.empty((variables, 5))
    for anchor in range(len(out)):
        sums[:] = 0
        for i in range(starts[anchor], starts[anchor + 1]):
            row, total, t, v = out[anchor, variable[i]], sums[variable[i]], years[i], value[i]
            if total[0] == 0:
                row[_LATEST], row[_YEARS_SINCE], row[_LOWEST], row[_HIGHEST] = v, t, v, v
            elif total[0] == 1:
                row[_LAST_CHANGE] = row[_LATEST] - v
            row[_LOWEST], row[_HIGHEST] = min(row[_LOWEST], v), max(row[_HIGHEST], v)
            row[_YEARS_KNOWN] = t
            # About the latest value, so that a constant has a slope of exactly 0.
            shifted = v - row[_LATEST]
            for k, term in enumerate((1.0, t, shifted, t * t, t * shifted)):
                total[k] += term
        for j in range(variables):
            row, (count, t, v, tt, tv) = out[anchor, j], sums[j]
            latest, row[_COUNT] = row[_LATEST], count
            if count:
                row[_MEAN], row[_ABOVE_MEAN] = latest + v / count, -v / count
                row[_ABOVE_LOWEST], row[_BELOW_HIGHEST] = (
                    latest - row[_LOWEST],
                    row[_HIGHEST] - latest,
                )
            if count > 1:
                row[_SLOPE] = (t * v / count - tv) / (tt - t * t / count + SLOPE_DAMPING)
    return out
