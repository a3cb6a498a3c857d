"""Reads a survey's codebook: `value_codes.csv` and `variables.csv`, which lie beside its data."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import islice
from typing import Any

from prodromal.errors import near_matches
from prodromal.pipelines.ingest.loading import Loaded
from prodromal.pipelines.ingest.naming import parse_name, survey_table
from prodromal.pipelines.ingest.text_table import normal
from prodromal.schemas.codes import Described, code_text
from prodromal.schemas.contracts import Source
from prodromal.schemas.numbers import read_number

_CODES, _VARIABLES = "raw.value_codes", "raw.variables"
# The columns that each table of a codebook must have.
CODEBOOK = {_CODES: ("VARIABLE", "CODE", "MEANING"), _VARIABLES: ("VARIABLE", "LABEL")}
_KINDS = (None, "numeric", "categorical", "text")

Entries = dict[tuple[str, str], list[dict[str, Any]]]


def _entries(table: Loaded, source: Source) -> Entries:
    """The rows about each variable, by its source table, which is empty if they name no file."""
    files = {*table.rows["file"]} - {None} if "file" in table.rows.columns else set()
    # A file is named as it is saved, or as its table. Rows about any other are never looked up.
    tables = {f: survey_table(parse_name(f"{f.partition('.')[0]}.").stem, source) for f in files}
    entries: Entries = defaultdict(list)
    for row in table.rows.iter_rows(named=True):
        file = row.get("file") or ""
        entries[tables.get(file) or file.strip().lower(), normal(row["variable"])].append(row)
    return entries


def _range(code: str) -> list[float]:
    ends = re.fullmatch(r"(-?[\d.,]+)\s*(?:to|-|–|\.\.\.?|…)\s*(-?[\d.,]+)", code, re.IGNORECASE)
    read = [read_number(end, ".") for end in ends.groups()] if ends else []
    return [end for end in read if end is not None]


def _codes(rows: list[dict[str, Any]]) -> Described:
    labels, ends = {}, []
    for row in rows:
        code = code_text(row["code"] or "")
        if limits := _range(code):
            ends += limits
        else:
            labels[code] = (row["meaning"] or code).strip()
    return Described(labels=labels, range=(min(ends), max(ends)) if ends else None, complete=True)


def _kind(row: Mapping[str, Any]) -> str | None:
    return normal(row.get("kind")).lower() or None


def _problems(name: str, table: Loaded) -> Iterator[str]:
    for column in CODEBOOK[name]:
        if column not in table.header:
            yield (
                f"{table.file.name} has no column {column}.{near_matches(column, table.header)} "
                f"As a codebook it needs {', '.join(CODEBOOK[name])}."
            )
    # One lost line could turn a refusal into a number.
    for line, reason in table.violations.select("line", "reason").head(3).iter_rows():
        yield f"{table.file.name}, line {line}: {reason}."
    for row in table.rows.iter_rows(named=True) if "VARIABLE" in table.header else ():
        place = f"{table.file.name}, line {row['source_line']}"
        if not normal(row["variable"]):
            yield f"{place}: VARIABLE is empty. Name the variable on every line."
        elif _kind(row) not in _KINDS:
            yield f"{place}: KIND is {row['kind']!r} but must be numeric, categorical or text."


def with_codebook(source: Source, tables: Mapping[str, Loaded], problems: list[str]) -> Source:
    """The source, knowing what the codebook among `tables` says."""
    codebook = defaultdict(list)
    for name in CODEBOOK:
        if name not in tables:
            continue
        if found := list(islice(_problems(name, tables[name]), 5)):
            problems += found
            continue
        for place, rows in _entries(tables[name], source).items():
            last = rows[-1]
            codebook[place].append(
                _codes(rows) if name == _CODES else Described(last["label"] or "", _kind(last))
            )
    return replace(source, codebook=dict(codebook))
