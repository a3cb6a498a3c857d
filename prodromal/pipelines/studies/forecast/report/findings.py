"""What a forecast's report leads with: its findings, and cautions about them."""

from collections.abc import Iterator

from prodromal.models.forecast.names import MODELS, SIMPLE
from prodromal.pipelines.report.numbers import capitalised, count, listed, number, percent, with_ci
from prodromal.pipelines.report.page import Page
from prodromal.pipelines.studies.forecast.report.evidence import Evidence, as_percent, noun
from prodromal.pipelines.studies.forecast.settings import PARTS

Finding = tuple[str, str]


def findings(page: Page, evidence: Evidence) -> None:
    page.findings += [
        _cohort(evidence),
        *_comparisons(evidence),
        _coverage(evidence),
        *_robustness(evidence),
        *_trial(evidence),
    ]


def _cohort(evidence: Evidence) -> Finding:
    value, shown = evidence.results.value, evidence.shown
    return (
        f"{count(value('cohort.anchors'))} anchors from {count(value('cohort.participants'))} "
        "participants had an outcome.",
        f"The mean {evidence.horizon} change in {evidence.target} was "
        f"{shown('cohort.change.mean')} (SD {shown('cohort.change.sd')}).",
    )


def _comparisons(evidence: Evidence) -> Iterator[Finding]:
    results, primary, baseline = evidence.results, evidence.primary, evidence.baseline
    error = f"Its root mean squared error was {evidence.shown(f'rmse.{primary}')}."
    if lead := _versus(evidence, primary, baseline, ", the best simple baseline"):
        yield lead[0], f"{lead[1]} {error}"
    else:
        yield f"The primary model was {noun(primary)}.", error
    if primary != "gap_transformer" and (lead := _versus(evidence, "gap_transformer", baseline)):
        yield lead
    if baseline and baseline != "lmm" and (lead := _versus(evidence, "gap_transformer", "lmm")):
        weaker = as_percent(results.get(f"gain.{baseline}-lmm"), "95% CI ")
        text = f"That is the paper's comparison, but {noun(baseline)} alone gained {weaker}."
        yield lead[0], f"{lead[1]} {text}"
    if len(single := [name for name in evidence.models if name != "ensemble"]) > 1:
        best = min(single, key=lambda name: results.value(f"mse.{name}"))
        error = f"Its mean squared error was {evidence.shown(f'mse.{best}', 2)}."
        yield f"Of the single models compared, {noun(best)} erred least.", error
    if published := results.get("published.gain.gap_transformer-lmm"):
        text = f"the transformer's mean squared error was {percent(published.estimate)} below the"
        yield "As published for CDR-SB,", f"{text} mixed model's."


def _coverage(evidence: Evidence) -> Finding:
    results, primary = evidence.results, evidence.primary
    return (
        f"{100 * evidence.study.coverage:g}% prediction intervals held "
        f"{as_percent(results[f'coverage.{primary}'], '95% CI ')} of the changes.",
        "With each participant counted once, they held "
        f"{percent(results.value(f'coverage.{primary}.by_participant'))}. For {noun(primary)} "
        f"they were {evidence.shown(f'width.{primary}')} wide on average.",
    )


def _versus(
    evidence: Evidence, model: str, reference: str | None, role: str = ""
) -> Finding | None:
    if not reference or not (gain := evidence.results.get(f"gain.{model}-{reference}")):
        return None
    low, high = gain.limits
    verdict = "did better than" if low > 0 else "did worse than"
    if low <= 0 <= high:
        verdict = "was not clearly different from"
    subject = capitalised(noun(model))
    errors = (
        number(evidence.results.value(f"mse.{name}"), evidence.digits(2))
        for name in (model, reference)
    )
    return (
        f"{subject} {verdict} {noun(reference)}{role}.",
        f"Its held-out mean squared error was {' against '.join(errors)}, a gain of "
        f"{as_percent(gain, '95% CI ')}.",
    )


def _robustness(evidence: Evidence) -> list[Finding]:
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


def _trial(evidence: Evidence) -> list[Finding]:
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
            f"Enrolling only the {percent(results.value(f'{key}.share'), 0)} with the fastest "
            f"forecast, it would need {with_ci(results[f'{key}.per_arm'], 0)}, with "
            f"{count(results.value(f'{key}.to_screen'))} screened for the two arms. That is "
            "optimistic, since part of a forecast is regression to the mean.",
        )
    ]


def cautions(page: Page, evidence: Evidence) -> None:
    study, results = evidence.study, evidence.results
    if absent := [name for name in dict.fromkeys(study.predictors) if name not in evidence.inputs]:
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
        if results.value(f"{key}.epochs") >= 0.9 * study.networks.epochs
    ]
    if hurried:
        page.cautions.append(
            f"{listed(hurried)} used nearly every epoch allowed, and may improve with more."
        )
