"""The report of a survival study. It is given the results table, and never the cohort."""

from collections.abc import Mapping

from prodromal.pipelines.report.numbers import Result, count, listed, number, with_ci
from prodromal.pipelines.report.page import Page
from prodromal.pipelines.studies import provenance
from prodromal.pipelines.studies.release import Release
from prodromal.pipelines.studies.results import Results
from prodromal.pipelines.studies.survival.report import (
    audit,
    checks,
    discrimination,
    estimates,
    measured,
    methods,
    risks,
    validation,
)
from prodromal.pipelines.studies.survival.report.conclusion import judge_contrast
from prodromal.pipelines.studies.survival.report.evidence import Evidence, over_other_splits, versus
from prodromal.pipelines.studies.survival.report.participants import participants
from prodromal.pipelines.studies.survival.settings import SurvivalStudy, sides
from prodromal.pipelines.studies.survival.words import FEW_EVENTS_PER_TERM


def report(protocols: Mapping[str, SurvivalStudy], release: Release, results: Results) -> Page:
    (_, study), *others = protocols.items()
    evidence = Evidence(study, [name for name, _ in others], release, results)
    page = provenance.new_page(study, release)
    _findings(page, evidence)
    _cautions(page, evidence)
    participants(page, evidence)
    measured.sections(page, evidence)
    discrimination.discrimination(page, evidence)
    estimates.section(page, evidence)
    risks.section(page, evidence)
    discrimination.sensitivity(page, evidence)
    for name in study.audit:
        audit.audit(page, evidence, name)
    validation.sections(page, evidence)
    discrimination.protocols(page, evidence)
    checks.checks(page, evidence)
    methods.methods(page, evidence)
    provenance.skipped_analyses(page, results)
    methods.tripod(page, evidence)
    return page


def _findings(page: Page, evidence: Evidence) -> None:
    study, results, value = evidence.study, evidence.results, evidence.results.value
    follow_up = evidence.optional("cohort.follow_up_years.median")
    page.findings.append(
        (
            f"{count(value('cohort.events'))} of {count(value('cohort.participants'))} "
            f"{evidence.population} developed {evidence.outcome}.",
            "" if follow_up is None else f"Median follow-up was {number(follow_up, 1)} years.",
        )
    )
    page.findings += (first := measured.findings(evidence))
    for contrast in evidence.contrasts:
        lead, text = _contrast(evidence, contrast)
        if first:
            lead = f"In the whole cohort, {lead[0].lower()}{lead[1:]}"
        page.findings.append((lead, f"{text} {validation.refitted(evidence, contrast)}".strip()))
    if not evidence.contrasts:
        page.findings += [
            (f"Model {name}.", f"Held-out Harrell's C was {with_ci(results[f'harrell.{name}'])}.")
            for name in evidence.fitted
        ]
    audited = [name for name in study.audit if f"audit.{name}" not in results.skipped]
    conclusions = [audit.conclusion(evidence, name) for name in audited]
    page.findings += [(found.headline, found.summary) for found in conclusions]
    page.findings += estimates.findings(evidence)
    page.findings += risks.findings(evidence) + validation.findings(evidence)
    for contrast in study.contrasts[:1]:
        for name in evidence.other_protocols:
            if gain := results.get(f"protocol.{name}.harrell.{contrast}"):
                text = f"{_gain(contrast, gain)} in {count(gain.n)} participants."
                page.findings.append((f"Under the {name} protocol,", text))
        if gain := evidence.published(f"harrell.{contrast}"):
            page.findings.append(("As published,", f"{_gain(contrast, gain)}."))


def _gain(contrast: str, gain: Result) -> str:
    return f"the difference in Harrell's C for {versus(contrast)} was {with_ci(gain)}"


def _contrast(evidence: Evidence, contrast: str) -> tuple[str, str]:
    (_, reference), gain = sides(contrast), evidence.results[f"harrell.{contrast}"]
    median = evidence.results.get(f"stability.{contrast}.median")
    lead = judge_contrast(evidence.change(contrast), gain, median)
    label = evidence.study.models[reference].label if contrast == evidence.contrasts[0] else ""
    movement = evidence.movement("harrell", contrast, label)
    return lead, f"Held-out Harrell's C {movement}.{over_other_splits(median)}"


def _cautions(page: Page, evidence: Evidence) -> None:
    study, results = evidence.study, evidence.results
    predictors = list(dict.fromkeys(p for name in evidence.fitted for p in study.predictors(name)))
    if absent := [name for name in predictors if name not in evidence.used(predictors)]:
        page.cautions.append(
            f"Nobody in this cohort has {evidence.nouns(absent)}, so the models leave "
            f"{'them' if len(absent) > 1 else 'it'} out and are not the models that were planned."
        )
    for contrast in study.contrasts[:1]:
        if contrast not in evidence.contrasts:
            reason = results.reason(*(f"model.{name}" for name in sides(contrast)))
            page.cautions.append(f"The primary contrast, {versus(contrast)}, is missing. {reason}")
    thin = [
        name
        for name in evidence.fitted_cox
        if results[f"events_per_term.{name}"].estimate < FEW_EVENTS_PER_TERM
    ]
    if thin:
        page.cautions.append(
            f"There are fewer than {FEW_EVENTS_PER_TERM} events per term in {listed(thin)}, so "
            "these estimates are fragile."
        )
    page.cautions += measured.cautions(evidence) + [text for _, text in results.members("remarks")]
    if results.members("undefined_resamples"):
        page.cautions.append(
            "Some bootstrap resamples gave no estimate and are in no interval. results.csv "
            "counts them under undefined_resamples."
        )
    if study.cohort.paper:
        page.cautions.append(
            "Follow-up here starts before all predictors are measured, so the outcome can decide "
            "what is missing. Use this protocol for replication only."
        )
