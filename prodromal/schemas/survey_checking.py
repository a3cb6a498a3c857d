"""Checks one file of a survey. Its contract is made from its header and what describes it."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date

import polars as pl

from prodromal.schemas.cells import NO_VALUE
from prodromal.schemas.checking import Checked, check
from prodromal.schemas.codes import Described, Doubt, Question, code_text, read_question
from prodromal.schemas.contracts import HOUSEHOLD_KEY, SIMULATED, Column, Contract, Source
from prodromal.schemas.surveys import Part, Survey, matches
from prodromal.schemas.violations import VIOLATIONS

_OUR_HEADERS = {"PARTICIPANT_ID", "SOURCE_LINE", HOUSEHOLD_KEY.upper()}
# What R and pandas call the column that numbers the rows.
_NOT_READ = (SIMULATED, "UNNAMED: *", "...1", *_OUR_HEADERS)


def key_columns(key: str, header: Sequence[str]) -> dict[str, str]:
    """The headers that hold a key, by the name that each is stored under, the latest wave last."""
    for choice in key.split("|"):
        if found := sorted(name for name in header if matches(name, [choice])):
            if found == [choice.upper()]:
                return {f"key_{key.partition('|')[0].lower()}": found[0]}
            return {f"key_{name.lower()}": name for name in found}
    return {}


def row_keys(survey: Survey, part: Part, header: Sequence[str]) -> dict[str, str]:
    """The headers that together identify a row, by the name that each is stored under."""
    return dict(key_columns(key, header).popitem() for key in part.table.key or survey.person)


def _key_text(position: int) -> pl.Expr:
    """One spelling for a number that Stata keeps as 10, a CSV as 010 and Excel as 10.00."""
    text = pl.nth(position).str.strip_chars()
    grouped = text.str.contains(r"^[1-9]\d{0,2}([\s,.']\d{3})+$")
    text = pl.when(grouped).then(text.str.replace_all(r"\D", "")).otherwise(text)
    text = text.str.replace(r"^0*(\d+)([.,]0+)?$", "$1")
    return pl.when(~text.str.to_uppercase().is_in(NO_VALUE)).then(text)


def identities(text: pl.DataFrame, headers: Sequence[str]) -> pl.Series:
    """Each row's keys, joined by hyphens; null if one is empty."""
    parts = [_key_text(text.columns.index(header)) for header in headers]
    return text.select(pl.concat_str(parts, separator="-")).to_series()


def _accounts(source: Source, name: str, header: str, own: Described) -> Iterator[Described]:
    """What is said of a column, in rising order of authority."""
    assert source.survey
    rules = list(source.survey.rules(header))
    # What a description says of every variable is a convention, which a column's labels outrank.
    rules.sort(key=lambda rule: rule.variables != ["*"])
    described = [
        Described(
            kind=rule.kind,
            range=rule.range,
            missing={code_text(code): why for code, why in rule.missing.items()},
            amounts={code_text(code): amount for code, amount in rule.amounts.items()},
        )
        for rule in rules
    ]
    described.insert(sum(rule.variables == ["*"] for rule in rules), own)
    yield from described
    for table in ("", name):
        yield from source.codebook.get((table, header), ())


def _questions(
    source: Source, name: str, text: pl.DataFrame, labelled: Mapping[str, Described]
) -> list[Question]:
    survey = source.survey
    assert survey
    accounts = {
        header: list(_accounts(source, name, header, labelled.get(header, Described())))
        for header in text.columns
        if not matches(header, [*survey.keys, *_NOT_READ])
    }
    has_labels = any(said.labels for of_column in accounts.values() for said in of_column)
    doubt = Doubt.WIDE if has_labels else Doubt.ALL
    by_role = {"design": Doubt.NONE, "test": Doubt.ALL}
    roles = {header: survey.placing(survey.parts[name], header).role for header in accounts}
    return [
        read_question(header, text[header], said, by_role.get(roles[header], doubt))
        for header, said in accounts.items()
    ]


def _conflicts(checked: Checked, keys: str) -> Checked:
    """Quarantine the rows that share a key and differ: nothing says which is right."""
    rows = checked.rows
    shared = rows.filter(pl.col("participant_id").is_duplicated())
    versions = Counter(shared.drop("source_line").unique()["participant_id"])
    is_torn = pl.col("participant_id").is_in([key for key, n in versions.items() if n > 1])
    torn = shared.filter(is_torn).select(
        line="source_line",
        participant_id="participant_id",
        column_name=pl.lit(keys),
        value="participant_id",
        reason=pl.lit("is also on another line, with other answers"),
        row_set_aside=True,
    )
    bad = pl.concat([checked.violations, torn.cast(VIOLATIONS)]).sort("line")
    filled = checked.filled | {keys: rows.height + bad.height}
    return replace(checked, rows=rows.filter(~is_torn), violations=bad, filled=filled)


def _as_households(checked: Checked) -> Checked:
    """A household's row is nobody's own."""
    nobody = pl.lit(None, pl.String).alias("participant_id")
    columns = (*checked.contract.columns, Column(HOUSEHOLD_KEY, ("the keys",), "text"))
    return replace(
        checked,
        contract=replace(checked.contract, columns=columns),
        rows=checked.rows.with_columns(nobody, pl.col("participant_id").alias(HOUSEHOLD_KEY)),
        violations=checked.violations.with_columns(nobody),
    )


def _coded(cells: pl.Series, question: Question) -> pl.Series:
    codes = {cell: code_text(code) for cell, code in question.words.items()}
    return cells.replace(codes) if codes else cells


def check_survey(
    source: Source,
    contract: Contract,
    text: pl.DataFrame,
    lines: pl.Series,
    labelled: Mapping[str, Described],
    *,
    points_are_decimal: bool,
) -> Checked:
    """Type and check `text`, whose own labels are `labelled`. Codes stay as they are."""
    assert source.survey
    survey, header = source.survey, text.columns
    part = survey.parts[contract.name]
    stored_keys = {n: h for key in survey.keys for n, h in key_columns(key, header).items()}
    own_keys = list(row_keys(survey, part, header).values())
    identity = " + ".join(own_keys)
    questions = _questions(source, contract.name, text, labelled)
    cells = {
        **{h: identities(text, [h]) for h in stored_keys.values()},
        identity: identities(text, own_keys),
        **{q.column.headers[0]: _coded(text[q.column.headers[0]], q) for q in questions},
    }
    columns = (
        Column("participant_id", (identity,), "text", essential=True, expectation="filled in"),
        *(Column(name, (h,), "text") for name, h in stored_keys.items()),
        *(question.column for question in questions),
    )
    checked = check(
        replace(contract, columns=columns, open_columns=False),
        pl.DataFrame(cells),
        lines,
        today=date.max,
        points_are_decimal=points_are_decimal,
    )
    checked = replace(_conflicts(checked, identity), questions=questions)
    return _as_households(checked) if part.table.key else checked
