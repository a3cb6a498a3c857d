"""A fitted Cox pipeline: plain numbers and text that predict, and that survive JSON."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, Self

import numpy as np
from pydantic import PositiveFloat, TypeAdapter, ValidationError, model_validator
from pydantic.dataclasses import dataclass

from prodromal.models.inputs.coding import SAVED, Coding
from prodromal.models.inputs.columns import Columns, Table, take
from prodromal.models.inputs.imputation import Imputer
from prodromal.models.inputs.scaling import standardise
from prodromal.models.survival.cox_solver import linear_predictor
from prodromal.models.survival.design import Design, Learnt
from prodromal.models.survival.folds import CVSettings, Tuning, lay_out, stratify
from prodromal.models.survival.incidence import (
    FEW_DEATHS,
    MIN_DEATHS,
    Baseline,
    Predictions,
    beyond_follow_up,
    breslow,
    cumulative_baseline,
    hazard_ratios,
    read_horizons,
    unseen_notes,
)
from prodromal.models.survival.sample import Sample
from prodromal.models.survival.shrinkage import unshrunk
from prodromal.models.survival.tuning import Prepared, TunedFit, tune
from prodromal.stats import NotEstimableError
from prodromal.stats.inputs import Flags, Floats


@dataclass(frozen=True, config=SAVED)
class FittedPipeline:
    """Imputation, coding, scaling and Cox coefficients, in the order of the columns `terms`.

    Risk is the sum of coefficient × (value − mean) / scale, plus the stratum's entry in `offsets`.
    A column that was constant or wholly missing in training has scale 1 and coefficient 0.
    `causes` has the coefficients behind absolute risks: the event's, then death's if it competes.
    `dataclasses.asdict` gives JSON, and `FittedPipeline.load` reads it back.
    """

    values: list[str]
    indicators: dict[str, list[str]]
    coding: Coding | None
    strata: list[str]
    exempt: list[str]
    imputations: int
    imputer: Imputer | None
    terms: list[str]
    medians: list[float]
    means: list[float]
    scales: list[PositiveFloat]
    coefficients: list[float]
    penalty: float
    l1_ratio: float
    offsets: dict[str, float]
    causes: list[list[float]]
    baselines: dict[str, Baseline]
    notes: list[str]

    @model_validator(mode="after")
    def _check(self) -> Self:
        lists = [self.medians, self.means, self.scales, self.coefficients, *self.causes]
        if {*map(len, lists)} != {len(self.terms)}:
            raise ValueError("The pipeline needs one median, mean, scale and coefficient per term.")
        counts = {len(baseline.hazards) for baseline in self.baselines.values()}
        if counts != {len(self.causes)} or self.offsets.keys() != self.baselines.keys():
            raise ValueError("Each stratum needs an offset, and a baseline hazard for each cause.")
        if self.imputer is not None and not self.imputations:
            raise ValueError("An imputer needs imputations.")
        return self

    @classmethod
    def load(cls, saved: Mapping[str, Any]) -> Self:
        """Check and rebuild a saved pipeline. Nothing in it is ever run as code."""
        try:
            model: Self = TypeAdapter(cls).validate_python(saved)
            # Scoring a blank row reads every part. A transform may be undefined at the medians.
            with suppress(NotEstimableError):
                model._x({name: np.array([np.nan]) for name in model.design.columns})
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"])) or "the model"
            problem = f"in {place}: {first['msg'].removeprefix('Value error, ')}"
        except (ValueError, LookupError, TypeError) as error:
            problem = f"its parts do not agree: {error}"
        else:
            return model
        raise ValueError(f"The saved model is not valid ({problem}). Fit it again.")

    @cached_property
    def design(self) -> Design:
        """What was fitted. Its `columns` are those that a prediction reads."""
        formula = self.coding.formula if self.coding else None
        return Design(
            self.values, self.indicators, formula, self.strata, self.exempt, self.imputations
        )

    def predict(self, data: Table) -> Floats:
        """Each row's log hazard ratio against the average training row."""
        return self.absolute_risks(data, ()).risk

    def absolute_risks(self, data: Table, horizons: Sequence[float]) -> Predictions:
        """Predictions at `horizons`. A category or stratum that training lacked is refused."""
        columns = self.design.read(data)
        if self.coding:
            self.coding.refuse_unseen(columns)
        if unknown := sorted(set(self.design.stratum_names(columns)) - self.baselines.keys()):
            raise NotEstimableError(
                f"The model has no baseline hazard for {unknown[0]}. Its strata are "
                f"{'; '.join(self.baselines)}. Recode those rows, or fit a model without strata."
            )
        return self.score(columns, read_horizons(horizons))

    def score(self, columns: Columns, horizons: list[float]) -> Predictions:
        """Predictions for validation, where what training lacked is noted and not refused."""
        risks = linear_predictor(self._x(columns), np.array([self.coefficients, *self.causes]))
        notes, strata = self.notes + unseen_notes(self.coding, columns), " and ".join(self.strata)
        absolute = np.zeros((len(horizons), risks.shape[1]))
        skipped: dict[float, str] = {}
        names = self.design.stratum_names(columns)
        for name in np.unique(names).tolist():
            if name not in self.baselines:
                reason = f"The training rows lacked a stratum of {strata}"
                skipped |= dict.fromkeys(horizons, f"{reason}, so it has no baseline hazard.")
                notes.append(f"{reason}, so it was ranked as an average stratum.")
                continue
            rows, baseline = names == name, self.baselines[name]
            risks[0, rows] += self.offsets[name]
            where = f" in the stratum {name}; a model without strata may reach it" if strata else ""
            skipped |= beyond_follow_up(horizons, baseline.follow_up, where)
            if horizons:
                absolute[:, rows] = baseline.incidence(risks[1:, rows], np.array(horizons))
        kept = {h: row for h, row in zip(horizons, absolute, strict=True) if h not in skipped}
        return Predictions(risks[0], kept, skipped, list(dict.fromkeys(notes)))

    def _x(self, columns: Columns) -> Floats:
        raw, names, _ = self.design.block(columns, Learnt(self.coding, self.imputer))
        if names != self.terms:
            raise ValueError(f"The pipeline lists the terms {self.terms} but computes {names}.")
        scaling = np.column_stack((self.medians, self.means, self.scales))
        return standardise(raw, scaling, np.arange(raw.shape[1]))


def assemble(
    sample: Sample,
    tuning: Tuning,
    prepared: list[Prepared],
    fit: TunedFit,
    settings: CVSettings,
    *,
    absolute: bool,
) -> FittedPipeline:
    """Add the hazard of death and the baselines to a training set's tuned fit.

    Without `absolute` the pipeline is good only for ranking, which spares the inner folds a refit.
    """
    design, final, rows = sample.design, prepared[-1], np.flatnonzero(tuning.masks[-1])
    time, causes = sample.causes()
    l1_ratio = float(settings.l1_ratio)
    if sample.competing is None:
        scaled = unshrunk(fit, prepared, tuning, l1_ratio) if absolute else fit.coefficients
        coefficients, notes = [scaled], []
    else:
        # Those who die are followed until then, so the event's own hazard is fitted again too.
        def refit(cause: Flags) -> Floats:
            problem = lay_out(stratify(time, cause, sample.strata), tuning.masks)
            tuned = tune(prepared, problem, settings.grid, l1_ratio)
            return unshrunk(tuned, prepared, problem, l1_ratio)

        enough = causes[1][rows].sum() >= MIN_DEATHS
        coefficients = [refit(causes[0]), refit(causes[1]) if enough else np.zeros(len(final.raw))]
        notes = [] if enough else [FEW_DEATHS]

    training = take(sample.columns, rows)
    risks = linear_predictor(final.x(rows), np.array([fit.coefficients, *coefficients]))
    names, event = design.stratum_names(training), sample.event[rows]
    # A stratum's offset sets its events against those expected under one shared baseline.
    shared = cumulative_baseline(sample.time[rows], event, risks[0], sample.time[rows])
    expected = shared * hazard_ratios(risks[0])
    offsets, baselines = {}, {}
    for name in np.unique(names).tolist():
        own = names == name
        # Half an event on both sides keeps a stratum with none finite.
        ratio = (event[own].sum() + 0.5) / (expected[own].sum() + 0.5)
        offsets[name] = float(np.log(ratio)) if design.strata else 0.0
        baselines[name] = breslow(time[rows[own]], [c[rows[own]] for c in causes], risks[1:, own])
    medians, means, scales = final.scaling.T.tolist()
    return FittedPipeline(
        values=list(design.values),
        indicators={name: list(columns) for name, columns in design.indicators.items()},
        coding=final.learnt.coding,
        strata=list(design.strata),
        exempt=list(design.exempt),
        imputations=design.imputations,
        imputer=final.learnt.imputer,
        terms=design.block(take(training, np.arange(1)), final.learnt).names,
        medians=medians,
        means=means,
        scales=scales,
        coefficients=fit.coefficients.tolist(),
        penalty=fit.penalty,
        l1_ratio=l1_ratio,
        offsets=offsets,
        causes=[cause.tolist() for cause in coefficients],
        baselines=baselines,
        notes=notes,
    )
