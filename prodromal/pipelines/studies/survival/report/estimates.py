"""The report's hazard ratios and trajectories."""

from collections import Counter
from functools import partial

from prodromal.pipelines.report.numbers import Result, count, listed, number, p_phrase, p_value
from prodromal.pipelines.report.page import Figure, Page, Table
from prodromal.pipelines.studies.results import SMALLEST_GROUP
from prodromal.pipelines.studies.survival.report import trajectory
from prodromal.pipelines.studies.survival.report.effects import (
    Effect,
    effects,
    precise,
    ratio_forest,
)
from prodromal.pipelines.studies.survival.report.evidence import Evidence, versus
from prodromal.pipelines.studies.survival.settings import sides
from prodromal.pipelines.studies.survival.words import FEW_EVENTS_PER_TERM

MAX_IN_FINDING = 3
MANY_LEFT_OUT = 0.2


def section(page: Page, evidence: Evidence) -> None:
    """Add the sections, and their cautions. Nothing is added for a study without estimates."""
    if models := _models(evidence):
        _hazard_ratios(page, evidence, models)
    for name in trajectory.fitted(evidence):
        trajectory.section(page, evidence, name)


def findings(evidence: Evidence) -> list[tuple[str, str]]:
    text = _main_ratios(evidence) or next(iter(_contrasts(evidence)), "")
    found = [("Hazard ratios.", text)] if text else []
    return found + [trajectory.finding(evidence, name) for name in trajectory.fitted(evidence)]


def methods(evidence: Evidence) -> list[str]:
    models, sentences = _models(evidence), []
    if models:
        sentences.append(
            "Hazard ratios come from Cox models without a penalty (Efron ties), with Wald "
            "intervals. Death is censoring, so they are cause-specific."
        )
    imputed = [model for model in models if f"hazard_model.{model}.imputations" in evidence.results]
    if complete := [model for model in models if model not in imputed]:
        sentences.append(
            f"Those of {listed(complete)} are from the people who had all of a model's predictors, "
            "as missingness indicators would bias them. Likelihood-ratio tests refitted the "
            "smaller model to the larger model's people."
        )
    if imputed:
        sentences.append(
            f"For those of {listed(imputed)}, missing predictors were multiply imputed, using the "
            "outcome and compatibly with the Cox model. Estimates were pooled by Rubin's rules, "
            "with Barnard-Rubin degrees of freedom, and several coefficients were tested together "
            "by the pooled Wald test D1."
        )
    return sentences + [trajectory.methods(evidence, name) for name in trajectory.fitted(evidence)]


def _models(evidence: Evidence) -> list[str]:
    return [name for _, name in evidence.results.members("hazard_model")]


def _size(evidence: Evidence, model: str) -> Result:
    return evidence.results[f"hazard_model.{model}.events_per_coefficient"]


def _people(result: Result) -> str:
    return f"{count(result.n)} people with {count(result.events)} events"


def _featured(evidence: Evidence) -> str:
    models, primary = _models(evidence), evidence.study.primary_model
    return primary if primary in models else models[-1]


def _ratios(evidence: Evidence, model: str) -> list[Effect]:
    stated = evidence.study.hazard_ratios.per if evidence.study.hazard_ratios else {}
    return effects(evidence, f"hazard_ratio.{model}", stated)


def _entangled(evidence: Evidence, model: str) -> set[str]:
    """The variables in an interaction or in several terms, whose ratios mislead when read alone."""
    terms = evidence.study.recipe(model).terms
    uses = Counter(name for term in terms for name in term.variables)
    joined = {name for term in terms if ":" in term.text for name in term.variables}
    return joined | {name for name in uses if uses[name] > 1}


def _main_ratios(evidence: Evidence) -> str:
    """The ratios of the terms that the featured model adds to its reference."""
    if not _models(evidence):
        return ""
    study, model = evidence.study, _featured(evidence)
    reference = next((sides(c)[1] for c in study.contrasts if sides(c)[0] == model), None)
    known = set(study.predictors(reference)) if reference else set()
    ratios = _ratios(evidence, model)
    added = [ratio for ratio in ratios if ratio.headline and not ratio.variables <= known]
    if _entangled(evidence, model) - known or not 0 < len(added) <= MAX_IN_FINDING:
        return ""
    each = listed([f"{ratio.phrase} for {ratio.noun}" for ratio in added])
    adjusted = ", adjusted for its other terms" if len(ratios) > 1 else ""
    return (
        f"In {model}{adjusted}, the hazard ratio of {evidence.outcome} was {each}, among "
        f"{_people(_size(evidence, model))}."
    )


def _hazard_ratios(page: Page, evidence: Evidence, models: list[str]) -> None:
    section, featured = page.section("Results", "Hazard ratios"), _featured(evidence)
    supplement = page.section("Supplement", "Hazard ratios and their tests")
    cited = [section.show(_table(evidence, featured))]
    rows = [
        (ratio.label, ratio.headline) for ratio in _ratios(evidence, featured) if ratio.headline
    ]
    if rows:
        caption = f"Hazard ratios of {evidence.outcome} in {featured}."
        draw = partial(ratio_forest, f"Model {featured}", rows)
        cited.append(section.show(Figure("hazard_ratios", caption, draw)))
    others = [f"{m} ({supplement.show(_table(evidence, m))})" for m in models if m != featured]
    section.say(
        f"{listed(cited)} {'give' if rows else 'gives'} the hazard ratios of {featured}.",
        f"The supplement has those of {listed(others)}." if others else "",
        _main_ratios(evidence),
        _gaps(evidence, featured),
    )
    tests = supplement.show(_tests(evidence, models))
    section.say(*_contrasts(evidence), f"{tests} tests each term.")
    analysed, everyone = _size(evidence, featured).n, evidence.results.value("cohort.participants")
    if analysed and analysed < (1 - MANY_LEFT_OUT) * everyone:
        page.cautions.append(
            f"The hazard ratios of {featured} are from the {count(analysed)} of {count(everyone)} "
            "people who had all its predictors, and may not hold for the others."
        )
    thin = [m for m in models if _size(evidence, m).estimate < FEW_EVENTS_PER_TERM]
    if thin:
        page.cautions.append(
            f"The hazard ratios of {listed(thin)} rest on fewer than {FEW_EVENTS_PER_TERM} "
            "events per coefficient, so they may be exaggerated and their intervals unreliable."
        )


def _gaps(evidence: Evidence, model: str) -> str:
    lacking = evidence.results[f"hazard_model.{model}.incomplete"]
    if not lacking.estimate:
        return "Nobody lacked a predictor."
    who = f"Of the cohort's {count(lacking.n)} people, {count(lacking.estimate)} lacked a predictor"
    if copies := evidence.optional(f"hazard_model.{model}.imputations"):
        apart = (
            ", and an unknown stratum was one of its own"
            if evidence.study.recipe(model).strata
            else ""
        )
        return f"{who}; their values were imputed {count(copies)} times{apart}."
    return f"{who} and were left out."


def _table(evidence: Evidence, model: str) -> Table:
    ratios, size = _ratios(evidence, model), _size(evidence, model)
    rows = [
        [r.name, r.unit, precise(r.result), r.per_sd, p_value(evidence.optional(f"{r.key}.p"))]
        if r.result
        else [r.name, f"Not shown: it sets apart fewer than {SMALLEST_GROUP} people."]
        for r in ratios
    ]
    strata = evidence.used(list(evidence.study.recipe(model).strata))
    notes = [
        f"Each ratio is adjusted for the other terms. There are {number(size.estimate, 1)} events "
        "per coefficient.",
        f"The model is stratified by {evidence.nouns(strata)}." if strata else "",
        _gaps(evidence, model),
        "Where a variable is in several terms, their ratios multiply and none can be read alone. "
        "A part of an interaction has its ratio where the other part is 0, or at its reference "
        "level. An interaction with a spline is only tested."
        if _entangled(evidence, model)
        else "",
    ]
    return Table(
        f"hazard_ratios_{model}",
        f"Hazard ratios of {evidence.outcome} in {model}, among {_people(size)}.",
        ["Term", "Comparison", "Hazard ratio (95% CI)", "Per SD (95% CI)", "p"],
        rows,
        " ".join(filter(None, notes)),
        text_columns=2,
    )


def _tests(evidence: Evidence, models: list[str]) -> Table:
    results = evidence.results

    def row(model: str, tested: str, key: str) -> list[str]:
        df = results[f"{key}.wald.df"]
        cells = [model, tested, count(df.n), count(df.estimate)]
        for test in ("wald", "likelihood_ratio"):
            chi2, p = (evidence.optional(f"{key}.{test}.{part}") for part in ("chi2", "p"))
            cells += [number(chi2, 2), p_value(p)]
        return cells

    rows = [
        row(model, evidence.term(term), key)
        for model in models
        for key, term in results.members(f"hazard_test.{model}")
    ]
    rows += [row(versus(c), "All added terms", key) for key, c in results.members("hazard_test")]
    pooled = any(f"hazard_model.{model}.imputations" in results for model in models)
    return Table(
        "hazard_tests",
        "Tests of each term, and between nested models.",
        ["Model", "Term", "People", "df", "Wald χ²", "Wald p", "LR χ²", "LR p"],
        rows,
        "LR is the likelihood-ratio test against the same model without the term, on the same "
        "people. The p-values are not adjusted for the number of tests."
        + (" After imputation there is no LR test, and χ²/df is referred to F." if pooled else ""),
        text_columns=2,
    )


def _contrasts(evidence: Evidence) -> list[str]:
    results, sentences = evidence.results, []
    for key, contrast in results.members("hazard_test"):
        name, at, referred = "likelihood-ratio", f"{key}.likelihood_ratio", ""
        if f"{at}.p" not in results:
            name, at, referred = "pooled Wald", f"{key}.wald", ", referring χ²/df to F"
        chi2, df, p = (results[f"{at}.{part}"] for part in ("chi2", "df", "p"))
        sentences.append(
            f"For {versus(contrast)}, on the same {count(p.n)} people, the {name} test gave "
            f"χ² = {number(chi2.estimate, 2)} on {count(df.estimate)} df "
            f"({p_phrase(p.estimate)}{referred})."
        )
    return sentences
