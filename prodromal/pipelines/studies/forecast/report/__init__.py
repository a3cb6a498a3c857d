"""The report of a forecast study. It is given the results table, and never the cohort."""

from collections.abc import Mapping

from prodromal.pipelines.report.page import Page
from prodromal.pipelines.studies import provenance
from prodromal.pipelines.studies.forecast.report import (
    accuracy,
    checks,
    findings,
    fitted,
    methods,
    participants,
)
from prodromal.pipelines.studies.forecast.report.evidence import Evidence
from prodromal.pipelines.studies.forecast.settings import ForecastStudy
from prodromal.pipelines.studies.release import Release
from prodromal.pipelines.studies.results import Results


def report(protocols: Mapping[str, ForecastStudy], release: Release, results: Results) -> Page:
    study = next(iter(protocols.values()))
    evidence = Evidence(study, release, results)
    title = study.title or (
        f"Forecasting {evidence.horizon} change in {evidence.target}: model development and "
        "internal validation"
    )
    page = provenance.new_page(study.model_copy(update={"title": title}), release)
    findings.findings(page, evidence)
    findings.cautions(page, evidence)
    participants.participants(page, evidence)
    accuracy.performance(page, evidence)
    fitted.transformer(page, evidence)
    accuracy.calibration(page, evidence)
    accuracy.subgroups(page, evidence)
    checks.sensitivity(page, evidence)
    checks.trial(page, evidence)
    fitted.fitted_models(page, evidence)
    methods.methods(page, evidence)
    provenance.skipped_analyses(page, results)
    methods.tripod(page, evidence)
    return page
