"""Reads dates as people's spreadsheets write them, and never guesses what 01/02/2024 means."""

import re
from collections.abc import Iterable
from datetime import date, datetime, timedelta

from prodromal.schemas.numbers import AmbiguousError

_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
_CLOCK = re.compile(
    r"[ T:,]+(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,]\d+)?)? ?([ap]m)? ?(?:z|utc|[+-]\d\d(?::?\d\d)?)?$",
    re.IGNORECASE,
)
_SLASHED = re.compile(r"(\d{1,2})[/-](\d{1,2})[/-]\d{2}(\d\d)?\b")


def month_number(word: str) -> int | None:
    """The month that an English name or abbreviation stands for."""
    names = enumerate(_MONTH_NAMES.split(), start=1)
    return next((n for n, name in names if len(word) > 2 and name.startswith(word.lower())), None)


def _parts(text: str) -> tuple[list[str], int | None]:
    """The groups of digits in a date, and its month if that is spelled out."""
    text = re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", _CLOCK.sub("", text))
    months = [month_number(word) or 0 for word in re.findall(r"[^\W\d]{3,}", text)]
    return re.findall(r"\d+", text), months[0] if months else None


def day_first(texts: Iterable[str]) -> bool | None:
    """Whether the texts put the day before the month; None unless all that can tell agree."""
    pairs = [(int(m[1]), int(m[2])) for m in map(_SLASHED.match, texts) if m]
    votes = {first > 12 for first, second in pairs if (first > 12) != (second > 12)}
    return votes.pop() if len(votes) == 1 else None


def _year(digits: str) -> int:
    if len(digits) not in (2, 4):
        raise ValueError(digits)
    # Two digits stand for the latest such year that has begun.
    this_year = date.today().year
    return int(digits) if len(digits) == 4 else this_year - (this_year - int(digits)) % 100


def _day(text: str, first_is_day: bool | None) -> date:
    digits, month = _parts(text)
    if month is not None:
        day, year = reversed(digits) if digits and len(digits[0]) == 4 else digits
        return date(_year(year), month, int(day))
    if len(digits) == 1 and len(digits[0]) == 8:
        return date.fromisoformat(digits[0])
    if re.fullmatch(r"\d{5}([.,]\d+)?", text):
        raise AmbiguousError("is a count of days from an unknown origin; write it as YYYY-MM-DD")
    first, second, third = digits
    if len(first) == 4:
        return date(int(first), int(second), int(third))
    if re.match(r"\d+\.", text):
        first_is_day = True
    elif "-" in text[:3] and len(third) == 2:
        raise AmbiguousError("could start or end with its year; write it as YYYY-MM-DD")
    elif max(int(first), int(second)) > 12 or int(first) == int(second):
        first_is_day = int(first) > 12
    elif first_is_day is None:
        raise AmbiguousError("could have its day or its month first; write it as YYYY-MM-DD")
    day, month_digits = (first, second) if first_is_day else (second, first)
    return date(_year(third), int(month_digits), int(day))


def read_date(text: str, first_is_day: bool | None) -> date | None:
    """The day that `text` spells, or None. `first_is_day` settles text with two readings."""
    try:
        return _day(text, first_is_day)
    except AmbiguousError:
        raise
    except (ValueError, OverflowError):
        return None


def read_timestamp(text: str, first_is_day: bool | None) -> datetime | None:
    """A date with its time of day, if it has one."""
    day = read_date(text, first_is_day)
    if day is None:
        return None
    moment = datetime(day.year, day.month, day.day)
    if clock := _CLOCK.search(text):
        hour = int(clock[1])
        if clock[4]:
            hour = hour % 12 + 12 * (clock[4].lower() == "pm")
        moment += timedelta(hours=hour, minutes=int(clock[2]), seconds=int(clock[3] or 0))
    return moment


def read_year(text: str, earliest: int) -> int | None:
    """The year of a bare year or of a whole or partial date. Two digits count from `earliest`."""
    digits, month = _parts(text)
    if years := [group for group in digits if len(group) == 4]:
        return int(years[0])
    if len(digits) == 1 and len(digits[0]) == 8:
        return int(digits[0][:4])
    if digits and len(digits[-1]) == 2 and (month or len(digits) > 1):
        year = earliest // 100 * 100 + int(digits[-1])
        return year if year >= earliest else year + 100
    return None


def read_month(text: str, earliest: int) -> date | None:
    """The first day of MM/YYYY, also after a spreadsheet has made it Feb-37 or 1/2/1937."""
    year = read_year(text, earliest)
    digits, month = _parts(text)
    if not year:
        return None
    if month is None:
        rest = [int(group) for group in (digits[1:] if len(digits[0]) == 4 else digits[:-1])]
        # A spreadsheet supplies day 1, so whichever of two numbers is not 1 is the month.
        month = max(rest) if len(rest) == 1 or (len(rest) == 2 and 1 in rest) else 0
    return date(year, month, 1) if 1 <= month <= 12 else None


def read_genotype(text: str) -> str | None:
    """An APOE genotype such as 3/4, also after a spreadsheet has made it 4-Mar or 2026-03-04."""
    digits, month = _parts(text)
    numbers = [int(group) for group in digits if len(group) < 4]
    alleles = sorted([month, *numbers][:2] if month else numbers[:2])
    return f"{alleles[0]}/{alleles[1]}" if len(alleles) == 2 and {*alleles} <= {2, 3, 4} else None
