"""The results and the supplement of a forecast's report."""

from functools import partial

from prodromal.models.forecast.names import MODELS
from prodromal.pipelines.report import figures
from prodromal.pipelines.report.numbers import NOT_ESTIMATED, count, interval, number, percent, span
from prodromal.pipelines.report.page import Figure, Page, Table
from prodromal.pipelines.studies.forecast.report import plots
from prodromal.pipelines.studies.forecast.report.evidence import (
    Evidence,
    as_percent,
    digits_for,
    noun,
)
from prodromal.pipelines.studies.results import SMALLEST_GROUP

GAIN = "A gain is the share of the other model's mean squared error (MSE) that is removed."
LIMITS = "Brackets hold 95% intervals that resample participants."
FIRST = (
    "A first anchor is often a screening visit, which comes before the baseline tests and scans. "
    "Those are not known at it."
)


def participants(page: Page, evidence: Evidence) -> None:
    results, value = evidence.results, evidence.value
    steps = results.flow()
    anchors = f"{count(value('cohort.anchors'))} anchors"
    flow = page.section("Supplement", "Flow of participants").show(
        Figure("flow", "Flow of participants.", partial(figures.flow, steps, anchors))
    )
    rows = []
    for key, name in results.members("characteristic"):
        summary = NOT_ESTIMATED
        if mean := results.get(f"{key}.mean"):
            digits = max(digits_for(value(f"{key}.sd")) - 1, 0)
            summary = f"{number(mean.estimate, digits)} ({number(value(f'{key}.sd'), digits)})"
            summary = percent(mean.estimate) if name == "female" else summary
        rows.append([evidence.label(name), count(value(f"{key}.recorded")), summary])
    section = page.section("Results", "Participants")
    caption = "The latest values known at each participant's first anchor with an outcome."
    table = section.show(
        Table("characteristics", caption, ["Characteristic", "N", "Mean (SD)"], rows, FIRST)
    )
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


def _references(evidence: Evidence) -> list[str]:
    return [name for name in dict.fromkeys((evidence.baseline, "lmm")) if name in evidence.models]


def performance(page: Page, evidence: Evidence) -> None:
    results, section = evidence.results, page.section("Results", "Forecast errors")
    rows = [
        [
            MODELS[model],
            evidence.shown(f"mse.{model}", 2),
            *(evidence.shown(f"{measure}.{model}") for measure in ("rmse", "mae")),
            interval(results.get(f"r.{model}"), 2),
        ]
        for model in evidence.models
    ]
    header = ["Model", "MSE", "RMSE", "MAE", "Correlation"]
    note = (
        f"Pooled over the test participants of all splits. {LIMITS} A constant has no correlation."
    )
    errors = section.show(Table("errors", "Held-out errors.", header, rows, note))
    bars = section.show(
        Figure(
            "errors",
            "Held-out errors by model.",
            partial(plots.performance, evidence),
            "The primary model is orange. Models whose intervals overlap may still differ.",
        )
    )
    section.say(f"{errors} and {bars} give each model's errors in participants that it never saw.")
    if references := _references(evidence):
        header = ["Model", *(f"Gain over {MODELS[name].lower()}" for name in references)]
        rows = [
            [MODELS[model], *(evidence.gain("", model, name) for name in references)]
            for model in evidence.models
        ]
        gains = section.show(Table("gains", "Paired gains.", header, rows, f"{GAIN} {LIMITS}"))
        section.say(
            f"{gains} sets each against {noun(references[0])}, which had the lowest error of the "
            "simple models that were run"
            + ", and against the mixed model" * (len(references) > 1)
            + "."
        )
    if results.members("seed"):
        _splits(page, evidence)


def _splits(page: Page, evidence: Evidence) -> None:
    results, section = evidence.results, page.section("Results", "Stability over splits")
    figure = section.show(
        Figure(
            "splits",
            "Held-out errors in each split.",
            partial(plots.stability, evidence),
            "A line joins the models of one split.",
        )
    )
    rows = [
        [
            seed,
            MODELS[model],
            count(evidence.value(f"{key}.anchors")),
            evidence.shown(f"{key}.mse.{model}", 2),
            *(evidence.shown(f"{key}.{measure}.{model}") for measure in ("rmse", "mae")),
            interval(results.get(f"{key}.r.{model}"), 2),
        ]
        for key, seed in results.members("seed")
        for model in dict.fromkeys((evidence.primary, *_references(evidence)))
    ]
    header = ["Split", "Model", "Anchors", "MSE", "RMSE", "MAE", "Correlation"]
    table = page.section("Supplement", "Errors in each split").show(
        Table(
            "splits",
            "Held-out errors in each split.",
            header,
            rows,
            "results.csv has every model.",
            2,
        )
    )
    if (baseline := evidence.baseline) and baseline != evidence.primary:
        wins = [
            evidence.value(f"{key}.mse.{evidence.primary}")
            < evidence.value(f"{key}.mse.{baseline}")
            for key, _ in results.members("seed")
        ]
        section.say(
            f"In {sum(wins)} of the {len(wins)} splits large enough to score, "
            f"{noun(evidence.primary)} had a lower mean squared error than {noun(baseline)} "
            f"({figure}; {table})."
        )


def transformer(page: Page, evidence: Evidence) -> None:
    if "gap_transformer" not in evidence.models:
        return
    results, section = evidence.results, page.section("Results", "The gap-aware transformer")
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
    rows = [
        [label, number(evidence.value(f"{key}.initial")), interval(results[f"{key}.median"])]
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


def calibration(page: Page, evidence: Evidence) -> None:
    results, section = evidence.results, page.section("Results", "Calibration and intervals")
    drawn = [
        m
        for m in dict.fromkeys((evidence.primary, evidence.baseline))
        if m and results.members(f"calibration.{m}")
    ]
    rows = [
        [
            MODELS[model],
            evidence.shown(f"bias.{model}"),
            interval(results.get(f"slope.{model}"), 2),
            as_percent(results[f"coverage.{model}"]),
            percent(evidence.value(f"coverage.{model}.by_participant")),
            evidence.shown(f"width.{model}"),
        ]
        for model in evidence.models
    ]
    header = [
        "Model",
        "Observed minus forecast",
        "Slope",
        "Anchors covered",
        "By participant",
        "Mean width",
    ]
    caption = f"Calibration, and {100 * evidence.study.coverage:g}% prediction intervals."
    note = f"A calibrated model has a mean difference of 0 and a slope of 1. {LIMITS}"
    section.say(
        f"{section.show(Table('calibration', caption, header, rows, note))} gives each model's "
        "calibration, and how often its interval held the change. The intervals are built to cover "
        "with each participant counted once, however many anchors they have."
    )
    if drawn:
        caption = "Observed against forecast change, in groups of equal size."
        section.show(Figure("calibration", caption, partial(plots.calibration, evidence, drawn)))


def subgroups(page: Page, evidence: Evidence) -> None:
    results, primary = evidence.results, evidence.primary
    rows = [
        [
            label,
            count(results[f"{key}.mse.{primary}"].n),
            evidence.shown(f"{key}.mse.{primary}", 2),
            evidence.gain(f"{key}.", primary, evidence.baseline),
            evidence.shown(f"{key}.bias.{primary}"),
            percent(evidence.value(f"{key}.coverage.{primary}")),
        ]
        for key, label in results.members("subgroup")
    ]
    if rows:
        section = page.section("Results", "Subgroups and history length")
        header = [
            "Anchors",
            "People",
            "MSE",
            "Gain over the baseline",
            "Observed minus forecast",
            "Covered",
        ]
        note = f"Groups of under {SMALLEST_GROUP} people are left out. {GAIN} {LIMITS}"
        table = section.show(
            Table("subgroups", f"Errors of {noun(primary)} by subgroup.", header, rows, note)
        )
        section.say(
            f"{table} splits the same held-out forecasts by what was known at the anchor. A person "
            "can be in several rows, and no interval is adjusted for the number of rows."
        )


def sensitivity(page: Page, evidence: Evidence) -> None:
    results, value = evidence.results, evidence.value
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
            percent(evidence.value(f"{key}.share")),
            evidence.shown(f"{key}.change"),
            evidence.shown(f"{key}.sd"),
            interval(results[f"{key}.per_arm"], 0),
            count(evidence.value(f"{key}.to_screen")),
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


def fitted_models(page: Page, evidence: Evidence) -> None:
    results, value = evidence.results, evidence.value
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


SECTIONS = (
    *(participants, performance, transformer, calibration),
    *(subgroups, sensitivity, trial, fitted_models),
)
