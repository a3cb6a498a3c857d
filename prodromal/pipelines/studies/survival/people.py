"""The people to score, from a warehouse or a file: a row each, with the model's variables."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import polars as pl
from duckdb import DuckDBPyConnection

from prodromal.errors import InputError
from prodromal.pipelines.ingest.discovery import FORMATS
from prodromal.pipelines.ingest.loading import TableRefusedError, load_table
from prodromal.pipelines.manifest import SourceFile
from prodromal.pipelines.studies.release import Release
from prodromal.pipelines.studies.survival.cohort_settings import CohortSettings
from prodromal.pipelines.studies.survival.scoring import LINE, Scorer
from prodromal.pipelines.studies.survival.selection import Cohorts
from prodromal.pipelines.studies.survival.settings import SurvivalStudy
from prodromal.schemas import violations
from prodromal.schemas.contracts import ANY_NUMBER, Column, load_source

logger = logging.getLogger(__name__)


def from_warehouse(
    connection: DuckDBPyConnection,
    release: Release,
    study: SurvivalStudy,
    scorer: Scorer,
    cohort: str | None,
) -> pl.DataFrame:
    """The study's cohort, or the view or query `cohort`, whether or not they have follow-up."""
    if cohort is not None:
        source = {"view" if cohort.isidentifier() else "query": cohort}
        chosen = CohortSettings.model_validate(source | {"window_days": study.cohort.window_days})
        study = study.model_copy(update={"cohort": chosen})
    members = Cohorts(connection, release, study, scorer.variables, followed=False).select()
    if members.frame.is_empty():
        raise InputError("Nobody in this warehouse meets the cohort's definition.")
    for name in scorer.variables:
        is_known = name in release.labels or members.recorded(name).any()
        if not is_known or (members.is_category(name) and name not in scorer.pooling):
            raise InputError(
                f"Model {scorer.name} needs {name}, which this warehouse lacks. Choose another "
                "with --model, ingest the table that holds it, or add it to your --cohort."
            )
    people = members.frame.with_columns(
        pl.col(name).cast(pl.String) for name in scorer.variables if name in scorer.pooling
    )
    for name in (name for name in scorer.variables if name in scorer.pooling):
        is_known_level = pl.col(name).is_in(list(scorer.pooling[name]))
        if name not in scorer.model.strata and (new := people.filter(~is_known_level).height):
            logger.warning(
                "A level of %s that the model never saw counts as missing (%d).", name, new
            )
            people = people.with_columns(pl.when(is_known_level).then(name).alias(name))
    follow_up = (
        pl.when(pl.col("event") == 1)
        .then(pl.lit("event"))
        .when(pl.col("time_days") > 0)
        .then(pl.lit("no event"))
        .otherwise(pl.lit("none"))
        .alias("follow_up")
    )
    known = [] if study.cohort.is_own else [follow_up]
    dated = [] if release.nominal_dates else ["landmark_date"]
    return people.select("participant_id", *dated, *known, *scorer.variables)


def from_file(
    path: Path, rename: Mapping[str, str], scorer: Scorer, source: str
) -> tuple[pl.DataFrame, bool]:
    """A file's rows, checked as an ingest from `source` would, and whether they are simulated."""
    file = SourceFile(path.name, "", path.suffix[1:].lower(), rename=dict(rename))
    if not path.is_file() or file.format not in FORMATS:
        raise InputError(
            f"--data is {path} but must be an existing file of type {', '.join(FORMATS)}."
        )
    visits = load_source("visits")
    (contract,) = visits.contracts.values()
    columns = (contract.columns[0], *(_column(name, scorer, source) for name in scorer.variables))
    contract = replace(contract, columns=columns, open_columns=False)
    try:
        loaded = load_table(path, file, "", replace(visits, contracts={"": contract}))
        problems = violations.describe(file.name, loaded.violations)
    except TableRefusedError as refusal:
        # An ingest tolerates a few bad values. Here each one would be somebody's wrong risk.
        problems = [problem for problem in refusal.args if "quarantine" not in problem]
    if problems:
        advice = "Nobody was scored. Correct the file; an empty cell is imputed."
        raise InputError("\n".join([*problems, advice]))
    line = pl.format("{}, line {}", pl.lit(file.name), "source_line").alias(LINE)
    return loaded.rows.select("participant_id", line, *scorer.variables), loaded.simulated


def _column(name: str, scorer: Scorer, source: str) -> Column:
    """The rules for a variable's values: its levels, or those of the contract that supplies it."""
    traits = {column.name: column for column in load_source("visits").contracts["visits"].columns}
    supplied = {
        variable.name: column
        for contract in load_source(source).contracts.values()
        for variable in contract.variables
        for column in contract.columns
        if column.name == variable.column and column.type in ("number", "censored")
    }
    if name in scorer.pooling:
        levels = list(scorer.pooling[name])
        # A cell is read without its leading zeros, which a site's number may have.
        unpadded = {level: [str(int(level))] for level in levels if level.isdecimal()}
        rules = Column(name, (), type="code", values=levels, labels=unpadded)
    elif name in ("apoe4_carrier", "dyad_available"):
        rules = Column(name, (), values=[0, 1], labels={1: ["yes", "true"], 0: ["no", "false"]})
    elif name in ("age", "female", "education", "apoe4"):
        rules = traits[name]
    else:
        rules = supplied.get(name, Column(name, (), range=ANY_NUMBER))
    return replace(rules, name=name, headers=(name.upper(),), required=True, lenient=False)
