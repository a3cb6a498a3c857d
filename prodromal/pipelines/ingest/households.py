"""Joins a survey's tables of households to its people."""

from collections.abc import Mapping
from dataclasses import replace

import polars as pl

from prodromal.errors import IngestRefusedError
from prodromal.pipelines.ingest.loading import Loaded
from prodromal.schemas.contracts import HOUSEHOLD_KEY
from prodromal.schemas.survey_checking import row_keys
from prodromal.schemas.surveys import Survey


def _of_households(survey: Survey, tables: Mapping[str, Loaded]) -> list[str]:
    return [name for name, part in survey.parts.items() if name in tables and part.table.key]


def member_keys(survey: Survey, tables: Mapping[str, Loaded]) -> pl.DataFrame:
    """For each table of households, the key of each participant's row in it."""
    parts = survey.parts
    census = {parts[name].cycle: tables[name] for name in survey.census if name in tables}
    found = [pl.DataFrame(schema={"source_table": str, "participant_id": str, "row_key": str})]
    for name in _of_households(survey, tables):
        if (people := census.get(parts[name].cycle)) is None:
            continue
        keys = row_keys(survey, parts[name], tables[name].header)
        if lacking := [header for key, header in keys.items() if key not in people.rows.columns]:
            problem = (
                f"{tables[name].file.name} is joined on {' and '.join(lacking)}, which "
                f"{people.file.name} does not have. Use the files of one wave."
            )
            raise IngestRefusedError([problem])
        theirs = row_keys(survey, parts[name], people.header)
        if later := [header for key, header in theirs.items() if key not in keys]:
            problem = (
                f"{people.file.name} has {' and '.join(later)}, so it is of a later wave than "
                f"{tables[name].file.name}. Use the files of one wave."
            )
            raise IngestRefusedError([problem])
        row_key = pl.concat_str(list(keys), separator="-").alias("row_key")
        found.append(
            people.rows.select(pl.lit(name).alias("source_table"), "participant_id", row_key)
        )
    return pl.concat(found)


def without_empty_households(survey: Survey, tables: Mapping[str, Loaded]) -> dict[str, Loaded]:
    """Keep only the keys of a household with no participant: its members may have withdrawn."""
    members, kept = member_keys(survey, tables), dict(tables)
    for name in _of_households(survey, tables):
        table = tables[name]
        keys = members.filter(source_table=name)["row_key"].drop_nulls().implode()
        has_members = pl.col(HOUSEHOLD_KEY).is_in(keys)
        answers = pl.selectors.by_dtype(pl.Float64)
        empty = table.rows.filter(~has_members)["source_line"].implode()
        kept[name] = replace(
            table,
            rows=table.rows.with_columns(pl.when(has_members).then(answers).name.keep()),
            violations=table.violations.filter(~pl.col("line").is_in(empty)),
        )
    return kept
