"""The methods of a forecast's report, and its reporting checklist."""

from prodromal.models.forecast.histories import MOST_TOKENS
from prodromal.models.forecast.names import ABLATIONS, NETWORKS
from prodromal.pipelines.report.numbers import count, listed
from prodromal.pipelines.report.page import Page
from prodromal.pipelines.report.tripod import checklist
from prodromal.pipelines.studies import provenance
from prodromal.pipelines.studies.forecast.checks import LEAST_CHANCE
from prodromal.pipelines.studies.forecast.report.evidence import TRAIT_WORDS, Evidence, noun

_OUTCOMES = {
    "nearest": "the assessment nearest {horizon} later, from day {first} to day {last}",
    "window_mean": "the mean of the assessments from day {first} to day {last}",
    "interpolated": "the value {horizon} later, interpolated between the assessments either side",
}
_MISSING = (
    "In tables of values, a missing one took the training median and an indicator. Histories "
    "were not imputed."
)
_SCALE = "No forecast went past an end of the target's scale that the training data showed."


def methods(page: Page, evidence: Evidence) -> None:
    study = evidence.study
    provenance.data_sources(page, study, evidence.release, evidence.results)
    page.section("Methods", "Anchors and outcome").say(_anchors(evidence), _outcome(evidence))
    page.section("Methods", "Predictors").say(_predictors(evidence), _MISSING)
    models = page.section("Methods", "Models")
    models.say(_tabular(evidence))
    models.say(_networks(evidence))
    models.say(_ensemble(evidence), _SCALE)
    evaluation = page.section("Methods", "Evaluation")
    evaluation.say(_splits(evidence), _measures(evidence))
    evaluation.say(_intervals(evidence), _attendance(evidence))
    page.section("Methods", "Limitations").say(
        "This is internal validation. The intervals of errors and gains hold the fitted models "
        "fixed, so they leave out how another training sample would have changed them.",
        *study.notes,
    )


def tripod(page: Page, evidence: Evidence) -> None:
    people = count(evidence.results.value("cohort.participants"))
    answers = {
        "1": page.title,
        "5a": f"{evidence.release.origin}; {page.cite('sources')}.",
        "6b": _anchors(evidence),
        "7": "Every table was checked against its contract when it was ingested.",
        "8a": _outcome(evidence),
        "9b": _predictors(evidence),
        "11": _MISSING,
        "12a": _splits(evidence),
        "12b": "Values were standardised on training participants.",
        "12c": "See Methods, Models.",
        "12e": _measures(evidence),
        "15": f"The expected change, with a prediction interval. {_intervals(evidence)}",
        "18f": "manifest.json has the settings and versions; prodromal reproduce repeats the run.",
        "20a": f"{page.cite('flow')}.",
        "20b": f"{page.cite('characteristics')}.",
        "21": f"{people} participants; results.csv gives n.",
        "22": "models/ holds each model fitted to everyone; prodromal predict applies it.",
        "23a": f"{page.cite('errors')}; {page.cite('calibration')}.",
    }
    if cited := page.cite("subgroups"):
        answers["14"] = f"{cited}."
    page.section("Supplement", "Reporting checklist").show(checklist(answers))


def _anchors(evidence: Evidence) -> str:
    study = evidence.study
    if study.anchor_diagnosis == "any":
        return f"Every assessment of {evidence.target} was an anchor."
    return (
        f"An anchor was an assessment of {evidence.target} whose nearest diagnosis within "
        f"{study.diagnosis_days} days was {study.anchor_diagnosis}, dated at the later of the two."
    )


def _outcome(evidence: Evidence) -> str:
    study = evidence.study
    first, last = study.window_days
    later = _OUTCOMES[study.outcome].format(
        horizon=f"{study.horizon_months:g} months", first=first, last=last
    )
    return f"The outcome was {later}, minus the anchor's value."


def _predictors(evidence: Evidence) -> str:
    variables = [evidence.without_unit(n) for n in evidence.inputs if n not in TRAIT_WORDS]
    traits = [TRAIT_WORDS[name][1] for name in evidence.inputs if name in TRAIT_WORDS]
    return (
        f"A history held every value of {listed(variables)} dated on or before the anchor, and "
        "nothing later." + f" The models also had {listed(traits)}." * bool(traits)
    )


def _tabular(evidence: Evidence) -> str:
    study, fitted = evidence.study, {*evidence.models, *evidence.names("weight")}
    slope = " and a random slope in time" * study.random_slope
    sentences = {
        "linear": "Ridge regression used the latest values, with a cross-validated penalty.",
        "lmm": f"The mixed model had a random intercept{slope} for each participant. It was fitted "
        "by maximum likelihood, on the latest values that a stepwise search by BIC chose within "
        "each training split. Held-out participants were predicted from its fixed effects.",
        "boosting": "Gradient boosting read summaries of each variable: its latest value, "
        "extremes, mean, slope, last change, count and time since it was measured.",
        "forest": "Extremely randomised trees read the summaries of each history.",
        "summary_ridge": "Ridge regression was fitted to the summaries of each history.",
    }
    return " ".join(text for name, text in sentences.items() if name in fitted)


def _networks(evidence: Evidence) -> str:
    study = evidence.study
    if not {*evidence.models} & {*NETWORKS}:
        return ""
    sentences = {
        "gap_transformer": "The gap-aware transformer read (time, variable, value) tokens and an "
        "overview of each variable, with a learnt, non-negative penalty on time gaps in its "
        f"attention. It learnt the residual of {noun(study.reference)}, and each fit began equal "
        "to that model fitted to the same people. Its architecture is this package's reading of "
        "the abstract of Tong and colleagues (arXiv 2605.16319), not a replication.",
        "grud": "GRU-D followed Che and colleagues (2018).",
        "strats": "STraTS followed Tipirneni and Reddy (2022), and was first trained to forecast "
        "every variable, in training participants only.",
        **{name: f"One ablation was {noun(name)}." for name in ABLATIONS},
    }
    budget = study.networks
    return (
        " ".join(text for name, text in sentences.items() if name in evidence.models)
        + f" All networks read each anchor's newest {MOST_TOKENS} values and every variable's "
        f"latest, tried the same settings ({budget.trials} in all) for up to {budget.epochs} "
        "epochs, and stopped early on validation participants."
    )


def _ensemble(evidence: Evidence) -> str:
    if not (members := evidence.names("weight")):
        return ""
    return (
        f"The ensemble blended {len(members)} models with non-negative weights that sum to 1, "
        "learnt from the training participants' out-of-fold predictions."
    )


def _splits(evidence: Evidence) -> str:
    study = evidence.study
    return (
        f"All models shared {study.seeds} split{'s' * (study.seeds > 1)} by participant (seed "
        f"{study.seed}), each holding out about a fifth; five in a row test everyone once. The "
        f"training participants were dealt into {study.inner_folds} inner folds. Trees and "
        "networks were fitted once with each fold left out for validation, and then averaged."
    )


def _measures(evidence: Evidence) -> str:
    return (
        "Errors were pooled over held-out anchors. Their intervals are percentiles of "
        f"{count(evidence.study.replicates)} bootstrap resamples of participants, paired across "
        "models."
    )


def _intervals(evidence: Evidence) -> str:
    return (
        f"The {100 * evidence.study.coverage:g}% prediction intervals are conformal: "
        "quantiles of the training participants' out-of-fold errors, with one vote for each, "
        "scaled by the size of error expected at that forecast and anchor value."
    )


def _attendance(evidence: Evidence) -> str:
    if "attendance.share" not in evidence.results:
        return ""
    return (
        "The chance of attending came from a penalised logistic model of each history, fitted "
        f"without that participant, and no weight exceeded {1 / LEAST_CHANCE:g}."
    )
