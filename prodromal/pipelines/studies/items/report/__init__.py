"""The report of an item study. It is given the results table, and never an assessment."""

import math
from collections.abc import Iterator, Mapping

from prodromal.pipelines.report.numbers import count, p_phrase, percent, with_ci
from prodromal.pipelines.report.page import Page
from prodromal.pipelines.studies import provenance
from prodromal.pipelines.studies.items.report import cohorts, methods, rankings
from prodromal.pipelines.studies.items.report.evidence import Evidence, Question
from prodromal.pipelines.studies.items.settings import ItemsStudy
from prodromal.pipelines.studies.release import Release
from prodromal.pipelines.studies.results import Results

FEW_EVENTS = 50
# An item this good alone is more likely a copy of the outcome than a finding.
TOO_GOOD = 0.99


def report(protocols: Mapping[str, ItemsStudy], release: Release, results: Results) -> Page:
    study = next(iter(protocols.values()))
    evidence, page = Evidence(study, release, results), provenance.new_page(study, release)
    _findings(page, evidence)
    _cautions(page, evidence)
    cohorts.participants(page, evidence)
    cohorts.correlations(page, evidence)
    if evidence.answered:
        rankings.discrimination(page, evidence)
    for question in evidence.answered:
        rankings.items(page, evidence, question)
    cohorts.cut_off(page, evidence)
    rankings.optimism(page, evidence)
    methods.methods(page, evidence)
    provenance.skipped_analyses(page, results)
    if evidence.answered:
        methods.tripod(page, evidence)
    return page


def _findings(page: Page, evidence: Evidence) -> None:
    study, results = evidence.study, evidence.results
    for question in evidence.planned:
        if question.key in results.skipped:
            page.findings.append((f"{question.name}.", results.reason(question.key)))
            continue
        lead, text = _ranking(evidence, question)
        page.findings.append((lead, f"{text} {' '.join(rankings.short_form(evidence, question))}"))
    described = [name for name in study.cohorts if f"correlation.{name}" not in results.skipped]
    if described:
        redundant = " ".join(cohorts.redundancy(evidence, name) for name in described)
        page.findings.append(("Redundancy.", redundant))
    if found := results.get("cut_off.sensitivity"):
        page.findings.append(
            (
                "The cut-off.",
                f"For dementia, {cohorts.threshold(evidence)} had a sensitivity of "
                f"{cohorts.share(found)} and a specificity of "
                f"{cohorts.share(results['cut_off.specificity'])}.",
            )
        )


def _ranking(evidence: Evidence, question: Question) -> tuple[str, str]:
    area = evidence.auc(question, "logistic")
    text = (
        f"Among {count(area.n)} participants, {count(area.events)} of them with "
        f"{evidence.outcome(question)}, logistic regression on all items of the "
        f"{evidence.study.instrument} had a held-out AUC of {with_ci(area)}."
    )
    if not evidence.discriminates(question, "logistic"):
        lead = "logistic regression was not shown to beat chance"
        return f"{question.name}: {lead}.", f"{text} Its ranking may be noise."
    order = evidence.ranking(question, "logistic")
    clear = [i for i in order if evidence.importance(question, "logistic", i).limits[0] > 0]
    lead = f"the model relied clearly on {evidence.labels(clear)}"
    if not clear:
        lead = "no single item stood out"
    rank = evidence.results[f"rank.{question.key}.logistic.{order[0]}"]
    return f"{question.name}: {lead}.", (
        f"{text} {evidence.label(order[0])} ranked first (95% interval: "
        f"{' to '.join(map(count, rank.limits))}), and shuffling it lowered the AUC by "
        f"{with_ci(evidence.importance(question, 'logistic', order[0]))}."
    )


def _far_below_chance(evidence: Evidence, question: Question) -> float:
    """The AUC three standard errors below a half, with each participant counted once."""
    total = evidence.auc(question, "total")
    cases = total.events or 1
    return 0.5 - 3 * math.sqrt((1 / cases + 1 / max((total.n or 0) - cases, cases)) / 12)


def _left_out(evidence: Evidence) -> Iterator[str]:
    for question in evidence.planned:
        key = f"incomplete.{question.key}"
        if p := evidence.results.get(f"{key}.p"):
            cases, others = (evidence.results.value(f"{key}.{g}") for g in ("cases", "others"))
            yield (
                f"In {question.name}, being left out for a missing item seems to depend on the "
                f"outcome: {percent(cases)} of cases lack one, and {percent(others)} of the others "
                f"({p_phrase(p.estimate)}, Fisher's test on one assessment from each person or "
                "household). The results describe complete assessments only, and may be biased."
            )


def _cautions(page: Page, evidence: Evidence) -> None:
    study, answered, value = evidence.study, evidence.answered, evidence.results.value
    if thin := [q.name for q in answered if (evidence.auc(q, "total").events or 0) < FEW_EVENTS]:
        page.cautions.append(
            f"Fewer than {FEW_EVENTS} participants have the outcome in {'; '.join(thin)}, so ranks "
            "and short forms there are fragile."
        )
    for question in answered:
        alone = {item: value(f"item_auc.{question.key}.{item}") for item in study.items}
        if copies := [item for item, area in alone.items() if max(area, 1 - area) >= TOO_GOOD]:
            page.cautions.append(
                f"In {question.name}, the outcome follows almost perfectly from "
                f"{evidence.labels(copies)}. Check that it is not defined by the items."
            )
        if backwards := [
            item for item, area in alone.items() if area < _far_below_chance(evidence, question)
        ]:
            page.cautions.append(
                f"In {question.name}, better scores on {evidence.labels(backwards)} go with the "
                "outcome. Check lower_is_worse: if it is wrong, so are the sums and the cut-off."
            )
        if (used := value(f"half_samples.{question.key}")) < study.validation.half_samples:
            page.cautions.append(
                f"In {question.name}, only {count(used)} half-samples had cases to learn from and "
                "to score. The intervals rest on those."
            )
    page.cautions += _left_out(evidence)
    if study.progressors_only:
        page.cautions.append(
            "Only people who progressed are in the cohorts. The comparison is of their last visit "
            "with their earlier ones, and says nothing about who will progress."
        )
    tables = {table.name: table.file for table in evidence.release.tables}
    if "adas_totals" in tables and any(item.startswith("adas_") for item in study.items):
        page.cautions.append(
            f"{tables['adas_totals']} holds totals only, so the items come from older files and "
            "later assessments are missing. Fetch ADAS again for them."
        )
    page.cautions += filter(None, [study.domain_source])
