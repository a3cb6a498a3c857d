"""Reads numbers as people's spreadsheets write them, and never guesses what 1,234 means."""

import re
from collections import Counter
from collections.abc import Iterable

_PLAIN = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_TRUTH = {"true": 1.0, "false": 0.0}


class AmbiguousError(ValueError):
    """Text with two readings. The message says what would settle it."""


def _reading(text: str, mark: str) -> float | None:
    """The number, if `mark` is the decimal mark."""
    grouping = "," if mark == "." else "."
    if re.match(rf"[+-]?[1-9]\d{{0,2}}([ '{grouping}]\d{{3}})+($|[{mark}])", text):
        whole, point, fraction = text.partition(mark)
        text = re.sub(f"[ '{grouping}]", "", whole) + point + fraction
    if grouping in text:
        return None
    text = text.replace(mark, ".")
    return float(text) if _PLAIN.fullmatch(text) else None


def decimal_mark(texts: Iterable[str]) -> str | None:
    """The decimal mark of most of the texts that can be read only one way."""
    votes: Counter[str] = Counter()
    for text in texts:
        with_point, with_comma = _reading(text, "."), _reading(text, ",")
        if (with_point is None) != (with_comma is None):
            votes["." if with_comma is None else ","] += 1
    return None if votes["."] == votes[","] else votes.most_common(1)[0][0]


def read_number(text: str, mark: str | None) -> float | None:
    """The number that `text` spells, or None. `mark` settles text that has two readings."""
    with_point, with_comma = _reading(text, "."), _reading(text, ",")
    if with_point is None:
        return _TRUTH.get(text.lower(), with_comma)
    if with_comma in (None, with_point):
        return with_point
    if mark is None:
        low, high = sorted((with_point, with_comma or 0.0), key=abs)
        raise AmbiguousError(
            f"could mean {low:g} or {high:g}; write decimal points and no thousands separators"
        )
    return with_point if mark == "." else with_comma
