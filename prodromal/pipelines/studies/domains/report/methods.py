"""The methods text of a domains report, and its TRIPOD+AI checklist."""

from prodromal.models.domains.answers import BANDS
from prodromal.pipelines.report.numbers import count, listed, percent
from prodromal.pipelines.report.page import Page
from prodromal.pipelines.report.tripod import checklist
from prodromal.pipelines.studies.domains.report.evidence import NOUNS, Evidence
from prodromal.pipelines.studies.domains.settings import DomainsStudy

_BASELINES = {
    "mean": "The mean is that of the training fold.",
    "missingness": "The missingness-only model is ridge regression on whether each question was "
    "answered and, if not, why.",
    "ridge": "Ridge regression uses each variable's rank, the squared rank of numeric ones, and "
    "indicators of codes and gaps. Its penalty was chosen on the validation households.",
    "boosting": "Gradient boosting (scikit-learn, trees of depth 3) uses ranks and indicators of "
    "common codes, and stopped at the tree that did best on the validation households.",
}


def methods(page: Page, evidence: Evidence) -> None:
    study, cognition = evidence.study, evidence.results.value("cognition_questions")
    page.section("Methods", "Scores and predictors").say(
        f"The scores were {listed(list(evidence.outcomes.values()))}.",
        "Everyone with at least one was included. Predictors were the survey's other questions, "
        "apart from cognitive tests, design variables, any with a score's name, those that none of "
        f"these respondents was asked, and {count(cognition)} questions about cognition.",
        f"The study also left out {listed(study.exclude)}." if study.exclude else "",
        f"A numeric answer was placed in one of up to {BANDS} bands of equal size. Nothing was "
        "imputed: a question not asked, and each reason for no answer, is a state of its own.",
    )
    if "network" in study.models:
        page.section("Methods", "Network").say(*_network(study))
    blend = (
        f"The blend is a weighted mean of {listed([NOUNS[model] for model in study.blended])}. Its "
        "weights are not negative, and were learnt for each score from predictions for the "
        "validation households."
    )
    page.section("Methods", "Baselines").say(
        *(_BASELINES[model] for model in study.compared if model in _BASELINES),
        "Each is fitted to one score at a time.",
        blend if study.blended else "",
        "Every prediction is kept within the range of the training scores.",
    )
    page.section("Methods", "Validation").say(*_validation(study))
    page.section("Methods", "Intervals").say(
        f"Intervals are percentiles of {count(study.replicates)} resamples of households, shared "
        "by all models, with the fitted models held fixed. The RMSE over all scores divides each "
        "error by its score's standard deviation (SD). Variance explained is the share of the "
        "mean's squared error that a model removes. The best baseline has the lowest held-out "
        "RMSE.",
        "A domain is said to matter clearly when its two-sided p-value, from the bootstrap's "
        "standard error, is below 0.05 after Holm's adjustment for the number of domains. Against "
        "all domains, that error also includes the variance between repeated fits (Welch's test).",
        "Attention is compared with the ablations by Spearman's correlation across domains."
        if "network" in study.models
        else "",
    )
    page.section("Methods", "Limitations").say(*study.notes)


def _network(study: DomainsStudy) -> list[str]:
    network = study.network
    bert = (
        f"the pretrained {network.pretrained}, which was fine-tuned"
        if network.pretrained
        else f"a BERT trained from scratch (width {network.width}, layers {network.layers}, "
        f"heads {network.heads})"
    )
    return [
        "Each variable became a token, the sum of embeddings of its identity, value, missingness "
        f"and domain. Cross-attention pooled each domain into summary tokens "
        f"({network.tokens} for each). With CLS, and a separator after each domain, these were the "
        f"input of {bert}.",
        "A perceptron on CLS predicted all the standardised scores, learning from those that each "
        "respondent had. Its loss was the mean log of the scores' squared errors.",
        f"Training used AdamW at a rate of {network.learning_rate:g}, hid "
        f"{percent(network.dropout, 0)} of the variables at random, and kept a running average of "
        f"the weights. It stopped after {network.epochs} epochs, or {network.patience} with no "
        "gain on the validation households.",
        "Without domain embeddings, variables are still pooled by domain and keep their positions."
        if "no_domain_embeddings" in study.ablations
        else "",
        "If the cognition questions would take the sequence past BERT's limit, every domain gets "
        "fewer summary tokens in that ablation."
        if "with_cognition" in study.ablations and network.tokens > 1
        else "",
    ]


def _validation(study: DomainsStudy) -> list[str]:
    return [
        f"Households were split into {study.folds} folds (seed {study.seed}), and each fold was "
        f"predicted from the others. Those training households were split into {study.inner_folds} "
        "parts. Each model was fitted once with each part set aside for validation, and its "
        "predictions were averaged. Bands, codes, scaling, penalties, stopping and blending used "
        "training households only. The saved models repeat this on everyone.",
        "An ablation refits each model from the start, once in each fold, and is compared with the "
        "fit to all domains that has the same rows and seed."
        if study.ablations
        else "",
    ]


def tripod(page: Page, evidence: Evidence) -> None:
    value = evidence.results.value
    answers = {
        "1": evidence.study.title,
        "5a": f"Methods, Data, and {page.cite('sources')}.",
        "6b": "Every respondent with at least one of the scores.",
        "8a": f"{page.cite('scores')}.",
        "9b": f"Methods, Scores and predictors, and {page.cite('domains')}.",
        "11": "Gaps are states of their own. Respondents count towards the scores they have.",
        "12a": "Methods, Validation.",
        "12b": "Methods, Scores and predictors.",
        "12c": "Methods, from Scores and predictors to Validation.",
        "12e": "Methods, Intervals.",
        "12g": "The predict command applies the saved models.",
        "15": "A predicted value of each score.",
        "20a": f"{count(value('participants'))} of {count(value('respondents'))} had a score.",
        "21": f"{page.cite('scores')}.",
        "22": "The folder models/ of this run.",
        "23a": f"{page.cite('rmse')}.",
    }
    page.section("Supplement", "Reporting checklist").show(checklist(answers))
