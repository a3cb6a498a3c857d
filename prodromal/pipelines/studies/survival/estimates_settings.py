"""The `[hazard_ratios]` and `[trajectory.NAME]` tables."""

# Pydantic copies mutable defaults; Ruff cannot see that the base class is one of its models.
# ruff: noqa: RUF012

from collections.abc import Mapping
from typing import Annotated, Self

from pydantic import Field, model_validator

from prodromal.errors import near_matches
from prodromal.models.inputs.formula import Formula
from prodromal.pipelines.studies.settings import Settings


class HazardRatios(Settings):
    """Which models to refit without a penalty, and how much of a term each ratio is for."""

    models: list[str] | None = Field(default=None, min_length=1)
    per: dict[str, Annotated[float, Field(gt=0)]] = {}

    def check(self, terms: Mapping[str, list[str]]) -> None:
        """Refuse a name that is not among the study's models, or `terms` of each."""
        chosen = [term for model in self.models or terms for term in terms.get(model, [])]
        for key, names, known in (("models", self.models, terms), ("per", self.per, chosen)):
            for name in names or ():
                if name not in known:
                    raise ValueError(
                        f"hazard_ratios.{key} names {name!r} but must name one of "
                        f"{', '.join(dict.fromkeys(known))}.{near_matches(name, list(known))}"
                    )


class Trajectory(Settings):
    """A mixed model of `score` over time. `biomarker` and `covariates` are formula terms."""

    label: str = ""
    score: str
    biomarker: str
    covariates: list[str] = []
    years: float | None = Field(default=None, gt=0, le=100)

    @property
    def formula(self) -> str:
        return " + ".join(f"({term})" for term in (self.biomarker, *self.covariates))

    @property
    def marker(self) -> str:
        """The variable that `biomarker` reads."""
        return Formula(self.biomarker).variables[0]

    @property
    def variables(self) -> list[str]:
        return [self.score, *Formula(self.formula).variables]

    @model_validator(mode="after")
    def _check_terms(self) -> Self:
        biomarker = Formula(self.biomarker)
        if len(biomarker.terms) > 1 or len(biomarker.variables) > 1:
            raise ValueError('biomarker must be one term in one variable, as in "log2(ptau217)".')
        covariates = [name for term in self.covariates for name in Formula(term).variables]
        if self.score in (self.marker, *covariates):
            raise ValueError(
                f"{self.score} is the score, whose value at entry is already one of the "
                "measurements. Remove it from biomarker and covariates."
            )
        if self.marker in covariates:
            raise ValueError(f"{self.marker} is the biomarker. Remove it from covariates.")
        return self
