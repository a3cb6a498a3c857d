"""Follow-up sorted once into risk sets: the layout that every survival statistic here reads."""

from typing import NamedTuple, TypeAlias

import numpy as np

from prodromal.stats.compute import kernel
from prodromal.stats.inputs import Flags, Floats, Integers

# Times this close, relative to their size, differ by rounding alone and are one time.
TIE_TOLERANCE = 1e-10

_Fields: TypeAlias = tuple[Integers, Floats, Integers, Integers]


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
        """The number of rows at risk at each time but not at the next later one listed."""
        leaving = self.stop.copy()
        leaving[1:] -= self.stop[:-1]
        return leaving

    @property
    def survival(self) -> Floats:
        """The Kaplan-Meier estimate at each time."""
        return np.cumprod((self.start / self.stop)[::-1], dtype=np.float64)[::-1]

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
        return Timeline(*_subset(*self, keep))


def sort_follow_up(time: Floats, event: Flags) -> Timeline:
    """Lay out checked times and events."""
    days = _whole_days(time)
    if days:
        return Timeline(*_count_days(time, event, days))
    return Timeline(*_group_ties(time, event, time.argsort()))


@kernel
def _whole_days(time: Floats) -> int:
    """The number of days from 0, if times are whole and few enough for a counting sort; else 0."""
    last = fractions = 0
    for i in range(len(time)):
        day = int(min(time[i], 2.0**31))
        last = max(last, day)
        fractions += day != time[i]
    return 0 if fractions or last > 10 * len(time) else last + 1


@kernel
def _count_days(time: Floats, event: Flags, days: int) -> _Fields:
    slots = np.zeros((days, 2), np.uint32)
    for row in range(len(time)):
        slots[np.uint32(time[row]), np.uint8(event[row])] += 1
    room = min(days, len(time)) + 1
    times, start, stop = np.empty(room), np.empty(room, np.int64), np.empty(room, np.int64)
    groups = placed = 0
    for day in range(days - 1, -1, -1):
        slot, group = np.uint64(day), np.uint64(groups)
        censored = placed + slots[slot, 0]
        ended = censored + slots[slot, 1]
        times[group], start[group], stop[group] = day, censored, ended
        slots[slot, 0], slots[slot, 1] = placed, censored
        groups, placed = groups + (ended > placed), ended
    order = np.empty(len(time), np.int64)
    for row in range(len(time)):
        slot, kind = np.uint64(time[row]), np.uint8(event[row])
        order[slots[slot, kind]] = row
        slots[slot, kind] += 1
    return order, times[:groups], start[:groups], stop[:groups]


@kernel
def _group_ties(time: Floats, event: Flags, ascending: Integers) -> _Fields:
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


@kernel
def _subset(
    order: Integers, times: Floats, start: Integers, stop: Integers, keep: Flags
) -> _Fields:
    rows, before = np.empty(len(order), np.int64), np.zeros(len(order) + 1, np.int64)
    kept = groups = 0
    for position, row in enumerate(order):
        rows[np.uint64(kept)] = row
        kept += keep[np.uint64(row)]
        before[position + 1] = kept
    new_times, new_start, new_stop = times.copy(), start.copy(), stop.copy()
    for k in range(len(stop)):
        first, last = before[start[k]], before[stop[k]]
        new_times[groups], new_start[groups], new_stop[groups] = times[k], first, last
        groups += last > first
    return rows[:kept], new_times[:groups], new_start[:groups], new_stop[:groups]
