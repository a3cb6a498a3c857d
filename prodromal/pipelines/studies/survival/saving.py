"""Fits the models that a run keeps, each to the whole cohort."""

from dataclasses import asdict, replace
from typing import Any

from prodromal.models import FittedPipeline, fit_pipeline
from prodromal.pipelines.studies.results import Results
from prodromal.pipelines.studies.survival.fitting import Fitter, Inputs
from prodromal.pipelines.studies.survival.judging import judge
from prodromal.pipelines.studies.survival.words import LEVELS_FILE, WITHOUT_INDICATORS


def final_models(results: Results, fitter: Fitter, names: list[str]) -> dict[str, dict[str, Any]]:
    """Each Cox model as plain numbers, with a twin that lacks its indicators, by file name."""
    study, cohort = fitter.study, fitter.cohort
    cox = [name for name in study.cox_models if name in names]
    saved: dict[str, dict[str, Any]] = {}
    for name in (name for name in names if name in cox):
        model = _fit(fitter, fitter.model_inputs(name))
        saved[name] = asdict(model)
        results.add(f"penalty.{name}", model.penalty, **cohort.size)
        for term, coefficient in zip(model.terms, model.coefficients, strict=True):
            key = results.label(f"coefficient.{name}", term, term)
            results.add(key, coefficient, **cohort.size)
        if not model.indicators:
            continue
        inputs = fitter.inputs(replace(study.recipe(name), indicators=False))
        saved[f"{name}.{WITHOUT_INDICATORS}"] = asdict(_fit(fitter, inputs))
        # This is the model that `predict` uses unasked, so its own merits belong in the report.
        if name == cox[0]:
            with results.attempt(WITHOUT_INDICATORS, f"Model {name} without indicators"):
                fits = {name: fitter.cross_validate(inputs, absolute=True)}
                judge(results, f"{WITHOUT_INDICATORS}.", fitter, fits, " without indicators")
    if pooling := cohort.pooling(v for name in cox for v in study.recipe(name).variables):
        saved[LEVELS_FILE] = dict(pooling)
    return saved


def _fit(fitter: Fitter, inputs: Inputs) -> FittedPipeline:
    return fit_pipeline(*inputs, fitter.settings(), competing=fitter.cohort.competing)
