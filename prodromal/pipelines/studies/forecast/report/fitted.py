"""The transformer against its rivals, and what the fitted models look like."""

from functools import partial

from prodromal.models.forecast.names import MODELS
from prodromal.pipelines.report.numbers import count, interval, number
from prodromal.pipelines.report.page import Figure, Page, Section, Table
from prodromal.pipelines.studies.forecast.report import plots
from prodromal.pipelines.studies.forecast.report.evidence import (
    GAIN,
    LIMITS,
    Evidence,
    as_percent,
)
from prodromal.pipelines.studies.results import Results


def transformer(page: Page, evidence: Evidence) -> None:
    if "gap_transformer" not in evidence.models:
        return
    section = page.section("Results", "The gap-aware transformer")
    _rivals(section, evidence)
    _penalties(section, evidence.results)


def _rivals(section: Section, evidence: Evidence) -> None:
    results = evidence.results
    rivals = [name for name in evidence.models if name != "gap_transformer"]
    rows = [
        [
            MODELS[rival],
            evidence.gain("", "gap_transformer", rival),
            interval(results.get(f"r.gap_transformer-{rival}")),
            as_percent(results.get(f"r_gain.gap_transformer-{rival}")),
        ]
        for rival in rivals
    ]
    if "published.gain.gap_transformer-lmm" in results:
        published = (
            results.get(f"published.{k}.gap_transformer-lmm") for k in ("gain", "r", "r_gain")
        )
        rows.append(["Mixed model, as published for CDR-SB", *map(as_percent, published)])
    if rows:
        header = ["Against", "Gain", "Difference in correlation", "Relative to that correlation"]
        caption = "The transformer against the other models."
        table = section.show(Table("transformer", caption, header, rows, f"{GAIN} {LIMITS}"))
        section.say(
            f"{table} gives the paired comparisons. A positive figure favours the transformer."
        )


def _penalties(section: Section, results: Results) -> None:
    rows = [
        [label, number(results.value(f"{key}.initial")), interval(results[f"{key}.median"])]
        for key, label in results.members("gap_penalty")
    ]
    note = "A penalty of 0.69 halves the attention between two tokens for each year between them."
    header = ["Head", "Before training", "Learnt, median (IQR) of the fits"]
    table = section.show(
        Table("gap_penalties", "Time-gap penalties, per year.", header, rows, note)
    )
    section.say(
        f"{table} gives the penalties. One that stayed near its start says little about the data."
    )


def fitted_models(page: Page, evidence: Evidence) -> None:
    results, value = evidence.results, evidence.results.value
    section = page.section("Supplement", "The fitted models")
    if "gap_transformer" in evidence.models:
        section.show(
            Figure("overview", "The gap-aware transformer.", partial(plots.overview, evidence))
        )
    if rows := [[label, number(value(key), 2)] for key, label in results.members("weight")]:
        caption = "The ensemble's weights, averaged over the splits."
        section.show(Table("weights", caption, ["Member", "Weight"], rows))
    if rows := [
        [label, number(value(f"{key}.epochs"), 1)] for key, label in results.members("network")
    ]:
        caption = "The epoch at which each network did best on its validation participants."
        note = "At epoch 0 the gap-aware transformer is its reference."
        section.show(Table("epochs", caption, ["Network", "Mean epoch"], rows, note))
    if "lmm.group_variance" in results:
        section.say(
            "The variance of the mixed model's intercepts averaged "
            f"{evidence.shown('lmm.group_variance', 2)}, and was zero in "
            f"{count(value('lmm.splits_at_zero'))} of {evidence.study.seeds} splits."
        )
    if rows := [[label, count(value(key))] for key, label in results.members("lmm.chosen")]:
        caption = "The fixed effects that BIC chose for the mixed model."
        section.show(Table("fixed_effects", caption, ["Term", "Splits"], rows))
