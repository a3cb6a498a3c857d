"""The report's section on a score's trajectory."""

from functools import partial

from matplotlib.figure import Figure as Canvas
from matplotlib.ticker import MaxNLocator

from prodromal.models.inputs.formula import Formula
from prodromal.pipelines.report.figures import (
    BLUE,
    GREEN,
    ORANGE,
    VERMILION,
    canvas,
    panel,
    shortened,
)
from prodromal.pipelines.report.numbers import (
    NOT_ESTIMATED,
    count,
    listed,
    number,
    p_phrase,
    p_value,
)
from prodromal.pipelines.report.page import Figure, Page, Table
from prodromal.pipelines.studies.results import SMALLEST_GROUP, Results
from prodromal.pipelines.studies.survival.report.effects import effects, precise
from prodromal.pipelines.studies.survival.report.evidence import Evidence


def fitted(evidence: Evidence) -> list[str]:
    return [n for n in evidence.study.trajectory if f"trajectory.{n}.loglik" in evidence.results]


def finding(evidence: Evidence, name: str) -> tuple[str, str]:
    key, settings, results = f"trajectory.{name}", evidence.study.trajectory[name], evidence.results
    marked = {f"{key}.slope.{column}" for _, column in results.members(f"{key}.biomarker")}
    shown = [effect for effect in effects(evidence, f"{key}.slope") if effect.key in marked]
    test = results[f"{key}.wald.p"]
    mean = precise(results[f"{key}.mean_slope"]).replace("(", "a year (95% CI ")
    if len(shown) == 1:
        effect = f"That yearly change differed by {_signed(shown[0].phrase)} for {shown[0].noun};"
    else:
        effect = f"For a difference in that change by {evidence.noun(settings.marker)},"
    return (
        f"Trajectory of {_score(evidence, name)}.",
        f"Among {count(test.n)} people, the score changed on average by {_signed(mean)}. {effect} "
        f"{p_phrase(test.estimate)}.",
    )


def methods(evidence: Evidence, name: str) -> str:
    settings = evidence.study.trajectory[name]
    terms = evidence.nouns(Formula(settings.formula).terms)
    end = f"to {settings.years:g} years after entry" if settings.years else "onwards"
    return (
        f"We modelled {_score(evidence, name)}, from the opening of the entry window {end}, with a "
        "linear mixed model fitted by maximum likelihood. Its fixed effects were years since "
        f"entry, and {terms}, both alone and in interaction with years. Each participant had a "
        "correlated random intercept and slope. People who lacked a term were left out. Intervals "
        "and tests are Wald's. The model takes change to be linear, and dropout to depend only on "
        "what was observed."
    )


def section(page: Page, evidence: Evidence, name: str) -> None:
    key, settings, results = f"trajectory.{name}", evidence.study.trajectory[name], evidence.results
    score = _score(evidence, name)
    part = page.section("Results", f"Trajectory of {score} by {evidence.noun(settings.marker)}")
    cited = [part.show(_table(evidence, name))]
    curves = [
        (k, label) for k, label in results.members(f"{key}.curve") if results.members(f"{k}.score")
    ]
    if curves:
        axis, legend = evidence.label(settings.score), evidence.term(settings.marker)
        figure = Figure(
            f"trajectory_{name}",
            f"Fitted mean {score} over time, by {evidence.noun(settings.marker)}.",
            partial(_draw, results, curves, axis, legend),
            "Each line is the model's mean at the group's average value, with any covariates at "
            "their overall means. Bands are pointwise 95% intervals. A line ends when fewer than "
            f"{SMALLEST_GROUP} of its group are still measured.",
        )
        cited.append(part.show(figure))
    part.say(finding(evidence, name)[1], f"See {listed(cited)}.")

    def left_out(reason: str) -> str:
        return count(results.value(f"{key}.left_out.{reason}"))

    part.say(
        f"The model used {count(results.value(f'{key}.measurements'))} measurements. It left out "
        f"{left_out('people_incomplete')} people who lacked a term, with their "
        f"{left_out('measurements_of_incomplete')} measurements; "
        f"{left_out('people_without_score')} people with no score; and "
        f"{left_out('measurements_outside_period')} measurements from outside the period."
    )
    if results.value(f"{key}.boundary"):
        page.cautions.append(
            f"The mixed model of {score} is on the boundary: a variance between people is 0, or "
            "their levels and slopes are perfectly correlated. Its intervals are approximate."
        )


def _signed(text: str) -> str:
    return text if text.startswith("−") else f"+{text}"


def _score(evidence: Evidence, name: str) -> str:
    settings = evidence.study.trajectory[name]
    return settings.label or evidence.noun(settings.score)


def _table(evidence: Evidence, name: str) -> Table:
    key, results = f"trajectory.{name}", evidence.results
    level, slope = (precise(results[f"{key}.mean_{part}"]) for part in ("level", "slope"))
    rows = [["Average participant", "mean", level, slope, NOT_ESTIMATED]]
    members = results.members(f"{key}.slope")
    for effect, (_, column) in zip(effects(evidence, f"{key}.slope"), members, strict=True):
        level, p = precise(results[f"{key}.level.{column}"]), results[f"{effect.key}.p"].estimate
        rows.append([effect.name, effect.unit, level, precise(effect.result), p_value(p)])

    def spread(part: str) -> str:
        return number(evidence.optional(f"{key}.{part}"), 2)

    return Table(
        f"trajectory_{name}",
        f"Mixed model of {_score(evidence, name)}, in {count(results[f'{key}.loglik'].n)} people.",
        ["Term", "Comparison", "Score at entry (95% CI)", "Change a year (95% CI)", "p"],
        rows,
        "After the first, rows are differences, adjusted for the other terms; p is for the change. "
        f"Between people, the SD is {spread('intercept_sd')} for the score at entry and "
        f"{spread('slope_sd')} for its yearly change, with correlation {spread('correlation')}. "
        f"The residual SD is {spread('residual_sd')} and the log-likelihood {spread('loglik')}. "
        f"Splines, and terms that set apart fewer than {SMALLEST_GROUP} people, are not listed.",
        text_columns=2,
    )


def _draw(results: Results, curves: list[tuple[str, str]], axis: str, legend: str) -> Canvas:
    figure = canvas(3.2)
    axes = panel(figure, 0.75, 0.15, 4.1, 2.5)
    styles = zip(curves, (BLUE, ORANGE, VERMILION, GREEN), ("-", "--", "-.", ":"), strict=False)
    for (key, label), colour, style in styles:
        members = results.members(f"{key}.score")
        years, points = [float(year) for _, year in members], [results[at] for at, _ in members]
        named = f"{shortened(label, 20)} (n = {count(results[f'{key}.slope'].n)})"
        axes.plot(years, [p.estimate for p in points], color=colour, linestyle=style, label=named)
        low, high = ([point.limits[side] for point in points] for side in (0, 1))
        axes.fill_between(years, low, high, color=colour, alpha=0.13, linewidth=0)
    axes.set(xlabel="Years since entry", ylabel=shortened(axis, 45))
    axes.margins(x=0.015)
    axes.xaxis.set_major_locator(MaxNLocator(8, steps=[1, 2, 5, 10]))
    axes.legend(
        title=shortened(legend, 32), loc="upper left", bbox_to_anchor=(1.02, 1), alignment="left"
    )
    return figure
