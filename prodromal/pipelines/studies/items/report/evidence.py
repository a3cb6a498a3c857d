"""Looks up an item study's results, and names what they are about."""

from dataclasses import dataclass
from typing import NamedTuple

from prodromal.pipelines.report.numbers import Result, listed
from prodromal.pipelines.studies.items.settings import ItemsStudy
from prodromal.pipelines.studies.items.words import question_name
from prodromal.pipelines.studies.release import Release
from prodromal.pipelines.studies.results import Results


class Question(NamedTuple):
    """One outcome in one cohort."""

    key: str
    cohort: str
    target: str
    name: str

    @property
    def file(self) -> str:
        return self.key.replace(".", "-")


@dataclass(frozen=True)
class Evidence:
    study: ItemsStudy
    release: Release
    results: Results

    @property
    def planned(self) -> list[Question]:
        return [
            Question(
                f"{cohort}.{target}", cohort, target, question_name(self.study, cohort, target)
            )
            for cohort in self.study.cohorts
            for target in ("same_visit", "next_visit", "outcome")
            if f"outcome.{cohort}.{target}.cases" in self.results
        ]

    @property
    def answered(self) -> list[Question]:
        return [question for question in self.planned if question.key not in self.results.skipped]

    @property
    def ordered_items(self) -> list[str]:
        """The items, domain by domain."""
        return [item for items in self.study.domains.values() for item in items]

    def label(self, item: str) -> str:
        return self.study.labels.get(item) or self.release.labels.get(item.lower(), item)

    def labels(self, items: list[str]) -> str:
        return listed([self.label(item) for item in items])

    def domain(self, item: str) -> str:
        return next(domain for domain, items in self.study.domains.items() if item in items)

    def outcome(self, question: Question) -> str:
        """What a case is, for a sentence."""
        if question.target == "outcome":
            return self.study.cohorts[question.cohort].outcome_label
        when = "same" if question.target == "same_visit" else "next"
        return f"progression at the {when} visit"

    def correlation(self, cohort: str, first: str, second: str) -> float | None:
        keys = (f"correlation.{cohort}.{a}.{b}" for a, b in ((first, second), (second, first)))
        return next((self.results.value(key) for key in keys if key in self.results), None)

    def importance(self, question: Question, method: str, item: str) -> Result:
        return self.results[f"importance.{question.key}.{method}.{item}"]

    def ranking(self, question: Question, method: str) -> list[str]:
        return sorted(
            self.study.items, key=lambda i: -self.importance(question, method, i).estimate
        )

    def auc(self, question: Question, model: str) -> Result:
        return self.results[f"auc.{question.key}.{model}"]

    def discriminates(self, question: Question, model: str) -> bool:
        return self.auc(question, model).limits[0] > 0.5

    def short_form(self, question: Question) -> list[str]:
        return [item for _, item in self.results.members(f"short_form.{question.key}.items")]
