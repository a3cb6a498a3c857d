"""The report's account of who was studied, how the items correlate, and the total's cut-off."""

from functools import partial

from prodromal.pipelines.report import figures
from prodromal.pipelines.report.numbers import Result, count, listed, number, percent
from prodromal.pipelines.report.page import Figure, Page, Table
from prodromal.pipelines.studies.items.report import plots
from prodromal.pipelines.studies.items.report.evidence import Evidence
from prodromal.pipelines.studies.items.words import cohort_name

_FLOW = {
    "excluded": "Participants out",
    "remaining": "Participants left",
    "assessments_excluded": "Assessments out",
    "assessments_remaining": "Assessments left",
}
_SHARES = {
    "sensitivity": "Sensitivity, in dementia",
    "specificity": "Specificity, without dementia",
    "specificity_cn": "Specificity, in CN",
    "specificity_mci": "Specificity, in MCI",
}


def participants(page: Page, evidence: Evidence) -> None:
    results, value = evidence.results, evidence.results.value
    section, flows = page.section("Results", "Participants"), page.section("Supplement", "Flow")
    for name in evidence.study.cohorts:
        title, steps = cohort_name(evidence.study, name), results.members(f"flow.{name}")
        assessments = f"{count(value(f'cohort.{name}.assessments'))} assessments"
        drawn = results.flow(f"flow.{name}")
        rows = [[text, *(count(value(f"{key}.{c}")) for c in _FLOW)] for key, text in steps]
        caption, note = f"Flow, {title}.", "A participant is out at the step that takes their last "
        draw = partial(figures.flow, drawn, assessments)
        cited = [
            flows.show(Figure(f"flow-{name}", caption, draw, f"{note}assessment.")),
            flows.show(Table(f"flow-{name}", caption, ["Step", *_FLOW.values()], rows)),
        ]
        reversions = results.get(f"cohort.{name}.reversions")
        people, visits = (
            results.get(f"published.cohort.{name}.{what}")
            for what in ("participants", "assessments")
        )
        section.say(
            f"{title}: {count(value(f'cohort.{name}.participants'))} participants gave "
            f"{assessments} ({'; '.join(cited)}).",
            f"Assessments left out as reversions: {count(reversions.estimate)}."
            if reversions
            else "",
            f"As published, for those who progressed: {count(people.estimate)} participants and "
            f"{count(visits.estimate)} assessments."
            if people and visits
            else "",
        )
    rows = []
    for question in evidence.planned:
        cases = results[f"outcome.{question.key}.cases"]
        assessed = value(f"outcome.{question.key}.assessments")
        rows.append([question.name, *map(count, (cases.n, cases.events, assessed, cases.estimate))])
    header = ["Analysis", "Participants", "With the outcome", "Assessments", "Cases"]
    note = "A case is an assessment that has the outcome."
    section.show(Table("outcomes", "Participants and outcomes.", header, rows, note))


def correlations(page: Page, evidence: Evidence) -> None:
    study, items = evidence.study, evidence.ordered_items
    section, labels = page.section("Results", "Correlation"), [*map(evidence.label, items)]
    sizes = {domain: len(members) for domain, members in study.domains.items()}
    for name in study.cohorts:
        if f"correlation.{name}" in evidence.results.skipped:
            continue
        r = [[evidence.correlation(name, row, column) for column in items] for row in items]
        figure = Figure(
            f"correlation-{name}",
            f"Pearson's r between items, {cohort_name(study, name)}.",
            partial(plots.heat_map, r, labels, sizes, study.redundancy),
            "Before any oversampling, ordered by domain. Blue is positive and red negative. "
            f"Bold is above {number(study.redundancy, 2)}. A wholly grey row never varies.",
        )
        section.say(f"{redundancy(evidence, name)[:-1]} ({section.show(figure)}).")


def redundancy(evidence: Evidence, name: str) -> str:
    value = evidence.results.value
    dropped = [
        f"{evidence.label(key.rpartition('.')[2])} (r = {number(value(key), 2)} with "
        f"{evidence.label(partner)})"
        for key, partner in evidence.results.members(f"filter.{name}.dropped")
    ]
    found = f"the filter drops {listed(dropped)}"
    if not dropped:
        found = f"no two items correlate above {number(evidence.study.redundancy, 2)}"
    return f"In {cohort_name(evidence.study, name)}, {found}."


def share(result: Result) -> str:
    low, high = map(percent, result.limits)
    return f"{percent(result.estimate)} ({low} to {high})"


def threshold(evidence: Evidence) -> str:
    side = "less" if evidence.study.lower_is_worse else "more"
    return f"a total of {evidence.study.cut_off:g} or {side}"


def cut_off(page: Page, evidence: Evidence) -> None:
    results = evidence.results
    if "cut_off.sensitivity" not in results:
        return
    rows = [
        [label, count(found.n), share(found)]
        for key, label in _SHARES.items()
        if (found := results.get(f"cut_off.{key}"))
    ]
    header = ["Measure", "Participants", "Estimate (95% CI)"]
    section = page.section("Results", "The total's cut-off")
    cited = section.show(Table("cut_off", f"Dementia by {threshold(evidence)}.", header, rows))
    quoted = [
        f"a {key} of {percent(found.estimate)}"
        for key in ("sensitivity", "specificity")
        if (found := results.get(f"published.cut_off.{key}"))
    ]
    section.say(
        f"{cited} covers everyone in the warehouse, and not only the cohorts. Specificity depends "
        "on who is compared with dementia, so it is also given by diagnosis.",
        f"The paper quotes {listed(quoted)} from earlier work." if quoted else "",
    )
