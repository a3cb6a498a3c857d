"""What an item study reports without a model: who is left out, correlations and the cut-off."""

from itertools import combinations

import numpy as np
import polars as pl
from scipy.stats import binomtest, fisher_exact

from prodromal.pipelines.studies.items.cohort import Cohort, item_list
from prodromal.pipelines.studies.items.settings import DEFAULT_DAYS, ItemsStudy
from prodromal.pipelines.studies.job import Job
from prodromal.pipelines.studies.results import SMALLEST_GROUP, Results
from prodromal.stats.association import correlations, redundant_items
from prodromal.stats.errors import NotEstimableError

LEVEL = 0.05


def flow(results: Results, name: str, cohort: Cohort) -> None:
    for position, step in enumerate(cohort.flow):
        key = results.label(f"flow.{name}", position, step.criterion)
        for column in step._fields[1:]:
            results.add(f"{key}.{column}", getattr(step, column))
        if step.criterion.startswith("Reversion"):
            results.add(f"cohort.{name}.reversions", step.assessments_excluded)
    results.add(f"cohort.{name}.participants", cohort.rows["participant_id"].n_unique())
    results.add(f"cohort.{name}.assessments", cohort.rows.height)
    if not cohort.rows["unit"].equals(cohort.rows["participant_id"]):
        results.add(f"cohort.{name}.households", cohort.rows["unit"].n_unique())


def incomplete(results: Results, key: str, cohort: Cohort, target: str, seed: int) -> None:
    """The shares that lack an item, with and without the outcome, if they clearly differ.

    Fisher's test needs independent rows, so each person or household gives one, at random. It is
    a case if they have any.
    """
    rows = cohort.eligible.drop_nulls(target)
    shuffled = rows[np.random.default_rng(seed).permutation(rows.height)]
    chosen = shuffled.sort(target, maintain_order=True).unique("unit", keep="last")
    groups = [chosen.filter(pl.col(target) == outcome)["incomplete"] for outcome in (1, 0)]
    if min(map(len, groups)) < SMALLEST_GROUP:
        return
    p = fisher_exact([[group.sum(), (~group).sum()] for group in groups]).pvalue
    if p < LEVEL:
        _add_share(results, f"incomplete.{key}.cases", groups[0])
        _add_share(results, f"incomplete.{key}.others", groups[1])
        results.add(f"incomplete.{key}.p", p)


def _add_share(results: Results, key: str, flags: pl.Series) -> None:
    events, people = int(flags.sum()), len(flags)
    low, high = binomtest(events, people).proportion_ci(method="wilson")
    results.add(key, events / people, low, high, n=people, events=events)


def redundancy(results: Results, study: ItemsStudy, name: str, cohort: Cohort) -> None:
    """The correlations and the filter on all of a cohort's real rows. No model uses these."""
    if (people := cohort.rows["participant_id"].n_unique()) < SMALLEST_GROUP:
        raise NotEstimableError(
            f"It needs {SMALLEST_GROUP} participants, and the cohort has {people}."
        )
    items, r = list(study.items), correlations(cohort.scores.to_numpy())
    for first, second in combinations(range(len(items)), 2):
        if not np.isnan(r[first, second]):
            key = f"correlation.{name}.{items[first]}.{items[second]}"
            results.add(key, r[first, second], n=cohort.rows.height)
    dropped = redundant_items(r, study.redundancy)
    results.add(f"filter.{name}.kept", len(items) - len(dropped))
    for item, partner in dropped:
        key = results.label(f"filter.{name}.dropped", items[item], items[partner])
        results.add(key, r[item, partner], n=cohort.rows.height)


def cut_off(results: Results, study: ItemsStudy, job: Job, rescored: list[str]) -> None:
    """Everyone's first complete assessment in each group, so that no share counts anyone twice."""
    if absent := [item for item in study.items if item.lower() not in job.release.labels]:
        raise NotEstimableError(f"It needs every item as a variable, and {absent[0]} is not one.")
    if rescored:
        raise NotEstimableError(
            f"It sums the warehouse's variables, but a cohort's own SQL scores {rescored[0]}."
        )
    if study.needs and {*study.needs} != {item.lower() for item in study.items}:
        raise NotEstimableError("It belongs to the items under needs, and this study has others.")
    assessed = job.connection.sql(
        "select participant_id, diagnosis, total "
        f"from item_assessments({item_list(job, study)}, {DEFAULT_DAYS['diagnosis_days']}) "
        "where total is not null and diagnosis is not null order by date"
    ).pl()
    total, diagnosis = pl.col("total"), pl.col("diagnosis")
    positive = total <= study.cut_off if study.lower_is_worse else total >= study.cut_off
    for key, group, is_right in (
        ("sensitivity", diagnosis == "Dementia", positive),
        ("specificity", diagnosis != "Dementia", ~positive),
        ("specificity_cn", diagnosis == "CN", ~positive),
        ("specificity_mci", diagnosis == "MCI", ~positive),
    ):
        first = assessed.filter(group).unique("participant_id", keep="first")
        if first.height >= SMALLEST_GROUP:
            _add_share(results, f"cut_off.{key}", first.select(is_right).to_series())
        elif key in ("sensitivity", "specificity"):
            raise NotEstimableError(
                f"It needs {SMALLEST_GROUP} participants assessed with dementia and as many "
                f"without. One group has {first.height}."
            )
