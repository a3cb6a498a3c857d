"""The same forecasts under other choices of outcome, and as the way into a trial."""

from prodromal.models.forecast.names import MODELS
from prodromal.pipelines.report.numbers import count, interval, number, percent
from prodromal.pipelines.report.page import Page, Table
from prodromal.pipelines.studies.forecast.report.evidence import (
    GAIN,
    LIMITS,
    Evidence,
)


def sensitivity(page: Page, evidence: Evidence) -> None:
    results, value = evidence.results, evidence.results.value
    if not results.members("check"):
        return
    pairs = dict.fromkeys([(evidence.primary, evidence.baseline), ("gap_transformer", "lmm")])
    shown = [(m, r) for m, r in pairs if r and f"gain.{m}-{r}" in results]
    analyses = [("", "Main analysis", value("tested.anchors"))]
    analyses += [
        (f"{key}.", label, value(f"{key}.anchors")) for key, label in results.members("check")
    ]
    rows = [
        [label, count(anchors), evidence.shown(f"{key}mse.{evidence.primary}", 2)]
        + [evidence.gain(key, model, reference) for model, reference in shown]
        for key, label, anchors in analyses
    ]
    header = ["Outcome", "Anchors", f"MSE, {MODELS[evidence.primary].lower()}"]
    header += [f"{MODELS[m]} over {MODELS[r].lower()}" for m, r in shown]
    section = page.section("Results", "Who is seen again, and when")
    caption = "The same forecasts under other choices of outcome."
    table = section.show(Table("sensitivity", caption, header, rows, f"{GAIN} {LIMITS}"))
    section.say(
        "An anchor has an outcome only if the person returned at the right time, which may depend "
        f"on their course. {table} scores the forecasts again, without refitting them.",
        f"Of {count(value('attendance.anchors'))} anchors whose window had opened, "
        f"{percent(value('attendance.share'))} had an outcome. Attendance was predicted with an "
        f"AUC of {number(value('attendance.auc'), 2)}, and the largest weight was "
        f"{number(value('attendance.largest_weight'), 1)}. Weighting cannot correct for decline "
        "that began after the anchor, and treats those who died as absent."
        if "attendance.share" in results
        else "",
    )


def trial(page: Page, evidence: Evidence) -> None:
    results, settings = evidence.results, evidence.study.trial
    rows = [
        [
            label,
            percent(results.value(f"{key}.share")),
            evidence.shown(f"{key}.change"),
            evidence.shown(f"{key}.sd"),
            interval(results[f"{key}.per_arm"], 0),
            count(results.value(f"{key}.to_screen")),
        ]
        for key, label in results.members("trial")
    ]
    if rows:
        section = page.section("Results", "Enriching a trial")
        caption = f"Sample size for a {100 * settings.slowing:g}% slowing of the mean change."
        note = (
            f"Two equal arms, {100 * settings.power:g}% power, two-sided α of 0.05 and no "
            f"dropout. Each person enters at their first anchor with an outcome. {LIMITS}"
        )
        header = ["Enrolled", "Share", "Mean change", "SD", "People per arm", "People to screen"]
        section.say(
            f"{section.show(Table('trial', caption, header, rows, note))} selects on held-out "
            "forecasts. Part of a forecast change is a chance high or low score returning to its "
            "usual level, which no treatment slows, so the selected sizes are optimistic."
        )
