"""Absolute risks from cause-specific hazards, and Breslow's estimate of their baselines."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass as plain_dataclass
from typing import Self

import numpy as np
from pydantic import NonNegativeFloat, model_validator
from pydantic.dataclasses import dataclass

from prodromal.models.inputs.coding import SAVED, Coding
from prodromal.models.inputs.columns import Columns
from prodromal.stats.inputs import Flags, Floats, Integers, real_number
from prodromal.stats.timeline import TIE_TOLERANCE, sort_follow_up

# With fewer deaths than this, their hazard is estimated without predictors.
MIN_DEATHS = 10
FEW_DEATHS = f"With under {MIN_DEATHS} deaths to learn from, their hazard has no predictors."
# Rows × times held in memory at once.
CELLS = 1_000_000


@plain_dataclass(frozen=True)
class Predictions:
    """`risk` ranks people. `absolute` has, for each horizon, their chance of the event by then.

    A horizon that cannot be predicted for every row is in `skipped` instead, with the reason.
    `notes` are sentences about the fit that its reader should see.
    """

    risk: Floats
    absolute: dict[float, Floats]
    skipped: dict[float, str]
    notes: list[str]

    @staticmethod
    def join(parts: Sequence["Predictions"], order: Integers) -> "Predictions":
        """The parts' rows end to end, then taken in `order`. A horizon that one skips is lost."""
        skipped = {horizon: reason for part in parts for horizon, reason in part.skipped.items()}
        return Predictions(
            np.concatenate([part.risk for part in parts])[order],
            {
                horizon: np.concatenate([part.absolute[horizon] for part in parts])[order]
                for horizon in parts[0].absolute
                if horizon not in skipped
            },
            skipped,
            list(dict.fromkeys(note for part in parts for note in part.notes)),
        )


@dataclass(frozen=True, config=SAVED)
class Baseline:
    """One stratum's hazards at a log hazard ratio of 0, as [cause][time], up to `follow_up`."""

    times: list[NonNegativeFloat]
    hazards: list[list[NonNegativeFloat]]
    follow_up: NonNegativeFloat

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.times != sorted(self.times) or {*map(len, self.hazards)} != {len(self.times)}:
            raise ValueError(
                "A baseline needs ascending times, and a hazard of each cause at each."
            )
        return self

    def incidence(self, risks: Floats, horizons: Floats) -> Floats:
        """[horizon, row] from the log hazard ratios `risks`, which are [cause, row]."""
        hazards, ratios = np.array(self.hazards)[:, None], hazard_ratios(risks)[:, :, None]
        return incidence(
            np.array(self.times), lambda rows: ratios[:, rows] * hazards, risks.shape[1], horizons
        )


def hazard_ratios(risks: Floats) -> Floats:
    # Clipped so that a wild value gives a risk of 0 or 1, not an overflow.
    ratios: Floats = np.exp(risks.clip(-300, 300))
    return ratios


def breslow(time: Floats, causes: Sequence[Flags], risks: Floats) -> Baseline:
    """At each time, each cause's events over the sum of its hazard ratios among those at risk."""
    timeline = sort_follow_up(time, np.logical_or.reduce(causes)).at_events()
    counts = np.pad(np.array(causes)[:, timeline.order].cumsum(axis=1), ((0, 0), (1, 0)))
    sums = hazard_ratios(risks)[:, timeline.order].cumsum(axis=1)[:, timeline.stop - 1]
    hazards = (counts[:, timeline.stop] - counts[:, timeline.start]) / sums
    return Baseline(timeline.times[::-1].tolist(), hazards[:, ::-1].tolist(), float(time.max()))


def cumulative_baseline(time: Floats, event: Flags, risk: Floats, at: Floats) -> Floats:
    """Breslow's cumulative hazard of one cause, at the times `at`."""
    baseline = breslow(time, [event], risk[None])
    return np.cumsum([0.0, *baseline.hazards[0]])[np.searchsorted(baseline.times, at, "right")]


def incidence(
    times: Floats, hazards_of: Callable[[Integers], Floats], rows: int, horizons: Floats
) -> Floats:
    """The chance that the first cause strikes by each horizon, as [horizon, row].

    `hazards_of(rows)` gives the hazards at `times` as [cause, row, time]. At each time a share
    1 − exp(−total hazard) of those still free leave, and the causes divide them in proportion to
    their hazards. That is R's default for a multi-state Cox model, and never exceeds 1.
    """
    reached = times.searchsorted(horizons * (1 + TIE_TOLERANCE), side="right")
    result = np.empty((len(horizons), rows))
    for batch in np.array_split(np.arange(rows), min(rows, 1 + rows * len(times) // CELLS)):
        hazards = hazards_of(batch)[:, :, : reached.max()]
        total = hazards.sum(axis=0)
        share = np.divide(hazards[0], total, out=np.zeros(total.shape), where=total > 0)
        left = -np.expm1(-np.pad(total.cumsum(axis=1), ((0, 0), (1, 0))))
        struck = np.pad((np.diff(left) * share).cumsum(axis=1), ((0, 0), (1, 0)))
        result[:, batch] = struck[:, reached].T.clip(0, 1)
    return result


def read_horizons(horizons: Sequence[float]) -> list[float]:
    return list(dict.fromkeys(real_number("A horizon", horizon) for horizon in horizons))


def beyond_follow_up(horizons: Sequence[float], follow_up: float, where: str) -> dict[float, str]:
    reason = f"Nobody that the model learnt from was followed this long{where}."
    return {horizon: reason for horizon in horizons if horizon > follow_up * (1 + TIE_TOLERANCE)}


def unseen_notes(coding: Coding | None, columns: Columns) -> list[str]:
    return [
        f"A level of {name} that the training rows lacked was scored as the reference level."
        for name in (coding.unseen(columns) if coding else ())
    ]
