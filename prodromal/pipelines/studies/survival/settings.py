"""The settings of a survival study."""

# Pydantic copies mutable defaults; Ruff cannot see that the base class is one of its models.
# ruff: noqa: RUF012

from dataclasses import replace
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, ValidationError, field_validator, model_validator

from prodromal.errors import near_matches
from prodromal.pipelines.studies.settings import Name, Settings, Study
from prodromal.pipelines.studies.survival.cohort_settings import (
    CohortRules,
    CohortSettings,
    WindowDays,
)
from prodromal.pipelines.studies.survival.estimates_settings import HazardRatios, Trajectory
from prodromal.pipelines.studies.survival.recipe import Learner, Recipe, distinct
from prodromal.pipelines.studies.survival.risks_settings import Risks

Folds = Annotated[int, Field(ge=2, le=100)]
Imputations = Annotated[int, Field(ge=0, le=200)]
Penalty = Annotated[float, Field(gt=0)]

FEWEST_PERMUTATIONS = 19


class Model(Settings):
    label: str = ""
    extends: str | None = None
    predictors: list[str] = []
    formula: str | None = None
    strata: list[str] = []
    exempt: list[str] = []
    learner: Learner = "cox"
    indicators: bool | None = None
    imputations: Imputations | None = None
    sensitivity_only: bool = False


class Missing(Settings):
    """Exceptions to the rule that a predictor with gaps gets a missingness indicator of its own."""

    no_indicator: list[str] = ["female"]
    shared: dict[Name, list[str]] = {}
    optional: list[str] = []
    imputations: Imputations = 0


def _none_or_enough(replicates: int) -> int:
    if replicates != 0 and replicates < 100:
        raise ValueError(f"{replicates} resamples give no 95% interval. Give 0, or 100 or more.")
    return replicates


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
    refit_replicates: Annotated[int, Field(le=10_000), AfterValidator(_none_or_enough)] = 0
    leave_out: list[Name] = []
    trees: int = Field(default=200, ge=10, le=5000)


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
    measured_first: bool = True

    @field_validator("permutations")
    @classmethod
    def _can_reject(cls, permutations: int) -> int:
        if 0 < permutations < FEWEST_PERMUTATIONS:
            raise ValueError(
                f"with {permutations}, p can never reach 0.05. Give {FEWEST_PERMUTATIONS} or "
                "more, or 0 to leave the test out."
            )
        return permutations


class RiskGroups(Settings):
    label: str = "all participants"
    model: str | None = None
    where: str | None = None


class Schoenfeld(Settings):
    models: list[str] | None = None
    penalty: Penalty = 0.05


class SurvivalStudy(Study):
    outcome_columns = ("event", "time_days")
    main_results = (
        r"(harrell|uno|sensitivity)\..*"
        r"|hazard_ratio\.\w+\..*(?<!\.per_sd)(?<!\.median)"
        r"|risks\.year_[\d.]+\.(brier|auc)\..*"
        r"|trajectory\.\w+\.(mean_slope|slope\..*(?<!\.per_sd))"
        r"|audit\.\w+\.\w+"
    )
    predict_options = ("data", "cohort", "model", "years", "indicators")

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
    risks: Risks = Risks()
    hazard_ratios: HazardRatios | None = None
    trajectory: dict[Name, Trajectory] = {}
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
    def cox_models(self) -> list[str]:
        """The main models that have coefficients, the primary one first."""
        names = distinct([self.primary_model, *reversed(self.main_models)])
        return [name for name in names if self.models[name].learner == "cox"]

    @property
    def schoenfeld_models(self) -> list[str]:
        chosen = self.schoenfeld.models
        return self.cox_models[:1] if chosen is None else distinct(chosen)

    @property
    def described(self) -> list[str]:
        """The rows of the table of characteristics."""
        if self.characteristics is not None:
            return distinct(self.characteristics)
        return distinct([p for name in self.main_models for p in self.predictors(name)])

    def predictors(self, name: str) -> list[str]:
        return self.recipe(name).predictors

    def recipe(self, name: str) -> Recipe:
        """A model inherits all but its learner, so that a contrast changes only what it names."""
        model = self.models[name]
        base = self.recipe(model.extends) if model.extends else Recipe()
        if model.learner == "forest":
            base = Recipe(base.terms).adding(base.strata)
        recipe = base.adding(model.predictors)
        if model.formula is not None:
            recipe = recipe.with_formula(model.formula)
        imputations = self._inherited(name, "imputations", self.missing.imputations)
        inherited = [name for name in base.exempt if name in recipe.exemptible]
        return replace(
            recipe,
            strata=tuple(distinct([*base.strata, *model.strata])),
            exempt=tuple(distinct([*inherited, *model.exempt])),
            indicators=bool(self._inherited(name, "indicators", True)) and not imputations,
            imputations=imputations,
            learner=model.learner,
        )

    def _inherited(self, name: str | None, key: str, default: int) -> int:
        """A model's own setting, or else that of the model that it extends."""
        if name is None:
            return default
        own: int | None = getattr(self.models[name], key)
        return self._inherited(self.models[name].extends, key, default) if own is None else own

    def contrast_adding(self, audit: Audit) -> str | None:
        """The first contrast that adds all of an audit's predictors."""
        block = set(audit.predictors)
        for contrast in self.contrasts:
            model, reference = (self.predictors(name) for name in sides(contrast))
            if block <= set(model) and block.isdisjoint(reference):
                return contrast
        return None

    def contrast_of(self, sensitivity: Sensitivity) -> str:
        return sensitivity.contrast or self.contrasts[0]

    def reference_of(self, audit: Audit) -> list[str]:
        """The reference model's predictors, less any that are being audited."""
        return self.recipe(audit.reference).without(audit.predictors).predictors

    def names(self) -> dict[str, list[str]]:
        """The variables that the study names, by their place in the file."""
        return {
            **{f"models.{name}.predictors": m.predictors for name, m in self.models.items()},
            **{f"models.{name}.formula": self.predictors(name) for name in self.models},
            **{f"models.{name}.strata": m.strata for name, m in self.models.items()},
            **{f"sensitivity.{name}.add": s.add for name, s in self.sensitivity.items()},
            **{f"audit.{name}.predictors": a.predictors for name, a in self.audit.items()},
            **{f"missing.shared.{name}": names for name, names in self.missing.shared.items()},
            **{f"trajectory.{name}": t.variables for name, t in self.trajectory.items()},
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
            self._check_recipe(name)
            if name.lower() in map(str.lower, earlier):
                raise ValueError(f"models.{name} differs from another model only in letter case.")
            earlier.append(name)
        if not self.main_models:
            raise ValueError("Every model is sensitivity_only, but one must not be.")
        return self

    def _check_recipe(self, name: str) -> None:
        model = self.models[name]
        try:
            recipe = self.recipe(name)
        except ValueError as error:
            raise ValueError(f"models.{name}.formula: {error}") from None
        if not recipe.terms:
            raise ValueError(f"models.{name} has no predictors.")
        for term in model.exempt:
            _require(f"models.{name}.exempt", term, recipe.exemptible, "a predictor or term")
        if model.learner == "forest" and (model.exempt or model.strata):
            raise ValueError(f"models.{name} is a forest, which has neither strata nor a penalty.")
        if idle := [term.text for term in recipe.terms if term.text in recipe.strata]:
            raise ValueError(f"models.{name} has {idle[0]} as both a predictor and a stratum.")

    def _require_cox(self, place: str, name: str) -> None:
        _require(place, name, list(self.models))
        if self.models[name].learner != "cox":
            raise ValueError(f"{place} names {name}, a forest, but must name a Cox model.")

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
            self._require_cox(f"audit.{name}.reference", audit.reference)
            if not self.reference_of(audit):
                raise ValueError(f"audit.{name}: the reference has only the audited predictors.")
        for name, groups in self.risk_groups.items():
            _require(f"risk_groups.{name}.model", groups.model or self.primary_model, models)
        for name in self.schoenfeld_models:
            self._require_cox("schoenfeld.models", name)
        if self.hazard_ratios:
            self.hazard_ratios.check({name: self.recipe(name).term_names for name in models})
        return self


def sides(contrast: str) -> tuple[str, str]:
    """The model and the reference of a contrast such as "M3-M2"."""
    model, _, reference = contrast.partition("-")
    return model, reference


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
