"""A domains study's results, with the words and groupings that its report uses."""

from dataclasses import dataclass

from prodromal.pipelines.report.numbers import Result, interval
from prodromal.pipelines.studies.domains.judging import POOLED
from prodromal.pipelines.studies.domains.settings import DomainsStudy
from prodromal.pipelines.studies.results import Results

NAMES = {
    "mean": "Mean",
    "missingness": "Missingness only",
    "ridge": "Ridge",
    "boosting": "Boosting",
    "network": "Network",
    "blend": "Blend",
}
NOUNS = {
    "mean": "the mean",
    "missingness": "the missingness-only model",
    "ridge": "ridge regression",
    "boosting": "boosting",
    "network": "the network",
    "blend": "the blend",
}
ALL_SCORES = "All scores (SD units)"
LEVEL = 0.05
# A model that errs this many times as much as the best says little about what a domain holds.
BEHIND = 1.1


@dataclass(frozen=True)
class Evidence:
    study: DomainsStudy
    results: Results

    def labels(self, group: str) -> dict[str, str]:
        return {key.removeprefix(f"{group}."): label for key, label in self.results.members(group)}

    @property
    def outcomes(self) -> dict[str, str]:
        return self.labels("outcome")

    @property
    def outcomes_and_pooled(self) -> dict[str, str]:
        return self.outcomes | {POOLED: ALL_SCORES}

    @property
    def domains(self) -> dict[str, str]:
        return self.labels("domain")

    @property
    def lead(self) -> str:
        """The model whose ablations the report leads with: the network, unless it fell behind."""
        errors = {m: self.results.value(f"all.rmse.{POOLED}.{m}") for m in self.study.learners}
        return [name for name in errors if errors[name] <= BEHIND * min(errors.values())][-1]

    def cell(self, key: str, outcome: str) -> str:
        """An estimate and its interval, to a precision that suits the score's scale."""
        return interval(self.results.get(key), self.digits(outcome))

    def digits(self, outcome: str) -> int:
        return 3 if outcome == POOLED or self.results.value(f"outcome.{outcome}.sd") < 2 else 2

    def ranked(self, kind: str) -> list[str]:
        """The domains that were ablated, from the most to the least important to `lead`."""
        errors = {d: self.results.get(self.pooled_key(kind, d)) for d in self.domains}
        sign = 1 if kind == "alone" else -1
        known = {domain: sign * error.estimate for domain, error in errors.items() if error}
        return sorted(known, key=known.__getitem__)

    def pooled_key(self, kind: str, domain: str, model: str | None = None) -> str:
        """The key of a domain's contrast: alone against the mean, or left out against all."""
        against = "mean" if kind == "alone" else "all"
        return f"{kind}.{domain}.rmse.{POOLED}.{model or self.lead}-{against}"

    def matters(self, kind: str, domain: str) -> bool:
        """Whether it beats the mean alone, or is missed when left out, after Holm's adjustment."""
        key = self.pooled_key(kind, domain)
        change = self.results.value(key)
        helps = change < 0 if kind == "alone" else change > 0
        return helps and self.results.value(f"{key}.p") < LEVEL


def direction(difference: Result, lower: str, higher: str, unclear: str) -> str:
    """The words for a difference whose interval is below zero, above it or across it."""
    low, high = difference.limits
    return lower if high < 0 else higher if low > 0 else unclear
