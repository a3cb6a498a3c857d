"""The report's models, contrasts, sensitivity analyses and protocols."""

import re
from functools import partial
from typing import NamedTuple

from prodromal.models.survival.audit import GAINS as GAIN_SIDES
from prodromal.pipelines.report import figures
from prodromal.pipelines.report.figures import Forest
from prodromal.pipelines.report.numbers import (
    Result,
    capitalised,
    count,
    extent,
    interval,
    listed,
    number,
    with_ci,
)
from prodromal.pipelines.report.page import Figure, Page, Table
from prodromal.pipelines.studies.survival.cohort import OUTCOME_COLUMNS
from prodromal.pipelines.studies.survival.report.evidence import Evidence, versus
from prodromal.pipelines.studies.survival.report.multiplicity import multiplicity
from prodromal.pipelines.studies.survival.settings import sides
from prodromal.pipelines.studies.survival.words import GAINS, METRICS

INTERVAL_NOTE = "Intervals are 95% percentile intervals from a paired bootstrap of participants."


class Row(NamedTuple):
    """A contrast: the keys of its two C indices, of its difference and of its skips."""

    label: str
    model: str
    reference: str
    difference: str
    skips: list[str]


def discrimination(page: Page, evidence: Evidence) -> None:
    results = evidence.results
    section = page.section("Results", "Discrimination")
    table = section.show(_models(evidence))
    models = [(_titled(evidence, name), results[f"harrell.{name}"]) for name in evidence.fitted]
    panels = [Forest("Models", "Held-out Harrell's C", models, null=None)]
    if contrasts := [(versus(c), results[f"harrell.{c}"]) for c in evidence.contrasts]:
        panels.append(Forest("Paired contrasts", "Difference in C", contrasts))
    figure = section.show(
        Figure(
            "discrimination",
            "Held-out discrimination of each model"
            + (" (A), and paired contrasts between models (B)." if contrasts else "."),
            partial(figures.forest, *panels),
            INTERVAL_NOTE,
        )
    )
    each = [f"{number(results.value(f'harrell.{name}'))} for {name}" for name in evidence.fitted]
    section.say(
        f"Harrell's C on held-out participants was {listed(each)} ({table}; {figure}).",
        *(
            f"Model {' differed from '.join(sides(c))} by {with_ci(results[f'harrell.{c}'])}"
            + (f", and in Uno's C by {with_ci(uno)}." if (uno := results.get(f"uno.{c}")) else ".")
            for c in evidence.contrasts
        ),
    )


def sensitivity(page: Page, evidence: Evidence) -> None:
    study, results = evidence.study, evidence.results
    rows = [
        _row(f"{label} ({versus(contrast)})", metric, contrast, [metric, *_model_keys(contrast)])
        for contrast in study.contrasts[:1]
        for metric, label in {"harrell": "Primary contrast", "uno": "Uno's C"}.items()
    ]
    rows[1:1] = [row for name in study.audit for row in _audit_rows(evidence, name)]
    extra: list[Row] = []
    varied: list[Row] = []
    for name, settings in study.sensitivity.items():
        key, contrast = f"sensitivity.{name}", study.contrast_of(settings)
        label = settings.label or f"{name} ({versus(contrast)}){_subset(settings.where)}"
        row = _row(label, key, contrast, [key])
        (extra if settings.supplementary else rows).append(row)
        if row.difference in results and [contrast] == study.contrasts[:1]:
            varied.append(row)
    section = page.section("Results", "Sensitivity analyses")
    cited = []
    if rows:
        caption = "Sensitivity analyses of the gain in discrimination."
        cited.append(section.show(_contrasts(evidence, "sensitivity", caption, rows)))
    if extra:
        table = _contrasts(evidence, "further_sensitivity", "Further sensitivity analyses.", extra)
        cited.append(page.section("Supplement", "Further sensitivity analyses").show(table))
    if varied:
        gains = {f"“{row.label}”": results[row.difference] for row in varied}
        section.say(
            f"In the variants of {listed(cited)}, the primary contrast "
            f"({versus(study.contrasts[0])}) was {extent([g.estimate for g in gains.values()])}.",
            _where_above_zero(gains),
        )
    section.say(multiplicity(page, evidence))


def _subset(where: str | None) -> str:
    """What a reader must know of an unlabelled subset. Its SQL could name participants."""
    if where is None:
        return ""
    by_outcome = OUTCOME_COLUMNS & {*re.findall(r"\w+", where.lower())}
    return ", in a subset" + " chosen by the outcome" * bool(by_outcome)


def _where_above_zero(gains: dict[str, Result]) -> str:
    above = [label for label, gain in gains.items() if gain.limits[0] > 0]
    others = [label for label in gains if label not in above]
    if not above or not others:
        return f"Its interval {'always' if above else 'never'} lay wholly above zero."
    if len(others) < len(above):
        return f"Its interval lay wholly above zero except for {listed(others)}."
    return f"Its interval lay wholly above zero only for {listed(above)}."


def protocols(page: Page, evidence: Evidence) -> None:
    study, results = evidence.study, evidence.results
    if not evidence.other_protocols and not evidence.has_published:
        return
    columns = {f"{capitalised(study.protocol)} protocol (this report)": ""}
    columns |= {f"{capitalised(n)} protocol": f"protocol.{n}." for n in evidence.other_protocols}
    if evidence.has_published:
        columns["Published"] = "published."
    rows = [
        [label, *(count(evidence.optional(f"{prefix}cohort.{key}")) for prefix in columns.values())]
        for key, label in {"participants": "Participants", "events": "Events"}.items()
    ]
    for metric, title in METRICS.items():
        for name in (*study.main_models, *study.contrasts):
            found = [results.get(f"{prefix}{metric}.{name}") for prefix in columns.values()]
            if any(found) and (metric == "harrell" or name in study.contrasts):
                label = f"Δ {title}, {versus(name)}" if "-" in name else f"{title}, {name}"
                rows.append([label, *map(interval, found)])
    section = page.section("Results", "Protocols compared")
    note = f"{INTERVAL_NOTE} {_published_note(evidence)}"
    table = Table("protocols", "Main results by protocol.", ["Result", *columns], rows, note)
    section.say(
        f"This report follows the {study.protocol} protocol; {section.show(table)} sets its main "
        "results beside the alternatives.",
        *(protocol.description for protocol in study.protocols.values()),
    )


def _titled(evidence: Evidence, name: str) -> str:
    label = evidence.study.models[name].label
    return f"{name}: {label}" if label else name


def _models(evidence: Evidence) -> Table:
    results, rows = evidence.results, []
    for name in evidence.study.main_models:
        row = [name, evidence.contents(name)]
        if c := results.get(f"harrell.{name}"):
            row += [count(c.n), count(c.events), interval(c), interval(results.get(f"uno.{name}"))]
            row += _published_cell(evidence, f"harrell.{name}")
        else:
            row.append(results.reason(f"model.{name}"))
        rows.append(row)
    no_horizon = evidence.study.uno.tau_days is None
    header = ["Model", "Predictors", "N", "Events", "Harrell's C (95% CI)", "Uno's C (95% CI)"]
    return Table(
        "discrimination",
        "Held-out discrimination of each model.",
        header + ["Published Harrell's C"] * evidence.has_published,
        rows,
        "C is the chance that, of two people, the one diagnosed first had the higher predicted "
        "risk; a coin toss scores a half. Unless stated, a predictor with gaps brings an indicator "
        "of whether it was measured. "
        + ("With no horizon, Uno's C leans heavily on the last few events. " * no_horizon)
        + _published_note(evidence),
        text_columns=2,
    )


def _model_keys(contrast: str) -> list[str]:
    return [f"model.{name}" for name in sides(contrast)]


def _row(label: str, prefix: str, contrast: str, skips: list[str]) -> Row:
    model, reference = sides(contrast)
    return Row(label, f"{prefix}.{model}", f"{prefix}.{reference}", f"{prefix}.{contrast}", skips)


def _audit_rows(evidence: Evidence, name: str) -> list[Row]:
    key, block = f"audit.{name}", capitalised(evidence.block(name))
    return [
        Row(
            f"{block}: {GAINS[gain]}",
            f"{key}.c.{model}",
            f"{key}.c.{reference}",
            f"{key}.{gain}",
            [key, f"{key}.{gain}"],
        )
        for gain, (model, reference) in GAIN_SIDES.items()
        if gain != "total"
    ]


def _contrasts(evidence: Evidence, name: str, caption: str, contrasts: list[Row]) -> Table:
    results, rows = evidence.results, []
    published = any(evidence.published(row.difference) for row in contrasts)
    for row in contrasts:
        if gain := results.get(row.difference):
            both = (number(results.value(key)) for key in (row.reference, row.model))
            rows.append([row.label, count(gain.n), count(gain.events), *both, interval(gain)])
            rows[-1] += _published_cell(evidence, row.difference) * published
        else:
            rows.append([row.label, results.reason(*row.skips)])
    header = ["Analysis", "N", "Events", "Reference C", "Extended C", "ΔC (95% CI)"]
    note = (
        "C is Harrell's unless stated. Differences are taken before rounding, and are not adjusted "
        f"for multiplicity. {INTERVAL_NOTE} {_published_note(evidence) * published}"
    )
    return Table(name, caption, header + ["Published ΔC"] * published, rows, note)


def _published_cell(evidence: Evidence, key: str) -> list[str]:
    return [interval(evidence.published(key))] * evidence.has_published


def _published_note(evidence: Evidence) -> str:
    if not evidence.study.published or not evidence.has_published:
        return ""
    return f"Published figures are quoted, not computed here: {evidence.study.published.citation}"
