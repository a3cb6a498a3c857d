"""Estimates of effects, as opposed to predictions: hazard ratios and trajectories."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from prodromal.models import impute
from prodromal.models.inputs.coding import DesignMatrix, design_matrix
from prodromal.models.inputs.columns import Columns, any_gap, as_text, take
from prodromal.models.inputs.formula import SPLINES
from prodromal.models.survival.hazard_ratios import CoxRegression, cox_regression, hazard_ratio
from prodromal.pipelines.studies.job import Job
from prodromal.pipelines.studies.results import SMALLEST_GROUP, Results
from prodromal.pipelines.studies.survival.cohort import Cohort
from prodromal.pipelines.studies.survival.effects import describes_enough, record_test, record_unit
from prodromal.pipelines.studies.survival.fitting import Fitter
from prodromal.pipelines.studies.survival.recipe import Recipe, distinct
from prodromal.pipelines.studies.survival.settings import sides
from prodromal.pipelines.studies.survival.trajectory import trajectory
from prodromal.stats import NotEstimableError
from prodromal.stats.pooling import Coefficients, Pooled, pool


def estimates(results: Results, fitter: Fitter, job: Job) -> None:
    """Record whichever of `[hazard_ratios]` and `[trajectory.NAME]` the study has."""
    study = fitter.study
    if study.hazard_ratios:
        with job.stage("hazard_ratios", "Estimating hazard ratios"):
            cox = [name for name in study.main_models if study.recipe(name).learner == "cox"]
            _hazard_ratios(results, fitter, study.hazard_ratios.models or cox)
    for name, settings in study.trajectory.items():
        key = f"trajectory.{name}"
        with (
            job.stage(key, f"Modelling the trajectory of {settings.score}"),
            results.attempt(key, f"Trajectory of {settings.label or settings.score}"),
        ):
            trajectory(results, key, settings, fitter.cohort, job.connection)


@dataclass(frozen=True)
class _Regression:
    """A model on the people analysed: their own values, or each imputed copy of them."""

    recipe: Recipe
    cohort: Cohort
    copies: list[Columns]

    @cached_property
    def designs(self) -> list[DesignMatrix]:
        first = design_matrix(self.recipe.formula, self.copies[0])
        if empty := [term for term, columns in first.terms.items() if not columns]:
            raise NotEstimableError(f"Everyone analysed has the same {empty[0]}.")
        others = (
            design_matrix(self.recipe.formula, copy, first.coding) for copy in self.copies[1:]
        )
        return [first, *others]

    @cached_property
    def fits(self) -> list[CoxRegression]:
        names, events = self.designs[0].names, self.cohort.size["events"]
        if events <= len(names):
            raise NotEstimableError(f"{events:,} events cannot give {len(names):,} coefficients.")
        return [
            cox_regression(
                dict(zip(names, design.x.T, strict=True)),
                self.cohort.time,
                self.cohort.event,
                names,
                self._stratum(copy),
            )
            for design, copy in zip(self.designs, self.copies, strict=True)
        ]

    @cached_property
    def combined(self) -> Coefficients:
        return self.combine(list(self.fits))

    def combine(self, fits: list[Coefficients]) -> Coefficients:
        residual_df = self.cohort.size["events"] - len(self.designs[0].names)
        return pool(fits, residual_df) if len(fits) > 1 else fits[0]

    def _stratum(self, copy: Columns) -> np.ndarray | None:
        if not self.recipe.strata:
            return None
        codes = np.column_stack([as_text(copy[name]) for name in self.recipe.strata])
        return np.unique(codes, axis=0, return_inverse=True)[1]


def _hazard_ratios(results: Results, fitter: Fitter, models: list[str]) -> None:
    fitted = {}
    for name in distinct(models):
        with results.attempt(f"hazard_ratio.{name}", f"Hazard ratios of {name}"):
            regression = _regression(fitter, name)
            _record_model(results, fitter, name, regression)
            fitted[name] = regression
    for contrast in fitter.study.contrasts:
        name, reference = sides(contrast)
        if name in fitted and fitter.study.recipe(reference).learner == "cox":
            with results.attempt(f"hazard_test.{contrast}", f"Test of {name} against {reference}"):
                _record_contrast(results, fitter, contrast, fitted[name])


def _regression(fitter: Fitter, name: str) -> _Regression:
    """Complete cases, or imputed copies. An indicator of a gap would bias the ratios."""
    cohort, recipe = fitter.cohort, fitter.available(fitter.study.recipe(name))
    if recipe.learner != "cox":
        raise NotEstimableError(f"{name} is a {recipe.learner}, which has no hazard ratios.")
    columns = cohort.columns(recipe.variables)
    complete = ~any_gap(columns, recipe.variables)
    imputing = recipe.imputations > 0 and not complete.all()
    cohort = cohort if imputing else cohort.subset(complete)
    fitter.on(cohort).require_events()
    if rare := [v for v in recipe.variables if cohort.recorded(v).sum() < SMALLEST_GROUP]:
        raise NotEstimableError(f"Fewer than {SMALLEST_GROUP} of those analysed have {rare[0]}.")
    if not imputing:
        return _Regression(recipe, cohort, [take(columns, complete)])
    copies = impute(
        columns,
        recipe.formula,
        cohort.time,
        cohort.event,
        strata=recipe.strata,
        imputations=recipe.imputations,
        seed=fitter.study.seed,
    )
    return _Regression(recipe, cohort, copies)


def _record_model(results: Results, fitter: Fitter, name: str, regression: _Regression) -> None:
    size, design, fit = regression.cohort.size, regression.designs[0], regression.combined
    key = results.label("hazard_model", name, name)
    lacking = ~fitter.cohort.complete(regression.recipe.variables)
    results.add(f"{key}.incomplete", lacking.sum(), **fitter.cohort.size)
    results.add(f"{key}.events_per_coefficient", size["events"] / len(fit.terms), **size)
    if isinstance(fit, Pooled):
        results.add(f"{key}.imputations", fit.imputations, **size)
    else:
        results.add(f"{key}.loglik", regression.fits[0].loglik, **size)
    for term, positions in design.terms.items():
        _record_term(results, fitter, f"hazard_ratio.{name}", term, regression)
        columns = [design.names[j] for j in positions]
        key = results.label(f"hazard_test.{name}", term, term)
        record_test(results, f"{key}.wald", fit.wald(columns), **size)
        if isinstance(fit, CoxRegression):
            record_test(results, f"{key}.likelihood_ratio", fit.likelihood_ratio(columns), **size)


def _record_term(
    results: Results, fitter: Fitter, group: str, term: str, regression: _Regression
) -> None:
    """A ratio for each of a term's columns, with what it compares."""
    size, design, fit = regression.cohort.size, regression.designs[0], regression.combined
    first, *others = design.coding.parsed.factors_of[term]
    if any(factor.wrapper in SPLINES for factor in (first, *others)):
        if not others and len(first.variables) == 1:
            _record_spline(results, group, term, regression)
        return
    stated = fitter.study.hazard_ratios.per if fitter.study.hazard_ratios else {}
    for j in design.terms[term]:
        column = design.names[j]
        key = results.label(group, column, column)
        if not describes_enough(design.x[:, j]):
            continue
        per = 1.0 if term in design.coding.levels else stated.get(term, 1.0)
        results.add_estimate(key, hazard_ratio(fit, column, per), **size)
        results.add(f"{key}.p", fit.wald(column).p_value, **size)
        if isinstance(fit, Pooled):
            results.add(f"{key}.missing_share", fit.missing_share[j], **size)
        if record_unit(results, key, design, term, j, per, size["n"]):
            sd = float(np.mean([each.x[:, j].std(ddof=1) for each in regression.designs]))
            results.add(f"{key}.sd", sd, **size)
            results.add_estimate(f"{key}.per_sd", hazard_ratio(fit, column, sd), **size)


def _record_spline(results: Results, group: str, term: str, regression: _Regression) -> None:
    """A spline's own coefficients mean nothing, so compare its variable's outer quartiles."""
    size, design = regression.cohort.size, regression.designs[0]
    (variable,) = design.coding.parsed.variables_of(term)
    values = np.concatenate([copy[variable] for copy in regression.copies])
    median, *quartiles = np.quantile(values, [0.5, 0.25, 0.75])
    pair = take(regression.copies[0], np.zeros(2, np.int64)) | {variable: np.array(quartiles)}
    lower, upper = design.coding.block(pair).x.T
    alone = [t for t in design.terms if design.coding.parsed.variables_of(t) == {variable}]
    weights = {design.names[j]: upper[j] - lower[j] for t in alone for j in design.terms[t]}
    if any(weights.values()):
        key = results.label(group, term, variable)
        results.add_estimate(key, hazard_ratio(regression.combined, weights), **size)
        results.add(f"{key}.median", median, *quartiles, **size)


def _record_contrast(results: Results, fitter: Fitter, contrast: str, larger: _Regression) -> None:
    """Test a model against a reference inside it, on the larger model's people."""
    _, reference = sides(contrast)
    recipe, size = fitter.available(fitter.study.recipe(reference)), larger.cohort.size
    if set(recipe.strata) != set(larger.recipe.strata):
        raise NotEstimableError("The models have different strata, so no test compares them.")
    if extra := [name for name in recipe.variables if name not in larger.recipe.variables]:
        raise NotEstimableError(f"Only the reference has {extra[0]}, so the models are not nested.")
    recipe = replace(recipe, strata=larger.recipe.strata)
    smaller = _Regression(recipe, larger.cohort, larger.copies[:1]).fits[0]
    # Every imputation must be tested in the same directions, so the first one's serve for all.
    sums = larger.fits[0].beyond(smaller)
    added = larger.combine([fit.sums(sums) for fit in larger.fits])
    key = results.label("hazard_test", contrast, contrast)
    record_test(results, f"{key}.wald", added.wald(added.terms), **size)
    if len(larger.fits) == 1:
        record_test(results, f"{key}.likelihood_ratio", larger.fits[0].against(smaller), **size)
