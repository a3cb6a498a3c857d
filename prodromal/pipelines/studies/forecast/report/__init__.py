"""The report of a forecast study. It is given the results table, and never the cohort."""

from collections.abc import Mapping

from prodromal.models.forecast.names import MODELS, SIMPLE
from prodromal.pipelines.report.numbers import capitalised, count, listed, number, percent, with_ci
from prodromal.pipelines.report.page import Page
from prodromal.pipelines.studies import provenance
from prodromal.pipelines.studies.forecast.report import methods, sections
from prodromal.pipelines.studies.forecast.report.evidence import Evidence, as_percent, noun
from prodromal.pipelines.studies.forecast.settings import PARTS, ForecastStudy
from prodromal.pipelines.studies.release import Release
from prodromal.pipelines.studies.results import Results


def report(protocols: Mapping[str, ForecastStudy], release: Release, results: Results) -> Page:
    study = next(iter(protocols.values()))
    evidence = Evidence(study, release, results)
    title = study.title or (
        f"Forecasting {evidence.horizon} change in {evidence.target}: model development and "
        "internal validation"
    )
    page = provenance.new_page(study.model_copy(update={"title": title}), release)
    _findings(page, evidence)
    _cautions(page, evidence)
    for section in sections.SECTIONS:
        section(page, evidence)
    methods.methods(page, evidence)
    provenance.skipped_analyses(page, results)
    methods.tripod(page, evidence)
    return page


def _findings(page: Page, evidence: Evidence) -> None:
    results, value, digits = evidence.results, evidence.value, evidence.digits()
    primary, baseline = evidence.primary, evidence.baseline
    page.findings.append(
        (
            f"{count(value('cohort.anchors'))} anchors from {count(value('cohort.participants'))} "
            "participants had an outcome.",
            f"The mean {evidence.horizon} change in {evidence.target} was "
            f"{number(value('cohort.change.mean'), digits)} "
            f"(SD {number(value('cohort.change.sd'), digits)}).",
        )
    )
    error = f"Its root mean squared error was {evidence.shown(f'rmse.{primary}')}."
    if lead := _versus(evidence, primary, baseline, ", the best simple baseline"):
        page.findings.append((lead[0], f"{lead[1]} {error}"))
    else:
        page.findings.append((f"The primary model was {noun(primary)}.", error))
    if primary != "gap_transformer" and (lead := _versus(evidence, "gap_transformer", baseline)):
        page.findings.append(lead)
    if baseline != "lmm" and (lead := _versus(evidence, "gap_transformer", "lmm")):
        weaker = as_percent(results.get(f"gain.{baseline}-lmm"), "95% CI ")
        text = f"That is the paper's comparison, but {noun(baseline or '')} alone gained {weaker}."
        page.findings.append((lead[0], f"{lead[1]} {text}"))
    if len(single := [name for name in evidence.models if name != "ensemble"]) > 1:
        best = min(single, key=lambda name: value(f"mse.{name}"))
        error = f"Its mean squared error was {evidence.shown(f'mse.{best}', 2)}."
        page.findings.append((f"Of the single models, {noun(best)} erred least.", error))
    if published := results.get("published.gain.gap_transformer-lmm"):
        text = f"the transformer's mean squared error was {percent(published.estimate)} below the"
        page.findings.append(("As published for CDR-SB,", f"{text} mixed model's."))
    page.findings.append(
        (
            f"{100 * evidence.study.coverage:g}% prediction intervals held "
            f"{as_percent(results[f'coverage.{primary}'], '95% CI ')} of the changes.",
            "With each participant counted once, they held "
            f"{percent(value(f'coverage.{primary}.by_participant'))}. For {noun(primary)} they "
            f"were {evidence.shown(f'width.{primary}')} wide on average.",
        )
    )
    page.findings += _robustness(evidence) + _trial(evidence)


def _versus(
    evidence: Evidence, model: str, reference: str | None, role: str = ""
) -> tuple[str, str] | None:
    if not reference or not (gain := evidence.results.get(f"gain.{model}-{reference}")):
        return None
    low, high = gain.limits
    verdict = "did better than" if low > 0 else "did worse than"
    if low <= 0 <= high:
        verdict = "was not clearly different from"
    subject = capitalised(noun(model))
    errors = (
        number(evidence.value(f"mse.{name}"), evidence.digits(2)) for name in (model, reference)
    )
    return (
        f"{subject} {verdict} {noun(reference)}{role}.",
        f"Its held-out mean squared error was {' against '.join(errors)}, a gain of "
        f"{as_percent(gain, '95% CI ')}.",
    )


def _robustness(evidence: Evidence) -> list[tuple[str, str]]:
    contrast = f"gain.{evidence.primary}-{evidence.baseline}"
    checks = [
        name for name in evidence.names("check") if name not in evidence.names("same_as_main")
    ]
    found = (evidence.results.get(f"check.{name}.{contrast}") for name in checks)
    if not (gains := [gain for gain in found if gain]):
        return []
    above = sum(gain.limits[0] > 0 for gain in gains)
    extent = " to ".join(
        dict.fromkeys(percent(end(g.estimate for g in gains)) for end in (min, max))
    )
    text = f"Its interval lay above zero in {above} of {len(gains)}."
    return [(f"In the checks on how the outcome is chosen, the primary gain was {extent}.", text)]


def _trial(evidence: Evidence) -> list[tuple[str, str]]:
    results, trial = evidence.results, evidence.study.trial
    if not trial.shares:
        return []
    key = f"trial.{evidence.primary}_{100 * min(trial.shares):g}"
    if f"{key}.per_arm" not in results:
        return []
    return [
        (
            f"A trial of a {100 * trial.slowing:g}% slowing would need "
            f"{with_ci(results['trial.everyone.per_arm'], 0)} people per arm.",
            f"Enrolling only the {percent(evidence.value(f'{key}.share'), 0)} with the fastest "
            f"forecast, it would need {with_ci(results[f'{key}.per_arm'], 0)}, found by screening "
            f"{count(evidence.value(f'{key}.to_screen'))}. That is optimistic, since part of a "
            "forecast is regression to the mean.",
        )
    ]


def _cautions(page: Page, evidence: Evidence) -> None:
    study, results = evidence.study, evidence.results
    read = set(evidence.names("characteristic")) - set(evidence.names("never_measured"))
    if absent := [name for name in dict.fromkeys(study.predictors) if name not in read]:
        page.cautions.append(f"No anchor has a value of {listed(absent)}, which no model uses.")
    if fixed := evidence.names("never_changing"):
        page.cautions.append(
            f"Nobody's {listed(fixed)} ever changes between visits. Check that each was known at "
            "the first visit: an outcome that a file repeats on every row would leak the future."
        )
    if missing := [MODELS[name].lower() for name in SIMPLE if name not in evidence.models]:
        page.cautions.append(
            f"This run lacks simple baselines that may be harder to beat: {listed(missing)}."
        )
    if study.seeds % PARTS:
        page.cautions.append(
            f"With {study.seeds} split{'s' * (study.seeds > 1)}, participants were not all tested "
            f"equally often. A multiple of {PARTS} tests everyone alike."
        )
    hurried = [
        label
        for key, label in results.members("network")
        if evidence.value(f"{key}.epochs") >= 0.9 * study.networks.epochs
    ]
    if hurried:
        page.cautions.append(
            f"{listed(hurried)} used nearly every epoch allowed, and may improve with more."
        )
