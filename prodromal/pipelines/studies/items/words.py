"""The names that an item study's analysis and report share."""

from prodromal.pipelines.studies.items.settings import ItemsStudy

MODELS = {"logistic": "Logistic regression", "tree": "Decision tree"}
METHODS = MODELS | {"information": "Mutual information"}

_TARGETS = {"same_visit": ", same visit", "next_visit": ", next visit", "outcome": ""}


def cohort_name(study: ItemsStudy, name: str) -> str:
    cohort = study.cohorts[name]
    return cohort.label or (f"Progression from {cohort.stage}" if cohort.stage else name)


def question_name(study: ItemsStudy, cohort: str, target: str) -> str:
    return cohort_name(study, cohort) + _TARGETS[target]
