"""Cross-validates a study's main models on a cohort, and judges any set of predictions."""

import logging
from collections.abc import Mapping

from prodromal.models import CrossValidated, Predictions
from prodromal.pipelines.report.numbers import listed
from prodromal.pipelines.studies.results import Results
from prodromal.pipelines.studies.survival.fitting import Fitter
from prodromal.pipelines.studies.survival.risks import assess_risks
from prodromal.pipelines.studies.survival.words import FEW_EVENTS_PER_TERM
from prodromal.stats import NotEstimableError

logger = logging.getLogger(__name__)


def main_models(
    results: Results, prefix: str, fitter: Fitter, among: str = "", *, absolute: bool = True
) -> dict[str, CrossValidated]:
    """Every main model that the cohort supports. `among` ends the title of anything skipped."""
    study, fits = fitter.study, {}
    for name in study.main_models:
        with results.attempt(f"{prefix}model.{name}", f"Model {name}{among}"):
            fits[name] = fitter.cross_validate(fitter.model_inputs(name), absolute=absolute)
    if not fits:
        raise NotEstimableError(results.skipped[f"{prefix}model.{study.main_models[0]}"].reason)
    judge(results, prefix, fitter, fits, among, absolute=absolute)
    for name in dict.fromkeys(p for model in fits for p in study.recipe(model).variables):
        if not fitter.cohort.recorded(name).any():
            reason = "Nobody in this cohort has it, so the models were fitted without it."
            results.skip(f"{prefix}predictor.{name}", f"Predictor {name}{among}", reason)
    return fits


def judge(
    results: Results,
    prefix: str,
    fitter: Fitter,
    fits: Mapping[str, Predictions],
    among: str,
    *,
    absolute: bool = True,
) -> None:
    """Record both C indices, the absolute risks' merits, and any remarks on the fits."""
    study, cohort = fitter.study, fitter.cohort
    fitter.compare(results, f"{prefix}harrell", fits, study.contrasts)
    with results.attempt(f"{prefix}uno", f"Uno's C{among}"):
        fitter.compare(results, f"{prefix}uno", fits, study.contrasts, "uno")
    if absolute:
        assess_risks(
            results, f"{prefix}risks", study, *cohort.competing, fits, fitter.threads, among
        )
    for position, note in enumerate(dict.fromkeys(n for fit in fits.values() for n in fit.notes)):
        models = listed([name for name, fit in fits.items() if note in fit.notes])
        results.label("remarks", f"{prefix}{position}", f"In {models}{among}: {note}")


def count_events_per_term(
    results: Results, prefix: str, fitter: Fitter, models: list[str], among: str = ""
) -> None:
    """Record how many events each Cox model has for a coefficient, and warn if they are few."""
    size = fitter.cohort.size
    for name in (name for name in models if name in fitter.study.cox_models):
        data, _, _, design = fitter.model_inputs(name)
        terms = len(design.matrix(data))
        ratio = size["events"] / max(terms, 1)
        results.add(f"{prefix}events_per_term.{name}", ratio, **size)
        if ratio < FEW_EVENTS_PER_TERM:
            logger.warning(
                "Warning: %s%s has %d events for %d parameters, under %d for each, so its "
                "estimates are fragile.",
                *(name, among, size["events"], terms, FEW_EVENTS_PER_TERM),
            )
