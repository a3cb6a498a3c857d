"""Who is in a forecast's cohort, and what the fitted models look like."""

from collections import Counter

import numpy as np
from duckdb import DuckDBPyConnection

from prodromal.models.forecast.names import MODELS, NETWORKS
from prodromal.models.forecast.tabular import Fit
from prodromal.pipelines.studies.forecast.cohort import Cohort
from prodromal.pipelines.studies.forecast.settings import DAYS_IN_A_MONTH, TRAITS, ForecastStudy
from prodromal.pipelines.studies.forecast.splits import Split
from prodromal.pipelines.studies.results import SMALLEST_GROUP, Results
from prodromal.stats.inputs import Floats, Integers

BINS = 30


def flow(
    connection: DuckDBPyConnection, study: ForecastStudy, cohort: Cohort
) -> list[tuple[str, int]]:
    """Each step's criterion, and the participants who are left after it."""
    query = "select (select count(*) from participants), count(distinct participant_id) "
    query += "from measurements where variable = ?"
    [(everyone, assessed)] = connection.sql(query, params=[study.target]).fetchall()
    people = cohort.anchors["person"]
    followed = people.filter(cohort.anchors["change"].is_not_null()).n_unique()
    at_stage = [(f"No assessment at a diagnosis of {study.anchor_diagnosis}", people.n_unique())]
    return [
        ("In the warehouse", everyone),
        (f"No assessment of {study.labels.get(study.target, study.target)}", assessed),
        *(at_stage if study.anchor_diagnosis != "any" else []),
        ("No outcome after any anchor", followed),
    ]


def describe_cohort(results: Results, everyone: Cohort, steps: list[tuple[str, int]]) -> None:
    for step, (criterion, remaining) in enumerate(steps):
        results.add_step(step, criterion, steps[max(step - 1, 0)][1] - remaining, remaining)
    cohort = everyone.take(~np.isnan(everyone.column("change")))
    person, change, histories = cohort.column("person"), cohort.column("change"), cohort.histories
    firsts = np.unique(person, return_index=True)[1]
    results.add("cohort.participants", n := len(firsts))
    results.add("cohort.anchors", len(change), n=n)
    results.add("cohort.anchors_without_outcome", len(everyone.histories) - len(change))
    results.add("cohort.change.mean", change.mean(), n=n)
    results.add("cohort.change.sd", change.std(ddof=1), n=n)
    months = cohort.column("outcome_offset_days") / DAYS_IN_A_MONTH
    results.add_median("cohort.months_to_outcome.median", months[~np.isnan(months)])
    results.add_median("cohort.history_values.median", histories.lengths)
    results.add_median(
        "cohort.history_years.median", np.nanmax(histories.summary("years_known"), 1)
    )
    _describe_inputs(results, cohort, firsts)
    _histogram(results, change)


def _describe_inputs(results: Results, cohort: Cohort, firsts: Integers) -> None:
    """Each input at the anchors `firsts`, and those that nobody has or that never change."""
    histories = cohort.histories
    for name, values in zip((*TRAITS, *cohort.variables), histories.table("latest").T, strict=True):
        key, at_first = results.label("characteristic", name, name), values[firsts]
        known = at_first[~np.isnan(at_first)]
        results.add(f"{key}.recorded", len(known), n=len(firsts))
        if len(known) >= SMALLEST_GROUP:
            results.add(f"{key}.mean", known.mean(), n=len(known))
            results.add(f"{key}.sd", known.std(ddof=1), n=len(known))
        if np.isnan(values).all():
            results.label("never_measured", name, name)
    repeated = histories.summary("count") > 1
    still = histories.summary("lowest") == histories.summary("highest")
    for position, name in enumerate(cohort.variables):
        if repeated[:, position].any() and still[repeated[:, position], position].all():
            results.label("never_changing", name, name)


def _histogram(results: Results, change: Floats) -> None:
    """The outermost bins also hold everything beyond them, so that no individual stands out."""
    ordered, values = np.sort(change), np.unique((change / change.std()).round(9)) * change.std()
    low, high = ordered[SMALLEST_GROUP - 1], ordered[-SMALLEST_GROUP]
    # A whole number of the scale's steps, or alternate bins would hold more of its values.
    step = np.diff(values).min() if len(values) > 1 else 1.0
    width = step * max(np.ceil((high - low) / BINS / step), 1)
    counts = np.bincount(((change.clip(low, high) - low + step / 2) // width).astype(np.int64))
    results.add("histogram.width", width)
    for number, count in enumerate(counts):
        key = results.label("histogram.bin", number, "")
        results.add(f"{key}.from", low - step / 2 + number * width)
        results.add(f"{key}.anchors", count)


def describe_models(results: Results, splits: list[Split], variables: list[str]) -> None:
    """Averages over the splits of the ensemble's weights, the mixed model and the networks."""
    for model in splits[0].finish["weights"]:
        weights = [split.finish["weights"][model] for split in splits]
        results.add(results.label("weight", model, MODELS[model]), float(np.mean(weights)))
    fits = {name: [f for split in splits for f in split.fits[name]] for name in splits[0].fits}
    for model in (name for name in fits if name in NETWORKS):
        key = results.label("network", model, MODELS[model])
        results.add(f"{key}.epochs", float(np.mean([fit["epochs"] for fit in fits[model]])))
    if "gap_transformer" in fits:
        _describe_penalties(results, fits["gap_transformer"])
    if "lmm" in fits:
        _describe_mixed(results, fits["lmm"], [*TRAITS, *variables])


def _describe_penalties(results: Results, fits: list[Fit]) -> None:
    penalties = np.array([fit["penalties"] for fit in fits])
    for layer, head in np.ndindex(penalties.shape[1:]):
        label = f"Layer {layer + 1}, head {head + 1}"
        key = results.label("gap_penalty", f"{layer + 1}_{head + 1}", label)
        results.add(f"{key}.median", *np.quantile(penalties[:, layer, head], [0.5, 0.25, 0.75]))
        results.add(f"{key}.initial", fits[0]["first_penalties"][layer][head])


def _describe_mixed(results: Results, fits: list[Fit], names: list[str]) -> None:
    results.add("lmm.group_variance", float(np.mean([fit["group_variance"] for fit in fits])))
    results.add("lmm.splits_at_zero", sum(fit["group_variance"] == 0 for fit in fits))
    chosen: Counter[str] = Counter()
    for fit in fits:
        terms = [*names, *(f"{names[column]} missing" for column in fit["coding"]["indicators"])]
        chosen.update(terms[column] for column in np.flatnonzero(fit["coefficients"]))
    for term, splits in chosen.most_common():
        results.add(results.label("lmm.chosen", term.replace(" ", "."), term), splits)
