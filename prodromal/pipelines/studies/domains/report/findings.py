"""What a domains report leads with, in words that follow the intervals."""

from collections.abc import Iterator

from prodromal.pipelines.report.numbers import count, listed, number, p_phrase, percent, with_ci
from prodromal.pipelines.studies.domains.judging import POOLED
from prodromal.pipelines.studies.domains.report.evidence import LEVEL, NOUNS, Evidence, direction

Finding = tuple[str, str]
_MOST_NAMED = 5


def findings(evidence: Evidence) -> Iterator[Finding]:
    yield _accuracy(evidence)
    for model in ("network", "blend"):
        if model in evidence.study.models:
            yield _against_baselines(evidence, model)
    if evidence.ranked("alone"):
        yield _alone(evidence)
    if evidence.ranked("without"):
        yield _without(evidence)
    if "missingness" in evidence.study.models:
        yield _missingness(evidence)
    yield from _variants(evidence)
    yield from _attention(evidence)


def cautions(evidence: Evidence) -> Iterator[str]:
    if "network" in evidence.study.models and evidence.lead != "network":
        yield (
            f"The network fell well behind {NOUNS[evidence.lead]}, so the findings on domains "
            "follow that model, and the network's attention may mean little. More "
            "network.patience may help."
        )
    if coded := list(evidence.labels("coded").values()):
        yield (
            f"The survey records {listed(coded)} as categories, and this study took their codes "
            "for numbers. Check that the codes are a scale."
        )
    yield (
        "These are associations in the sample, without survey weights. A domain that predicts a "
        "score need not cause it."
    )


def _accuracy(evidence: Evidence) -> Finding:
    model, value = evidence.study.compared[-1], evidence.results.value
    verdict = direction(
        evidence.results[f"rmse.{POOLED}.{model}-mean"],
        "predicted the scores better than the mean did",
        "predicted the scores worse than the mean did",
        "did not clearly predict the scores better than the mean did",
    )
    shares = [
        f"{percent(value(f'r2.{outcome}.{model}'), 0)} for {label}"
        for outcome, label in evidence.outcomes.items()
    ]
    return (
        f"The survey's answers {verdict}.",
        f"The study had {count(value('participants'))} respondents and "
        f"{count(value('predictors'))} variables in {len(evidence.domains)} domains, without the "
        "questions about cognition. In held-out households, the variance explained by "
        f"{NOUNS[model]} was {listed(shares)}.",
    )


def _against_baselines(evidence: Evidence, model: str) -> Finding:
    best, results = evidence.labels("best_baseline"), evidence.results
    verdict = direction(
        results[f"rmse.{POOLED}.{model}-{best[POOLED]}"],
        "did better than",
        "did worse than",
        "was not clearly different from",
    )
    parts, unclear = [], []
    for outcome, label in evidence.outcomes.items():
        found = results[f"gain.{outcome}.{model}"]
        gain, (low, high) = found.estimate, found.limits
        if low <= 0 <= high:
            unclear.append(label)
        side = "below" if gain > 0 else "above"
        parts.append(f"{percent(abs(gain))} {side} that of {NOUNS[best[outcome]]} for {label}")
    return (
        f"Over all scores, {NOUNS[model]} {verdict} the best baseline, {NOUNS[best[POOLED]]}.",
        f"Against each score's best baseline, its RMSE was {listed(parts)}."
        + (f" For {listed(unclear)}, the interval includes no difference." if unclear else ""),
    )


def _alone(evidence: Evidence) -> Finding:
    ranked, noun = evidence.ranked("alone"), NOUNS[evidence.lead]
    useful = [domain for domain in ranked if evidence.matters("alone", domain)]
    if not useful:
        return "No domain alone clearly beat the mean.", f"This is for {noun}, over all scores."
    first = evidence.results.value(f"alone.{useful[0]}.rmse.{POOLED}.{evidence.lead}")
    whole = evidence.results.value(f"all.rmse.{POOLED}.{evidence.lead}")
    return (
        f"Alone, {evidence.domains[useful[0]]} predicted best.",
        f"Over all scores, the RMSE of {noun} was {number(first)} SD from that "
        f"domain and {number(whole)} from all of them. {len(useful)} of {len(ranked)} domains "
        f"clearly beat the mean: {_named(evidence, useful)}.",
    )


def _without(evidence: Evidence) -> Finding:
    ranked, noun = evidence.ranked("without"), NOUNS[evidence.lead]
    missed = [domain for domain in ranked if evidence.matters("without", domain)]
    if not missed:
        return (
            "No single domain was clearly missed when it was left out.",
            f"This is for {noun}. Domains with the same information can cover for each other.",
        )
    rise = evidence.results[evidence.pooled_key("without", missed[0])]
    return (
        f"{len(missed)} of {len(ranked)} domains clearly added to the others: "
        f"{_named(evidence, missed)}.",
        f"Without {evidence.domains[missed[0]]}, the RMSE of {noun} rose by {with_ci(rise)} SD.",
    )


def _named(evidence: Evidence, domains: list[str]) -> str:
    """With semicolons, since a domain's own name may hold a comma or an "and"."""
    labels = [evidence.domains[domain] for domain in domains[:_MOST_NAMED]]
    more = len(domains) - len(labels)
    return "; ".join(labels) + (f"; and {more} more" if more else "")


def _missingness(evidence: Evidence) -> Finding:
    difference = evidence.results[f"rmse.{POOLED}.missingness-mean"]
    explained = evidence.results.value(f"r2.{POOLED}.missingness")
    unhelpful = "did not clearly predict"
    verdict = direction(difference, "predicted", unhelpful, unhelpful)
    return (
        f"The pattern of gaps {verdict} the scores by itself.",
        "A model that knew only which questions were answered, skipped or refused explained "
        f"{percent(explained, 0)} of their variance. Its RMSE differed from the mean's by "
        f"{with_ci(difference)} SD.",
    )


def _variants(evidence: Evidence) -> Iterator[Finding]:
    for ablation, change, model in (
        ("with_cognition", "Adding the questions about cognition", evidence.lead),
        ("no_domain_embeddings", "Removing the domain embeddings", "network"),
    ):
        key = f"{ablation}.rmse.{POOLED}.{model}-all"
        if found := evidence.results.get(key):
            p = evidence.results.value(f"{key}.p")
            verdict = "lowered" if found.estimate < 0 else "raised"
            yield (
                f"{change} {verdict if p < LEVEL else 'did not clearly change'} the overall error.",
                f"The RMSE of {NOUNS[model]} changed by {with_ci(found)} SD; "
                f"{p_phrase(p)}, allowing for the luck of training.",
            )


def _attention(evidence: Evidence) -> Iterator[Finding]:
    words = {"alone": "their accuracy alone", "without": "the loss from leaving them out"}
    found = {kind: rho for kind in words if (rho := evidence.results.get(f"agreement.{kind}"))}
    if not found:
        return
    p = {kind: evidence.results.value(f"agreement.{kind}.p") for kind in found}
    agreeing = [kind for kind, rho in found.items() if rho.estimate > 0 and p[kind] < LEVEL]
    if len(agreeing) == len(found):
        verdict = "tended to follow the ablation"
    else:
        verdict = (
            "followed only one of the ablations"
            if agreeing
            else "did not clearly follow the ablation"
        )
    parts = [f"{number(found[k].estimate, 2)} with {words[k]} ({p_phrase(p[k])})" for k in found]
    yield (
        f"The network's attention {verdict}.",
        f"Across domains, its rank correlation was {listed(parts)}. The order of domains that add "
        "nothing is chance, and counts in these figures.",
    )
