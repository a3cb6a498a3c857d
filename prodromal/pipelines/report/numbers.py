"""A row of the results table, and the ways a report may print it."""

from typing import NamedTuple

NOT_ESTIMATED = "–"


class Result(NamedTuple):
    """An estimate, its limits, and the people and events behind it.

    The limits are a 95% confidence interval, except under keys ending in `median` (quartiles).
    """

    estimate: float
    low: float | None = None
    high: float | None = None
    n: int | None = None
    events: int | None = None

    @property
    def limits(self) -> tuple[float, float]:
        if self.low is None or self.high is None:
            raise ValueError("This result has no interval.")
        return self.low, self.high


def number(value: float | None, digits: int = 3) -> str:
    """`value` with thousands separators and a true minus sign; never "−0.000"."""
    if value is None:
        return NOT_ESTIMATED
    return f"{value:z,.{digits}f}".replace("-", "−")


def count(value: float | None) -> str:
    return number(value, 0)


def percent(share: float, digits: int = 1) -> str:
    return number(100 * share, digits) + "%"


def p_value(p: float | None) -> str:
    return "<0.001" if p is not None and p < 0.001 else number(p)


def p_phrase(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {number(p)}"


def span(result: Result, digits: int = 3) -> str:
    """The limits alone: "0.050 to 0.106"."""
    return " to ".join(number(limit, digits) for limit in result.limits)


def extent(values: list[float]) -> str:
    """The lowest to the highest of several estimates."""
    return " to ".join(dict.fromkeys(number(end(values)) for end in (min, max)))


def interval(result: Result | None, digits: int = 3) -> str:
    """For a table: "0.078 (0.050 to 0.106)", or as much of that as is known."""
    if result is None:
        return NOT_ESTIMATED
    estimate = number(result.estimate, digits)
    return estimate if result.low is None else f"{estimate} ({span(result, digits)})"


def with_ci(result: Result, digits: int = 3) -> str:
    """For a sentence: "0.078 (95% CI 0.050 to 0.106)"."""
    return interval(result, digits).replace("(", "(95% CI ")


def listed(items: list[str]) -> str:
    """For a sentence: "a, b and c"."""
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
