"""Who is in the study, and how much they changed."""

from functools import partial

from prodromal.pipelines.report import figures
from prodromal.pipelines.report.numbers import NOT_ESTIMATED, count, number, percent, span
from prodromal.pipelines.report.page import Figure, Page, Table
from prodromal.pipelines.studies.forecast.report import plots
from prodromal.pipelines.studies.forecast.report.evidence import (
    Evidence,
    digits_for,
)

ADNI_FIRST = (
    "A first anchor is often a screening visit, which comes before the baseline tests and scans. "
    "Those are not known at it."
)


def participants(page: Page, evidence: Evidence) -> None:
    results, value = evidence.results, evidence.results.value
    steps = results.flow()
    anchors = f"{count(value('cohort.anchors'))} anchors"
    flow = page.section("Supplement", "Flow of participants").show(
        Figure("flow", "Flow of participants.", partial(figures.flow, steps, anchors))
    )
    section = page.section("Results", "Participants")
    table = section.show(_characteristics(evidence))
    figure = section.show(
        Figure(
            "change",
            f"Distribution of the {evidence.horizon} change.",
            partial(plots.distribution, evidence),
            "The dashed line is the mean. The outermost bars also hold all that lies beyond them.",
        )
    )
    values, years = (results[f"cohort.history_{name}.median"] for name in ("values", "years"))
    months = results.get("cohort.months_to_outcome.median")
    section.say(
        f"Of {count(steps[0][2])} people in the warehouse, {count(value('cohort.participants'))} "
        f"gave {anchors} with an outcome ({flow}; {table}; {figure}). Another "
        f"{count(value('cohort.anchors_without_outcome'))} anchors had none.",
        f"The median history held {count(values.estimate)} values (IQR {span(values, 0)}) over "
        f"{number(years.estimate, 1)} years (IQR {span(years, 1)}).",
        f"The assessment nearest the horizon came a median of {number(months.estimate, 1)} months "
        f"after its anchor (IQR {span(months, 1)})."
        if months
        else "",
        f"The paper had {count(value('published.cohort.anchors'))} anchors of CDR-SB from "
        f"{count(value('published.cohort.participants'))} participants."
        if all(f"published.cohort.{name}" in results for name in ("anchors", "participants"))
        else "",
    )


def _characteristics(evidence: Evidence) -> Table:
    results, rows = evidence.results, []
    for key, name in results.members("characteristic"):
        summary = NOT_ESTIMATED
        if f"{key}.mean" in results:
            mean, sd = results.value(f"{key}.mean"), results.value(f"{key}.sd")
            digits = max(digits_for(sd) - 1, 0)
            summary = (
                percent(mean)
                if name == "female"
                else f"{number(mean, digits)} ({number(sd, digits)})"
            )
        rows.append([evidence.label(name), count(results.value(f"{key}.recorded")), summary])
    caption = "The latest values known at each participant's first anchor with an outcome."
    note = ADNI_FIRST if evidence.release.source == "adni" else ""
    return Table("characteristics", caption, ["Characteristic", "N", "Mean (SD)"], rows, note)
