"""Turns a study's named predictors into designs, and cross-validates and compares them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from prodromal.errors import InputError
from prodromal.models import CrossValidated, CVSettings, Design, nested_cv
from prodromal.pipelines.studies.results import Results
from prodromal.pipelines.studies.survival.cohort import Cohort, Size
from prodromal.pipelines.studies.survival.settings import SurvivalStudy, distinct, sides
from prodromal.pipelines.studies.survival.words import INDICATOR_SUFFIX
from prodromal.stats import Estimate, NotEstimableError, compare_c, harrell_c
from prodromal.stats.compute import map_threads
from prodromal.stats.inputs import Floats

MAX_LEVELS = 200


class Inputs(NamedTuple):
    """What the functions of `prodromal.models` take first."""

    data: dict[str, Floats]
    time: Floats
    event: np.ndarray
    design: Design


@dataclass(frozen=True)
class Fitter:
    """Fits a study's models to one cohort."""

    study: SurvivalStudy
    cohort: Cohort
    threads: int | None

    def on(self, cohort: Cohort) -> "Fitter":
        return replace(self, cohort=cohort)

    def settings(self, repeat: int = 0) -> CVSettings:
        chosen = self.study.validation
        return CVSettings(
            chosen.penalties,
            chosen.l1_ratio,
            chosen.outer_folds,
            chosen.inner_folds,
            self.study.seed + repeat,
        )

    def model_inputs(self, name: str, add: Iterable[str] = ()) -> Inputs:
        predictors = [*self.study.predictors(name), *add]
        return self.inputs(predictors, indicators=self.study.models[name].indicators)

    def inputs(self, predictors: list[str], *, indicators: bool) -> Inputs:
        """Columns and terms for `predictors`, less the optional ones that nobody has."""
        cohort, missing = self.cohort, self.study.missing
        self.require_events()
        kept = [
            name
            for name in distinct(predictors)
            if name not in missing.optional or cohort.recorded(name).any()
        ]
        cohort.require(kept or predictors)
        sharing = {name: group for group, names in missing.shared.items() for name in names}
        data: dict[str, Floats] = {}
        gaps: dict[str, list[str]] = {}
        for name in kept:
            columns = self._columns(name)
            data |= columns
            if indicators and name not in missing.no_indicator and not cohort.recorded(name).all():
                gaps.setdefault(sharing.get(name, name) + INDICATOR_SUFFIX, []).extend(columns)
        return Inputs(data, cohort.time, cohort.event, Design(list(data), gaps))

    def cross_validate(self, inputs: Inputs) -> CrossValidated:
        return nested_cv(*inputs, self.settings(), threads=self.threads)

    def c_on_other_splits(self, inputs: Inputs) -> Floats:
        """Held-out Harrell's C for each of the study's other random splits into folds."""

        def c(repeat: int) -> float:
            risk = nested_cv(*inputs, self.settings(repeat), threads=1).risk
            return harrell_c(inputs.time, inputs.event, risk).c

        return np.array(map_threads(c, range(1, self.study.validation.repeats + 1), self.threads))

    def compare(
        self,
        results: Results,
        prefix: str,
        fits: Mapping[str, CrossValidated],
        contrasts: Iterable[str],
        metric: Literal["harrell", "uno"] = "harrell",
    ) -> None:
        """Record each model's C, and each contrast between two of them, under `prefix`."""
        study, size = self.study, self.cohort.size
        comparison = compare_c(
            self.cohort.time,
            self.cohort.event,
            {name: fit.risk for name, fit in fits.items()},
            metric,
            study.validation.replicates,
            study.seed,
            tau=study.uno.tau_days if metric == "uno" else None,
            convention=study.uno.convention if metric == "uno" else "r",
            threads=self.threads,
        )
        for name in fits:
            record(results, f"{prefix}.{name}", comparison.estimate(name), size)
        for contrast in contrasts:
            if set(sides(contrast)) <= set(fits):
                record(results, f"{prefix}.{contrast}", comparison.contrast(*sides(contrast)), size)
        record_undefined(results, prefix, comparison.undefined)

    def require_events(self) -> None:
        size, fewest = self.cohort.size, self.study.validation.min_events
        if size["events"] < fewest:
            raise NotEstimableError(
                f"Too few events: {size['events']:,} among {size['n']:,} people, where "
                f"validation.min_events asks for {fewest:,}."
            )

    def _columns(self, name: str) -> dict[str, Floats]:
        """A number as it is; a category as a 0/1 column for each level but the commonest."""
        if not self.cohort.is_category(name):
            return {name: self.cohort.numbers(name)}
        levels, recorded = self.cohort.levels(name), self.cohort.recorded(name)
        if len(levels) > MAX_LEVELS:
            raise InputError(f"{name} has over {MAX_LEVELS} levels, too many for a predictor.")
        if len(levels) == 1:
            raise NotEstimableError(f"Everyone in this cohort has the same {name}.")
        del levels[max(levels, key=lambda level: levels[level].sum())]
        return {f"{name}={k}": np.where(recorded, rows, np.nan) for k, rows in levels.items()}


def record(results: Results, key: str, estimate: Estimate, size: Size) -> None:
    results.add(key, estimate.estimate, estimate.low, estimate.high, **size)


def record_splits(results: Results, key: str, gains: Floats, size: Size) -> None:
    results.add(f"{key}.median", *np.quantile(gains, [0.5, 0.25, 0.75]), **size)


def record_undefined(results: Results, key: str, draws: int) -> None:
    """Note resamples that had no comparable pair, which the report must own up to."""
    if draws:
        results.add(results.label("undefined_resamples", key, key), draws)
