"""Follow-up sorted once into risk sets: the layout that every survival statistic here reads."""

from typing import NamedTuple

import numpy as np

from prodromal.stats.compute import kernel
from prodromal.stats.inputs import Flags, Floats, Integers

# Times this close, relative to their size, differ by rounding alone and are one time.
TIE_TOLERANCE = 1e-10


class Timeline(NamedTuple):
    """Rows from the latest time to the earliest; within a time, censorings before events.

    For the k-th distinct time, `order[:stop[k]]` are at risk, `order[start[k]:stop[k]]` have the
    event, and `order[:start[k]]` are known to outlast those events.
    """

    order: Integers
    times: Floats
    start: Integers
    stop: Integers

    @property
    def events(self) -> Integers:
        """The number of events at each time."""
        return self.stop - self.start

    @property
    def leaving(self) -> Integers:
        """The number of rows whose follow-up ends at each time, with or without the event."""
        return np.diff(self.stop, prepend=0)

    @property
    def survival(self) -> Floats:
        """The Kaplan-Meier estimate at each time."""
        return np.cumprod((self.start / self.stop)[::-1])[::-1]

    def per_row(self, values: Floats) -> Floats:
        """Give each row, in the caller's order, the value of its time."""
        result = np.empty(len(self.order))
        result[self.order] = np.repeat(values, self.leaving)
        return result

    def at_events(self) -> "Timeline":
        """The same rows, listing only the times that have an event."""
        eventful = np.flatnonzero(self.stop > self.start)
        return Timeline(self.order, self.times[eventful], self.start[eventful], self.stop[eventful])

    def subset(self, keep: Flags) -> "Timeline":
        """The kept rows, at their event times. `order` still holds the rows' original numbers."""
        kept = keep[self.order]
        before = np.zeros(len(kept) + 1, np.int64)
        kept.cumsum(out=before[1:])
        return Timeline(
            self.order[kept], self.times, before[self.start], before[self.stop]
        ).at_events()


def sort_follow_up(time: Floats, event: Flags) -> Timeline:
    """Lay out checked times and events."""
    return Timeline(*_group_ties(time, event, time.argsort()))


@kernel
def _group_ties(
    time: Floats, event: Flags, ascending: Integers
) -> tuple[Integers, Floats, Integers, Integers]:
    rows = len(time)
    order, times = np.empty(rows, np.int64), np.empty(rows)
    start, stop = np.empty(rows, np.int64), np.empty(rows, np.int64)
    waiting = np.empty(rows, np.int64)
    # A relative tolerance alone would keep 0.1 + 0.2 - 0.3 apart from 0.
    floor = 1e-14 * time[ascending[rows // 2]]
    groups = placed = events = 0
    for position in range(rows - 1, -1, -1):
        row = ascending[position]
        # Written to both lists and kept in one, which avoids an unpredictable branch.
        order[placed] = waiting[events] = row
        events += event[row]
        placed += not event[row]
        now = time[row]
        if position == 0 or now - time[ascending[position - 1]] > TIE_TOLERANCE * now + floor:
            for k in range(events):
                order[placed + k] = waiting[k]
            times[groups], start[groups], stop[groups] = now, placed, placed + events
            groups, placed, events = groups + 1, placed + events, 0
    return order, times[:groups], start[:groups], stop[:groups]
