"""What the cells of one survey column mean: an answer, or a reason for having none.

No code means anything by itself. A 9 is "don't know" only where the file's value labels, the
survey's description or a codebook say so of that column.
"""

import hashlib
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache

import polars as pl

from prodromal.schemas import numbers
from prodromal.schemas.cells import NO_VALUE
from prodromal.schemas.contracts import ANY_NUMBER, Column

# Whole labels only, in English and Spanish: "Skin (don't know what kind)" is an answer.
_REASONS = {
    "refused": r"refus(ed|al|es)( to answer)?|rf|nr|declined?( to answer)?|no (answer|response)"
    r"|prefers? not to (say|answer)|no (respond(e|io)|contest[ao]|quiso \w+)|(sin|no) respuesta"
    r"|(se )?rehus[ao]",
    "dont_know": r"(do|does|did) ?(not|nt) (know|remember)|dk|ns|not sure|unknown"
    r"|no (sabe|recuerda)",
    "not_asked": r"not (asked|applicable)|inapplicable|inap|skip(ped)?|no aplica",
    "missing": r"missing|not ascertained|no especificado",
}
# The shapes that surveys give their codes: 7, 8, 9, 77, 888, 998, 2099.
_CODE_SHAPED = re.compile(r"[789]|([5-9])\1+|9+[5-8]|20(88|99)")
_TAG = re.compile(r"\.[a-z_]")


@dataclass(frozen=True)
class Described:
    """What one authority says of a column. Codes are text, as `code_text` writes them."""

    label: str = ""
    kind: str | None = None
    range: tuple[float, float] | None = None
    labels: Mapping[str, str] = field(default_factory=dict)
    missing: Mapping[str, str] = field(default_factory=dict)
    # Whether `labels` has every category, as a codebook does and value labels need not.
    complete: bool = False


@dataclass(frozen=True)
class Question:
    """One column of a survey, with all that is known of it."""

    column: Column
    label: str
    kind: str
    labels: dict[float, str]
    missing: dict[float, str]
    # The code that stands in for each cell of words.
    words: dict[str, float]
    described: bool


def code_text(code: object) -> str:
    """One spelling for 8, 8.0 and "08", and for ".D" and ".d"."""
    text = str(code).strip()
    if _TAG.fullmatch(text.lower()):
        return text.lower()
    return re.sub(r"^(-?)0*(\d+)([.,]0+)?$", r"\1\2", text)


@cache
def reason_for(label: str) -> str | None:
    """Why there is no answer, if that is what a label such as "8. Refused" or "DK/RF" says."""
    plain = unicodedata.normalize("NFKD", label).encode("ascii", "ignore").decode().lower()
    plain = re.sub(r"^(\.[a-z]\s*[:=]|[-\d\s.:=()]*)|['`]|[.\s]+$", "", plain)
    reasons = [
        next((why for why, words in _REASONS.items() if re.fullmatch(words, part.strip())), None)
        for part in re.split(r"[/,;:=]| or | o ", plain)
    ]
    return reasons[0] if all(reasons) else None


def _number(text: str) -> float | None:
    return numbers.read_number(text, ".")


def _word_code(text: str) -> float:
    """The same text has the same code in every file and release, far from any real code."""
    return float(2**44 + int.from_bytes(hashlib.sha256(text.encode()).digest()[:5]))


def _is_code_shaped(value: float) -> bool:
    return bool(_CODE_SHAPED.fullmatch(code_text(value)))


def _stray_codes(values: Sequence[float]) -> list[float]:
    """The highest of the sorted `values`, if they are shaped like codes and stand apart."""
    for count in (3, 2, 1):
        top, rest = values[-count:], values[:-count]
        if rest and all(map(_is_code_shaped, top)):
            same_width = len({len(code_text(value)) for value in top}) == 1
            if top[0] > (1.25 if count > 1 and same_width else 2) * max(rest[-1], 1):
                return list(top)
    return []


def _merged(accounts: Iterable[Described]) -> Described:
    """Later accounts outrank earlier ones, code by code."""
    merged = Described()
    for account in accounts:
        reasons = {code: reason_for(label) for code, label in account.labels.items()}
        missing = {**merged.missing, **reasons, **account.missing}
        merged = Described(
            label=account.label or merged.label,
            kind=account.kind or ("numeric" if account.range else merged.kind),
            range=account.range or merged.range,
            labels={**merged.labels, **account.labels},
            missing={code: why for code, why in missing.items() if why},
            complete=account.complete or merged.complete,
        )
    return merged


def _contents(cells: pl.Series, known: Described) -> tuple[set[float], dict[str, str], bool]:
    """A column's distinct numbers, its cells of words, and whether words are its answers."""
    distinct = cells.drop_nulls().unique()
    parsed = distinct.cast(pl.Float64, strict=False)
    values, words, answers = set(parsed.drop_nulls().drop_nans()), {}, []
    for cell in distinct.filter(parsed.is_null()):
        text = code_text(cell)
        if (number := _number(text.replace("−", "-"))) is not None:
            values.add(number)
        elif _TAG.fullmatch(text) or text in known.missing or reason_for(text):
            words[cell] = text
        elif text.upper() not in NO_VALUE:
            answers.append(cell)
    is_text = known.kind == "text"
    if answers and known.kind != "numeric":
        given = cells.filter(~cells.is_in([*words, *NO_VALUE]))
        is_text |= 2 * given.is_in(answers).sum() > given.count()
    if is_text:
        values = set()
        words |= {c: code_text(c) for c in distinct if c.strip().upper() not in NO_VALUE}
    return values, words, is_text


def _column(header: str, known: Described, kind: str, codes: set[float], top: float) -> Column:
    """The rule that a column's values must meet."""
    name, listed = header.lower(), tuple(sorted(codes))
    if known.range:
        # A codebook rounds its limits.
        low, high = known.range
        limits = (low - 1e-7 * abs(low), high + 1e-7 * abs(high))
        expected = f"{low:g} to {high:g}, or a code that is listed for it"
        return Column(name, (header,), range=limits, codes=listed, expectation=expected)
    if known.complete and kind == "categorical":
        return Column(name, (header,), codes=listed, expectation="a code that its codebook lists")
    if top < ANY_NUMBER[1]:
        expected = (
            "explained, since it looks like a code for no answer: in value_codes.csv, give its "
            "meaning or the column's range"
        )
        return Column(
            name, (header,), range=(ANY_NUMBER[0], top), codes=listed, expectation=expected
        )
    return Column(name, (header,), range=ANY_NUMBER)


def read_question(
    header: str, cells: pl.Series, accounts: Iterable[Described], *, doubt: bool = True
) -> Question:
    """Settle a column's kind and codes. With `doubt`, an unexplained 999 is a bad value."""
    known = _merged(accounts)
    values, words, is_text = _contents(cells, known)
    labels: dict[float, str] = {}
    missing: dict[float, str] = {}
    for code in {*known.labels, *known.missing, *words.values()}:
        number = None if is_text else _number(code)
        if number is None and code not in words.values():
            continue
        value = _word_code(code) if number is None else number
        why = known.missing.get(code) or ("missing" if _TAG.fullmatch(code) else None)
        if why := why or (None if code in known.labels else reason_for(code)):
            missing[value] = why
        if number is None or code in known.labels:
            labels[value] = known.labels.get(code, code)

    answers = values - missing.keys()
    unlabelled = sorted(answers - labels.keys())
    mostly_labelled = labels.keys() - missing.keys() and 2 * len(unlabelled) < max(len(answers), 1)
    kind = "categorical" if is_text else known.kind
    kind = kind or ("categorical" if mostly_labelled else "numeric")
    vouched_for = known.range or known.kind == "categorical"
    stray = _stray_codes(sorted(answers)) if doubt and not vouched_for else []
    stray = [value for value in stray if value not in labels]
    if kind == "numeric":
        # 666 for "less than a year" is an answer, but not one on the column's scale.
        plain = [value for value in unlabelled if value not in stray]
        highest = known.range[1] if known.range else max(plain, default=0)
        for value in labels.keys() - missing.keys():
            if value > 2 * max(highest, 5) and _is_code_shaped(value):
                missing[value] = "off_scale"
    top = min(stray) - 0.5 if stray else ANY_NUMBER[1]
    return Question(
        column=_column(header, Described() if is_text else known, kind, {*labels, *missing}, top),
        label=known.label or header.lower(),
        kind=kind,
        labels=labels,
        missing=missing,
        words={cell: _word_code(text) for cell, text in words.items()},
        described=bool(is_text or known.kind or known.labels or known.complete),
    )
