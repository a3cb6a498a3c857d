"""The report's held-out results: discrimination, the rankings, the short form and the optimism."""

from functools import partial

from prodromal.pipelines.report.numbers import count, interval, listed, number, percent, with_ci
from prodromal.pipelines.report.page import Figure, Page, Table
from prodromal.pipelines.studies.items.report import plots
from prodromal.pipelines.studies.items.report.evidence import Evidence, Question
from prodromal.pipelines.studies.items.words import METHODS, MODELS

_SCORES = {
    **MODELS,
    "filtered": "Logistic regression after the filter",
    "filtered-logistic": "Change from filtering",
    "total": "Sum of all items",
    "short_form": "Short form",
    "short_form-total": "Short form minus the sum",
}
_AXES = {"logistic": "AUC lost", "tree": "AUC lost", "information": "Nats"}


def discrimination(page: Page, evidence: Evidence) -> None:
    rows = [
        [question.name, label, interval(evidence.auc(question, score))]
        for question in evidence.answered
        for score, label in _SCORES.items()
    ]
    header = ["Analysis", "Score", "AUC (95% CI)"]
    note = "Held-out participants, with no oversampling. 0.5 is chance."
    table = Table("discrimination", "Held-out discrimination.", header, rows, note, text_columns=2)
    section = page.section("Results", "Discrimination")
    section.say(f"{section.show(table)} gives how well each score tells cases from the rest.")


def items(page: Page, evidence: Evidence, question: Question) -> None:
    section, order = page.section("Results", question.name), evidence.ranking(question, "logistic")
    panels = [
        (title, _AXES[method], [evidence.importance(question, method, item) for item in order])
        for method, title in METHODS.items()
    ]
    figure = Figure(
        f"importance-{question.file}",
        f"Importance of each item with 95% intervals, {question.name}.",
        partial(plots.importances, [*map(evidence.label, order)], panels),
        "A model's importance is how much it relies on an item. Mutual information is what the "
        "item tells alone. The entropy decision tree stands in for C4.5.",
    )
    cited = [section.show(figure), section.show(_ranks(evidence, question, order))]
    section.say(
        f"{listed(cited)} rank the items.", *(_coverage(evidence, question, m) for m in METHODS)
    )
    section.say(
        "Correlated items hide each other's importance, so "
        f"{section.show(_domains(evidence, question))} shuffles each domain's items together."
    )
    supplement = page.section("Supplement", question.name)
    supplement.show(_importances(evidence, question, order))
    section.say(
        *short_form(evidence, question),
        f"{supplement.show(_selection(evidence, question, order))} gives how often each item was "
        "selected.",
    )


def _coverage(evidence: Evidence, question: Question, method: str) -> str:
    leading = [
        item
        for item in evidence.ranking(question, method)[: evidence.study.top]
        if evidence.importance(question, method, item).estimate > 0
    ]
    if not leading:
        return f"By {METHODS[method].lower()}, no item has an importance above zero."
    unclear = [i for i in leading if evidence.importance(question, method, i).limits[0] <= 0]
    covered = list(dict.fromkeys(map(evidence.domain, leading)))
    return (
        f"By {METHODS[method].lower()}, the lead goes to {evidence.labels(leading)}, covering "
        f"{len(covered)} of {len(evidence.study.domains)} domains ({'; '.join(covered)})."
        + (f" The interval includes zero for {evidence.labels(unclear)}." if unclear else "")
    )


def _ranks(evidence: Evidence, question: Question, order: list[str]) -> Table:
    rows = [
        [
            evidence.label(item),
            evidence.domain(item),
            *(interval(evidence.results[f"rank.{question.key}.{m}.{item}"], 0) for m in METHODS),
            count(len({*map(evidence.domain, order[:place])})),
        ]
        for place, item in enumerate(order, start=1)
    ]
    return Table(
        f"ranks-{question.file}",
        f"Rank of each item (95% interval), {question.name}.",
        ["Item", "Domain", *METHODS.values(), "Domains so far"],
        rows,
        "The last column counts the domains covered by this item and those above it.",
        text_columns=2,
    )


def _domains(evidence: Evidence, question: Question) -> Table:
    rows = [
        [
            domain,
            count(len(members)),
            *(
                interval(evidence.results[f"domain_importance.{question.key}.{model}.{domain}"])
                for model in MODELS
            ),
        ]
        for domain, members in evidence.study.domains.items()
    ]
    caption = f"AUC lost when a whole domain is shuffled (95% CI), {question.name}."
    header = ["Domain", "Items", *MODELS.values()]
    note = "A domain with more items has more to lose."
    return Table(f"domains-{question.file}", caption, header, rows, note)


def _importances(evidence: Evidence, question: Question, order: list[str]) -> Table:
    rows = [
        [
            evidence.label(item),
            *(interval(evidence.importance(question, method, item)) for method in METHODS),
            number(evidence.results.value(f"item_auc.{question.key}.{item}")),
        ]
        for item in order
    ]
    caption = f"Importance of each item (95% CI), {question.name}."
    note = "An AUC alone below 0.5 means that a better score goes with the outcome."
    header = ["Item", *METHODS.values(), "AUC alone"]
    return Table(f"importance-{question.file}", caption, header, rows, note)


def _selection(evidence: Evidence, question: Question, order: list[str]) -> Table:
    top, value = evidence.study.top, evidence.results.value
    choices = {method: f"Top {top}: {name.lower()}" for method, name in METHODS.items()}
    choices = choices if top < len(order) else {}
    choices |= {"filter": "Kept by the filter", "short_form": "In the short form"}
    rows = [
        [
            evidence.label(item),
            *(percent(value(f"selected.{question.key}.{c}.{item}"), 0) for c in choices),
        ]
        for item in order
    ]
    caption = f"How often each item was selected, {question.name}."
    note = "Shares of the half-samples; in the last two columns, of their training folds."
    return Table(f"selection-{question.file}", caption, ["Item", *choices.values()], rows, note)


def short_form(evidence: Evidence, question: Question) -> tuple[str, str]:
    """The verdict on the short form, and its grounds."""
    chosen, total = evidence.short_form(question), evidence.auc(question, "total")
    difference, margin = evidence.auc(question, "short_form-total"), evidence.study.margin
    if not evidence.discriminates(question, "total"):
        return (
            "No short form is offered.",
            f"The sum of all items was not shown to beat chance: its AUC was {with_ci(total)}.",
        )
    if len(chosen) == len(evidence.study.items):
        return "No short form is offered.", (
            f"No shorter set came within {margin:g} of the sum with a standard error to spare."
        )
    low, high = difference.limits
    verdict = "was not shown to stay within"
    if low >= -margin or high < -margin:
        verdict = "stayed within" if low >= -margin else "fell short by more than"
    is_reversed = evidence.results.value(f"short_form.{question.key}.direction") < 0
    size = evidence.results.value(f"short_form.{question.key}.size_in_folds")
    return (
        f"A short form {verdict} {margin:g} of the full scale's AUC.",
        f"Chosen on everyone, it is {evidence.labels(chosen)}"
        + (", with better scores going with the outcome. " if is_reversed else ". ")
        + f"Chosen inside the folds, it had {number(size, 1)} items on average "
        f"and a held-out AUC of {number(evidence.auc(question, 'short_form').estimate)} against "
        f"{number(total.estimate)} for the sum of all, a difference of {with_ci(difference)}.",
    )


def optimism(page: Page, evidence: Evidence) -> None:
    names = MODELS | {"unpruned_tree": "Decision tree, unpruned"}
    rows = [
        [
            question.name,
            name,
            *(
                number(evidence.results.value(f"{measure}.{question.key}.{model}"))
                for measure in ("paper_protocol.auc", "auc", "optimism")
            ),
        ]
        for question in evidence.answered
        for model, name in names.items()
        if f"optimism.{question.key}.{model}" in evidence.results
    ]
    if not rows:
        return
    header = ["Analysis", "Model", "Paper's protocol (our reading)", "By participant", "Optimism"]
    table = Table("optimism", "AUC under the two protocols.", header, rows, text_columns=2)
    section = page.section("Results", "The paper's protocol")
    section.say(
        "As we read it, the paper by Thabtah and colleagues (2025) balances the whole data set "
        "with SMOTE before any split. One "
        "person's visits, and synthetic rows made from them, can then be on both sides. "
        f"{section.show(table)} repeats that, with folds of random rows, to show the optimism. "
        "The paper does not say how it split, so this is our reading. The unpruned tree is "
        "scikit-learn's default. No other figure in this report uses this protocol."
    )
