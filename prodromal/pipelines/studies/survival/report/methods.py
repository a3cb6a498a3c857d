"""The report's methods, limits and reporting checklist, written from the study's settings."""

from prodromal import __version__
from prodromal.pipelines.report.numbers import capitalised, count, listed
from prodromal.pipelines.report.page import Page
from prodromal.pipelines.report.tripod import checklist
from prodromal.pipelines.studies.provenance import data_sources
from prodromal.pipelines.studies.survival.report import estimates, measured, risks, validation
from prodromal.pipelines.studies.survival.report.evidence import Evidence, versus


def methods(page: Page, evidence: Evidence) -> None:
    study = evidence.study
    section = page.section("Methods", "Design and analysis")
    section.say(_eligibility(evidence), _timing(evidence), _traits(evidence), _outcome(evidence))
    section.say(
        _models(evidence),
        _terms(evidence),
        _missing(evidence),
        _validation(evidence),
        _metrics(evidence),
    )
    section.say(*estimates.methods(evidence))
    section.say(*risks.methods(evidence))
    section.say(*measured.methods(evidence), *validation.methods(evidence))
    if (repeats := study.validation.repeats) and evidence.results.members("stability"):
        section.say(
            f"The cross-validation was repeated on {count(repeats)} other splits into folds. We "
            "call a contrast, or the gain from availability, clear only if its interval excludes "
            "zero both as it stands and when moved to the median of those splits."
        )
    section.say(*(_audit(evidence, name) for name in study.audit))
    page.section("Methods", "Limitations").say(
        _scope(evidence),
        "Bootstrap intervals hold the fitted models and the censoring weights "
        "fixed, so they leave out the luck of the split into folds and of the choice of penalty. "
        "In simulations they were narrower than their nominal level, most of all for small gains.",
        "The bootstrap that refits the models takes both into account."
        * ("refit.harrell" in dict(evidence.results.members("refit"))),
        _death(evidence),
        "A missingness indicator describes how this cohort was observed, and may not carry over "
        "to another." * any(study.recipe(name).indicators for name in study.models),
        *study.notes,
    )
    data_sources(page, study, evidence.release, evidence.results)


def tripod(page: Page, evidence: Evidence) -> None:
    study, release, value, cite = (
        evidence.study,
        evidence.release,
        evidence.results.value,
        page.cite,
    )
    answers = {
        "1": study.title,
        "5a": f"{capitalised(release.origin)}, release {release.id}: {cite('sources')}.",
        "6b": _eligibility(evidence),
        "7": "Each source file was checked against a contract of its columns, types and ranges. "
        "The warehouse's set_aside and quarantine tables list what was left out.",
        "8a": _outcome(evidence),
        "9b": f"{_timing(evidence)} The predictors are in {cite('discrimination')}.",
        "11": f"{_missing(evidence)} See {cite('characteristics')}.",
        "12a": _validation(evidence),
        "12b": _terms(evidence),
        "12c": _models(evidence),
        "12e": " ".join(
            [
                _metrics(evidence),
                *(
                    risks.methods(evidence)
                    or ["Calibration and clinical utility were not assessed."]
                ),
            ]
        ),
        "12f": "No model was updated.",
        "12g": "Each participant was scored by the models fitted without their outer fold.",
        "13": "No resampling or weighting was used to balance the outcome.",
        "15": "A score that ranks participants: for a Cox model, the log hazard ratio against the "
        "average training participant. The predict command gives a Cox model's absolute risks.",
        "16": "None by design: training and evaluation folds are random parts of one cohort.",
        "18f": f"prodromal {__version__}, which is open source; manifest.json has every setting.",
        "20a": f"{cite('flow')}.",
        "20b": f"{cite('characteristics')}.",
        "20c": "Not applicable: there was no separate evaluation cohort.",
        "21": f"{count(value('cohort.participants'))} participants and "
        f"{count(value('cohort.events'))} events; each table of results gives its own numbers.",
        "22": f"{cite('coefficients')}, and the JSON files in the run's models folder.",
        "23a": "; ".join(
            filter(None, map(cite, ["discrimination", "risks_accuracy", "risks_calibration"]))
        )
        + ".",
        "24": "No model was updated.",
    }
    if study.contrasts:
        answers["4"] = (
            "To develop and internally validate prognostic models, and to compare "
            f"{listed([versus(contrast) for contrast in study.contrasts])}."
        )
    if not evidence.fitted_cox:
        del answers["22"]
    answers |= validation.checklist_answers(page, evidence)
    if "cohort.first_entry_year" in evidence.results:
        first, last, end = (
            f"{value(f'cohort.{name}_year'):.0f}"
            for name in ("first_entry", "last_entry", "last_follow_up")
        )
        answers["5b"] = f"Participants entered from {first} to {last}, and were followed to {end}."
    page.section("Supplement", "Reporting checklist").show(checklist(answers))


def _eligibility(evidence: Evidence) -> str:
    cohort = evidence.study.cohort
    if cohort.is_own:
        # The query stays in the manifest: it may well name participants.
        return (
            f"We studied {evidence.population}, as selected by {cohort.origin}, whose "
            "criteria the authors should state."
        )
    criteria = [criterion for criterion, _, _ in evidence.flow[1:]]
    reasons = "; ".join(c[0].lower() + c[1:] if c[1].islower() else c for c in criteria)
    excluded = f"The exclusions were, in order: {reasons}." if reasons else "Nobody was excluded."
    return f"We studied {evidence.population}. {_entry(evidence)} {excluded}"


def _entry(evidence: Evidence) -> str:
    cohort = evidence.study.cohort
    if cohort.entry_variable:
        return (
            f"Entry was the first measurement of {evidence.noun(cohort.entry_variable)}, where "
            f"the nearest diagnosis within the measurement window was {cohort.stage or 'CN'}."
        )
    if cohort.stage == "MCI":
        return "Entry was the first diagnosis of MCI."
    return "Entry was the first assessment, at which the person had to be unimpaired."


def _timing(evidence: Evidence) -> str:
    cohort = evidence.study.cohort
    days = count(evidence.results.value("cohort.window_days"))
    nearest = f"the measurement nearest entry within ±{days} days"
    if cohort.is_own:
        supplied = [name for _, name in evidence.results.members("cohort.supplied")]
        given = (
            f" The values of {evidence.nouns(supplied)} were taken as given there, and the authors "
            "should confirm that they were known by the landmark."
        )
        return (
            f"Entry and the start of follow-up (the landmark) were set by {cohort.origin}."
            f"{given if supplied else ''} Each variable drawn from the warehouse was {nearest} and "
            "no later than the landmark."
        )
    if cohort.paper:
        return (
            f"Each predictor was {nearest} and, for people with an event, before it. Follow-up "
            "started at entry (the landmark), and people never seen again were censored at time "
            "zero."
        )
    return (
        f"Each predictor was {nearest}, chosen without regard to the outcome. Follow-up started "
        "when that window closed (the landmark), which is also when age was taken."
    )


def _traits(evidence: Evidence) -> str:
    late = [name for _, name in evidence.results.members("cohort.recorded_late")]
    return f"Later records of {evidence.nouns(late)} were not used." if late else ""


def _outcome(evidence: Evidence) -> str:
    cohort = evidence.study.cohort
    if cohort.is_own:
        return (
            f"The event ({evidence.outcome}), its time and censoring were defined by "
            f"{cohort.origin}."
        )
    confirmed = " that the next assessment confirmed" if cohort.confirmed else ""
    unconfirmed = ", even if it gave a diagnosis that awaited confirmation" * bool(confirmed)
    return (
        f"The event was the first diagnosis of {evidence.outcome}{confirmed}. Other participants "
        f"were censored at their last diagnostic assessment{unconfirmed}."
    )


def _scope(evidence: Evidence) -> str:
    where = "on a second warehouse too" if validation.externals(evidence) else "within one cohort"
    if risks.assessed(evidence):
        return f"The models were validated {where}."
    return (
        f"The models were validated {where}, and only for discrimination: calibration was not "
        "assessed."
    )


def _death(evidence: Evidence) -> str:
    cohort = evidence.study.cohort
    dating = "" if cohort.is_own else " An event is dated at the visit that found it."
    if not risks.death_competes(evidence):
        return (
            "No result here takes a competing death into account."
            if cohort.is_own
            else f"Death is treated as censoring.{dating}"
        )
    text = "Death competes in the absolute risks, and is censoring everywhere else."
    if not cohort.is_own:
        days = "18 months" if cohort.death_days is None else f"{count(cohort.death_days)} days"
        text += f" It counts only if recorded, and within {days} of the last diagnostic assessment."
    return text + dating


def _models(evidence: Evidence) -> str:
    study, chosen = evidence.study, evidence.study.validation
    penalties = listed([f"{penalty:g}" for penalty in chosen.penalties])
    forests = [name for name, model in study.models.items() if model.learner == "forest"]
    sentences = [
        f"We fitted elastic-net Cox models (L1 ratio {chosen.l1_ratio:g}, Breslow ties), choosing "
        f"the penalty from {penalties} by Harrell's C in {chosen.inner_folds} inner folds."
    ] * (len(forests) < len(study.models))
    sharing: dict[str, list[str]] = {}
    for name in study.models:
        recipe = study.recipe(name)
        remarks = {
            f"left {evidence.nouns([*recipe.exempt])} unpenalised": recipe.exempt,
            f"had a baseline hazard for each stratum of {evidence.nouns([*recipe.strata])}": (
                recipe.strata
            ),
            f"used scikit-survival's random survival forest of {count(chosen.trees)} trees, "
            "without tuning": name in forests,
        }
        for remark in (remark for remark, applies in remarks.items() if applies):
            sharing.setdefault(remark, []).append(name)
    sentences += [
        f"Model{'s' * (len(names) > 1)} {listed(names)} {remark}."
        for remark, names in sharing.items()
    ]
    return " ".join(sentences)


def _terms(evidence: Evidence) -> str:
    recipes = {name: evidence.study.recipe(name) for name in evidence.study.models}
    formulas = [f"{name} was {r.formula}" for name, r in recipes.items() if not r.is_plain]
    usual = (
        "numeric predictors entered the Cox models linearly, and categories as an indicator for "
        "each level but the commonest. All were standardised within each training fold."
    )
    if not formulas:
        return capitalised(usual)
    return (
        f"The formula of {'; that of '.join(formulas)}. Any knots and centres were learnt within "
        f"each training fold. Otherwise, {usual}"
    )


def _missing(evidence: Evidence) -> str:
    study = evidence.study
    recipes = {name: study.recipe(name) for name in study.models}
    used = {name for recipe in recipes.values() for name in recipe.predictors}
    exceptions = [f"{evidence.noun(n)} had none" for n in study.missing.no_indicator if n in used]
    sharing = ([name for name in names if name in used] for names in study.missing.shared.values())
    exceptions += [f"{evidence.nouns(names)} shared one" for names in sharing if len(names) > 1]
    imputed = [f"{n} ({r.imputations} imputations)" for n, r in recipes.items() if r.imputations]
    sentences = []
    if len(imputed) < len(recipes):
        sentences.append(
            "For prediction, missing values took the median of each training fold, inner folds "
            "included."
        )
    if any(recipe.indicators for recipe in recipes.values()):
        sentences.append(
            "Unless stated, each predictor with gaps had a missingness indicator"
            f"{''.join(f'; {exception}' for exception in exceptions)}."
        )
    if imputed:
        sentences.append(
            f"Predictions from {listed(imputed)} used multiple imputation, with no indicators. It "
            "was learnt in each training fold without the outcome, and each term was averaged "
            "over the imputations."
        )
    return " ".join(sentences)


def _validation(evidence: Evidence) -> str:
    study = evidence.study
    return (
        f"Predictions were pooled from {study.validation.outer_folds} outer folds of participants, "
        f"stratified by event and shared by all models (seed {study.seed}). Each fold's model has "
        "its own scale, so pooling can lower C, most for a weak model, and so widen a contrast."
    )


def _metrics(evidence: Evidence) -> str:
    study = evidence.study
    moment = "just before" if study.uno.convention == "r" else "at"
    horizon = f", up to day {count(study.uno.tau_days)}" if study.uno.tau_days else ""
    return (
        "Discrimination was measured by Harrell's C, and by Uno's C with censoring weights taken "
        f"{moment} each event{horizon}. Intervals are percentiles of "
        f"{count(study.validation.replicates)} bootstrap resamples of participants, paired across "
        "models."
    )


def _audit(evidence: Evidence, name: str) -> str:
    if f"audit.{name}" in evidence.results.skipped:
        return ""
    text = (
        f"To audit {evidence.block(name)}, we added to {evidence.audit_reference(name)} an "
        "indicator of whether it was measured, its values, and both, and refitted among only the "
        f"people measured. A gain in C below {evidence.study.audit[name].negligible:g} counts as "
        "negligible."
    )
    if evidence.study.recipe(evidence.study.audit[name].reference).imputations:
        text += " In the audit, missing values took the median and were not multiply imputed."
    if shuffles := evidence.optional(f"audit.{name}.permutation.shuffles"):
        text += (
            " For the permutation test, the part of the values that the reference predictors do "
            f"not explain was shuffled among those people {count(shuffles)} times, and the whole "
            "nested cross-validation was rerun each time. Its statistic is the held-out score: "
            "how far the values' part of the predicted log hazard at each held-out event exceeds "
            "that of the others at risk, summed over events. Its p-value is one-sided, and "
            "can be no smaller than one over the number of shuffles plus one."
        )
    return text
