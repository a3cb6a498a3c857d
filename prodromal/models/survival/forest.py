"""scikit-survival's random survival forest, as a comparator. It is never saved."""

from typing import Any

import numpy as np

from prodromal.models.inputs.columns import Columns, take
from prodromal.models.inputs.scaling import standardise
from prodromal.models.survival.design import EVERYONE
from prodromal.models.survival.folds import CVSettings
from prodromal.models.survival.incidence import (
    FEW_DEATHS,
    MIN_DEATHS,
    Predictions,
    beyond_follow_up,
    breslow,
    incidence,
    unseen_notes,
)
from prodromal.models.survival.sample import Sample
from prodromal.models.survival.tuning import prepare
from prodromal.stats import NotEstimableError
from prodromal.stats.inputs import Flags, Floats, Integers
from prodromal.stats.timeline import sort_follow_up

LEAF_SIZE = 15
# Every node stores a curve over all distinct times, which would take gigabytes.
MAX_TIMES = 250


class FittedForest:
    """Forests grown on the columns that the Cox model would get, plus a 0/1 column per stratum."""

    def __init__(
        self, sample: Sample, training: Flags, settings: CVSettings, threads: int | None
    ) -> None:
        self.design, self.settings, self.threads = sample.design, settings, threads
        (self.prepared,) = prepare(sample, training[None])
        columns = take(sample.columns, training)
        self.strata = sorted(set(self.design.stratum_names(columns)) - {EVERYONE})
        x, event = self._x(columns), sample.event[training]
        if x.shape[1] == 0:
            raise NotEstimableError("No term varies among the training rows.")
        self.times, steps = coarsen(sample.time[training], event)
        self.ranking = self._grow(x, steps, event)
        self.average = self.ranking.predict(x).mean()
        self.forests, self.notes = [self.ranking], []
        time, causes = sample.causes()
        time, causes = time[training], [cause[training] for cause in causes]
        self.follow_up = float(time.max())
        if sample.competing is not None:
            self.times, steps = coarsen(time, causes[0] | causes[1])
            self.forests = [self._grow(x, steps, causes[0])]
            if causes[1].sum() >= MIN_DEATHS:
                self.forests.append(self._grow(x, steps, causes[1]))
            else:
                self.notes = [FEW_DEATHS]
        # The hazard of death when it has no forest: Nelson-Aalen's, the same for everyone.
        self.common = breslow(steps, causes, np.zeros((len(causes), len(x)))).hazards

    def score(self, columns: Columns, horizons: list[float]) -> Predictions:
        """`risk` is the log of the summed cumulative hazard over its mean in training."""
        x = self._x(columns)

        def hazards_of(rows: Integers) -> Floats:
            hazards = np.array(self.common)[:, None].repeat(len(rows), axis=1)
            for cause, forest in enumerate(self.forests):
                curves = forest.predict_cumulative_hazard_function(x[rows], return_array=True)
                hazards[cause] = np.diff(curves[:, -len(self.times) :], prepend=0)
            return hazards

        skipped = beyond_follow_up(horizons, self.follow_up, "")
        kept = [horizon for horizon in horizons if horizon not in skipped]
        absolute = list(incidence(self.times, hazards_of, len(x), np.array(kept))) if kept else []
        # The floor is for someone whose leaves hold no event in any tree.
        risk = np.log(np.maximum(self.ranking.predict(x) / self.average, 1e-6))
        notes = self.notes + unseen_notes(self.prepared.learnt.coding, columns)
        return Predictions(risk, dict(zip(kept, absolute, strict=True)), skipped, notes)

    def _x(self, columns: Columns) -> Floats:
        raw = self.design.block(columns, self.prepared.learnt).x
        scaled = standardise(raw, self.prepared.scaling, np.arange(raw.shape[1]))
        names = self.design.stratum_names(columns)
        return np.vstack((scaled, *(names == stratum for stratum in self.strata))).T

    def _grow(self, x: Floats, steps: Floats, event: Flags) -> Any:
        from sksurv.ensemble import RandomSurvivalForest

        forest = RandomSurvivalForest(
            n_estimators=self.settings.trees,
            min_samples_leaf=LEAF_SIZE,
            random_state=self.settings.seed % 2**32,
            n_jobs=self.threads or -1,
        )
        # Threads would add up the trees' predictions in the order that they finish.
        return forest.fit(x, np.rec.fromarrays([event, steps])).set_params(n_jobs=1)


def coarsen(time: Floats, event: Flags) -> tuple[Floats, Floats]:
    """At most `MAX_TIMES` event times, and each row's step among them, from 1.

    A censoring moves back to the last event time, which changes no risk set. With more event times
    than that, neighbours merge into the latest of them, and a censoring goes to the nearer step.
    """
    timeline = sort_follow_up(time, event)
    eventful = timeline.events > 0
    rank = timeline.per_row(eventful[::-1].cumsum(dtype=np.float64)[::-1])
    times = timeline.times[eventful][::-1]
    width = -(-len(times) // MAX_TIMES)
    ends = np.minimum(np.arange(width, len(times) + width, width), len(times))
    steps = np.where(event | (rank == len(times)), np.ceil(rank / width), np.round(rank / width))
    return times[ends - 1], steps
