"""The Results part of a domains report, and the tables of each score in its supplement."""

from functools import partial

from prodromal.pipelines.report.numbers import count, number, p_value, percent
from prodromal.pipelines.report.page import Figure, Page, Table
from prodromal.pipelines.studies.domains.judging import POOLED
from prodromal.pipelines.studies.domains.report import plots
from prodromal.pipelines.studies.domains.report.evidence import NAMES, NOUNS, Evidence

_INTERVALS = "Brackets hold 95% intervals, from resampling households."
_SINGLE = (
    "Each ablation is one fit in each fold, as is its reference with all domains. That errs more "
    "than the main comparison, which averages several fits."
)


def respondents(page: Page, evidence: Evidence) -> None:
    value, section = evidence.results.value, page.section("Results", "Respondents")
    rows = [
        [
            label,
            outcome,
            count(evidence.results[f"outcome.{outcome}.mean"].n),
            *(number(value(f"outcome.{outcome}.{key}"), 2) for key in ("mean", "sd")),
        ]
        for outcome, label in evidence.outcomes.items()
    ]
    header = ["Score", "Variable", "Respondents", "Mean", "SD"]
    scores = section.show(Table("scores", "The scores predicted.", header, rows, text_columns=2))
    rows = [
        [
            label,
            count(value(f"domain.{domain}.variables")),
            *(
                percent(value(f"domain.{domain}.{k}"))
                for k in ("answered", "not_asked", "other_gaps")
            ),
        ]
        for domain, label in evidence.domains.items()
    ]
    header = ["Domain", "Variables", "Answered", "Not asked", "Refused, unknown or other"]
    table = Table(
        "domains", "The domains, and the share of their questions answered.", header, rows
    )
    domains = page.section("Supplement", "Domains").show(table)
    section.say(
        f"Of {count(value('respondents'))} respondents, {count(value('participants'))} had at "
        f"least one score ({scores}). They came from {count(value('households'))} households.",
        f"{domains} describes the {count(value('predictors'))} predictors by domain.",
    )


def all_domains(page: Page, evidence: Evidence) -> None:
    study, section = evidence.study, page.section("Results", "All domains")
    outcomes = evidence.outcomes_and_pooled
    rows = [
        [NAMES[model], *(evidence.cell(f"rmse.{o}.{model}", o) for o in outcomes)]
        for model in study.compared
    ]
    caption = "RMSE in held-out households, from all domains. Lower is better."
    table = Table("rmse", caption, ["Model", *outcomes.values()], rows, _INTERVALS)
    errors = section.show(table)
    others = [model for model in ("mean", "ridge", "boosting") if model in study.compared[:-1]]
    rows = [
        [label, NAMES[model], *(evidence.cell(f"rmse.{o}.{model}-{other}", o) for other in others)]
        for o, label in outcomes.items()
        for model in study.compared[1:][-2:]
    ]
    caption = "Paired differences in RMSE. Below zero favours the row's model."
    header = ["Score", "Model", *(f"Minus {NAMES[other].lower()}" for other in others)]
    table = Table("contrasts", caption, header, rows, _INTERVALS, text_columns=2)
    section.say(
        f"{errors} gives each model's error. All were tested on the same people, so the "
        f"differences in {section.show(table)} are more precise than the errors themselves."
    )
    if study.blended:
        page.section("Supplement", "Blend").show(_blend(evidence))


def _blend(evidence: Evidence) -> Table:
    value, outcomes = evidence.results.value, evidence.outcomes
    rows = [
        [NAMES[model], *(number(value(f"blend_weight.{o}.{model}"), 2) for o in outcomes)]
        for model in evidence.study.blended
    ]
    caption = "Weights of the saved blend. Each fold's blend had weights of its own."
    return Table("blend", caption, ["Model", *outcomes.values()], rows)


def by_domain(page: Page, evidence: Evidence, kind: str) -> None:
    """Each domain alone, or each one left out."""
    if not (ranked := evidence.ranked(kind)):
        return
    lead, words = evidence.lead, "alone" if kind == "alone" else "left out"
    section = page.section("Results", f"Each domain {words}")
    against = "the mean" if kind == "alone" else "all domains"
    caption = f"Change in RMSE over all scores with each domain {words}, against {against}."
    note = "Lines are 95% intervals for the models as fitted, with no adjustment."
    figure = section.show(Figure(kind, caption, partial(plots.by_domain, evidence, kind), note))
    suffix, measure = ("", "RMSE") if kind == "alone" else ("-all", "Rise in the RMSE")
    rows = [
        _row(
            evidence,
            evidence.domains[domain],
            (f"{kind}.{domain}.rmse", lead + suffix),
            evidence.results.value(f"{evidence.pooled_key(kind, domain)}.p"),
        )
        for domain in ranked
    ]
    if kind == "alone":
        rows.append(_row(evidence, "All domains", ("all.rmse", lead)))
        rows.append(_row(evidence, "The mean", ("rmse", "mean")))
    caption = f"{measure} of {NOUNS[lead]} with each domain {words}."
    note = (
        f"{_INTERVALS} The p-value is for all scores against {against}, with Holm's adjustment. "
        "It is two-sided, so a small one can mean better or worse."
    )
    header = ["Domain", *evidence.outcomes_and_pooled.values(), "p"]
    table = Table(kind, caption, header, rows, f"{note} {_SINGLE}")
    supplement = page.section("Supplement", f"Every model with each domain {words}")
    detail = [supplement.show(_every_model(evidence, kind, words, o)) for o in evidence.outcomes]
    section.say(
        f"Every model was refitted with each domain {words} ({figure}). {section.show(table)} has "
        f"the figures for {NOUNS[lead]}, and {' to '.join(dict.fromkeys((detail[0], detail[-1])))} "
        "those of every model."
    )
    if kind == "without":
        luck = number(evidence.results.value(f"refit_sd.{POOLED}.{lead}"), 4)
        section.say(
            f"Refitting {NOUNS[lead]} to all domains, with other validation households and another "
            f"seed, moved its RMSE with a standard deviation of {luck}. The p-values allow for "
            "this luck of training, and the intervals do not."
        )


def _row(evidence: Evidence, label: str, key: tuple[str, str], p: float | None = None) -> list[str]:
    """Each score's result, then that of all scores. `key` is what goes before and after one."""
    before, after = key
    cells = (evidence.cell(f"{before}.{outcome}.{after}", outcome) for outcome in evidence.outcomes)
    return [label, *cells, number(evidence.results.value(f"{before}.{POOLED}.{after}")), p_value(p)]


def _every_model(evidence: Evidence, kind: str, words: str, outcome: str) -> Table:
    learners = evidence.study.learners[::-1]
    labels = {f"{kind}.{domain}": evidence.domains[domain] for domain in evidence.ranked(kind)}
    mean = number(evidence.results.value(f"rmse.{outcome}.mean"), evidence.digits(outcome))
    rows = [
        [label, *(evidence.cell(f"{key}.rmse.{outcome}.{m}", outcome) for m in learners), mean]
        for key, label in (labels | {"all": "All domains"}).items()
    ]
    place = list(evidence.outcomes).index(outcome) + 1
    return Table(
        f"{kind}_score_{place}",
        f"RMSE for {evidence.outcomes[outcome]} with each domain {words}.",
        ["Domain", *(NAMES[model] for model in learners), NAMES["mean"]],
        rows,
        f"{_INTERVALS} results.csv has each paired difference from the mean and from all domains.",
    )


def variants(page: Page, evidence: Evidence) -> None:
    section = page.section("Results", "Cognition questions and domain embeddings")
    for ablation, change in (
        ("with_cognition", "adding the questions about cognition"),
        ("no_domain_embeddings", "removing the domain embeddings"),
    ):
        rows = [
            _row(evidence, NAMES[model], (f"{ablation}.rmse", f"{model}-all"), p.estimate)
            for model in evidence.study.learners[::-1]
            if (p := evidence.results.get(f"{ablation}.rmse.{POOLED}.{model}-all.p"))
        ]
        if rows:
            caption = f"Change in RMSE from {change}. Below zero is better."
            header = ["Model", *evidence.outcomes_and_pooled.values(), "p"]
            note = f"{_INTERVALS} The p-value is for all scores."
            cited = section.show(Table(ablation, caption, header, rows, note))
            section.say(f"{cited} gives the effect of {change}, with every domain kept.")


def attention(page: Page, evidence: Evidence) -> None:
    if "network.layers" not in evidence.results:
        return
    section, value = page.section("Results", "Attention"), evidence.results.value
    domains = sorted(evidence.domains, key=lambda domain: -value(f"attention.{domain}"))
    layers = range(1, int(value("network.layers")) + 1)
    shares = [[value(f"attention.{d}.layer_{layer}") for layer in layers] for d in domains]
    labels = [evidence.domains[domain] for domain in domains]
    ranks = {kind: order for kind in ("alone", "without") if (order := evidence.ranked(kind))}
    titles = {"alone": "Rank alone", "without": "Rank left out"}
    beside = {titles[k]: [order.index(d) + 1 for d in domains] for k, order in ranks.items()}
    figure = Figure(
        "attention",
        "The share of CLS's attention that went to each domain, by layer.",
        partial(plots.attention, labels, shares, beside),
        "Averaged over heads, held-out respondents and fits. The rest went to CLS and the "
        "separators. Rank 1 is the domain that mattered most in that ablation.",
    )
    section.say(
        f"{section.show(figure)} shows where the network looked. Attention is a weight inside the "
        "network, and says nothing of what a domain's tokens carry. The ablations measure that."
    )
