"""Runs the staging SQL of a survey, whose tables and columns are known only once it is read.

The SQL can read these temporary relations:

    survey_tables    each table's name, file, cycle and rank, and whether it lists the participants
    survey_rows      a row per line: its person and household, or its household's key
    member_keys      the key by which each participant finds their row in a table of households
    survey_cells     a row per cell that is filled
    survey_columns   each column's variable, label, kind, domain and role
    survey_codes     each column's codes, with their labels and what they count or say is missing
    survey_traits    the variables that give sex and education
"""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

import duckdb
import polars as pl

from prodromal.pipelines.ingest.households import member_keys
from prodromal.pipelines.ingest.loading import Loaded
from prodromal.pipelines.ingest.sql_files import sql_files
from prodromal.pipelines.ingest.staging import put
from prodromal.pipelines.quoting import identifier, literal, source_relation
from prodromal.schemas.codes import Question
from prodromal.schemas.contracts import HOUSEHOLD_KEY
from prodromal.schemas.survey_checking import key_columns
from prodromal.schemas.surveys import Survey, matches

Tables = Mapping[str, Loaded]


def _questions(tables: Tables) -> list[tuple[str, Question]]:
    """Every column of every table. Its position here is its `column_id`."""
    return [(name, question) for name, table in tables.items() for question in table.questions]


def _columns(survey: Survey, tables: Tables) -> pl.DataFrame:
    """A name that an earlier table has taken is given its own table's name in front.

    So is one that two tables of tests share, in both: the plain name would pass for either score.
    """
    owners: dict[str, str] = {}
    parts = ((survey.parts[name], question) for name, question in _questions(tables))
    tests = {(part.table_name, q.column.name) for part, q in parts if part.table.tests}
    shared = Counter(variable for _, variable in tests)
    rows = []
    for column_id, (name, question) in enumerate(_questions(tables)):
        part, variable = survey.parts[name], question.column.name
        placing = survey.placing(part, variable)
        if part.table.tests and shared[variable] > 1:
            variable = f"{part.table_name}_{variable}"
        while owners.setdefault(variable, part.table_name) != part.table_name:
            variable = f"{part.table_name}_{variable}"
        rows.append((column_id, name, variable, question.label, question.kind, *placing))
    about = ("source_table", "variable", "label", "kind", "domain", "domain_label", "role")
    return pl.DataFrame(rows, schema={"column_id": int, **dict.fromkeys(about, str)}, orient="row")


def _codes(tables: Tables) -> pl.DataFrame:
    rows = []
    for column_id, (_, question) in enumerate(_questions(tables)):
        meanings = (question.labels, question.missing, question.amounts)
        texts = {*question.words.values()}
        rows += [
            (column_id, code, code in texts, *(meaning.get(code) for meaning in meanings))
            for code in set().union(*meanings)
        ]
    schema = {"column_id": int, "code": float, "is_text": bool}
    schema |= {"label": str, "missing": str, "amount": float}
    return pl.DataFrame(rows, schema=schema, orient="row")


def _traits(survey: Survey, columns: pl.DataFrame) -> pl.DataFrame:
    """A row per trait, variable and code. With no code, the variable's value is the trait's."""
    rows: list[tuple[Any, ...]] = []
    for name, trait in (("female", survey.female), ("education", survey.education)):
        for rank, glob in enumerate(trait.variables if trait else ()):
            codes = trait.codes.items() if trait and trait.codes else [(None, None)]
            named = {variable for variable in columns["variable"] if matches(variable, [glob])}
            rows += [(name, rank, variable, *code) for variable in named for code in codes]
    schema = {"trait": str, "rank": int, "variable": str, "code": float, "meaning": float}
    return pl.DataFrame(rows, schema=schema, orient="row")


def _rows(survey: Survey, tables: Tables) -> Iterator[str]:
    for name, table in tables.items():
        household = "participant_id"
        if name in survey.census and survey.household:
            keys = (identifier([*key_columns(k, table.header)][-1]) for k in survey.household)
            joined = " || '-' || ".join(keys)
            household = f"coalesce({joined}, 'person ' || participant_id)"
        key = HOUSEHOLD_KEY if survey.parts[name].table.key else "participant_id"
        yield (
            f"select {literal(name)} as source_table, source_line, participant_id, {key} as "
            f"row_key, {household} as household_id from {source_relation(name)}"
        )


def _cells(tables: Tables) -> pl.DataFrame:
    """The filled cells, as numbers only. DuckDB's unpivot takes several times the memory."""
    found = [pl.LazyFrame(schema={"source_line": pl.Int32, "code": float, "column_id": pl.Int32})]
    for column_id, (name, question) in enumerate(_questions(tables)):
        rows = tables[name].rows
        cells = pl.LazyFrame(
            {"source_line": rows["source_line"], "code": rows[question.column.name]}
        )
        found.append(cells.drop_nulls().with_columns(column_id=pl.lit(column_id, pl.Int32)))
    return pl.concat(found).collect()


def stage_survey(connection: duckdb.DuckDBPyConnection, survey: Survey, loaded: Tables) -> None:
    """Fill the core tables."""
    parts = survey.parts
    tables = {name: loaded[name] for name in parts if name in loaded}
    columns = _columns(survey, tables)
    listings = {
        parts[name].cycle: tables[name].file.name if name in tables else parts[name].files[0]
        for name in survey.census
    }
    helpers = {
        "survey_tables": pl.DataFrame(
            {
                "source_table": name,
                "source_file": table.file.name,
                "cycle": parts[name].cycle,
                "rank": rank,
                "is_census": name in survey.census,
                "census_file": listings[parts[name].cycle],
            }
            for rank, (name, table) in enumerate(tables.items())
        ),
        "member_keys": member_keys(survey, tables),
        "survey_cells": _cells(tables),
        "survey_columns": columns,
        "survey_codes": _codes(tables),
        "survey_traits": _traits(survey, columns),
    }
    for name, rows in helpers.items():
        put(connection, f"create temp table {name} as", rows)
    connection.execute(
        f"create temp table survey_rows as {' union all '.join(_rows(survey, tables))}"
    )
    for text in (*sql_files("staging/survey").values(), sql_files("staging/shared")["set_aside"]):
        connection.execute(text)
