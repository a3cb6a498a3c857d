"""Turns held-out predictions into errors and contrasts, all from resampling households."""

from collections.abc import Mapping

import numpy as np
from scipy.stats import spearmanr, t

from prodromal.pipelines.studies.domains.crossing import ALL, Crossed
from prodromal.pipelines.studies.domains.settings import DomainsStudy
from prodromal.pipelines.studies.domains.survey import Survey
from prodromal.pipelines.studies.results import Results
from prodromal.stats import NotEstimableError, holm
from prodromal.stats.bootstrap import Estimate, Paired
from prodromal.stats.inputs import Floats, Integers
from prodromal.stats.regression import Errors, compare_errors

# Every score at once, each in units of its standard deviation.
POOLED = "all_scores"
BASELINES = ("mean", "missingness", "ridge", "boosting")
FEWEST_RANKED = 5


def judge(results: Results, survey: Survey, study: DomainsStudy, crossed: Crossed) -> None:
    predictions = crossed.main | {
        f"{ablation}.{model}": predicted
        for ablation, models in crossed.ablated.items()
        for model, predicted in models.items()
    }
    known = ~np.isnan(survey.scores)
    for place, outcome in enumerate([*survey.outcomes, POOLED]):
        pooled = outcome == POOLED
        cells = known if pooled else known & (np.arange(known.shape[1]) == place)
        unit = np.nanstd(survey.scores, axis=0) if pooled else 1.0
        observed, people = (survey.scores / unit)[cells], int(cells.any(axis=1).sum())
        errors = compare_errors(
            observed,
            {name: (predicted / unit)[cells] for name, predicted in predictions.items()},
            survey.people["household_id"].to_numpy()[cells.nonzero()[0]],
            replicates=study.replicates,
            seed=study.seed,
        )
        scribe = _Scribe(results, outcome, errors, people)
        scribe.main(list(crossed.main))
        scribe.ablations(crossed.ablated)
        folds = crossed.folds[cells.nonzero()[0]]
        for model, fits in crossed.single.items():
            misses = np.array([(fit / unit)[cells] - observed for fit in fits])
            results.add(f"refit_sd.{outcome}.{model}", refit_sd(misses, folds), n=people)
    # The loop ends on all scores together, which is what the tests are of.
    for model in study.learners:
        _test_ablations(results, study, list(survey.domains), model, errors.rmse)
    if crossed.attention is not None:
        _attention(results, survey, crossed.attention)


class _Scribe:
    """Writes one outcome's results."""

    def __init__(self, results: Results, outcome: str, errors: Errors, people: int) -> None:
        self.results, self.outcome, self.errors, self.people = results, outcome, errors, people

    def add(self, key: str, estimate: Estimate) -> None:
        self.results.add_estimate(key, estimate, n=self.people)

    def main(self, models: list[str]) -> None:
        outcome, errors, rmse = self.outcome, self.errors, self.errors.rmse
        for place, model in enumerate(models):
            self.add(f"rmse.{outcome}.{model}", rmse.estimate(model))
            for other in models[:place]:
                self.add(f"rmse.{outcome}.{model}-{other}", rmse.contrast(model, other))
            if model != "mean":
                self.add(f"r2.{outcome}.{model}", errors.reduction(model, "mean"))
        best = min((m for m in models if m in BASELINES), key=rmse.estimates.__getitem__)
        self.results.label("best_baseline", outcome, best)
        for model in (model for model in models if model not in BASELINES):
            self.add(f"gain.{outcome}.{model}", errors.reduction(model, best, "rmse"))

    def ablations(self, ablated: Mapping[str, Mapping[str, Floats]]) -> None:
        rmse = self.errors.rmse
        for ablation, models in ablated.items():
            for model in models:
                key, name = f"{ablation}.rmse.{self.outcome}.{model}", f"{ablation}.{model}"
                self.add(key, rmse.estimate(name))
                self.add(f"{key}-mean", rmse.contrast(name, "mean"))
                if ablation != ALL:
                    self.add(f"{key}-all", rmse.contrast(name, f"{ALL}.{model}"))


def refit_sd(misses: Floats, folds: Integers) -> float:
    """How far an RMSE moves when the model is refitted, from errors as [fit, observation].

    Folds are fitted independently, so the variances of their squared errors add.
    """
    squares = np.array([np.bincount(folds, errors**2) for errors in misses])
    mse_sd = np.sqrt(squares.var(axis=0, ddof=1).sum()) / len(folds)
    return float(mse_sd and mse_sd / (2 * np.sqrt(np.mean(misses**2))))


def welch_p(difference: float, sampling: float, luck: float, freedom: int) -> float:
    """Two-sided, from two variances. `luck` has only `freedom` degrees of freedom behind it."""
    if not (variance := sampling + luck):
        return 1.0
    degrees = freedom * (variance / luck) ** 2 if luck else np.inf
    return float(2 * t.sf(abs(difference) / np.sqrt(variance), degrees))


def _test_ablations(
    results: Results, study: DomainsStudy, domains: list[str], model: str, rmse: Paired
) -> None:
    """Each ablation's p-value over all scores, with Holm's adjustment across the domains.

    Two fits differ by the luck of training too. Resampling cannot see that, and would call a domain
    of pure noise "missed" far too often.
    """
    luck = 2 * results.value(f"refit_sd.{POOLED}.{model}") ** 2

    def p_value(ablation: str, against: str) -> float:
        name = f"{ablation}.{model}"
        reference, extra = (f"{ALL}.{model}", luck) if against == ALL else (against, 0)
        sampling = float(np.var(rmse.draws[name] - rmse.draws[reference], ddof=1))
        difference = rmse.estimates[name] - rmse.estimates[reference]
        return welch_p(difference, sampling, extra, study.folds * (study.inner_folds - 1))

    for family, against in (
        ([f"alone.{domain}" for domain in domains], "mean"),
        ([f"without.{domain}" for domain in domains], ALL),
        (["with_cognition"], ALL),
        (["no_domain_embeddings"], ALL),
    ):
        if f"{family[0]}.{model}" in rmse.estimates:
            adjusted = holm([p_value(ablation, against) for ablation in family])
            for ablation, p in zip(family, adjusted, strict=True):
                results.add(f"{ablation}.rmse.{POOLED}.{model}-{against}.p", p)


def _attention(results: Results, survey: Survey, attention: Floats) -> None:
    """The map, and how well its order of the domains agrees with each ablation's."""
    overall = attention.mean(axis=0)
    for place, domain in enumerate(survey.domains):
        results.add(f"attention.{domain}", overall[place])
        for layer, shares in enumerate(attention, 1):
            results.add(f"attention.{domain}.layer_{layer}", shares[place])
    results.add("network.layers", len(attention))
    # A domain matters more the lower its error alone, and the higher the error without it.
    for kind, sign, words in (("alone", -1, "alone"), ("without", 1, "left out")):
        found = [results.get(f"{kind}.{d}.rmse.{POOLED}.network") for d in survey.domains]
        if importance := [sign * error.estimate for error in found if error]:
            with results.attempt(f"agreement.{kind}", f"Attention against each domain {words}"):
                _agreement(results, f"agreement.{kind}", overall, np.array(importance))


def _agreement(results: Results, key: str, attention: Floats, importance: Floats) -> None:
    if len(attention) < FEWEST_RANKED or not (np.ptp(attention) and np.ptp(importance)):
        raise NotEstimableError(f"Ranks need {FEWEST_RANKED} or more domains, not all tied.")
    agreement = spearmanr(attention, importance)
    results.add(key, agreement.statistic, n=len(attention))
    results.add(f"{key}.p", agreement.pvalue, n=len(attention))
