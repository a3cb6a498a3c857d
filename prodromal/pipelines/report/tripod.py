"""The TRIPOD+AI reporting checklist (BMJ 2024, doi 10.1136/bmj-2023-078378), topics paraphrased."""

from collections.abc import Mapping

from prodromal.pipelines.report.page import Table

OPEN = "Open: for the authors to write."

TOPICS = {
    "1": "Title",
    "2": "Abstract",
    "3": "Background, intended use and known health inequalities",
    "4": "Objectives",
    "5a": "Source of the data",
    "5b": "Dates of accrual and follow-up",
    "6a": "Setting and centres",
    "6b": "Eligibility",
    "6c": "Treatments received",
    "7": "Data preparation and quality checks",
    "8a": "Outcome",
    "8b": "Who assessed the outcome",
    "8c": "Blinding of outcome assessment",
    "9a": "Why these predictors",
    "9b": "Predictors and their timing",
    "9c": "Who assessed the predictors",
    "10": "Why the sample is large enough",
    "11": "Missing data",
    "12a": "How the data were partitioned",
    "12b": "How predictors were handled",
    "12c": "Model type, tuning and internal validation",
    "12d": "Differences between clusters, such as centres",
    "12e": "Performance measures",
    "12f": "Model updating",
    "12g": "How predictions were calculated",
    "13": "Class imbalance",
    "14": "Fairness",
    "15": "Model output",
    "16": "Differences between training and evaluation data",
    "17": "Ethical approval and consent",
    "18a–d": "Funding, conflicts of interest, protocol and registration",
    "18e": "Data sharing",
    "18f": "Code sharing",
    "19": "Patient and public involvement",
    "20a": "Flow of participants",
    "20b": "Characteristics of participants",
    "20c": "Development and evaluation data compared",
    "21": "Participants and events in each analysis",
    "22": "The full model",
    "23a": "Performance, with intervals",
    "23b": "Performance by cluster",
    "24": "Results of model updating",
    "25": "Interpretation",
    "26": "Limitations",
    "27": "Usability in current care, and next steps",
}


def checklist(answers: Mapping[str, str]) -> Table:
    """The checklist with `answers` filled in by item number and every other item left open."""
    rows = [
        [item, topic, *(["Filled", answers[item]] if item in answers else [OPEN])]
        for item, topic in TOPICS.items()
    ]
    return Table(
        "tripod_ai",
        "TRIPOD+AI checklist.",
        ["Item", "Topic", "Status", "What this run can say"],
        rows,
        note="Topics are paraphrased from the statement (doi 10.1136/bmj-2023-078378). "
        "A filled item is material for the authors, not a claim of compliance.",
        text_columns=4,
    )
