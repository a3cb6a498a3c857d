"""Reads a value label that names an open end of a scale, in English or Spanish."""

import re
import unicodedata
from typing import NamedTuple

from prodromal.schemas.numbers import read_number

_NUMBER = r"\$?(\d+(?:[.,]\d+)*)"
_OR = r"\D* (?:or|and|o|y)"
# Each wording of an open end: whether it is the top, and the step to the first whole number in it.
_ENDS = {
    rf"{_NUMBER}(?: ?\+|{_OR} (?:more|over|older|above|greater|higher|m[aá]s)\b)": (True, 0),
    rf"(?:\bat least|\bgreater than or equal to|>=) ?{_NUMBER}": (True, 0),
    rf"(?:\b(?:more|greater|older) than|\bover|\babove|\bm[aá]s de|>) ?{_NUMBER}": (True, 1),
    rf"{_NUMBER}{_OR} (?:less|fewer|under|younger|menos)\b|<= ?{_NUMBER}": (False, 0),
    rf"(?:\b(?:less|fewer|younger) than|\bunder|\b(?:menos|menor) de|<) ?{_NUMBER}": (False, -1),
}


class End(NamedTuple):
    """An open end of a scale, and the amount within it that is nearest to the rest."""

    is_top: bool
    amount: float


def open_end(label: str) -> End | None:
    """22 at the top for "More than 21", 60 for "60 or more", and 0 for "Less than a year"."""
    words = unicodedata.normalize("NFC", label).lower().replace("≥", ">=").replace("≤", "<=")
    words = re.sub(r"\b(than|under|de) (an?|one|once|una?)\b", r"\1 1", words)
    # "No more than 5" and "between 2 and under 5" are not the ends that they contain.
    if re.search(r"\b(not?|but|between|entre|to under|to less)\b", words):
        return None
    for wording, (is_top, step) in _ENDS.items():
        found = re.search(wording, words)
        if found and (limit := read_number(found[found.lastindex or 1], ".")) is not None:
            return End(is_top, limit + step) if limit.is_integer() or not step else None
    return None
