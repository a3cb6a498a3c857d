"""G, the chance of being still uncensored: reverse Kaplan-Meier, events before censorings."""

import numpy as np

from prodromal.stats.compute import kernel
from prodromal.stats.inputs import Column, Floats, Integers, outcome
from prodromal.stats.timeline import sort_follow_up


def censoring_weights(time: Column, event: Column) -> Floats:
    """Inverse-probability-of-censoring weights: 1/G(t−) for an event at t, 0 for a censoring.

    These are R's `rttright` weights, multiplied by the number of rows.
    """
    times, events = outcome(time, event)
    timeline = sort_follow_up(times, events)
    before, _ = uncensored_chance(timeline.start, timeline.stop)
    return events / timeline.per_row(before)


@kernel
def uncensored_chance(start: Integers, stop: Integers) -> tuple[Floats, Floats]:
    """G just before, and G at, each time of a whole timeline."""
    before, at = np.empty(len(stop)), np.empty(len(stop))
    chance = 1.0
    for k in range(len(stop) - 1, -1, -1):
        before[k] = chance
        later = stop[k - 1] if k else 0
        if later < start[k]:
            chance *= later / start[k]
        at[k] = chance
    return before, at
