"""The report's further validation: refitting, subgroups, groups left out and other warehouses."""

import re

from prodromal.pipelines.report.numbers import NOT_ESTIMATED, capitalised, count, interval, with_ci
from prodromal.pipelines.report.page import Page, Table
from prodromal.pipelines.studies.survival.report import risks
from prodromal.pipelines.studies.survival.report.discrimination import INTERVAL_NOTE
from prodromal.pipelines.studies.survival.report.evidence import Evidence, versus
from prodromal.pipelines.studies.survival.report.participants import (
    SUMMARY_NOTE,
    recorded_late,
    summaries,
)
from prodromal.pipelines.studies.survival.settings import sides
from prodromal.pipelines.studies.survival.words import METRICS, WITHOUT_INDICATORS

MEASURES = {**METRICS, "auc": "AUC", "brier": "Brier score"}


def externals(evidence: Evidence) -> list[str]:
    """The other warehouses on which the models were judged."""
    return [n for n in evidence.study.external if f"external.{n}" not in evidence.results.skipped]


def refitted(evidence: Evidence, contrast: str) -> str:
    gain = evidence.results.get(f"refit.harrell.{contrast}")
    return f"With the models refitted in every resample, it was {with_ci(gain)}." if gain else ""


def findings(evidence: Evidence) -> list[tuple[str, str]]:
    leads = {f"leave_out.{c}": f"Leaving out each {evidence.noun(c)}," for c in _left(evidence)}
    leads |= {f"external.{n}": f"In {_name(evidence, n)}," for n in externals(evidence)}
    return [(lead, _outcome(evidence, key)) for key, lead in leads.items()]


def sections(page: Page, evidence: Evidence) -> None:
    _refit(page, evidence)
    for column in _left(evidence):
        _leave_out(page, evidence, column)
    for name in evidence.study.external:
        _external(page, evidence, name)
    _subgroups(page, evidence)
    _without_indicators(page, evidence)


def methods(evidence: Evidence) -> list[str]:
    study, sentences = evidence.study, []
    if evidence.results.members("refit"):
        sentences.append(
            f"A second bootstrap reran the whole nested cross-validation on each of "
            f"{count(study.validation.refit_replicates)} resamples, with new folds that kept a "
            "person's copies together, and estimated the censoring curve afresh."
        )
    sentences += [
        f"Each {evidence.noun(column)} was predicted by models imputed, tuned and fitted "
        "without it; very small ones were left out together."
        for column in _left(evidence)
    ]
    sentences += [
        f"The models fitted to the whole cohort were applied unchanged to {_name(evidence, name)} "
        f"(release {study.external[name].release}), under the same cohort definition."
        for name in externals(evidence)
    ]
    if study.subgroups:
        sentences.append("Subgroups were judged on the held-out predictions, without refitting.")
    return sentences


def checklist_answers(page: Page, evidence: Evidence) -> dict[str, str]:
    answers: dict[str, str] = {}
    if left := _left(evidence):
        cited = "; ".join(page.cite(f"leave_out_{column}") for column in left)
        groups = " and each ".join(evidence.noun(column) for column in left)
        answers |= {"12d": f"Each {groups} was left out in turn.", "23b": f"{cited}."}
    if names := externals(evidence):
        cited = "; ".join(page.cite(f"external_{name}_people") for name in names)
        answers["16"] = (
            "The cohort definition was the same in every warehouse. The authors should describe "
            "how their settings and measurements differ."
        )
        answers["20c"] = f"{cited}."
    if evidence.study.subgroups:
        answers["14"] = f"Discrimination by subgroup is in {page.cite('subgroups')}."
    return answers


def models_table(evidence: Evidence, key: str, caption: str) -> Table:
    """Both C indices of each main model and contrast, as recorded under `key`."""
    study, results, rows = evidence.study, evidence.results, []
    for name in (*study.main_models, *study.contrasts):
        if c := results.get(f"{key}.harrell.{name}"):
            figures = [interval(c), interval(results.get(f"{key}.uno.{name}"))]
            rows.append([_row_name(name), count(c.n), count(c.events), *figures])
        elif f"{key}.model.{name}" in results.skipped:
            rows.append([name, results.reason(f"{key}.model.{name}")])
    header = ["Model", "N", "Events", "Harrell's C (95% CI)", "Uno's C (95% CI)"]
    return Table(key.replace(".", "_"), caption, header, rows, INTERVAL_NOTE)


def _left(evidence: Evidence) -> list[str]:
    columns = dict.fromkeys(evidence.study.validation.leave_out)
    return [column for column in columns if f"leave_out.{column}.groups" in evidence.results]


def _name(evidence: Evidence, external: str) -> str:
    return evidence.study.external[external].label or f"the warehouse “{external}”"


def _row_name(name: str) -> str:
    return f"Δ {versus(name)}" if "-" in name else name


def _featured(evidence: Evidence) -> list[str]:
    """The primary contrast after its two models, or else the last model."""
    for contrast in evidence.contrasts[:1]:
        return [*reversed(sides(contrast)), contrast]
    return evidence.fitted[-1:]


def _outcome(evidence: Evidence, key: str) -> str:
    """The end of a sentence, with the main result under `key`."""
    results = evidence.results
    for contrast in evidence.contrasts:
        if gain := results.get(f"{key}.harrell.{contrast}"):
            movement = evidence.movement(f"{key}.harrell", contrast)
            return f"Harrell's C {movement}, among {count(gain.n)} people."
    model = [name for name in evidence.fitted if f"{key}.harrell.{name}" in results][-1]
    c = results[f"{key}.harrell.{model}"]
    return f"Harrell's C of {model} was {with_ci(c)}, among {count(c.n)} people."


def _groups_table(
    evidence: Evidence, name: str, caption: str, groups: list[tuple[str, str]], note: str
) -> Table:
    results, featured, rows = evidence.results, _featured(evidence), []
    for key, label in groups:
        sizes = [count(results.value(f"{key}.{part}")) for part in ("participants", "events")]
        figures = [interval(results.get(f"{key}.harrell.{model}")) for model in featured]
        rows.append(
            [label, *sizes, *([results.reason(key)] if key in results.skipped else figures)]
        )
    header = ["Group", "N", "Events", *(f"{_row_name(model)} (95% CI)" for model in featured)]
    return Table(name, caption, header, rows, f"{note} {INTERVAL_NOTE}")


def _refit(page: Page, evidence: Evidence) -> None:
    results, rows = evidence.results, []
    for refit, key in results.members("refit"):
        horizon, _, measure = key.removeprefix("risks.year_").rpartition(".")
        title = MEASURES[measure] + (f" at year {horizon}" if horizon else "")
        digits = 4 if measure == "brier" else 3
        for name in (*evidence.fitted, *evidence.contrasts):
            if wide := results.get(f"{refit}.{name}"):
                both = (interval(result, digits) for result in (results[f"{key}.{name}"], wide))
                rows.append([title, _row_name(name), *both])
    if not rows:
        return
    table = Table(
        "refit",
        "Intervals with the models held fixed, and with everything refitted.",
        ["Measure", "Model", "Held fixed (95% CI)", "Refitted (95% CI)"],
        rows,
        "Percentile intervals. Each resample has its own folds, so a refitted interval need not "
        "be centred on the estimate, which comes from one split.",
        text_columns=2,
    )
    section = page.section("Results", "Refitting in every resample")
    section.say(
        f"{section.show(table)} gives intervals that also take in the luck of the split into "
        "folds, of the choice of penalty and of the censoring weights."
    )


def _leave_out(page: Page, evidence: Evidence, column: str) -> None:
    key, noun, results = f"leave_out.{column}", evidence.noun(column), evidence.results
    title = f"Leaving out each {noun}"
    section = page.section("Results", title)
    groups = [(key, "All, pooled"), *results.members(f"{key}.group")]
    note = (
        f"Harrell's C. Only a {noun} with enough events has a row of its own. The pooled row also "
        "compares people of different groups, so it falls if risks differ for other reasons."
    )
    caption = f"Discrimination in each {noun}, by models built without it."
    table = section.show(_groups_table(evidence, f"leave_out_{column}", caption, groups, note))
    section.say(
        f"With each of {count(results.value(f'{key}.groups'))} groups predicted from the others "
        f"({table}), {_outcome(evidence, key)}"
    )
    risks.section(page, evidence, f"{key}.risks", f"{title}: absolute risks", "Supplement")


def _external(page: Page, evidence: Evidence, name: str) -> None:
    key, results, value = f"external.{name}", evidence.results, evidence.results.value
    place = _name(evidence, name)
    section = page.section("Results", f"Validation in {place}")
    namesakes = value(f"{key}.same_id_only")
    section.say(
        f"Of {count(value(f'{key}.eligible'))} eligible people there, "
        f"{count(value(f'{key}.in_both'))} were also in the development cohort and were left out.",
        f"Another {count(namesakes)} shared an id with someone of another sex or age, "
        "and were kept." * bool(namesakes),
        "Anyone who has a different id in each warehouse goes unnoticed.",
        recorded_late(evidence, key),
    )
    if key in results.skipped:
        section.say(results.reason(key))
        return
    table = section.show(models_table(evidence, key, f"Discrimination in {place}."))
    people = page.section("Supplement", f"Participants of {place}").show(_people(evidence, name))
    section.say(
        f"{_outcome(evidence, key)} {table} has every model; {people} compares the cohorts."
    )
    risks.section(page, evidence, f"{key}.risks", f"Absolute risks in {place}", "Supplement")


def _people(evidence: Evidence, name: str) -> Table:
    groups = ["cohort", f"external.{name}"]
    rows = [
        [capitalised(part), *(count(evidence.results.value(f"{group}.{part}")) for group in groups)]
        for part in ("participants", "events")
    ]
    for variable in evidence.study.described:
        both = [summaries(evidence, f"{g}.characteristic.{variable}", variable) for g in groups]
        for label in both[0] | both[1]:
            rows.append([label, *(found.get(label, NOT_ESTIMATED) for found in both)])
    caption = f"The development cohort beside {_name(evidence, name)}."
    header = ["Characteristic", "Development", "Validation"]
    return Table(f"external_{name}_people", caption, header, rows, SUMMARY_NOTE)


def _subgroup_name(evidence: Evidence, name: str, sql: str) -> str:
    """A variable or a simple cut-off speaks for itself. Other SQL could name participants."""
    cut_off = re.fullmatch(r"(?!participant_id)\w+ *(<|<=|>|>=) *-?[\d.]+", sql, re.IGNORECASE)
    return evidence.term(sql) if sql.isidentifier() else sql if cut_off else name


def _subgroups(page: Page, evidence: Evidence) -> None:
    groups = [
        (key, f"{_subgroup_name(evidence, name, sql)}: {level}")
        for name, sql in evidence.study.subgroups.items()
        for key, level in evidence.results.members(f"subgroup.{name}")
    ]
    if not groups:
        return
    note = "Harrell's C of the held-out predictions. People who cannot be placed are only counted."
    table = _groups_table(evidence, "subgroups", "Discrimination in subgroups.", groups, note)
    section = page.section("Results", "Subgroups")
    section.say(
        f"{section.show(table)} gives each subgroup's size and discrimination. C also falls where "
        "people are more alike, and no difference between subgroups was tested."
    )


def _without_indicators(page: Page, evidence: Evidence) -> None:
    key = WITHOUT_INDICATORS
    for name in evidence.fitted_cox:
        if c := evidence.results.get(f"{key}.harrell.{name}"):
            page.section("Supplement", "The model for new participants").say(
                "Missingness indicators describe a cohort's protocol and not the person, so "
                f"the predict command uses {name} refitted without them unless told otherwise. Its "
                f"held-out Harrell's C was {with_ci(c)}."
            )
            title = f"Absolute risks from {name} without indicators"
            risks.section(page, evidence, f"{key}.risks", title, "Supplement")
