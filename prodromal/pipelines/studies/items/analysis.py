"""Runs an item study: each cohort's description, then every round of every cross-validation."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from scipy.stats import rankdata

from prodromal.errors import InputError
from prodromal.models.items.short_form import choose_short_form
from prodromal.models.items.validation import (
    Assessments,
    Findings,
    Protocol,
    Recipe,
    Round,
    run_round,
)
from prodromal.pipelines.studies.items import describe
from prodromal.pipelines.studies.items.cohort import Cohort, read_cohort
from prodromal.pipelines.studies.items.settings import ItemsStudy
from prodromal.pipelines.studies.items.words import METHODS, MODELS, cohort_name, question_name
from prodromal.pipelines.studies.job import Analysis, Job
from prodromal.pipelines.studies.results import SMALLEST_GROUP, Results
from prodromal.stats.auc import auc
from prodromal.stats.errors import NotEstimableError
from prodromal.stats.half_samples import rank_intervals, spread_interval
from prodromal.stats.inputs import Floats
from prodromal.stats.tasks import map_processes

_PREDICTIONS = {
    **dict.fromkeys(("participant_id", "cohort", "target"), pl.String),
    "date": pl.Date,
    **dict.fromkeys(("observed", "repeat", "fold"), pl.Int64),
    "model": pl.String,
    "score": pl.Float64,
}


class Question(NamedTuple):
    """One outcome in one cohort."""

    cohort: str
    target: str
    rows: pl.DataFrame
    data: Assessments

    @property
    def key(self) -> str:
        return f"{self.cohort}.{self.target}"

    @property
    def counts(self) -> dict[str, Any]:
        """Participants, and how many of them ever have the outcome."""
        people = self.rows["participant_id"]
        return {"n": people.n_unique(), "events": people.filter(self.data.outcome).n_unique()}


def analyse(protocols: Mapping[str, ItemsStudy], job: Job) -> Analysis:
    study, results = next(iter(protocols.values())), Results()
    with job.stage("cohorts", "Reading the cohorts"):
        questions = _describe(results, study, job)
    with job.stage("validation", "Ranking the items and testing the short form"):
        rounds = [(q.key, task) for q in questions for task in _rounds(study, q)]
        found = map_processes(run_round, [task for _, task in rounds], job.threads, "Rounds")
    findings: dict[tuple[str, str], list[Findings]] = {}
    for (key, task), one in zip(rounds, found, strict=True):
        findings.setdefault((key, task.protocol), []).append(one)
    predictions = [pl.DataFrame(schema=_PREDICTIONS)]
    for question in questions:
        key = question.key
        with results.attempt(key, question_name(study, question.cohort, question.target)):
            splits = findings[key, "split"]
            _summarise(results, study, question, splits, findings[key, "half"])
            for paper in findings.get((key, "paper"), []):
                _optimism(results, key, paper)
            predictions += _predictions(question, splits)
    return Analysis(results, pl.concat(predictions), {})


def _describe(results: Results, study: ItemsStudy, job: Job) -> list[Question]:
    """Describe each cohort, and return the questions that its data can support."""
    cohorts = {name: read_cohort(job, study, name) for name in study.cohorts}
    if not any(cohort.rows.height for cohort in cohorts.values()):
        name, cohort = next(iter(cohorts.items()))
        step = next(step for step in cohort.flow if not step.remaining)
        raise InputError(
            f"No cohort has any assessment. In cohorts.{name}, nobody is left at the step "
            f"“{step.criterion}”. `prodromal status` shows what the release holds."
        )
    questions = []
    for name, cohort in cohorts.items():
        describe.flow(results, name, cohort)
        with results.attempt(f"correlation.{name}", f"Correlations, {cohort_name(study, name)}"):
            describe.redundancy(results, study, name, cohort)
        for target in cohort.targets:
            question = _question(study, name, cohort, target)
            outcome, member = question.data.outcome, question.data.member
            results.add(f"outcome.{question.key}.assessments", len(outcome))
            results.add(f"outcome.{question.key}.cases", outcome.sum(), **question.counts)
            describe.incomplete(results, question.key, cohort, target, study.seed)
            cases, others = (len(set(member[side])) for side in (outcome, ~outcome))
            if min(cases, others) >= SMALLEST_GROUP:
                questions.append(question)
            else:
                results.skip(
                    question.key,
                    question_name(study, name, target),
                    f"It needs {SMALLEST_GROUP} participants with the outcome and as many "
                    f"without, and has {cases} and {others}.",
                )
    if study.cut_off is not None:
        with results.attempt("cut_off", "The total's cut-off for dementia"):
            rescored = [item for cohort in cohorts.values() for item in cohort.rescored]
            describe.cut_off(results, study, job, rescored)
    return questions


def _question(study: ItemsStudy, name: str, cohort: Cohort, target: str) -> Question:
    known = cohort.rows[target].is_not_null()
    rows = cohort.rows.filter(known)
    signs = [-1.0 if item in study.lower_is_worse else 1.0 for item in study.items]
    X = np.ascontiguousarray(cohort.scores.filter(known).to_numpy() * signs)
    units, member = np.unique(rows["unit"].to_list(), return_inverse=True)
    data = Assessments(X, rows[target].to_numpy() == 1, units.tolist(), member)
    return Question(name, target, rows, data)


def _rounds(study: ItemsStudy, question: Question) -> list[Round]:
    column = {item: position for position, item in enumerate(study.items)}
    recipe = Recipe(
        domains=[[column[item] for item in items] for items in study.domains.values()],
        folds=study.validation.folds,
        neighbours=study.neighbours,
        tree_depth=study.tree_depth,
        permutations=study.validation.permutations,
        redundancy=study.redundancy,
        margin=study.margin,
        seed=study.seed,
    )
    counts: dict[Protocol, int] = {
        "split": study.validation.repeats,
        "half": study.validation.half_samples,
        "paper": int(study.paper_protocol and question.target != "next_visit"),
    }
    return [
        Round(question.data, recipe, protocol, number)
        for protocol, count in counts.items()
        for number in range(count)
    ]


def _stacked(rounds: Sequence[Findings]) -> dict[str, Floats]:
    """Each measure as [round, ...], over the rounds that gave one."""
    usable = [found.measures for found in rounds if found.measures]
    if len(usable) < 0.8 * len(rounds):
        raise NotEstimableError("Too many splits left no cases to learn from or to score.")
    measures = {name: np.array([one[name] for one in usable]) for name in usable[0]}
    for model, reference in (("short_form", "total"), ("filtered", "logistic")):
        difference = measures[f"auc.{model}"] - measures[f"auc.{reference}"]
        measures[f"auc.{model}-{reference}"] = difference
    return measures


def _summarise(
    results: Results,
    study: ItemsStudy,
    question: Question,
    splits: Sequence[Findings],
    half_samples: Sequence[Findings],
) -> None:
    """Estimates are means over the splits of everyone; their spread is that of the halves."""
    key, items, counts = question.key, list(study.items), question.counts
    estimates = {name: values.mean(axis=0) for name, values in _stacked(splits).items()}
    halves = _stacked(half_samples)
    results.add(f"half_samples.{key}", len(halves["auc.total"]))

    def add(name: str, estimate: float, draws: Floats, *limits: tuple[float, float]) -> None:
        results.add_estimate(name, spread_interval(estimate, draws, *limits), **counts)

    for name in (name for name in halves if name.startswith("auc.")):
        limits = (-1, 1) if "-" in name else (0, 1)
        add(name.replace(".", f".{key}."), estimates[name], halves[name], limits)
    results.add(f"auc.{key}.unpruned_tree", estimates["auc.unpruned_tree"], **counts)
    for method in METHODS:
        values, draws = estimates[f"importance.{method}"], halves[f"importance.{method}"]
        # An item that a model never uses is in nobody's top, however few others are used.
        in_top = (rankdata(-draws, "max", axis=1) <= study.top).mean(axis=0)
        for place, rank in enumerate(rank_intervals(values, draws)):
            suffix = f"{key}.{method}.{items[place]}"
            add(f"importance.{suffix}", values[place], draws[:, place])
            results.add_estimate(f"rank.{suffix}", rank, **counts)
            results.add(f"selected.{suffix}", in_top[place])
    for model in MODELS:
        name = f"domain_importance.{model}"
        for place, domain in enumerate(study.domains):
            label = f"domain_importance.{key}.{model}.{domain}"
            add(label, estimates[name][place], halves[name][:, place])
    for choice in ("filter", "short_form"):
        for item, share in zip(items, halves[f"selected.{choice}"].mean(axis=0), strict=True):
            results.add(f"selected.{key}.{choice}.{item}", share)

    X, outcome, _, _ = question.data
    for item, area in zip(items, auc(X.T, outcome), strict=True):
        results.add(f"item_auc.{key}.{item}", area, **counts)
    chosen = choose_short_form(X, outcome, study.margin)
    results.add(f"short_form.{key}.size", len(chosen.items))
    results.add(f"short_form.{key}.direction", chosen.direction)
    results.add(f"short_form.{key}.size_in_folds", estimates["selected.short_form"].sum())
    for item in (items[place] for place in chosen.items):
        results.add(results.label(f"short_form.{key}.items", item, item), 1)


def _optimism(results: Results, key: str, paper: Findings) -> None:
    for model in (*MODELS, "unpruned_tree"):
        claimed = float(paper.measures[f"auc.{model}"])
        results.add(f"paper_protocol.auc.{key}.{model}", claimed)
        results.add(f"optimism.{key}.{model}", claimed - results.value(f"auc.{key}.{model}"))


def _predictions(question: Question, splits: Sequence[Findings]) -> list[pl.DataFrame]:
    rows = question.rows.select(
        "participant_id",
        cohort=pl.lit(question.cohort),
        target=pl.lit(question.target),
        date="date",
        observed=pl.col(question.target).cast(pl.Int64),
    )
    return [
        rows.with_columns(
            repeat=pl.lit(repeat, pl.Int64), fold=split.fold, model=pl.lit(model), score=scores
        ).drop_nans("score")
        for repeat, split in enumerate(splits)
        for model, scores in split.scores.items()
    ]
