"""The report's account of one observation-process audit."""

from functools import partial

from prodromal.pipelines.report import figures
from prodromal.pipelines.report.figures import Forest
from prodromal.pipelines.report.numbers import (
    capitalised,
    count,
    extent,
    interval,
    listed,
    number,
    p_phrase,
    percent,
    with_ci,
)
from prodromal.pipelines.report.page import Figure, Page, Section, Table
from prodromal.pipelines.studies.survival.report import plots
from prodromal.pipelines.studies.survival.report.conclusion import Conclusion, conclude
from prodromal.pipelines.studies.survival.report.evidence import Evidence
from prodromal.pipelines.studies.survival.report.participants import (
    FOLLOW_UP,
    by_availability,
    counted_share,
)
from prodromal.pipelines.studies.survival.words import GAINS


def conclusion(evidence: Evidence, name: str) -> Conclusion:
    negligible = evidence.study.audit[name].negligible
    return conclude(evidence.results, f"audit.{name}", evidence.block(name), negligible)


def audit(page: Page, evidence: Evidence, name: str) -> None:
    key, block, results = f"audit.{name}", evidence.block(name), evidence.results
    section = page.section("Results", f"Audit of {block}: value or availability?")
    if key in results.skipped:
        section.say(results.reason(key))
        return
    details = page.section("Supplement", f"Audit of {block}: details")
    _gains(section, details, evidence, name)
    section.say(
        _follow_up(section, evidence, name),
        _era(details, evidence, name),
        _site(evidence, key),
        _windows(details, evidence, name),
    )


def _gains(section: Section, details: Section, evidence: Evidence, name: str) -> None:
    key, block, results = f"audit.{name}", evidence.block(name), evidence.results
    reference = evidence.audit_reference(name)
    rows = [
        (capitalised(label), results[f"{key}.{gain}"])
        for gain, label in GAINS.items()
        if f"{key}.{gain}" in results
    ]
    figure = section.show(
        Figure(
            f"audit_{name}",
            f"The gain from adding {block} to {reference}, taken apart.",
            partial(figures.forest, Forest("Part of the gain", "Difference in Harrell's C", rows)),
            "The total is the sum of availability alone and the values beyond it. Values without "
            "the indicator can still betray availability, as the unmeasured all get the median.",
        )
    )
    partly = results.value(f"{key}.partly_measured")
    verdict = conclusion(evidence, name)
    section.say(
        f"Adding {block} to {reference} changed C by {with_ci(results[f'{key}.total'])} in all "
        f"({figure}).",
        verdict.reasoning,
        f"{count(partly)} people with only part of it count as not measured." if partly else "",
        verdict.headline,
    )
    if test := results.get(f"{key}.permutation.p"):
        details.show(
            Figure(
                f"audit_{name}_permutations",
                f"The observed values of {block} beside "
                f"{count(results.value(f'{key}.permutation.shuffles'))} shuffles "
                f"({p_phrase(test.estimate)}).",
                partial(plots.permutations, results, f"{key}.permutation"),
                "Each shuffle reruns the whole nested cross-validation.",
            )
        )


def _follow_up(section: Section, evidence: Evidence, name: str) -> str:
    key, results, sentences = f"audit.{name}", evidence.results, []
    if f"{key}.people" not in results.skipped:
        table = by_availability(
            evidence, f"{key}.people", f"audit_{name}_people", evidence.block(name)
        )
        measured, others = (
            number(results.value(f"{key}.people.{side}.follow_up_years.median"), 1)
            for side in ("measured", "unmeasured")
        )
        sentences.append(
            f"Median follow-up was {measured} years among those measured and {others} among the "
            f"rest ({section.show(table)})."
        )
    if c := results.get(f"{key}.follow_up.c"):
        low, high = c.limits
        verdict = "longer" if low > 0.5 else "shorter" if high < 0.5 else "not clearly different"
        sentences.append(
            f"Allowing for events, observation of the people measured was {verdict}: "
            f"availability ranked the time to censoring with a C of {with_ci(c)}."
        )
    return " ".join(sentences)


def _association(evidence: Evidence, key: str) -> str:
    p = evidence.results[f"{key}.p"].estimate
    return f"Cramér's V {number(evidence.results.value(f'{key}.cramers_v'), 2)}, {p_phrase(p)}"


def _era(details: Section, evidence: Evidence, name: str) -> str:
    key, results = f"audit.{name}.era", evidence.results
    if key in results.skipped:
        return ""
    bands = results.members(f"{key}.band")
    rows = [
        [
            era,
            count(results.value(f"{band}.participants")),
            counted_share(evidence, band),
            count(results.value(f"{band}.events")),
            interval(results[f"{band}.follow_up_years.median"], 1),
        ]
        for band, era in bands
    ]
    header = ["Year of entry", "N", "Measured", "Events", FOLLOW_UP]
    caption = f"Availability of {evidence.block(name)} by era."
    table = details.show(Table(f"audit_{name}_era", caption, header, rows))
    shares = [results[f"{band}.share"].estimate for band, _ in bands]
    return (
        f"By era of entry, the share measured ran from {percent(min(shares))} to "
        f"{percent(max(shares))} ({_association(evidence, key)}; {table})."
    )


def _site(evidence: Evidence, audit_key: str) -> str:
    key = f"{audit_key}.site"
    if key in evidence.results.skipped:
        return ""
    low, high = evidence.results[f"{key}.share.median"].limits
    return (
        f"The middle half of sites measured {percent(low)} to {percent(high)} of their "
        f"participants ({_association(evidence, key)})."
    )


def _windows(details: Section, evidence: Evidence, name: str) -> str:
    key, results = f"audit.{name}", evidence.results
    own = int(results["cohort.window_days"].estimate)
    widths = sorted({own, *evidence.study.audit[name].windows})
    if len(widths) == 1:
        return ""
    shown = ("total", "availability", "values_beyond_availability")
    rows, found = [], []
    for days in widths:
        at = key if days == own else f"{key}.window_{days}"
        row = [f"±{count(days)}" + " (main)" * (days == own)]
        if total := results.get(f"{at}.total"):
            found.append(at)
            share = percent(results[f"{at}.measured.share"].estimate)
            row += [count(total.n), count(total.events), share]
            row += [interval(results.get(f"{at}.{gain}")) for gain in shown]
        else:
            row.append(results.reason(at))
        rows.append(row)
    table = Table(
        f"audit_{name}_windows",
        f"The gain from {evidence.block(name)} with other measurement windows.",
        ["Days", "N", "Events", "Measured", *(capitalised(GAINS[gain]) for gain in shown)],
        rows,
        "Differences in Harrell's C, with 95% intervals. The window also decides who is eligible, "
        "so the cohort is selected afresh for each row. Each row rests on one split into folds, "
        "whose luck its intervals leave out.",
    )
    ranges = [
        f"{words} by {extent(gains)}"
        for gain, words in zip(
            shown, ("in all", "through availability alone", "beyond availability"), strict=True
        )
        if (gains := [results.value(f"{at}.{gain}") for at in found if f"{at}.{gain}" in results])
    ]
    return f"Across measurement windows, C changed {listed(ranges)} ({details.show(table)})."
