"""The comparison among those who had a costly test, which leads the report."""

from collections.abc import Iterator
from typing import NamedTuple

from prodromal.pipelines.report.numbers import count, listed
from prodromal.pipelines.report.page import Page
from prodromal.pipelines.studies.survival.report import risks
from prodromal.pipelines.studies.survival.report.conclusion import judge_contrast
from prodromal.pipelines.studies.survival.report.evidence import Evidence, over_other_splits
from prodromal.pipelines.studies.survival.report.validation import models_table
from prodromal.pipelines.studies.survival.words import FEW_EVENTS_PER_TERM


class Comparison(NamedTuple):
    key: str
    block: str
    contrast: str

    @property
    def among(self) -> str:
        return f"Among those with {self.block} measured"


def findings(evidence: Evidence) -> list[tuple[str, str]]:
    return [_finding(evidence, comparison) for comparison in _comparisons(evidence)]


def cautions(evidence: Evidence) -> list[str]:
    found = []
    for comparison in _comparisons(evidence):
        ratios = {
            m: evidence.optional(f"{comparison.key}.events_per_term.{m}") for m in evidence.fitted
        }
        if thin := [
            name for name, ratio in ratios.items() if ratio and ratio < FEW_EVENTS_PER_TERM
        ]:
            found.append(
                f"{comparison.among}, there are fewer than {FEW_EVENTS_PER_TERM} events per term "
                f"in {listed(thin)}, so that comparison is fragile."
            )
    return found


def sections(page: Page, evidence: Evidence) -> None:
    for comparison in _comparisons(evidence):
        key, among = comparison.key, comparison.among
        section = page.section("Results", among)
        table = section.show(models_table(evidence, key, f"{among}: held-out discrimination."))
        meaning = (
            "but another of the added predictors is missing for some of them, and who had that "
            "one measured could explain a gain"
            if f"{key}.other_gaps" in evidence.results
            else "so having been tested cannot explain a gain"
        )
        section.say(
            *_finding(evidence, comparison),
            f"Both models were fitted and judged on the same people ({table}), {meaning}. "
            "Those people may differ from the rest. The sections "
            "that follow take in the whole cohort, and the audit separates the values from who "
            "was measured.",
        )
        risks.section(page, evidence, f"{key}.risks", f"{among}: absolute risks", "Supplement")


def methods(evidence: Evidence) -> list[str]:
    return [
        f"The whole comparison was also run on only the people with {comparison.block} measured."
        for comparison in _comparisons(evidence)
    ]


def _comparisons(evidence: Evidence) -> Iterator[Comparison]:
    for name, audit in evidence.study.audit.items():
        contrast = evidence.study.contrast_adding(audit)
        if contrast and f"measured.{name}.harrell.{contrast}" in evidence.results:
            yield Comparison(f"measured.{name}", evidence.block(name), contrast)


def _finding(evidence: Evidence, comparison: Comparison) -> tuple[str, str]:
    key, _, contrast = comparison
    gain = evidence.results[f"{key}.harrell.{contrast}"]
    splits = evidence.results.get(f"{key}.other_splits.median")
    change = evidence.change(contrast, indicators=f"{key}.other_gaps" in evidence.results)
    verdict = judge_contrast(change, gain, splits)
    text = (
        f"In these {count(gain.n)} people, with {count(gain.events)} events, held-out Harrell's C "
        f"{evidence.movement(f'{key}.harrell', contrast)}.{over_other_splits(splits)}"
    )
    return f"{comparison.among}, {verdict[0].lower()}{verdict[1:]}", text
