"""The settings of a forecast study."""

import math
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from prodromal.errors import near_matches
from prodromal.models.forecast.names import (
    ABLATIONS,
    DEFAULT_MODELS,
    MEMBERS,
    MODELS,
    NETWORKS,
    PREFERRED,
)
from prodromal.pipelines.studies.settings import Settings, Study

DAYS_IN_A_MONTH = 30.4375
# One split holds out one of this many parts of the participants.
PARTS = 5
TRAITS = ("age", "female", "education", "apoe4")
STAGES = {name.lower(): name for name in ("CN", "MCI", "Dementia", "any")}


def _lower(name: str) -> str:
    return name.strip().lower()


def _stage(name: Any) -> Any:
    return STAGES.get(name.lower(), name) if isinstance(name, str) else name


def _model(name: str) -> str:
    if name not in MODELS:
        hint = near_matches(name, MODELS) or f" Choose from {', '.join(MODELS)}."
        raise ValueError(f"{name!r} is not a model.{hint}")
    return name


Variable = Annotated[str, AfterValidator(_lower), Field(min_length=1)]


class Networks(Settings):
    """The budget that each network gets."""

    trials: int = Field(default=2, ge=1, le=6)
    epochs: int = Field(default=50, ge=0, le=1000)
    patience: int = Field(default=6, ge=1)


class Trial(Settings):
    slowing: float = Field(default=0.25, gt=0, le=1)
    power: float = Field(default=0.8, ge=0.5, lt=1)
    shares: list[Annotated[float, Field(gt=0, lt=1)]] = Field(default=[0.5, 0.25], max_length=9)


class ForecastStudy(Study):
    outcome_columns = ("anchor_date", "observed")
    main_results = r"(mse|r|gain|coverage)\.[^.]+"
    predict_options = ("model",)

    title: str = ""
    target: Variable
    anchor_diagnosis: Annotated[
        Literal["CN", "MCI", "Dementia", "any"], BeforeValidator(_stage)
    ] = "any"
    diagnosis_days: int = Field(default=90, ge=0, le=3650)
    horizon_months: float = Field(default=24, gt=0, le=600)
    window_months: float | None = Field(default=None, ge=0)
    outcome: Literal["nearest", "window_mean", "interpolated"] = "nearest"
    predictors: list[Variable] = Field(default=[], max_length=200)
    models: list[Annotated[str, AfterValidator(_model)]] = Field(
        default=list(DEFAULT_MODELS), min_length=1
    )
    reference: Literal["lmm", "linear", "no_change"] = "lmm"
    random_slope: bool = False
    ablations: bool = True
    seeds: int = Field(default=PARTS, ge=1, le=200)
    inner_folds: int = Field(default=4, ge=2, le=20)
    networks: Networks = Networks()
    coverage: float = Field(default=0.9, ge=0.5, le=0.99)
    replicates: int = Field(default=2000, ge=100, le=100_000)
    trial: Trial = Trial()

    @model_validator(mode="after")
    def _check(self) -> Self:
        first, last = self.window_days
        if not 0 < first <= last:
            raise ValueError(
                f"horizon_months and window_months give a window of days {first} to {last}, but "
                "it must hold a day and start after the anchor."
            )
        if self.external:
            raise ValueError("external applies to survival studies. Use predict --warehouse.")
        return self

    @property
    def margin_months(self) -> float:
        """How far from the horizon an outcome may be."""
        return self.horizon_months / 4 if self.window_months is None else self.window_months

    @property
    def window_days(self) -> tuple[int, int]:
        middle, margin = self.horizon_months, self.margin_months
        first, last = (DAYS_IN_A_MONTH * months for months in (middle - margin, middle + margin))
        return math.ceil(first), math.floor(last)

    @property
    def listed(self) -> list[str]:
        """The models asked for, in the order of a report."""
        return [name for name in MODELS if name in self.models]

    @property
    def evaluated(self) -> list[str]:
        ablated = ABLATIONS if self.ablations and "gap_transformer" in self.models else ()
        return [name for name in MODELS if name in (*self.models, *ablated)]

    @property
    def stacked(self) -> list[str]:
        """The ensemble's members, if there is one."""
        members = {*self.models, *MEMBERS} - {"ensemble", *ABLATIONS}
        return [name for name in MODELS if name in members and "ensemble" in self.models]

    def primary(self, fitted: list[str]) -> str:
        """The model that a report leads with and `predict` uses, of those that were fitted."""
        return next(name for name in PREFERRED if name in fitted and name in self.models)

    @property
    def deep_learning(self) -> tuple[str, ...]:
        return ("torch",) if {*self.models} & {*NETWORKS} else ()
