"""The settings of a survival study."""

# Pydantic copies mutable defaults; Ruff cannot see that the base class is one of its models.
# ruff: noqa: RUF012

from typing import Annotated, Literal, Self

from pydantic import Field, ValidationError, model_validator

from prodromal.errors import near_matches
from prodromal.pipelines.studies.settings import Name, Settings, Study
from prodromal.pipelines.studies.survival.cohort_settings import (
    CohortRules,
    CohortSettings,
    WindowDays,
)

Folds = Annotated[int, Field(ge=2, le=100)]
Penalty = Annotated[float, Field(gt=0)]


class Model(Settings):
    label: str = ""
    extends: str | None = None
    predictors: list[str] = []
    indicators: bool = True
    sensitivity_only: bool = False


class Missing(Settings):
    """Exceptions to the rule that a predictor with gaps gets a missingness indicator of its own."""

    no_indicator: list[str] = ["female"]
    shared: dict[Name, list[str]] = {}
    optional: list[str] = []


class Validation(Settings):
    outer_folds: Folds = 5
    inner_folds: Folds = 3
    penalties: list[Penalty] = Field(
        default=[0.001, 0.005, 0.01, 0.05, 0.1], min_length=1, max_length=100
    )
    l1_ratio: float = Field(default=0.5, ge=0, le=1)
    replicates: int = Field(default=1000, ge=100, le=100_000)
    repeats: int = Field(default=20, ge=0, le=1000)
    min_events: int = Field(default=10, ge=2)
    refit_replicates: int = Field(default=0, ge=0, le=10_000)
    leave_out: list[str] = []


class Uno(Settings):
    tau_days: float | None = Field(default=None, gt=0)
    convention: Literal["r", "sksurv"] = "r"


class Sensitivity(Settings):
    """A contrast refitted with something changed."""

    label: str = ""
    contrast: str | None = None
    where: str | None = None
    add: list[str] = []
    event_at: Literal["diagnosis", "midpoint", "earliest"] = "diagnosis"
    cohort: CohortRules = CohortRules()
    supplementary: bool = False


class Audit(Settings):
    label: str = ""
    predictors: list[str] = Field(min_length=1)
    reference: str
    permutations: int = Field(default=1000, ge=0, le=100_000)
    windows: list[WindowDays] = Field(default=[30, 90, 365], max_length=20)
    negligible: float = Field(default=0.01, gt=0, lt=0.5)


class RiskGroups(Settings):
    label: str = "all participants"
    model: str | None = None
    where: str | None = None


class Schoenfeld(Settings):
    models: list[str] | None = None
    penalty: Penalty = 0.05


class SurvivalStudy(Study):
    population: str = ""
    outcome: str = ""
    cohort: CohortSettings = CohortSettings()
    eras: list[Annotated[int, Field(ge=1900, le=2200)]] = []
    characteristics: list[str] | None = None
    by_availability: list[str] = []
    models: dict[Name, Model] = Field(min_length=1, max_length=30)
    contrasts: list[str] = []
    missing: Missing = Missing()
    validation: Validation = Validation()
    uno: Uno = Uno()
    sensitivity: dict[Name, Sensitivity] = {}
    audit: dict[Name, Audit] = {}
    subgroups: dict[Name, str] = {}
    risk_groups: dict[Name, RiskGroups] = {"all": RiskGroups()}
    schoenfeld: Schoenfeld = Schoenfeld()

    @property
    def main_models(self) -> list[str]:
        return [name for name, model in self.models.items() if not model.sensitivity_only]

    @property
    def primary_model(self) -> str:
        """The larger model of the first contrast, or else the last model."""
        return sides(self.contrasts[0])[0] if self.contrasts else self.main_models[-1]

    @property
    def schoenfeld_models(self) -> list[str]:
        chosen = self.schoenfeld.models
        return [self.primary_model] if chosen is None else distinct(chosen)

    @property
    def described(self) -> list[str]:
        """The rows of the table of characteristics."""
        if self.characteristics is not None:
            return distinct(self.characteristics)
        return distinct([p for name in self.main_models for p in self.predictors(name)])

    def predictors(self, name: str) -> list[str]:
        model = self.models[name]
        inherited = self.predictors(model.extends) if model.extends else []
        return distinct([*inherited, *model.predictors])

    def contrast_of(self, sensitivity: Sensitivity) -> str:
        return sensitivity.contrast or self.contrasts[0]

    def reference_of(self, audit: Audit) -> list[str]:
        """The reference model's predictors, less any that are being audited."""
        return [p for p in self.predictors(audit.reference) if p not in audit.predictors]

    def names(self) -> dict[str, list[str]]:
        """The variables that the study names, by their place in the file."""
        return {
            **{f"models.{name}.predictors": m.predictors for name, m in self.models.items()},
            **{f"sensitivity.{name}.add": s.add for name, s in self.sensitivity.items()},
            **{f"audit.{name}.predictors": a.predictors for name, a in self.audit.items()},
            **{f"missing.shared.{name}": names for name, names in self.missing.shared.items()},
            "missing.no_indicator": self.missing.no_indicator,
            "characteristics": self.characteristics or [],
            "by_availability": self.by_availability,
            "validation.leave_out": self.validation.leave_out,
        }

    def expressions(self) -> dict[str, str]:
        """The SQL that the study applies to its cohort, by its place in the file."""
        found = {
            **{f"sensitivity.{name}.where": s.where for name, s in self.sensitivity.items()},
            **{f"risk_groups.{name}.where": g.where for name, g in self.risk_groups.items()},
            **{f"subgroups.{name}": expression for name, expression in self.subgroups.items()},
        }
        return {place: sql for place, sql in found.items() if sql is not None}

    @model_validator(mode="after")
    def _check_cohorts(self) -> Self:
        for name, sensitivity in self.sensitivity.items():
            place, changes = f"sensitivity.{name}.cohort", sensitivity.cohort
            if self.cohort.is_own and changes.arguments:
                raise ValueError(f"{place} cannot change {self.cohort.origin}. Use where.")
            try:
                self.cohort.changed(changes)
            except ValidationError as error:
                raise ValueError(f"{place}: {error.errors()[0]['ctx']['error']}") from None
        return self

    @model_validator(mode="after")
    def _check_models(self) -> Self:
        earlier: list[str] = []
        for name, model in self.models.items():
            if model.extends is not None:
                _require(f"models.{name}.extends", model.extends, earlier, "an earlier model")
            if not self.predictors(name):
                raise ValueError(f"models.{name} has no predictors.")
            if name.lower() in map(str.lower, earlier):
                raise ValueError(f"models.{name} differs from another model only in letter case.")
            earlier.append(name)
        if not self.main_models:
            raise ValueError("Every model is sensitivity_only, but one must not be.")
        return self

    @model_validator(mode="after")
    def _check_references(self) -> Self:
        models = list(self.models)
        if len(set(self.contrasts)) < len(self.contrasts):
            raise ValueError("contrasts lists a contrast twice.")
        for contrast in self.contrasts:
            _require_contrast("contrasts", contrast, self.main_models)
        for name, sensitivity in self.sensitivity.items():
            if not sensitivity.contrast and not self.contrasts:
                raise ValueError(f"sensitivity.{name} needs a contrast, as the study has none.")
            _require_contrast(f"sensitivity.{name}.contrast", self.contrast_of(sensitivity), models)
        for name, audit in self.audit.items():
            _require(f"audit.{name}.reference", audit.reference, models)
            if not self.reference_of(audit):
                raise ValueError(f"audit.{name}: the reference has only the audited predictors.")
        for name, groups in self.risk_groups.items():
            _require(f"risk_groups.{name}.model", groups.model or self.primary_model, models)
        for name in self.schoenfeld_models:
            _require("schoenfeld.models", name, models)
        return self


def sides(contrast: str) -> tuple[str, str]:
    """The model and the reference of a contrast such as "M3-M2"."""
    model, _, reference = contrast.partition("-")
    return model, reference


def distinct(names: list[str]) -> list[str]:
    return list(dict.fromkeys(names))


def _require(place: str, name: str, known: list[str], what: str = "a model") -> None:
    if name not in known:
        raise ValueError(
            f"{place} names {name!r} but must name {what} ({', '.join(known) or 'none'})."
            + near_matches(name, known)
        )


def _require_contrast(place: str, contrast: str, known: list[str]) -> None:
    model, reference = sides(contrast)
    if not reference or model == reference:
        raise ValueError(f'{place} has {contrast!r} but needs two models, as in "M3-M2".')
    for name in (model, reference):
        _require(place, name, known)
