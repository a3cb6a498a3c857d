"""The report's checks on the models: splits, risk groups, coefficients, proportional hazards."""

from functools import partial

from prodromal.pipelines.report.numbers import count, listed, number, p_phrase, p_value, span
from prodromal.pipelines.report.page import Figure, Page, Table
from prodromal.pipelines.studies.results import SMALLEST_GROUP
from prodromal.pipelines.studies.survival.report import plots
from prodromal.pipelines.studies.survival.report.conclusion import LEVEL
from prodromal.pipelines.studies.survival.report.evidence import Evidence, versus
from prodromal.pipelines.studies.survival.words import INDICATOR_SUFFIX


def checks(page: Page, evidence: Evidence) -> None:
    section = page.section("Results", "Checks on the models")
    section.say(_stability(page, evidence), *_risk_groups(page, evidence))
    section.say(_coefficients(page, evidence), *_proportional_hazards(page, evidence))


def _stability(page: Page, evidence: Evidence) -> str:
    results = evidence.results
    if not (contrasts := results.members("stability")):
        return ""
    splits = count(results.value(f"{contrasts[0][0]}.splits"))
    figure = page.section("Supplement", "Repeated splits").show(
        Figure(
            "stability",
            f"Each contrast on {splits} other random splits into folds.",
            partial(plots.stability, results),
            "A dot is one whole nested cross-validation; the diamond is the main analysis. The "
            "spread shows the luck of the split, not sampling error.",
        )
    )
    each = [
        f"{number(results.value(f'{key}.median'))} for {versus(contrast)} (IQR "
        f"{span(results[f'{key}.median'])}; above zero in "
        f"{count(results.value(f'{key}.positive'))})"
        for key, contrast in contrasts
    ]
    return (
        f"Over {splits} other splits into folds ({figure}), the median difference in C was "
        f"{listed(each)}."
    )


def _risk_groups(page: Page, evidence: Evidence) -> list[str]:
    study, results, sentences = evidence.study, evidence.results, []
    section = page.section("Supplement", "Risk groups")
    for name, groups in study.risk_groups.items():
        key, model = f"risk_groups.{name}", groups.model or study.primary_model
        if test := results.get(f"{key}.log_rank.p"):
            figure = section.show(
                Figure(
                    f"risk_groups_{name}",
                    f"Kaplan-Meier curves by third of held-out {model} risk, among {groups.label}.",
                    partial(plots.risk_groups, results, key, f"Free of {evidence.outcome}"),
                    "Bands are pointwise 95% intervals. Curves are read at regular times, and end "
                    f"when fewer than {SMALLEST_GROUP} people remain. Death is censoring, so these "
                    "are not absolute risks.",
                )
            )
            low, high = (count(results.value(f"{key}.{g}.events")) for g in ("low", "high"))
            sentences.append(
                f"Among {groups.label}, the highest third of {model} risk had {high} events and "
                f"the lowest {low} (log-rank {p_phrase(test.estimate)}; {figure})."
            )
    return sentences


def _terms(evidence: Evidence, groups: list[str]) -> list[str]:
    """Every term of several models: the values, then the indicators."""
    terms = dict.fromkeys(term for group in groups for _, term in evidence.results.members(group))
    return sorted(terms, key=lambda term: term.endswith(INDICATOR_SUFFIX))


def _coefficients(page: Page, evidence: Evidence) -> str:
    if not (models := evidence.fitted_cox):
        return ""
    groups = [f"coefficient.{model}" for model in models]
    rows = [
        [evidence.term(term), *(number(evidence.optional(f"{group}.{term}")) for group in groups)]
        for term in _terms(evidence, groups)
    ]
    rows.append(["Penalty (λ)", *(f"{evidence.results.value(f'penalty.{m}'):g}" for m in models)])
    rows.append(
        [
            "Events per term",
            *(number(evidence.results.value(f"events_per_term.{m}"), 1) for m in models),
        ]
    )
    table = Table(
        "coefficients",
        "Coefficients of each model, fitted to the whole cohort.",
        ["Term", *(f"Model {model}" for model in models)],
        rows,
        "Log hazard ratios per standard deviation, after imputation. The penalty shrinks them, so "
        "they are weights for prediction, not estimates of effects. The medians and scales that "
        "complete each model are in the run's models folder.",
    )
    return f"{page.section('Supplement', 'Coefficients').show(table)} gives the coefficients."


def _proportional_hazards(page: Page, evidence: Evidence) -> list[str]:
    study, results = evidence.study, evidence.results
    models = [m for m in study.schoenfeld_models if f"schoenfeld.{m}.global.p" in results]
    if not models:
        return []

    def cells(suffix: str) -> list[str]:
        tests = [(f"schoenfeld.{m}.{suffix}.chi2", f"schoenfeld.{m}.{suffix}.p") for m in models]
        return [
            cell
            for chi2, p in tests
            for cell in (number(evidence.optional(chi2), 2), p_value(evidence.optional(p)))
        ]

    terms = _terms(evidence, [f"schoenfeld.{model}.term" for model in models])
    section = page.section("Supplement", "Proportional hazards")
    table = section.show(
        Table(
            "schoenfeld",
            "Schoenfeld tests of proportional hazards, on ranked times.",
            ["Term", *(f"{model} {column}" for model in models for column in ("χ²", "p"))],
            [[evidence.term(term), *cells(f"term.{term}")] for term in terms]
            + [["All terms", *cells("global")]],
            f"From a ridge fit with penalty {study.schoenfeld.penalty:g}. A small p suggests that "
            "the term's effect changes over time.",
        )
    )
    sentences = []
    for model in models:
        tested = results.members(f"schoenfeld.{model}.term")
        cited = [table]
        panels = [(k, evidence.term(term)) for k, term in tested if f"{k}.mean_residual" in results]
        if panels:
            figure = Figure(
                f"schoenfeld_{model}",
                f"Scaled Schoenfeld residuals of {model} over time.",
                partial(plots.residuals, results, panels),
                "Each point is the mean of an equal share of the events, in order of time, with "
                "its 95% interval. Under proportional hazards the points follow the dashed line, "
                "their overall mean. Terms that single out very few people are not drawn.",
            )
            cited.append(section.show(figure))
        suspect = [term for key, term in tested if results[f"{key}.p"].estimate < LEVEL]
        overall = p_phrase(results[f"schoenfeld.{model}.global.p"].estimate)
        sentences.append(
            f"In {model}, the test of proportional hazards gave {overall} overall and flagged "
            f"{listed([f'“{evidence.term(term)}”' for term in suspect]) or 'no term'} "
            f"({'; '.join(cited)})."
        )
    return sentences
