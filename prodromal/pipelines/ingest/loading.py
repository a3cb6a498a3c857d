"""Reads one source table and checks it against its contract."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path

import polars as pl

from prodromal.errors import abridged, near_matches
from prodromal.pipelines.ingest.readers import open_table
from prodromal.pipelines.ingest.text_table import (
    FIELDS,
    LINE,
    NotATableError,
    TextTable,
    UnreadableError,
    normal,
)
from prodromal.pipelines.manifest import SourceFile
from prodromal.schemas import violations
from prodromal.schemas.checking import Checked, check
from prodromal.schemas.codes import Question
from prodromal.schemas.contracts import SIMULATED, Contract, Source

# The columns by which ADNI's other tables name a person as SSS_S_RRRR or ADNI-SSS-RRRRR.
_SITE_IDS = ("PTID", "SUBJECT_ID", "SUBJECT ID", "SUBJECT", "USUBJID")
_SITE_ID = r"^\s*(?:ADNI-)?\d{3}(?:_[Ss]_|-)0*(\d+)\s*$"


class TableRefusedError(Exception):
    """A table breaks its contract. Each argument is a sentence for the user."""


@dataclass(frozen=True)
class Loaded:
    """A source table that passed its check. One with no contract is text for the `raw` schema."""

    file: SourceFile
    contract: Contract | None
    header: list[str]
    rows: pl.DataFrame
    violations: pl.DataFrame
    rows_read: int
    notes: list[str] = field(default_factory=list)
    questions: Sequence[Question] = ()

    @property
    def simulated(self) -> bool:
        """Whether the simulator wrote it."""
        return SIMULATED in self.header

    @property
    def participants(self) -> set[str]:
        """Everyone who has a row, sound or not."""
        ids = pl.concat([self.rows["participant_id"], self.violations["participant_id"]])
        return set(ids.drop_nulls().unique())

    @property
    def last_edited(self) -> str | None:
        """The latest of the stamps that its rows carry: the download can be no older."""
        stamps = self.rows.select(pl.col(pl.Datetime).max()).rows()
        return max((s.isoformat(" ") for row in stamps for s in row if s is not None), default=None)


def _renames(file: SourceFile) -> dict[str, str]:
    return {normal(old): normal(new) for old, new in file.rename.items()}


def open_as_saved(path: Path, file: SourceFile, source: Source) -> TextTable:
    """Open a file, with its own header."""

    def old_names(*names: str) -> set[str]:
        return {*names, *(old for old, new in _renames(file).items() if new in names)}

    if source.survey:
        # A codebook's header is known by its column of variables.
        keys = "|".join([*source.survey.keys, "variable"]).upper().split("|")
        return open_table(path, file.format, old_names(*keys), coded=None)
    return open_table(
        path, file.format, old_names(source.id_header), coded=old_names("DIAGNOSIS", "FEMALE")
    )


def renamed_header(table: TextTable, file: SourceFile) -> list[str]:
    """A table's header in upper case, and renamed as the user asked."""
    renames = _renames(file)
    return [renames.get(name, name) for name in map(normal, table.header)]


def open_source_table(path: Path, file: SourceFile, source: Source) -> TextTable:
    """Open a file, with its header as contracts write it."""
    table = open_as_saved(path, file, source)
    return replace(table, header=renamed_header(table, file))


def _without_blank_rows(rows: pl.DataFrame, first: str) -> pl.DataFrame:
    def is_blank(cells: pl.Expr) -> pl.Expr:
        return cells.str.strip_chars().fill_null("") == ""

    # Only a row that lacks the first column can be blank, which spares most files the full look.
    if not rows.select(is_blank(pl.col(first)).any()).item():
        return rows
    blank = pl.all_horizontal(is_blank(pl.col(pl.String))) & pl.col(FIELDS).is_null()
    return rows.filter(~blank)


def raw_participant_ids(text: pl.DataFrame) -> pl.Series:
    """The RID of each row of an ADNI table, from whichever column names the person."""
    readings = [pl.col(name).str.extract(_SITE_ID) for name in _SITE_IDS if name in text.columns]
    if "RID" in text.columns:
        readings.insert(0, pl.col("RID").str.extract(r"^\s*0*(\d+)(?:[.,]0+)?\s*$"))
    nobody = pl.Series(dtype=pl.String).extend_constant(None, text.height)
    return text.select(pl.coalesce(*readings, nobody).alias("participant_id")).to_series()


def _as_raw(text: pl.DataFrame, lines: pl.Series) -> pl.DataFrame:
    ours = pl.DataFrame({"participant_id": raw_participant_ids(text), "source_line": lines})
    names = [name.lower() + "_" * (name.lower() in ours.columns) for name in text.columns]
    return pl.concat([ours, pl.DataFrame(dict(zip(names, text, strict=True)))], how="horizontal")


def _header_problems(
    file: SourceFile, contract: Contract, source: Source, header: list[str]
) -> list[str]:
    survey = source.survey
    lacking = survey.lacking(contract.name, header) if survey else contract.lacking(header)
    named = [name for name in header if name]
    problems = [
        f"{file.name} has no column {choices}.{near_matches(choices, contract.unknown(named))}"
        for choices in lacking
    ]
    if problems:
        shown = abridged([name[:40] for name in named], most=30)
        problems[-1] += f" Its columns are: {shown}. If one has another name, use --rename OLD=NEW."
    problems += [
        f"{file.name} has {count} columns called {name}. "
        + ("Save it as UTF-8." if "\ufffd" in name else "Remove or rename all but one.")
        for name, count in Counter(named).items()
        if count > 1 and (contract.open_columns or name in contract.headers)
    ]
    # Polars takes such a name for a pattern of names.
    problems += [
        f"{file.name} has a column called {name}, which cannot name a variable. Use --rename."
        for name in named
        if contract.open_columns and re.fullmatch(r"\*|\^.*\$", name)
    ]
    return problems


def _wanted_columns(contract: Contract | None, header: list[str]) -> dict[str, int]:
    """The position of each column to read, by a name that is unique."""
    read = contract.headers if contract and not contract.open_columns else set(header) - {""}
    wanted: dict[str, int] = {}
    for position, name in enumerate(header):
        if name in read:
            wanted[f"{name}_{position + 1}" if name in wanted else name] = position
    return wanted


def _notes(file: SourceFile, checked: Checked, header: list[str]) -> list[str]:
    unread = checked.contract.unknown(header)
    if checked.contract.open_columns:
        # The first column of a file from R or pandas numbers its rows, and has no name.
        between = range(1, max(position for position, name in enumerate(header) if name))
        unread += [f"column {n + 1} (no name)" for n in between if not header[n]]
    shown = abridged(unread)
    why = "are not mostly numbers" if checked.contract.open_columns else "are new"
    return [f"{file.name}: these columns {why} and are not read: {shown}."] if unread else []


def _survey_notes(file: SourceFile, checked: Checked, source: Source) -> list[str]:
    """Say which columns nothing places or describes. A survey may forbid the latter."""
    assert source.survey
    part = source.survey.parts[checked.contract.name]
    placings = {
        q.column.name: source.survey.placing(part, q.column.name) for q in checked.questions
    }
    unplaced = [name for name, placing in placings.items() if not placing.is_placed]
    unknown = [q.column.name for q in checked.questions if not q.described]
    unknown = [name for name in unknown if placings[name].role != "design"]
    if unknown and source.survey.needs_codes:
        raise TableRefusedError(
            f"{file.name}: nothing says which codes mean refused or don't know in "
            f"{abridged(unknown)}. Add a value_codes.csv with the columns variable, code and "
            "meaning, copied from the survey's codebook."
        )
    notes = {
        "are in no domain, so they are never predictors": unplaced,
        "have no value labels or codebook entry, so they are read as plain numbers": unknown,
    }
    return [
        f"{file.name}: {len(names)} columns {what}: {abridged(names)}."
        for what, names in notes.items()
        if names
    ]


def _check(
    table: TextTable,
    file: SourceFile,
    contract: Contract,
    source: Source,
    text: pl.DataFrame,
    lines: pl.Series,
) -> tuple[Checked, list[str]]:
    decimal = table.points_are_decimal
    if source.survey:
        from prodromal.schemas.survey_checking import check_survey

        labelled = {table.header[position]: said for position, said in table.labelled.items()}
        checked = check_survey(source, contract, text, lines, labelled, points_are_decimal=decimal)
        return checked, _survey_notes(file, checked, source)
    today = max(date.today(), date.fromisoformat(file.downloaded_on or str(date.min)))
    checked = check(contract, text, lines, today=today, points_are_decimal=decimal)
    return checked, _notes(file, checked, table.header)


def _load(path: Path, file: SourceFile, contract: Contract | None, source: Source) -> Loaded:
    table = open_source_table(path, file, source)
    problems = _header_problems(file, contract, source, table.header) if contract else []
    wanted = _wanted_columns(contract, table.header)
    # Rows are checked in spite of a flawed header, if they can be told apart.
    has_ids = not problems if source.survey else source.id_header in wanted
    if not wanted or (contract and not has_ids):
        raise TableRefusedError(*problems or [f"{file.name} has no header."])

    first = str(wanted.get(source.id_header, next(iter(wanted.values()))))
    rows = _without_blank_rows(table.rows(list(wanted.values())), first)
    rows_read, found = rows.height, []
    if rows[FIELDS].count():
        reason = f"the row has {{}} fields but the header has {len(table.header)}"
        found.append(
            rows.filter(pl.col(FIELDS).is_not_null()).select(
                line=LINE, reason=pl.format(reason, FIELDS), row_set_aside=True
            )
        )
        rows = rows.filter(pl.col(FIELDS).is_null())
    text = pl.DataFrame({name: rows[str(position)] for name, position in wanted.items()})

    questions: Sequence[Question] = ()
    notes: list[str] = []
    if contract is None:
        kept, filled = _as_raw(text, rows[LINE]), {}
    else:
        checked, notes = _check(table, file, contract, source, text, rows[LINE])
        contract, kept, filled = checked.contract, checked.rows, checked.filled
        questions = checked.questions
        found.append(checked.violations)
        if not rows_read:
            problems.append(f"{file.name} has no rows. Download it again, or leave it out.")
    bad = pl.concat([pl.DataFrame(schema=violations.VIOLATIONS), *found], how="diagonal")
    if excess := violations.too_many(bad, rows_read, filled):
        problems += [*violations.describe(file.name, bad), f"{file.name}: {excess}."]
        if contract and contract.open_columns and not source.survey:
            problems[-1] += " If a column means something else, --rename gives it another name."
    if problems:
        raise TableRefusedError(*problems)
    return Loaded(file, contract, table.header, kept, bad, rows_read, notes, questions)


def load_table(path: Path, file: SourceFile, name: str, source: Source) -> Loaded:
    """Read the content at `path` as the table `name`, or raise with everything wrong with it."""
    try:
        return _load(path, file, source.contracts.get(name), source)
    except UnreadableError as error:
        if isinstance(error, NotATableError) and name not in source.contracts:
            # An R package keeps lists beside its tables, and an empty stray file hides nothing.
            rows = _as_raw(pl.DataFrame(), pl.Series(dtype=pl.Int32))
            return Loaded(file, None, [], rows, pl.DataFrame(schema=violations.VIOLATIONS), 0)
        raise TableRefusedError(f"{file.name} {error}.") from error
