"""Cross-validates all that an item study fits or chooses, one independent round at a time."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from sklearn import config_context

from prodromal.models.items.classifiers import (
    fit_logistic,
    fit_tree,
    on_observed_scores,
    scorer,
    smote,
    standardised,
    unused_columns,
)
from prodromal.models.items.importance import permutation_importance, shuffles
from prodromal.models.items.short_form import choose_short_form, sums
from prodromal.models.splits import hashed_folds
from prodromal.stats.association import correlations, mutual_information, redundant_items
from prodromal.stats.auc import auc, pairs
from prodromal.stats.half_samples import draw_half
from prodromal.stats.inputs import Flags, Floats, Integers

Protocol = Literal["split", "half", "paper"]


class Assessments(NamedTuple):
    """A row per assessment. `member` is its place in `people`, who are never split."""

    X: Floats
    outcome: Flags
    people: Sequence[str]
    member: Integers


@dataclass(frozen=True)
class Recipe:
    # The columns of each domain.
    domains: Sequence[Sequence[int]]
    folds: int = 5
    neighbours: int = 5
    tree_depth: int = 4
    permutations: int = 10
    redundancy: float = 0.6
    margin: float = 0.02
    seed: int = 0


class Round(NamedTuple):
    """One cross-validation: of everyone, of a random half, or as we read the paper to do it."""

    data: Assessments
    recipe: Recipe
    protocol: Protocol
    number: int


class Findings(NamedTuple):
    """`measures` is empty if no fold could be both fitted and scored."""

    measures: dict[str, Floats]
    # Of a split only: each row's fold and each model's held-out scores, NaN where there is none.
    fold: Integers
    scores: dict[str, Floats]


class _Fold(NamedTuple):
    scores: dict[str, Floats]
    # Importances and what was chosen.
    measures: dict[str, Floats]


def run_round(task: Round) -> Findings:
    (X, outcome, people, member), recipe, protocol, number = task
    random = np.random.default_rng([recipe.seed, number, *protocol.encode()])
    if protocol == "paper":
        X, outcome = smote(standardised(X)[0], outcome, recipe.neighbours, _seed(random))
        fold = random.permutation(len(X)) % recipe.folds
    else:
        fold = hashed_folds(people, recipe.folds, recipe.seed, protocol, number)[member]
    if protocol == "half":
        kept = draw_half(member, outcome, random)
        X, outcome, fold = X[kept], outcome[kept], fold[kept]
    with config_context(assume_finite=True, skip_parameter_validation=True):
        measures, scores = _cross_validate(X, outcome, fold, task, random)
        if measures:
            information = [mutual_information(column, outcome) for column in X.T]
            measures["importance.information"] = np.array(information)
    if protocol == "split":
        return Findings(measures, fold, scores)
    return Findings(measures, fold[:0], {})


def _seed(random: np.random.Generator) -> int:
    return int(random.integers(2**31))


def _cross_validate(
    X: Floats, outcome: Flags, fold: Integers, task: Round, random: np.random.Generator
) -> tuple[dict[str, Floats], dict[str, Floats]]:
    """Scores are compared only within a fold, so its AUCs count by its case-control pairs."""
    scores: dict[str, Floats] = defaultdict(lambda: np.full(len(X), np.nan))
    measures, weights = defaultdict(list), []
    for number in range(task.recipe.folds):
        test, seed = fold == number, _seed(random)
        if not test.any() or not pairs(outcome[~test]):
            continue
        found = _hold_out(X[~test], outcome[~test], X[test], outcome[test], task, seed)
        for model, values in found.scores.items():
            scores[model][test] = values
        if weight := pairs(outcome[test]):
            weights.append(weight)
            areas = auc(np.array(list(found.scores.values())), outcome[test])
            named = {f"auc.{model}": area for model, area in zip(found.scores, areas, strict=True)}
            for name, value in (named | found.measures).items():
                measures[name].append(value)
    means = {
        name: np.average(values, 0, None if name.startswith("selected") else weights)
        for name, values in measures.items()
    }
    return means, dict(scores)


def _hold_out(
    X: Floats, outcome: Flags, held_out: Floats, truth: Flags, task: Round, seed: int
) -> _Fold:
    """Learn from `X` and `outcome` alone, and score `held_out`."""
    recipe, items = task.recipe, X.shape[1]
    (rows, test), labels = standardised(X, held_out), outcome
    if task.protocol != "paper":
        balanced, labels = smote(rows, outcome, recipe.neighbours, seed)
        rows = np.vstack([rows, on_observed_scores(balanced[len(rows) :], rows)])
    models = {
        "logistic": fit_logistic(rows, labels),
        "tree": fit_tree(rows, labels, recipe.tree_depth, seed),
    }
    found = _Fold({name: scorer(model)(test) for name, model in models.items()}, {})
    if task.protocol != "half":
        found.scores["unpruned_tree"] = scorer(fit_tree(rows, labels, None, seed))(test)
    if task.protocol == "paper":
        return found

    if pairs(truth):
        groups = [*([item] for item in range(items)), *recipe.domains]
        orders = shuffles(len(test), recipe.permutations, seed)
        for name, model in models.items():
            score, unused = scorer(model), unused_columns(model)
            lost = permutation_importance(score, test, truth, groups, orders, unused).mean(axis=1)
            found.measures[f"importance.{name}"] = lost[:items]
            found.measures[f"domain_importance.{name}"] = lost[items:]

    kept = np.ones(items, bool)
    kept[[pair.item for pair in redundant_items(correlations(X), recipe.redundancy)]] = False
    found.scores["filtered"] = (
        found.scores["logistic"]
        if kept.all()
        else scorer(fit_logistic(rows[:, kept], labels))(test[:, kept])
    )
    short = choose_short_form(X, outcome, recipe.margin)
    totals = short.direction * sums(held_out, [range(items), short.items]) / 1e6
    found.scores["total"], found.scores["short_form"] = totals
    found.measures["selected.filter"] = kept.astype(np.float64)
    found.measures["selected.short_form"] = np.isin(range(items), short.items).astype(np.float64)
    return found
