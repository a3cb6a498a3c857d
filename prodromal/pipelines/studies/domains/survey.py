"""Reads a study's respondents, scores and answers from a survey's warehouse."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from duckdb import DuckDBPyConnection

from prodromal.errors import InputError, abridged, near_matches
from prodromal.models.domains.answers import ANSWERED, NOT_ASKED, Answers
from prodromal.pipelines.studies.domains.settings import DomainsStudy
from prodromal.pipelines.studies.release import Release
from prodromal.pipelines.studies.results import Results
from prodromal.stats.inputs import Flags, Floats

FEWEST_SCORED = 100
MOST_VARIABLES, MOST_CELLS = 5_000, 100_000_000


@dataclass(frozen=True)
class Survey:
    """The respondents who have a score. `questions` describes the columns of `answers`.

    `outcomes` maps each score's variable to its label, in the order of the columns of `scores`.
    """

    people: pl.DataFrame
    outcomes: dict[str, str]
    scores: Floats
    questions: pl.DataFrame
    reasons: list[str]
    answers: Answers

    @property
    def predictors(self) -> Flags:
        return (self.questions["role"] == "predictor").to_numpy()

    @property
    def domains(self) -> dict[str, str]:
        """The label of each domain that has predictors, in the order of the columns."""
        used = self.questions.filter(self.predictors)
        return dict(used.select("domain", "domain_label").iter_rows())

    def in_domain(self, domain: str) -> Flags:
        role, own = self.questions["role"], self.questions["domain"]
        return ((role == "predictor") & (own == domain)).to_numpy()


def read_survey(
    connection: DuckDBPyConnection, release: Release, study: DomainsStudy, results: Results
) -> Survey:
    """The study's data. A score that is too thin to model is skipped, with the reason."""
    everyone, catalogue = respondents(connection, release), questions(connection)
    named = _outcomes(catalogue, release, study)
    labels = {name.lower(): label for name, label in study.labels.items()}
    label = {v: labels.get(v, own or v) for v, own in named.select("variable", "label").rows()}
    if len(set(label.values())) < len(label):
        label = {variable: f"{words} ({variable})" for variable, words in label.items()}
    scores = read_answers(connection, everyone, named, []).values
    usable = _usable(scores, label, results)
    scored = np.count_nonzero(np.isfinite(scores[:, usable]), axis=1) > 0
    people = everyone.filter(scored)
    results.add("respondents", everyone.height)
    for variable in named.filter(usable).filter(kind="categorical")["variable"]:
        results.label("coded", variable, label[variable])

    outcomes = _with_namesakes(connection, list(label))
    candidates = _candidates(connection, catalogue, people, outcomes, study.exclude)
    found = connection.sql("select distinct missing from answers where missing is not null")
    reasons = sorted(reason for (reason,) in found.fetchall())
    return Survey(
        people,
        {variable: label[variable] for variable in named.filter(usable)["variable"]},
        scores[scored][:, usable],
        candidates.with_columns(
            domain_label=pl.col("domain").replace_strict(
                labels, default=pl.coalesce("domain_label", "domain"), return_dtype=pl.String
            )
        ),
        reasons,
        read_answers(connection, people, candidates, reasons),
    )


def respondents(connection: DuckDBPyConnection, release: Release) -> pl.DataFrame:
    if "respondents" in release.relations:
        people: pl.DataFrame = connection.sql(
            "select participant_id, household_id from respondents "
            "order by length(participant_id), participant_id"
        ).pl()
        if people.height:
            return people
    raise InputError(
        f"This warehouse's source is {release.source}, and a domains study needs a survey. Name a "
        "survey's warehouse with -w, or ingest one "
        "into another warehouse: prodromal ingest DOWNLOAD --source mhas (or nhanes) -w survey"
    )


def questions(connection: DuckDBPyConnection) -> pl.DataFrame:
    catalogue: pl.DataFrame = connection.sql(
        "select variable, label, domain, domain_label, kind, role from questions "
        "order by domain, variable"
    ).pl()
    return catalogue


def read_answers(
    connection: DuckDBPyConnection,
    people: pl.DataFrame,
    asked: pl.DataFrame,
    reasons: Sequence[str],
) -> Answers:
    """The answers of `people` to the questions `asked`. Other reasons share a further state."""
    shape = (people.height, asked.height)
    if asked.height > MOST_VARIABLES or people.height * asked.height > MOST_CELLS:
        raise InputError(
            f"There are {people.height:,} respondents and {asked.height:,} variables, and a "
            f"domains study takes up to {MOST_VARIABLES:,} variables and {MOST_CELLS:,} answers. "
            "Ingest one wave, or leave domains out with `exclude`."
        )
    cells = connection.sql(
        """
        select
            ((person.place - 1) * $width + question.place - 1)::integer,
            coalesce(value, 'nan'::double),
            case
                when missing is null then $answered
                else $not_asked
                    + coalesce(list_position($reasons::text[], missing), len($reasons::text[]) + 1)
            end::tinyint
        from answers
        join unnest($people::text[]) with ordinality as person (participant_id, place)
            using (participant_id)
        join unnest($variables::text[]) with ordinality as question (variable, place)
            using (variable)
        """,
        params={
            "people": people["participant_id"].to_list(),
            "variables": asked["variable"].to_list(),
            "reasons": list(reasons),
            "width": asked.height,
            "answered": ANSWERED,
            "not_asked": NOT_ASKED,
        },
    ).pl()
    cell, value, state = (series.to_numpy() for series in cells)
    values, states = np.full(shape, np.nan), np.full(shape, NOT_ASKED, np.int8)
    values.put(cell, value)
    states.put(cell, state)
    domains = asked["domain"].rle_id().to_numpy().astype(np.int64)
    return Answers(values, states, (asked["kind"] == "categorical").to_numpy(), domains)


def _outcomes(catalogue: pl.DataFrame, release: Release, study: DomainsStudy) -> pl.DataFrame:
    """The catalogue's rows for the study's outcomes, in the study's order."""
    names, known = study.outcomes_for(release.source), catalogue["variable"]
    tests = catalogue.filter(role="test")["variable"].to_list()
    advice = (
        "Name the scores to predict, as in --set outcomes=NAME,NAME. The cognitive tests here are "
        f"{abridged(tests, 30)}."
        if tests
        else "Ingest the file of cognitive tests, or name other variables with --set outcomes=NAME."
    )
    if not names:
        raise InputError(f"The {release.source} source has no default outcomes. {advice}")
    if unknown := [name for name in names if name not in known]:
        problems = (
            f"outcomes: this survey has no variable {name}."
            + (_containing(name, tests) or near_matches(name, known))
            for name in unknown
        )
        raise InputError("\n".join([*problems, advice]))
    return pl.DataFrame({"variable": names}).join(catalogue, "variable", maintain_order="left")


def _containing(name: str, tests: list[str]) -> str:
    """Suggests `mc_mmse_total_21` for `mmse`, which is too unlike it to be a near match."""
    found = [test for test in tests if name.split("_")[0] in test]
    return f" Did you mean {' or '.join(found[:5])}?" if found else ""


def _with_namesakes(connection: DuckDBPyConnection, outcomes: list[str]) -> list[str]:
    """The outcomes, and the columns of other files that have their names and may be copies.

    The ingest tells such columns apart by putting a table's name in front of either or both.
    """
    found = connection.sql("select distinct lower(cycle) from respondents where cycle is not null")
    cycles = [cycle for (cycle,) in found.fetchall()]
    plain = {}
    for variable, stored in connection.sql(
        "select variable, source_table from questions"
    ).fetchall():
        table = stored.partition(",")[0]
        table = re.sub(f"_({'|'.join(cycles)})$", "", table) if cycles else table
        plain[variable] = re.sub(f"^({table}_)+", "", variable)
    names = {plain[outcome] for outcome in outcomes}
    return [variable for variable, name in plain.items() if name in names]


def _usable(scores: Floats, outcomes: dict[str, str], results: Results) -> Flags:
    problems = {}
    for variable, score in zip(outcomes, scores.T, strict=True):
        given = score[~np.isnan(score)]
        if len(given) < FEWEST_SCORED:
            problems[variable] = (
                f"{len(given)} respondents have {variable}, and {FEWEST_SCORED} are needed."
            )
        elif given.min() == given.max():
            problems[variable] = f"{variable} is {given[0]:g} for everyone."
    if len(problems) == len(outcomes):
        raise InputError(f"No score can be modelled. {' '.join(problems.values())}")
    for variable, problem in problems.items():
        results.skip(f"outcome.{variable}", f"Predicting {outcomes[variable]}", problem)
    return np.array([variable not in problems for variable in outcomes])


def _candidates(
    connection: DuckDBPyConnection,
    catalogue: pl.DataFrame,
    people: pl.DataFrame,
    outcomes: list[str],
    exclude: list[str],
) -> pl.DataFrame:
    """The predictors and cognition questions that any of `people` was asked, never an outcome."""
    known = {*catalogue["variable"], *catalogue["domain"].drop_nulls()}
    for name in (name for name in exclude if name not in known):
        raise InputError(
            f"exclude: {name} is neither a variable nor a domain.{near_matches(name, known)} "
            '`prodromal sql "from questions"` lists them.'
        )
    asked = connection.sql(
        "select distinct variable from answers where participant_id in (select unnest(?::text[]))",
        params=[people["participant_id"].to_list()],
    ).pl()
    candidates = catalogue.filter(
        pl.col("role").is_in(["predictor", "cognition"]),
        pl.col("variable").is_in(asked["variable"].to_list()),
        ~pl.col("variable").is_in([*outcomes, *exclude]),
        ~pl.col("domain").is_in(exclude),
    )
    if "predictor" not in candidates["role"]:
        raise InputError(
            "No predictor is left for the respondents who have a score. Ingest the survey's "
            "questionnaire files, or shorten `exclude`."
        )
    return candidates
