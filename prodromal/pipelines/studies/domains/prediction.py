"""What a domains run saves, and how that scores the respondents of a warehouse."""

import logging
from typing import Any

import numpy as np
import polars as pl

from prodromal.errors import InputError, abridged, near_matches
from prodromal.models.domains.answers import ANSWERED, NOT_ASKED, Answers
from prodromal.pipelines.studies.domains.crossing import Crossed
from prodromal.pipelines.studies.domains.members import predict_member
from prodromal.pipelines.studies.domains.settings import DomainsStudy
from prodromal.pipelines.studies.domains.survey import Survey, questions, read_answers, respondents
from prodromal.pipelines.studies.job import require_libraries
from prodromal.pipelines.studies.prediction import Request
from prodromal.stats.inputs import Flags, Floats

logger = logging.getLogger(__name__)

# A question put to this share of those in training cannot be absent just because of skips.
USUAL = 0.9
_ROWS_AT_ONCE = 5_000


def models_to_save(survey: Survey, crossed: Crossed) -> dict[str, dict[str, Any]]:
    """Each model's fits to everyone, and what they expect of a warehouse, by file name."""
    answers = survey.answers.columns(survey.predictors)
    asked = survey.questions.filter(survey.predictors).select("variable", "domain", "kind")
    given = [np.unique(column[~np.isnan(column)]) for column in answers.values.T]
    expected = {
        "outcomes": list(survey.outcomes),
        "questions": asked.to_dict(as_series=False),
        "reasons": survey.reasons,
        "share_asked": np.mean(answers.states != NOT_ASKED, axis=0),
        # A categorical variable's codes, or a numeric one's range.
        "seen": [
            (values if coded or not len(values) else values[[0, -1]]).tolist()
            for values, coded in zip(given, answers.categorical, strict=True)
        ],
    }
    saved: dict[str, dict[str, Any]] = {m: {"members": fits} for m, fits in crossed.members.items()}
    if crossed.weights is not None:
        saved["blend"] = {"weights": crossed.weights}
    return {"survey": expected, **saved}


def predict(study: DomainsStudy, request: Request) -> tuple[pl.DataFrame, bool]:
    """Every respondent's predicted scores, and whether the respondents are simulated."""
    model = _choose(study, request)
    expected = request.models["survey"]
    asked = pl.DataFrame(expected["questions"])
    with request.connect() as (connection, release):
        people = respondents(connection, release)
        usual = pl.Series(expected["share_asked"] >= USUAL)
        _check_questions(asked.with_columns(usual=usual), questions(connection))
        answers = read_answers(connection, people, asked, expected["reasons"])
    parts = np.array_split(np.arange(people.height), 1 + people.height // _ROWS_AT_ONCE)
    scores = np.concatenate([_scores(study, request.models, model, answers.rows(p)) for p in parts])
    silent = (answers.states != ANSWERED).all(axis=1)
    scores[silent] = np.nan
    unfamiliar, names = _unfamiliar(answers, expected), asked["variable"].to_numpy()
    _explain(model, silent, unfamiliar, names.tolist())
    predicted = pl.DataFrame(
        scores, [f"predicted_{name}" for name in expected["outcomes"]], orient="row"
    )
    scored = people.with_columns(pl.lit(model).alias("model"), *predicted.fill_nan(None))
    flagged = [abridged(names[row].tolist()) or None for row in unfamiliar]
    return scored.with_columns(unfamiliar=pl.Series(flagged, dtype=pl.String)), release.simulated


def _choose(study: DomainsStudy, request: Request) -> str:
    """The model named, or else the blend, or else the last in the study's order."""
    offered: list[str] = [name for name in study.compared if name != "mean"]
    model = (request.model or offered[-1]).lower()
    if model not in offered:
        raise InputError(
            f"--model is {request.model!r} but must be one of {', '.join(offered)}."
            + near_matches(model, offered)
        )
    needed = ["survey", model, *(study.blended if model == "blend" else [])]
    if absent := [name for name in needed if name not in request.models]:
        raise InputError(f"models/{absent[0]}.json is missing from the run. Run the study again.")
    if "network" in needed:
        require_libraries(study)
    return model


def _scores(study: DomainsStudy, saved: dict[str, Any], model: str, answers: Answers) -> Floats:
    if model == "blend":
        weighted = zip(study.blended, saved[model]["weights"], strict=True)
        scores: Floats = np.sum([w * _scores(study, saved, m, answers) for m, w in weighted], 0)
    else:
        scores = np.mean([predict_member(model, m, answers) for m in saved[model]["members"]], 0)
    return scores


def _check_questions(asked: pl.DataFrame, catalogue: pl.DataFrame) -> None:
    """Refuse a warehouse that lacks a domain, which would look like a skip and bias every score."""
    asked = asked.with_columns(absent=~pl.col("variable").is_in(catalogue["variable"].to_list()))
    absent = asked.filter("absent")["variable"].to_list()
    lost = asked.filter("usual").filter(pl.col("absent").mean().over("domain") > 0.5)
    if lost.height or 2 * len(absent) > asked.height:
        domains = (lost if lost.height else asked.filter("absent"))["domain"].unique().sort()
        raise InputError(
            f"This warehouse lacks {len(absent):,} of the model's {asked.height:,} variables "
            f"({abridged(absent, 5)}), in these domains: {abridged(domains.to_list())}. Ingest "
            "their files from the wave that the model learnt, or run the study with those domains "
            "in `exclude`."
        )
    if absent:
        logger.warning(
            "This warehouse lacks %s of the model's variables, which count as not asked: %s",
            f"{len(absent):,}",
            abridged(absent),
        )


def _unfamiliar(answers: Answers, expected: dict[str, Any]) -> Flags:
    """A new code, a number outside the range, or a skip of what everyone in training was asked."""
    columns = zip(answers.values.T, expected["seen"], answers.categorical, strict=True)
    familiar = [
        np.isin(given, known) if coded or not known else (given >= known[0]) & (given <= known[1])
        for given, known, coded in columns
    ]
    skipped = (answers.states == NOT_ASKED) & (expected["share_asked"] == 1)
    unfamiliar: Flags = skipped | (answers.states == ANSWERED) & ~np.column_stack(familiar)
    return unfamiliar


def _explain(model: str, silent: Flags, unfamiliar: Flags, names: list[str]) -> None:
    logger.info("Scored %s respondents with the %s model.", f"{(~silent).sum():,}", model)
    if silent.any():
        logger.warning("%s answered no question, and have no scores.", f"{silent.sum():,}")
    if unfamiliar.any():
        counts = unfamiliar.sum(axis=0)
        commonest = [f"{names[v]} ({counts[v]:,})" for v in np.argsort(-counts) if counts[v]]
        logger.warning(
            "%s respondents have answers or skips unlike any in training, so the model may not "
            "apply to them. The column `unfamiliar` names each one's: %s",
            f"{unfamiliar.any(axis=1).sum():,}",
            abridged(commonest, 5),
        )
