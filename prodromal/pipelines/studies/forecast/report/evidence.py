"""What every section of a forecast's report needs to know."""

import math
from dataclasses import dataclass
from functools import cached_property

from prodromal.models.forecast.names import MODELS
from prodromal.pipelines.report.numbers import NOT_ESTIMATED, Result, interval, number, percent
from prodromal.pipelines.studies.forecast.settings import ForecastStudy
from prodromal.pipelines.studies.release import Release
from prodromal.pipelines.studies.results import Results

GAIN = "A gain is the share of the other model's mean squared error (MSE) that is removed."
LIMITS = "Brackets hold 95% intervals that resample participants."

# Each trait's label in a table, and its name in a sentence.
TRAIT_WORDS = {
    "age": ("Age", "age"),
    "female": ("Female", "sex"),
    "education": ("Education, years", "education"),
    "apoe4": ("APOE ε4 alleles", "APOE genotype"),
}
_NOUNS = {
    "no_change": "predicting no change",
    "linear": "ridge regression on the latest values",
    "lmm": "the mixed model",
    "summary_ridge": "ridge regression on summaries",
    "boosting": "boosting",
    "forest": "the extra-trees model",
    "grud": "GRU-D",
    "strats": "STraTS",
}


@dataclass(frozen=True)
class Evidence:
    study: ForecastStudy
    release: Release
    results: Results

    def names(self, group: str) -> list[str]:
        return [key.removeprefix(f"{group}.") for key, _ in self.results.members(group)]

    @cached_property
    def models(self) -> list[str]:
        return self.names("model")

    @cached_property
    def primary(self) -> str:
        return self.study.primary(self.models)

    @cached_property
    def baseline(self) -> str | None:
        """The simple model with the lowest error."""
        return next(iter(self.names("baseline")), None)

    @property
    def target(self) -> str:
        return self.without_unit(self.study.target)

    @property
    def horizon(self) -> str:
        return f"{self.study.horizon_months:g}-month"

    @cached_property
    def inputs(self) -> list[str]:
        """The traits and variables that some anchor has."""
        return [n for n in self.names("characteristic") if n not in self.names("never_measured")]

    def label(self, variable: str) -> str:
        known = {name: label for name, (label, _) in TRAIT_WORDS.items()}
        known["diagnosis"] = "Diagnosis, 1 (CN) to 3 (dementia)"
        return (known | self.release.labels | self.study.labels).get(variable, variable)

    def without_unit(self, variable: str) -> str:
        return self.label(variable).partition(",")[0]

    def digits(self, power: int = 1) -> int:
        """Enough decimals for a change, or its square, in whatever unit the target has."""
        return digits_for(self.results.value("cohort.change.sd") ** power)

    def shown(self, key: str, power: int = 1) -> str:
        return interval(self.results.get(key), self.digits(power))

    def gain(self, prefix: str, model: str, reference: str | None) -> str:
        return as_percent(self.results.get(f"{prefix}gain.{model}-{reference}"))


def digits_for(size: float) -> int:
    return max(0, 2 - math.floor(math.log10(size or 1)))


def noun(model: str) -> str:
    return _NOUNS.get(model, f"the {MODELS[model].lower()}")


def as_percent(result: Result | None, lead: str = "") -> str:
    """ "12.3% (4.5 to 20.1)", with `lead` before the limits."""
    if result is None:
        return NOT_ESTIMATED
    if result.low is None:
        return percent(result.estimate)
    low, high = (number(100 * limit, 1) for limit in result.limits)
    return f"{percent(result.estimate)} ({lead}{low} to {high})"
