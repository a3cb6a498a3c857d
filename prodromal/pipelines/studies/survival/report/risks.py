"""The report's absolute risks: numbers at risk, accuracy, calibration and net benefit."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from prodromal.pipelines.report.numbers import (
    NOT_ESTIMATED,
    Result,
    count,
    interval,
    listed,
    number,
    percent,
    with_ci,
)
from prodromal.pipelines.report.page import Figure, Page, Table
from prodromal.pipelines.studies.survival.report import risks_plots
from prodromal.pipelines.studies.survival.report.discrimination import INTERVAL_NOTE
from prodromal.pipelines.studies.survival.report.evidence import Evidence, versus
from prodromal.pipelines.studies.survival.settings import sides

MAIN = "risks"


class Horizon(NamedTuple):
    key: str
    years: str

    @property
    def name(self) -> str:
        return f"{self.years} year{'s' * (self.years != '1')}"


def assessed(evidence: Evidence, prefix: str = MAIN) -> list[Horizon]:
    """The horizons that were not skipped."""
    return [h for h in _horizons(evidence, prefix) if h.key not in evidence.results.skipped]


def death_competes(evidence: Evidence, prefix: str = MAIN) -> bool:
    return any(f"{key}.deaths" in evidence.results for key, _ in assessed(evidence, prefix))


def findings(evidence: Evidence) -> list[tuple[str, str]]:
    found = []
    for horizon in assessed(evidence):
        risk = percent(evidence.results[f"{horizon.key}.observed"].estimate)
        lead = f"By {horizon.name}, the risk of {evidence.outcome} was {risk}."
        found.append((lead, f"{_auc(evidence, horizon)} {_calibration(evidence, horizon)}"))
    return found


def section(
    page: Page,
    evidence: Evidence,
    prefix: str = MAIN,
    title: str = "Absolute risks",
    part: str = "Results",
) -> None:
    """Everything that `assess_risks` recorded under `prefix`."""
    if not _horizons(evidence, prefix):
        return
    results, horizons, name = evidence.results, assessed(evidence, prefix), prefix.replace(".", "_")
    section = page.section(part, title)
    follow_up = section.show(_follow_up_table(evidence, prefix, f"{name}_follow_up"))
    if not horizons:
        section.say(f"Absolute risks could not be assessed at any horizon ({follow_up}).")
        return
    panels = [(horizon.key, f"At {horizon.name}") for horizon in horizons]
    drawn = list(dict.fromkeys(m for horizon in horizons for m in _featured(evidence, horizon)))[:2]
    exhibits: list[Table | Figure] = [
        _accuracy_table(evidence, horizons, f"{name}_accuracy", death_competes(evidence, prefix)),
        _calibration_table(evidence, horizons, f"{name}_calibration"),
        Figure(
            f"{name}_calibration",
            "Observed against predicted risk, in groups of similar predicted risk.",
            partial(risks_plots.calibration, results, panels, drawn),
            "Points above the diagonal mark risks that are too low. Bars are 95% bootstrap "
            "intervals; a group whose members share one outcome has none. A group that is too "
            "small to show, or is not followed to the horizon, is left out.",
        ),
        _decision_table(evidence, horizons, f"{name}_decisions"),
        Figure(
            f"{name}_decisions",
            "Decision curves.",
            partial(risks_plots.decisions, results, panels, drawn),
            "A model is useful at the thresholds where it lies above both treating all and "
            "treating none. Its curve breaks where those treated are too few to show, or are not "
            "followed to the horizon.",
        ),
    ]
    labels = [section.show(exhibit) for exhibit in exhibits]
    section.say(
        f"{follow_up} counts the participants at each horizon. Their predicted risks are judged "
        f"for accuracy ({labels[0]}), calibration ({labels[1]}; {labels[2]}) and net benefit "
        f"({labels[3]}; {labels[4]})."
    )
    for horizon in horizons:
        observed, at_risk = (results[f"{horizon.key}.{key}"] for key in ("observed", "at_risk"))
        section.say(
            f"By {horizon.name}, the risk of {evidence.outcome} was "
            f"{_percent(observed).replace('(', '(95% CI ')}, and {count(at_risk.estimate)} "
            "participants were still at risk.",
            _auc(evidence, horizon),
            _calibration(evidence, horizon),
            _benefit(evidence, horizon),
        )


def methods(evidence: Evidence) -> list[str]:
    """Sentences for the methods; none if no horizon was assessed."""
    horizons, competing = assessed(evidence), death_competes(evidence)
    if not horizons:
        return []
    when = listed([*(horizon.years for horizon in horizons[:-1]), horizons[-1].name])
    return [
        f"Held-out absolute risks were assessed at {when}"
        + (", with death as a competing event." if competing else ", with no competing event."),
        "A Cox model's came from Breslow's baseline hazards, after its coefficients had been "
        "multiplied by their calibration slope in the inner folds, where that undid shrinkage.",
        "The Brier score and the cumulative/dynamic AUC were weighted by the inverse chance of "
        "being still uncensored, from one reverse Kaplan-Meier curve, which assumes that censoring "
        "does not depend on the predictors.",
        _controls(competing),
        f"Observed risks are {'Aalen-Johansen' if competing else 'Kaplan-Meier'} estimates: for "
        "everyone, within groups cut at quantiles of predicted risk, and, for net benefit, among "
        "those at or above each threshold.",
        "The calibration slope is from a logistic regression of the outcome on the log odds of the "
        "predicted risk, with the same weights.",
        f"Intervals are percentiles of {count(evidence.study.validation.replicates)} bootstrap "
        "resamples of participants, shared by all models, with predictions and weights held fixed.",
    ]


def _horizons(evidence: Evidence, prefix: str) -> list[Horizon]:
    return [Horizon(*member) for member in evidence.results.members(prefix)]


def _models(evidence: Evidence, horizon: Horizon) -> list[str]:
    return [m for m in evidence.study.models if f"{horizon.key}.auc.{m}" in evidence.results]


def _contrasts(evidence: Evidence, horizon: Horizon) -> list[str]:
    return [c for c in evidence.study.contrasts if f"{horizon.key}.auc.{c}" in evidence.results]


def _featured(evidence: Evidence, horizon: Horizon) -> list[str]:
    """The model and reference of the first contrast, or else the last model."""
    contrasts = _contrasts(evidence, horizon)
    return list(sides(contrasts[0])) if contrasts else _models(evidence, horizon)[-1:]


def _controls(competing: bool) -> str:
    return "The AUC compares people diagnosed by the horizon with those still undiagnosed then" + (
        " and those who died undiagnosed before it." if competing else "."
    )


def _auc(evidence: Evidence, horizon: Horizon) -> str:
    key, results = f"{horizon.key}.auc", evidence.results
    model, *reference = _featured(evidence, horizon)
    if not reference:
        return f"The AUC of {model} was {with_ci(results[f'{key}.{model}'])}."
    before, after = (number(results.value(f"{key}.{name}")) for name in (*reference, model))
    return (
        f"The AUC went from {before} in {reference[0]} to {after} in {model}, a difference of "
        f"{with_ci(results[f'{key}.{model}-{reference[0]}'])}."
    )


def _calibration(evidence: Evidence, horizon: Horizon) -> str:
    key, results, model = horizon.key, evidence.results, _featured(evidence, horizon)[0]
    ratio, slope = (results.get(f"{key}.{m}.{model}") for m in ("observed_to_expected", "slope"))
    mean = percent(results[f"{key}.expected.{model}"].estimate)
    text = f"Model {model} predicted {mean} on average"
    if ratio and not ratio.limits[0] <= 1 <= ratio.limits[1]:
        text += f", which is too {'low' if ratio.limits[0] > 1 else 'high'}"
    if not slope:
        return f"{text}."
    low, high = slope.limits
    text += f", and its calibration slope was {interval(slope, 2).replace('(', '(95% CI ')}"
    if high < 1 or low > 1:
        text += f", so its risks are spread too {'widely' if high < 1 else 'narrowly'}"
    return f"{text}."


def _benefit(evidence: Evidence, horizon: Horizon) -> str:
    for contrast in _contrasts(evidence, horizon)[:1]:
        gains = [
            f"{interval(gain)} at {_threshold(t)}"
            for t in evidence.study.risks.thresholds
            if (gain := evidence.results.get(f"{horizon.key}.net_benefit.at_{t:g}.{contrast}"))
        ]
        if gains:
            return f"By threshold, net benefit of {versus(contrast)} differed by {listed(gains)}."
    return ""


def _threshold(risk: float) -> str:
    return f"{100 * risk:g}%"


def _percent(risk: Result | None) -> str:
    if risk is None:
        return NOT_ESTIMATED
    return f"{percent(risk.estimate)} ({' to '.join(map(percent, risk.limits))})"


def _follow_up_table(evidence: Evidence, prefix: str, name: str) -> Table:
    results, competing = evidence.results, death_competes(evidence, prefix)
    columns = {"events": "Events", "deaths": "Deaths", "censored": "Censored", "at_risk": "At risk"}
    if not competing:
        del columns["deaths"]
    rows = []
    for horizon in _horizons(evidence, prefix):
        if risk := results.get(f"{horizon.key}.observed"):
            counts = (count(results.value(f"{horizon.key}.{key}")) for key in columns)
            rows.append([horizon.name, count(risk.n), *counts, _percent(risk)])
        else:
            rows.append([horizon.name, results.reason(horizon.key)])
    return Table(
        name,
        "Participants at each horizon.",
        ["Horizon", "N", *columns.values(), "Observed risk (95% CI)"],
        rows,
        "Counts include the horizon itself; those at risk are followed beyond it. "
        + (
            "Death without the outcome is a competing event."
            if competing
            else "No death was counted as a competing event, so where people do die, these risks "
            "overstate how many will be diagnosed."
        ),
    )


def _rows(
    evidence: Evidence,
    horizons: list[Horizon],
    cells: Callable[[str, str], list[str]],
    *,
    contrasts: bool,
    first: tuple[str, ...] = (),
) -> list[list[str]]:
    """For each horizon, the `cells` of each strategy: those of `first`, models, then contrasts."""
    results, rows = evidence.results, []
    for horizon in horizons:
        strategies = [*first, *_models(evidence, horizon)]
        for name in strategies + _contrasts(evidence, horizon) * contrasts:
            label = "Treat all" if name in first else f"Δ {versus(name)}" if "-" in name else name
            rows.append([horizon.name, label, *cells(horizon.key, name)])
        for name in evidence.study.models:
            if (skip := f"{horizon.key}.model.{name}") in results.skipped:
                rows.append([horizon.name, name, results.reason(skip)])
    return rows


def _accuracy_table(
    evidence: Evidence, horizons: list[Horizon], name: str, competing: bool
) -> Table:
    def cells(key: str, model: str) -> list[str]:
        digits = {"auc": 3, "brier": 4, "scaled_brier": 3}
        return [interval(evidence.results[f"{key}.{m}.{model}"], d) for m, d in digits.items()]

    return Table(
        name,
        "Accuracy of the predicted risks.",
        ["Horizon", "Model", "AUC (95% CI)", "Brier score (95% CI)", "Scaled Brier (95% CI)"],
        _rows(evidence, horizons, cells, contrasts=True),
        f"{_controls(competing)} A lower Brier score is better. Scaled, it is the share of error "
        f"removed from that of giving everyone the observed risk. {INTERVAL_NOTE}",
        text_columns=2,
    )


def _calibration_table(evidence: Evidence, horizons: list[Horizon], name: str) -> Table:
    def cells(key: str, model: str) -> list[str]:
        measures = ("expected", "observed_to_expected", "slope")
        expected, ratio, slope = (evidence.results.get(f"{key}.{m}.{model}") for m in measures)
        return [_percent(expected), interval(ratio, 2), interval(slope, 2)]

    return Table(
        name,
        "Calibration of the predicted risks.",
        ["Horizon", "Model", "Mean risk (95% CI)", "Observed ÷ mean (95% CI)", "Slope (95% CI)"],
        _rows(evidence, horizons, cells, contrasts=False),
        "The ratio and the slope are ideally 1. A ratio above 1 means that risks are too low, and "
        "a slope below 1 that they are too extreme. There is no slope if a model's risks are all "
        "equal, or part the diagnosed from the rest perfectly.",
        text_columns=2,
    )


def _decision_table(evidence: Evidence, horizons: list[Horizon], name: str) -> Table:
    thresholds = evidence.study.risks.thresholds

    def cells(key: str, strategy: str) -> list[str]:
        keys = (f"{key}.net_benefit.at_{t:g}.{strategy}" for t in thresholds)
        return [interval(evidence.results.get(at)) for at in keys]

    return Table(
        name,
        "Net benefit of treating everyone whose risk reaches a threshold.",
        ["Horizon", "Strategy", *(f"At {_threshold(t)} (95% CI)" for t in thresholds)],
        _rows(evidence, horizons, cells, contrasts=True, first=("treat.all",)),
        "Net benefit is true positives per participant, less false positives weighted by the "
        "threshold's odds. Treating none scores 0. A dash means that those treated are too few to "
        f"show, or are not followed to the horizon. {INTERVAL_NOTE}",
        text_columns=2,
    )
