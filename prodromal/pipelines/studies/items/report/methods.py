"""The methods text of an item study, and its reporting checklist."""

from prodromal import __version__
from prodromal.pipelines.report.numbers import listed, number
from prodromal.pipelines.report.page import Page
from prodromal.pipelines.report.tripod import checklist
from prodromal.pipelines.studies import provenance
from prodromal.pipelines.studies.items.report.evidence import Evidence
from prodromal.pipelines.studies.items.settings import DEFAULT_DAYS
from prodromal.pipelines.studies.items.words import cohort_name

_INTERVALS = (
    "Intervals resample participants. The whole cross-validation, with every fit and choice, was "
    "repeated on each of {} random halves of the participants, drawn without replacement and "
    "stratified by ever having the outcome. A 95% interval is the estimate plus or minus a t "
    "quantile times the halves' root mean square deviation from it. A rank's interval spans the "
    "estimate and the central 95% of the halves' ranks. Only the settings and the share of "
    "participants with the outcome are held fixed. No interval is adjusted for the number of items."
)


def methods(page: Page, evidence: Evidence) -> None:
    study = evidence.study
    provenance.data_sources(page, study, evidence.release, evidence.results)
    page.section("Methods", "Cohorts and outcomes").say(_cohorts(evidence))
    page.section("Methods", "Items and domains").say(
        *(f"{domain}: {evidence.labels(items)}." for domain, items in study.domains.items()),
        study.domain_source,
    )
    analysis = page.section("Methods", "Analysis")
    for paragraph in (_validation, _models, _importance, _choices):
        analysis.say(paragraph(evidence))
    analysis.say(_INTERVALS.format(study.validation.half_samples))
    if "cut_off.sensitivity" in evidence.results:
        analysis.say(
            "The cut-off was applied to the sum of the items, against the nearest diagnosis within "
            f"{DEFAULT_DAYS['diagnosis_days']} days. Each share takes one assessment from a "
            "participant, their first complete one in that group, and has Wilson's interval."
        )
    page.section("Methods", "Limitations").say(
        "This is internal validation. A short form's items were given as part of the whole "
        "instrument, and may score otherwise when given alone.",
        *study.notes,
    )


def _cohorts(evidence: Evidence) -> str:
    study, sentences = evidence.study, []
    for name, cohort in study.cohorts.items():
        title = cohort_name(study, name)
        if cohort.stage is None:
            sentences.append(
                f"{title}: the rows of {cohort.origin} that have every item and a known outcome. "
                f"A case is one with {cohort.outcome_label}."
            )
            continue
        steps = [text for _, text in evidence.results.members(f"flow.{name}")[1:]]
        sentences.append(
            f"{title} has a row for each assessment that meets none of these exclusions: "
            f"{'; '.join(text[0].lower() + text[1:] for text in steps)}."
        )
    if any(cohort.stage for cohort in study.cohorts.values()):
        sentences.append(
            "At the same visit, an assessment is a case if its nearest diagnosis is more severe "
            "than the participant's first."
        )
    if windows := _next_visits(evidence):
        sentences.append(
            "For the next visit, an assessment before any progression is a case if the following "
            "visit's diagnosis is more severe than the first. That is the first diagnosis "
            f"{windows}. Assessments with no such visit are left out of that analysis."
        )
    return " ".join(sentences)


def _next_visits(evidence: Evidence) -> str:
    """The days in which a next visit was sought, by cohort if they differ."""
    study, windows = evidence.study, {}
    for name in (q.cohort for q in evidence.answered if q.target == "next_visit"):
        days = study.cohorts[name].days
        windows[name] = f"from {days['diagnosis_days'] + 1} to {days['next_days']} days later"
    if len(distinct := set(windows.values())) == 1:
        return distinct.pop()
    return listed([f"{window} in {cohort_name(study, name)}" for name, window in windows.items()])


def _validation(evidence: Evidence) -> str:
    validation = evidence.study.validation
    by_household = [
        cohort_name(evidence.study, name)
        for name in evidence.study.cohorts
        if f"cohort.{name}.households" in evidence.results
    ]
    return (
        f"Participants were split at random into {validation.folds} folds, with all of a person's "
        f"assessments together, and estimates are means over {validation.repeats} such "
        f"{'split' if validation.repeats == 1 else 'splits'}. "
        + "".join(
            f"In {name}, whole households were split and resampled. " for name in by_household
        )
        + "The AUC compares cases with other assessments of the same held-out fold."
    )


def _balancing(evidence: Evidence) -> str:
    return (
        "Within each training fold, items were standardised and the rarer class was oversampled to "
        f"balance with SMOTE (k = {evidence.study.neighbours}, or fewer if the fold had too few "
        "cases). Synthetic scores were moved to the nearest score seen in training."
    )


def _models(evidence: Evidence) -> str:
    return (
        f"{_balancing(evidence)} The classifiers were scikit-learn's logistic regression (ridge "
        f"penalty, C = 1) and an entropy decision tree of depth {evidence.study.tree_depth}, which "
        "stands in for C4.5: it has no gain ratio, and a depth limit in place of pruning. Nothing "
        "was tuned."
    )


def _importance(evidence: Evidence) -> str:
    return (
        "Permutation importance is the AUC lost on real held-out assessments when an item, or a "
        f"domain's items together, was shuffled ({evidence.study.validation.permutations} shuffles "
        "a fold). Mutual information is between an item's score and the outcome over all real "
        "assessments, less its expectation under shuffling; an item with many scores was first "
        "grouped by rank."
    )


def _choices(evidence: Evidence) -> str:
    study = evidence.study
    return (
        f"The filter takes each pair with a Pearson's r beyond ±{number(study.redundancy, 2)}, "
        "strongest first, and drops the item with the larger mean absolute correlation with the "
        "remaining items. The short form is the smallest set found, by a beam search, whose "
        f"unweighted sum has an AUC no more than {study.margin:g} below that of the sum of all "
        "items, with one standard error (DeLong's) to spare. For held-out results, both were "
        "chosen on each training fold's real rows, as was the direction of the sum."
        + (
            f" In sums, {evidence.labels(study.lower_is_worse)} counted negatively."
            if study.lower_is_worse
            else ""
        )
    )


def tripod(page: Page, evidence: Evidence) -> None:
    release, cite = evidence.release, page.cite
    answers = {
        "1": evidence.study.title,
        "5a": f"Release {release.id}, of {release.origin}: {cite('sources')}.",
        "6b": _cohorts(evidence),
        "8a": "As under 6b.",
        "9b": "Every item of the instrument, as scored at the assessment.",
        "11": "Assessments that lack an item were left out, and are counted in the flow.",
        "12a": _validation(evidence),
        "12c": _models(evidence),
        "12e": "The AUC. Calibration and clinical utility were not assessed.",
        "13": _balancing(evidence),
        "15": "Scores that rank assessments. After oversampling they are not risks.",
        "18f": f"prodromal {__version__}; manifest.json has every setting.",
        "20a": "; ".join(cite(f"flow-{name}") for name in evidence.study.cohorts) + ".",
        "21": f"{cite('outcomes')}.",
        "23a": f"{cite('discrimination')}.",
    }
    page.section("Supplement", "Reporting checklist").show(checklist(answers))
