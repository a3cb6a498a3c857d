"""The report's account of who was studied."""

import math
from functools import partial

from prodromal.pipelines.report import figures
from prodromal.pipelines.report.numbers import (
    NOT_ESTIMATED,
    count,
    interval,
    listed,
    number,
    percent,
    span,
)
from prodromal.pipelines.report.page import Figure, Page, Table
from prodromal.pipelines.studies.results import SMALLEST_GROUP
from prodromal.pipelines.studies.survival.report.evidence import Evidence

FOLLOW_UP = "Follow-up, years, median (IQR)"
SUMMARY_NOTE = (
    "Mean (SD), or n (%) of those with a value. Follow-up runs to the event or censoring. "
    f"Nothing is summarised over fewer than {SMALLEST_GROUP} people."
)


def participants(page: Page, evidence: Evidence) -> None:
    results, value = evidence.results, evidence.results.value
    steps = evidence.flow
    flow = page.section("Supplement", "Flow of participants").show(
        Figure(
            "flow",
            "Flow of participants.",
            partial(figures.flow, steps, f"{count(value('cohort.events'))} events"),
            note="Each person is counted under the first criterion that excludes them.",
        )
    )
    section = page.section("Results", "Participants")
    table = section.show(_characteristics(evidence))
    diagnoses = [
        f"{count(value(key))} {label.replace('Dementia', 'dementia')}"
        for key, label in results.members("cohort.events_by_diagnosis")
    ]
    unseen = value("cohort.no_follow_up")
    sites = evidence.optional("cohort.sites") or 0
    medians = [
        f"{number(median.estimate, 1)} years to {end} (IQR {span(median, 1)})"
        for name, end in {"event": "the event", "censoring": "censoring"}.items()
        if (median := results.get(f"cohort.years_to_{name}.median"))
    ]
    section.say(
        f"Of {count(steps[0][2])} people in the warehouse, {count(value('cohort.participants'))} "
        + (f"from {count(sites)} sites " if sites > 1 else "")
        + f"entered the analysis ({flow}; {table}).",
        f"Over {count(value('cohort.person_years'))} person-years, {count(value('cohort.events'))} "
        f"{'developed' if evidence.study.cohort.is_own else 'were diagnosed with'} "
        + evidence.outcome
        + (f" ({listed(diagnoses)})." if len(diagnoses) > 1 else "."),
        f"The median time was {listed(medians)}." if medians else "",
        f"Of those censored, {count(unseen)} had no follow-up at all." if unseen else "",
        recorded_late(evidence, "cohort"),
    )
    for position, name in enumerate(dict.fromkeys(evidence.study.by_availability), start=1):
        if (key := f"by_availability.{name}") not in results.skipped:
            noun = evidence.noun(name)
            page.section("Supplement", f"Who had {noun} measured").show(
                by_availability(evidence, key, f"by_availability_{position}", noun)
            )


def recorded_late(evidence: Evidence, prefix: str) -> str:
    """A sentence on the traits that were hidden for coming too late, if any were."""
    each = [
        f"{count(evidence.results.value(key))} of {evidence.noun(name)}"
        for key, name in evidence.results.members(f"{prefix}.recorded_late")
    ]
    if not each:
        return ""
    day = "end of the measurement window" if evidence.study.cohort.paper else "start of follow-up"
    return (
        f"Values that had not been recorded by the {day} count as missing in every analysis, since "
        f"having one tells of the future: {listed(each)}."
    )


def by_availability(evidence: Evidence, prefix: str, name: str, block: str) -> Table:
    groups = [f"{prefix}.measured", f"{prefix}.unmeasured"]
    results = evidence.results
    rows = [
        ["Participants", *(count(results.value(f"{g}.participants")) for g in groups)],
        ["Events", *(count(results.value(f"{g}.events")) for g in groups)],
        [FOLLOW_UP, *(interval(results.get(f"{g}.follow_up_years.median"), 1) for g in groups)],
    ]
    rows = [[*row, "", ""] for row in rows]
    for variable in evidence.study.described:
        keys = [f"{group}.characteristic.{variable}" for group in groups]
        if not any(evidence.optional(f"{key}.recorded") for key in keys):
            continue
        both = [summaries(evidence, key, variable) for key in keys]
        missing = [percent(results[f"{key}.missing_share"].estimate) for key in keys]
        for label in both[0] | both[1]:
            rows.append([label, *(found.get(label, NOT_ESTIMATED) for found in both), *missing])
            missing = ["", ""]
    header = ["Characteristic", "Measured", "Others", "Missing (measured)", "Missing (others)"]
    return Table(name, f"Characteristics by availability of {block}.", header, rows, SUMMARY_NOTE)


def _characteristics(evidence: Evidence) -> Table:
    results, rows = evidence.results, []
    for variable in evidence.study.described:
        key = f"cohort.characteristic.{variable}"
        recorded = count(results.value(f"{key}.recorded"))
        missing = percent(results[f"{key}.missing_share"].estimate)
        cells = summaries(evidence, key, variable) or {evidence.label(variable): NOT_ESTIMATED}
        for label, summary in cells.items():
            rows.append([label, recorded, summary, missing])
            recorded = missing = ""
    if follow_up := results.get("cohort.follow_up_years.median"):
        rows.append([FOLLOW_UP, count(follow_up.n), interval(follow_up, 1), ""])
    return Table(
        "characteristics",
        "Characteristics of the cohort, and missing values.",
        ["Characteristic", "N", "Summary", "Missing"],
        rows,
        SUMMARY_NOTE,
    )


def summaries(evidence: Evidence, key: str, variable: str) -> dict[str, str]:
    """The table rows of one characteristic: a mean, a count, or a count for each level."""
    results, name = evidence.results, evidence.term(variable)
    if mean := results.get(f"{key}.mean"):
        sd = results[f"{key}.sd"].estimate
        # The SD gets at least two significant digits, whatever the unit.
        digits = (
            0 if sd >= 100 else max(1, 1 - math.floor(math.log10(sd or abs(mean.estimate) or 1)))
        )
        return {evidence.label(variable): f"{number(mean.estimate, digits)} ({number(sd, digits)})"}
    counted = {key: name} if f"{key}.count" in results else {}
    counted |= {at: f"{name}: {level}" for at, level in results.members(f"{key}.level")}
    return {label: counted_share(evidence, at) for at, label in counted.items()}


def counted_share(evidence: Evidence, key: str) -> str:
    share = evidence.results[f"{key}.share"].estimate
    return f"{count(evidence.results.value(f'{key}.count'))} ({percent(share)})"
