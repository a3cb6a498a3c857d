"""Judges held-out absolute risks at a study's horizons: accuracy, calibration and net benefit."""

import math
from collections.abc import Mapping
from dataclasses import astuple, dataclass

import numpy as np

from prodromal.models import Predictions
from prodromal.pipelines.studies.results import SMALLEST_GROUP, Results
from prodromal.pipelines.studies.survival.cohort import DAYS_PER_YEAR, Size
from prodromal.pipelines.studies.survival.fitting import record_paired
from prodromal.pipelines.studies.survival.settings import SurvivalStudy, sides
from prodromal.stats import (
    Calibration,
    Decision,
    NotEstimableError,
    Paired,
    calibrate,
    compare_accuracy,
    decision_curves,
)
from prodromal.stats.decisions import TREAT_ALL
from prodromal.stats.inputs import Column, Floats, Integers, competing_outcome


def assess_risks(
    results: Results,
    prefix: str,
    study: SurvivalStudy,
    time: Column,
    status: Column,
    fits: Mapping[str, Predictions],
    threads: int | None,
    among: str = "",
) -> None:
    """Record, under `prefix`, how good each model's risks are at each of the study's horizons.

    `time` is in days, and a `status` of 2 is a competing death. A horizon that the data cannot
    support is skipped alone, under a title that ends in `among`.
    """
    time, status = competing_outcome(time, status)
    for years, days in zip(study.risks.horizons_years, study.risks.horizons_days, strict=True):
        key, at = (
            results.label(prefix, f"year_{years:g}", f"{years:g}"),
            f"at year {years:g}{among}",
        )
        with results.attempt(key, f"Absolute risks {at}"):
            size = _describe(results, key, time, status, days, study.validation.min_events)
            reasons = {name: fit.skipped[days] for name, fit in fits.items() if days in fit.skipped}
            risks = {name: fit.absolute[days] for name, fit in fits.items() if name not in reasons}
            if not risks:
                raise NotEstimableError(next(iter(reasons.values())))
            _Recorder(results, key, study, size).measure(time, status, risks, days, threads)
            for name, reason in reasons.items():
                results.skip(f"{key}.model.{name}", f"Absolute risks from {name} {at}", reason)


def _describe(
    results: Results, key: str, time: Floats, status: Integers, days: float, min_events: int
) -> Size:
    """Count who stands where at the horizon, and refuse one that rests on too few people."""
    censored, events, deaths = np.bincount(status[time <= days], minlength=3).tolist()
    at_risk = len(time) - censored - events - deaths
    if at_risk < SMALLEST_GROUP:
        raise NotEstimableError(
            f"Fewer than {SMALLEST_GROUP} people are followed beyond it. {_last_horizon(time)}"
        )
    if events < min_events:
        raise NotEstimableError(
            f"Too few events by then: {events:,} among {len(time):,} people, where "
            f"validation.min_events asks for {min_events:,}."
        )
    size: Size = {"n": len(time), "events": events}
    counts = {"at_risk": at_risk, "events": events, "censored": censored}
    if (status == 2).any():
        counts["deaths"] = deaths
    for name, people in counts.items():
        results.add(f"{key}.{name}", people, **size)
    return size


def _last_horizon(time: Floats) -> str:
    end = np.sort(time)[-SMALLEST_GROUP] if len(time) >= SMALLEST_GROUP else 0
    tenths = math.ceil(10 * end / DAYS_PER_YEAR) - 1
    if tenths < 1:
        return "No horizon is usable."
    return f"The last usable horizon is year {tenths / 10:g}."


@dataclass(frozen=True)
class _Recorder:
    """Writes the results of one horizon under its key."""

    results: Results
    key: str
    study: SurvivalStudy
    size: Size

    def measure(
        self,
        time: Floats,
        status: Integers,
        risks: Mapping[str, Floats],
        days: float,
        threads: int | None,
    ) -> None:
        settings, data = self.study.risks, (time, status, risks, days)
        bootstrap = self.study.validation.replicates, self.study.seed
        accuracy = compare_accuracy(*data, *bootstrap, threads=threads)
        for name in ("brier", "scaled_brier", "auc"):
            self._models(name, getattr(accuracy, name))
            self._contrasts(name, getattr(accuracy, name))
        groups = min(settings.calibration_groups, len(time) // SMALLEST_GROUP)
        self._calibration(calibrate(*data, *bootstrap, groups=groups, threads=threads))
        # The curve passes through each whole percent up to the highest threshold.
        percents = np.arange(1, int(100 * settings.thresholds[-1]) + 1) / 100
        thresholds = {f"{t:g}": t for t in (*percents.tolist(), *settings.thresholds)}.values()
        for decision in decision_curves(*data, sorted(thresholds), *bootstrap, threads=threads):
            self._decision(decision, list(risks))

    def _models(self, measure: str, values: Paired) -> None:
        record_paired(self.results, f"{self.key}.{measure}", values, (), self.size)

    def _contrasts(self, measure: str, values: Paired) -> None:
        """Each of the study's contrasts whose two models have been recorded."""
        key = f"{self.key}.{measure}"
        for contrast in self.study.contrasts:
            if all(f"{key}.{name}" in self.results for name in sides(contrast)):
                difference = values.contrast(*sides(contrast))
                self.results.add_estimate(f"{key}.{contrast}", difference, **self.size)

    def _calibration(self, calibration: Calibration) -> None:
        results = self.results
        results.add_estimate(f"{self.key}.observed", calibration.observed, **self.size)
        for measure in ("expected", "observed_to_expected", "slope"):
            self._models(measure, getattr(calibration, measure))
        for name, groups in calibration.groups.items():
            for position, group in enumerate(groups, start=1):
                if group.observed and group.n >= SMALLEST_GROUP:
                    key = results.label(f"{self.key}.groups.{name}", position, "")
                    size: Size = {"n": group.n, "events": group.events}
                    results.add(f"{key}.expected", group.expected, **size)
                    risk, low, high = astuple(group.observed)
                    # Where all share one outcome, so does every resample: that is not certainty.
                    limits = (low, high) if low < high else ()
                    results.add(f"{key}.observed", risk, *limits, **size)

    def _decision(self, decision: Decision, models: list[str]) -> None:
        results, benefit, threshold = self.results, decision.net_benefit, f"{decision.threshold:g}"
        key = results.label(f"{self.key}.net_benefit", f"at_{threshold}", threshold)
        # No model's name has a dot, so none can take this key.
        results.add_estimate(f"{key}.treat.all", benefit.estimate(TREAT_ALL), **self.size)
        for name in models:
            if name in benefit.estimates and not 0 < decision.treated[name] < SMALLEST_GROUP:
                results.add_estimate(f"{key}.{name}", benefit.estimate(name), **self.size)
        self._contrasts(f"net_benefit.at_{threshold}", benefit)
