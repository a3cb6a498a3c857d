"""The held-out errors: overall, by split and subgroup, and against the intervals."""

from functools import partial

from prodromal.models.forecast.names import MODELS
from prodromal.pipelines.report.numbers import count, interval, percent
from prodromal.pipelines.report.page import Figure, Page, Table
from prodromal.pipelines.studies.forecast.report import plots
from prodromal.pipelines.studies.forecast.report.evidence import (
    GAIN,
    LIMITS,
    Evidence,
    as_percent,
    noun,
)
from prodromal.pipelines.studies.results import SMALLEST_GROUP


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


def _references(evidence: Evidence) -> list[str]:
    return [name for name in dict.fromkeys((evidence.baseline, "lmm")) if name in evidence.models]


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
            count(results.value(f"{key}.anchors")),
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
            results.value(f"{key}.mse.{evidence.primary}") < results.value(f"{key}.mse.{baseline}")
            for key, _ in results.members("seed")
        ]
        section.say(
            f"In {sum(wins)} of the {len(wins)} splits large enough to score, "
            f"{noun(evidence.primary)} had a lower mean squared error than {noun(baseline)} "
            f"({figure}; {table})."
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
            percent(results.value(f"coverage.{model}.by_participant")),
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
            percent(results.value(f"{key}.coverage.{primary}")),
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
