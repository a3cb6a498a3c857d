"""Turns a study's named predictors into designs, and cross-validates and compares them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from prodromal.errors import InputError
from prodromal.models import CrossValidated, CVSettings, Design, Predictions, fit_predict, nested_cv
from prodromal.models.inputs.coding import MAX_LEVELS
from prodromal.models.inputs.columns import Columns, take
from prodromal.pipelines.studies.results import Results
from prodromal.pipelines.studies.survival.cohort import Cohort, Size, model_columns
from prodromal.pipelines.studies.survival.recipe import Recipe
from prodromal.pipelines.studies.survival.settings import SurvivalStudy, sides
from prodromal.pipelines.studies.survival.words import INDICATOR_SUFFIX
from prodromal.stats import Comparison, NotEstimableError, Paired, compare_c, harrell_c
from prodromal.stats.inputs import Flags, Floats, Integers
from prodromal.stats.tasks import map_fits


class Inputs(NamedTuple):
    """What the functions of `prodromal.models` take first."""

    data: Columns
    time: Floats
    event: np.ndarray
    design: Design

    def take(self, rows: Flags | Integers) -> "Inputs":
        return Inputs(take(self.data, rows), self.time[rows], self.event[rows], self.design)


@dataclass(frozen=True)
class Fitter:
    """Fits a study's models to one cohort."""

    study: SurvivalStudy
    cohort: Cohort
    threads: int | None

    def on(self, cohort: Cohort) -> "Fitter":
        return replace(self, cohort=cohort)

    def for_a_task(self) -> "Fitter":
        """What one task needs beside its inputs: no id or other variable leaves for a cluster."""
        outcomes = ("time_days", "event", "competing_days", "competing_status")
        return Fitter(self.study, Cohort(self.cohort.frame.select(outcomes)), threads=1)

    def settings(self, repeat: int = 0) -> CVSettings:
        chosen = self.study.validation
        return CVSettings(
            chosen.penalties,
            chosen.l1_ratio,
            chosen.outer_folds,
            chosen.inner_folds,
            self.study.seed + repeat,
            chosen.trees,
        )

    def available(self, recipe: Recipe) -> Recipe:
        """`recipe` less the optional predictors that nobody has. Refuses if any other is absent."""
        cohort, optional = self.cohort, self.study.missing.optional
        absent = [n for n in recipe.variables if n in optional and not cohort.recorded(n).any()]
        kept = recipe.without(absent)
        cohort.require((kept if kept.terms else recipe).variables)
        return kept

    def model_inputs(self, name: str, add: Iterable[str] = ()) -> Inputs:
        return self.inputs(self.study.recipe(name).adding(add))

    def inputs(self, recipe: Recipe) -> Inputs:
        cohort, missing = self.cohort, self.study.missing
        self.require_events()
        recipe = self.available(recipe)
        # Plain columns need nothing learnt but medians and scales, which is several times faster.
        plain = recipe.is_plain and not recipe.imputations
        columns = {name: self._columns(name) if plain else [name] for name in recipe.predictors}
        sharing = {name: group for group, names in missing.shared.items() for name in names}
        gaps: dict[str, list[str]] = {}
        for name in recipe.predictors if recipe.indicators else ():
            if name not in missing.no_indicator and not cohort.recorded(name).all():
                gaps.setdefault(sharing.get(name, name) + INDICATOR_SUFFIX, []).extend(
                    columns[name]
                )
        design = Design(
            values=[column for own in columns.values() for column in own] if plain else (),
            indicators=gaps,
            formula=None if plain else recipe.formula,
            strata=recipe.strata,
            exempt=[column for name in recipe.exempt for column in columns.get(name, [name])],
            imputations=recipe.imputations,
            learner=recipe.learner,
        )
        data = model_columns(cohort.frame, design.columns, cohort.pooling(recipe.variables))
        return Inputs(data, cohort.time, cohort.event, design)

    def cross_validate(self, inputs: Inputs, *, absolute: bool = False) -> CrossValidated:
        """Held-out predictions; with `absolute`, also risks at the study's horizons."""
        return nested_cv(
            *inputs,
            self.settings(),
            horizons=self.study.risks.horizons_days if absolute else (),
            competing=self.cohort.competing,
            threads=self.threads,
        )

    def fit_predict(self, inputs: Inputs, new: Columns) -> Predictions:
        """Predictions for `new` from a model fitted to this cohort's `inputs`."""
        return fit_predict(
            *inputs,
            new,
            self.settings(),
            horizons=self.study.risks.horizons_days,
            competing=self.cohort.competing,
            threads=self.threads,
        )

    def c_on_other_splits(self, inputs: Inputs) -> Floats:
        """Held-out Harrell's C for each of the study's other random splits into folds."""
        splits = [self.settings(1 + repeat) for repeat in range(self.study.validation.repeats)]
        return np.array(map_fits(partial(_held_out_c, inputs), splits, self.threads, "Splits"))

    def compare(
        self,
        results: Results,
        prefix: str,
        fits: Mapping[str, Predictions],
        contrasts: Iterable[str],
        metric: Literal["harrell", "uno"] = "harrell",
    ) -> Comparison:
        """Record each model's C, and each contrast between two of them, under `prefix`."""
        study = self.study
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
        record_paired(results, prefix, comparison, contrasts, self.cohort.size)
        return comparison

    def require_events(self) -> None:
        size, fewest = self.cohort.size, self.study.validation.min_events
        if size["events"] < fewest:
            raise NotEstimableError(
                f"Too few events: {size['events']:,} among {size['n']:,} people, where "
                f"validation.min_events asks for {fewest:,}."
            )

    def _columns(self, name: str) -> list[str]:
        """A number as it is; a category as a 0/1 column for each level but the commonest."""
        if not self.cohort.is_category(name):
            return [name]
        levels = self.cohort.levels(name)
        if len(levels) > MAX_LEVELS:
            raise InputError(f"{name} has over {MAX_LEVELS} levels, too many for a predictor.")
        if len(levels) == 1:
            raise NotEstimableError(f"Everyone in this cohort has the same {name}.")
        del levels[max(levels, key=lambda level: levels[level].sum())]
        return [f"{name}={level}" for level in levels]


def _held_out_c(inputs: Inputs, settings: CVSettings) -> float:
    return harrell_c(inputs.time, inputs.event, nested_cv(*inputs, settings, threads=1).risk).c


def record_paired(
    results: Results, key: str, values: Paired, contrasts: Iterable[str], size: Size
) -> None:
    """Each model's value, and each of `contrasts` whose two models have one."""
    for name in values.estimates:
        results.add_estimate(f"{key}.{name}", values.estimate(name), **size)
    for contrast in contrasts:
        if set(sides(contrast)) <= set(values.estimates):
            results.add_estimate(f"{key}.{contrast}", values.contrast(*sides(contrast)), **size)
    record_undefined(results, key, values.undefined)


def record_splits(results: Results, key: str, gains: Floats, size: Size) -> None:
    results.add(f"{key}.median", *np.quantile(gains, [0.5, 0.25, 0.75]), **size)


def record_undefined(results: Results, key: str, draws: int) -> None:
    """Note resamples that gave no estimate, which the report must own up to."""
    if draws:
        results.add(results.label("undefined_resamples", key, key), draws)
