"""What the cells of one survey column mean: an answer, or a reason for having none.

No code means anything by itself. A 9 is "don't know" only where the file's value labels, the
survey's description or a codebook say so of that column.
"""

import hashlib
import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto

import polars as pl

from prodromal.schemas import numbers
from prodromal.schemas.cells import NO_VALUE
from prodromal.schemas.contracts import ANY_NUMBER, Column

# The reason of a code that is an answer, but no quantity.
OFF_SCALE = "off_scale"
# Whole labels only, in English and Spanish: "Skin (don't know what kind)" is an answer.
_REASONS = {
    "refused": r"refus(e|ed|es|al)( to answer)?|rf|nr|declined?( to answer)?|no (answer|response)"
    r"|prefers? not to (say|answer)|no (respond(e|io)|contest[ao]|quiso \w+)|(sin|no) respuesta"
    r"|(se )?rehus[ao]|(do|does|did) ?(not|nt) (answer|respond)|se nego( a \w+)?",
    "dont_know": r"(do|does|did) ?(not|nt) (know|remember)|dk|ns|not (sure|known)|unknown"
    r"|no (sabe|recuerda)",
    "not_asked": r"not (asked|applicable)|inapplicable|inap|skip(ped)?|no aplica",
    "missing": r"missing|not ascertained|no especificado",
}
# The shapes that surveys give their codes: 7, 8, 9, 77, 888, 998, 2099.
_CODE_SHAPED = re.compile(r"[789]|([5-9])\1+|9+[5-8]|20(88|99)")
_TAG = re.compile(r"\.[a-z_]")


class Doubt(Enum):
    """Which numbers that look like codes, and that nothing explains, are bad values."""

    NONE = auto()
    # 99, 888, or 8 with 9. In a file that labels its codes, a lone 8 or 9 is a count.
    WIDE = auto()
    ALL = auto()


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
    amounts: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Question:
    """One column of a survey, with all that is known of it."""

    column: Column
    label: str
    kind: str
    labels: dict[float, str]
    missing: dict[float, str]
    # What each code for an open end of the scale counts.
    amounts: dict[float, float]
    # The code that stands in for each cell of words.
    words: dict[str, float]
    described: bool


def code_text(code: object) -> str:
    """One spelling for 8, 8.0 and "08", and for ".D" and ".d"."""
    text = unicodedata.normalize("NFC", str(code)).strip()
    if _TAG.fullmatch(text.lower()):
        return text.lower()
    return re.sub(r"^(-?)0*(\d+)([.,]0+)?$", r"\1\2", text)


def _plain(label: str) -> str:
    """A label without its leading code, capitals, accents and apostrophes."""
    plain = unicodedata.normalize("NFKD", label).encode("ascii", "ignore").decode().lower()
    plain = re.sub(r"\bn/([rs])\b", r"n\1", plain)
    return re.sub(r"^(\.[a-z]\s*[:=]|[-\d\s.:=()]*)|['`]|[.\s]+$", "", plain)


def reason_for(label: str) -> str | None:
    """Why there is no answer, if that is all that a label such as "8. Refused" or "DK/RF" says."""
    reasons = [
        next((why for why, words in _REASONS.items() if re.fullmatch(words, part.strip())), None)
        for part in re.split(r"[/,;:=(]| or | o ", _plain(label).removesuffix(")"))
    ]
    return reasons[0] if all(reasons) else None


def _mentions_reason(label: str) -> str | None:
    """The reason that any part of a label gives, as "Refused the test" does."""
    plain = _plain(label)
    found = (why for why, words in _REASONS.items() if re.search(rf"\b({words})\b", plain))
    return next(found, None)


def _number(text: str) -> float | None:
    return numbers.read_number(text, ".")


def _word_code(text: str) -> float:
    """The same text has the same code in every file and release, far from any real code."""
    return float(2**44 + int.from_bytes(hashlib.sha256(text.encode()).digest()[:5]))


def _is_code_shaped(value: float) -> bool:
    return bool(_CODE_SHAPED.fullmatch(code_text(value)))


def _stray_codes(values: Sequence[float], doubt: Doubt) -> list[float]:
    """Those at either end of the sorted `values` that are shaped like codes and stand apart."""
    below = [value for value in values if value < 0]
    strays = below if all(_is_code_shaped(-value) for value in below) else []
    for count in (3, 2, 1):
        top, rest = values[-count:], values[:-count]
        if rest and all(map(_is_code_shaped, top)):
            # 8 with 9, or 88 with 99.
            is_family = (
                count > 1 and top[-1] < 1.5 * top[0] and (doubt is Doubt.ALL or top[-1] < 10)
            )
            if top[0] > (1.25 if is_family else 2) * max(rest[-1], 1):
                strays = [*strays, *top]
                break
    is_doubted = doubt is Doubt.ALL or {8, 9} <= {*strays}
    return [value for value in strays if is_doubted or abs(value) > 9]


def _no_quantity(code: float, labels: Mapping[float, str], low: float, high: float) -> str | None:
    """Why a labelled code is no value of a numeric column whose others run from low to high."""
    # 0 for "none, no sabe leer" is a number of years, whatever its words.
    is_suspect = code < 0 or code > high or _is_code_shaped(code)
    if is_suspect and (why := _mentions_reason(labels[code])):
        return why
    if code in (8, 9) and {8, 9} <= labels.keys() and 7 not in labels and high < 7:
        return OFF_SCALE
    # 95 for "95 or more" is on the scale, and 666 for "less than 1 year" is not.
    or_more = rf"(?i)\b{code_text(code)}( ?\+| .*\b(more|over|older|m[aá]s)\b)"
    is_top = re.search(or_more, labels[code])
    is_above = code > max(high, 10) and _is_code_shaped(code) and not is_top
    return OFF_SCALE if is_above or code < 0 <= low else None


def _merged(accounts: Iterable[Described]) -> Described:
    """Later accounts outrank earlier ones, code by code."""
    merged = Described()
    for account in accounts:
        reasons = {code: reason_for(label) for code, label in account.labels.items()}
        # A label that gives no reason, such as "Never", agrees that its code is off the scale.
        off_scale = {c: why for c, why in merged.missing.items() if why == OFF_SCALE}
        reasons = {code: why or off_scale.get(code) for code, why in reasons.items()}
        missing = {**merged.missing, **reasons, **dict.fromkeys(account.amounts), **account.missing}
        merged = Described(
            label=account.label or merged.label,
            kind=account.kind or ("numeric" if account.range or account.amounts else merged.kind),
            range=account.range or merged.range,
            labels={**merged.labels, **account.labels},
            missing={code: why for code, why in missing.items() if why},
            complete=account.complete or merged.complete,
            amounts={**merged.amounts, **account.amounts},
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


def _meanings(
    known: Described, words: Collection[str], is_text: bool
) -> tuple[dict[float, str], dict[float, str]]:
    """The label of each code, and the reason of each that stands for no answer."""
    labels, missing = {}, {}
    for code in {*known.labels, *known.missing, *words}:
        number = None if is_text else _number(code)
        if number is None and code not in words:
            continue
        value = _word_code(code) if number is None else number
        if number is None or code in known.labels:
            labels[value] = known.labels.get(code, code)
        if code in known.missing or _TAG.fullmatch(code):
            missing[value] = known.missing.get(code, "missing")
        # Among texts, DK and NS can be Denmark and Nova Scotia.
        elif code not in known.labels and len(code) > 2 * is_text and (why := reason_for(code)):
            missing[value] = why
    return labels, missing


def _kind(known: Described, categories: Collection[float], answers: Collection[float]) -> str:
    """Value labels also mark the ends of scales, so they make categories only if most have one."""
    if known.kind:
        return known.kind
    unlabelled = sum(answer not in categories for answer in answers)
    mostly = categories and 2 * unlabelled < max(len(answers), 1)
    return "categorical" if mostly or (known.complete and len(categories) > 1) else "numeric"


def _column(
    header: str, known: Described, kind: str, codes: Iterable[float], strays: Sequence[float]
) -> Column:
    """The rule that a column's values must meet."""
    column = Column(header.lower(), (header,), codes=tuple(sorted(codes)))
    if known.range:
        # A codebook rounds its limits.
        low, high = known.range
        limits = (low - 1e-7 * abs(low), high + 1e-7 * abs(high))
        expected = f"{low:g} to {high:g}, or a code that is listed for it"
        return replace(column, range=limits, expectation=expected)
    if known.complete and kind == "categorical":
        return replace(column, expectation="a code that value_codes.csv lists for it")
    if not strays:
        return replace(column, range=ANY_NUMBER, codes=())
    low = 0 if strays[0] < 0 else ANY_NUMBER[0]
    high = min((stray - 0.5 for stray in strays if stray > 0), default=ANY_NUMBER[1])
    expected = (
        "explained, since it looks like a code for no answer: in value_codes.csv, give its "
        "meaning or the column's range"
    )
    return replace(column, range=(low, high), expectation=expected)


def read_question(
    header: str, cells: pl.Series, accounts: Iterable[Described], doubt: Doubt
) -> Question:
    """Settle a column's kind and codes, from its cells and what is said of it."""
    known = _merged(accounts)
    values, words, is_text = _contents(cells, known)
    labels, missing = _meanings(known, set(words.values()), is_text)
    amounts = {float(code): amount for code, amount in known.amounts.items()}
    explained = {*missing, *amounts}
    categories, answers = labels.keys() - explained, values - explained
    kind = "categorical" if is_text else _kind(known, categories, answers)
    strays: list[float] = []
    if doubt is not Doubt.NONE and not known.range and known.kind != "categorical":
        strays = [code for code in _stray_codes(sorted(answers), doubt) if code not in labels]
    if kind == "numeric":
        plain = answers - categories - {*strays} or {0.0}
        low, high = known.range or (min(plain), max(plain))
        reasons = {code: _no_quantity(code, labels, low, high) for code in categories}
        missing |= {code: why for code, why in reasons.items() if why}
    codes = {*labels, *missing, *amounts}
    return Question(
        column=_column(header, Described() if is_text else known, kind, codes, strays),
        label=known.label or header.lower(),
        kind=kind,
        labels=labels,
        missing=missing,
        amounts=amounts,
        words={cell: _word_code(text) for cell, text in words.items()},
        described=bool(is_text or known.kind or known.labels or known.complete),
    )
