"""Follow-up as it stands at one horizon: what every measure of an absolute risk starts from."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from prodromal.stats.bootstrap import Counts, random_streams, resample
from prodromal.stats.censoring import uncensored_chance
from prodromal.stats.compute import kernel
from prodromal.stats.errors import NotEstimableError
from prodromal.stats.inputs import (
    Column,
    Flags,
    Floats,
    competing_outcome,
    named_risks,
    probabilities,
    real_number,
)
from prodromal.stats.timeline import TIE_TOLERANCE, Timeline, sort_follow_up


@dataclass(frozen=True)
class Horizon:
    """Rows in the order of a timeline on which the event and death both end follow-up.

    `ended` marks either by the horizon, and `case` the event. `beyond` marks those followed past
    it. Everyone else was censored, and their state at the horizon is unknown.
    """

    horizon: float
    timeline: Timeline
    time: Floats
    ended: Flags
    case: Flags
    beyond: Flags

    @property
    def everyone_once(self) -> Counts:
        """The data as given, in the form of a resample."""
        return np.ones((len(self.time), 1), np.uint8)

    def risks(self, risks: Mapping[str, Column]) -> dict[str, Floats]:
        """Each model's checked risks, in this order of rows."""
        checked = named_risks(risks, len(self.time), probabilities)
        return {name: risk[self.timeline.order] for name, risk in checked.items()}

    def weights(self, training: tuple[Column, Column] | None = None) -> Floats:
        """1/G(t−) for an event or death at t, 1/G(horizon) beyond it, and 0 for the censored."""
        source = self.timeline
        if training is not None:
            time, status = competing_outcome(*training)
            source = sort_follow_up(time, status > 0)
            _require_follow_up(source, self.horizon, "Nobody in the training rows")
        steps = source.times[::-1]
        chance = np.append(1, uncensored_chance(source.start, source.stop)[1][::-1])
        passed = np.full(len(self.time), steps.searchsorted(_closed(self.horizon), side="right"))
        passed[self.ended] = steps.searchsorted(self.time[self.ended] * (1 - TIE_TOLERANCE))
        return np.asarray((self.ended | self.beyond) / chance[passed])

    def incidence(self, groups: Flags, counts: Counts) -> tuple[Floats, Floats]:
        """The Aalen-Johansen risk and the size of each group, both as [group, lane].

        `groups` is [group, position]. The risk of an empty group is 0.
        """
        return _incidence(groups, self.ended, self.case, counts)

    def followed(self, groups: Flags) -> Flags:
        """Whether each group's risk is known: not if its last member was censored too soon."""
        last = groups.argmax(axis=1)
        reaches = self.time[last] >= self.horizon * (1 - TIE_TOLERANCE)
        return np.asarray(reaches | self.ended[last] | ~groups.any(axis=1))

    def require_cases(self) -> None:
        if not self.case.any():
            raise NotEstimableError(
                f"Nobody has the event by the horizon, {self.horizon:g}. Choose a later one."
            )

    def bootstrap(
        self,
        statistic: Callable[[Counts], Floats],
        replicates: int,
        seed: int,
        threads: int | None,
    ) -> Floats:
        """A statistic on the data as given and then in each resample, along the last axis."""
        draws = resample(statistic, len(self.time), random_streams(replicates, seed), threads)
        return np.concatenate([statistic(self.everyone_once), draws], axis=-1)


def at_horizon(time: Column, status: Column, horizon: float) -> Horizon:
    """Check and lay out follow-up. An event on the horizon itself counts."""
    times, codes = competing_outcome(time, status)
    horizon = real_number("horizon", horizon)
    timeline = sort_follow_up(times, codes > 0)
    _require_follow_up(timeline, horizon, "Nobody")
    times, codes = np.repeat(timeline.times, timeline.leaving), codes[timeline.order]
    beyond = times > _closed(horizon)
    return Horizon(horizon, timeline, times, ~beyond & (codes > 0), ~beyond & (codes == 1), beyond)


def observed_risk(time: Column, status: Column, horizon: float) -> float:
    """The Aalen-Johansen risk of the event by `horizon`; without deaths, 1 − Kaplan-Meier."""
    rows = at_horizon(time, status, horizon)
    risk, _ = rows.incidence(np.ones((1, len(rows.time)), bool), rows.everyone_once)
    return float(risk[0, 0])


def _closed(horizon: float) -> float:
    """The horizon, with the times that differ from it by rounding alone."""
    return horizon * (1 + TIE_TOLERANCE)


def _require_follow_up(timeline: Timeline, horizon: float, nobody: str) -> None:
    end = timeline.times[0]
    if end <= _closed(horizon):
        raise NotEstimableError(
            f"{nobody} is followed beyond the horizon, {horizon:g}, so nobody is left as a "
            f"control. The last usable horizon is just before {end:g}, where follow-up ends."
        )


@kernel
def _incidence(groups: Flags, ended: Flags, case: Flags, counts: Counts) -> tuple[Floats, Floats]:
    """Going back in time, the risk among those at risk is a running mean.

    Someone censored takes on the risk of those who outlast them, and so leaves the mean as it is.
    """
    lanes = counts.shape[1]
    risks, sizes = np.empty((len(groups), lanes)), np.empty((len(groups), lanes))
    for group in range(len(groups)):
        risk, at_risk = np.zeros(lanes), np.zeros(lanes, np.int32)
        for position in np.flatnonzero(groups[group]):
            drawn, outcome = counts[position], 1.0 * case[position]
            for lane in range(lanes):
                at_risk[lane] += drawn[lane]
            if ended[position]:
                for lane in range(lanes):
                    risk[lane] += (outcome - risk[lane]) * drawn[lane] / max(at_risk[lane], 1)
        for lane in range(lanes):
            risks[group, lane], sizes[group, lane] = risk[lane], at_risk[lane]
    return risks, sizes
