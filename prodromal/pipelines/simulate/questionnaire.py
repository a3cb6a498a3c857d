"""The invented questions of the simulated survey. Only their names and codes follow MHAS's."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import cycle, islice

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

WAVE = "21"
# How strongly each answer follows its section's hidden trait.
_LOADINGS = (0.8, -0.7, 0.6, 0.75, -0.5)
_REFUSED, _DONT_KNOW = 0.01, 0.02


@dataclass(frozen=True)
class Item:
    """One column, with its value labels."""

    name: str
    label: str
    values: Floats
    labels: dict[float, str]


@dataclass(frozen=True)
class _Form:
    """A type of question. `width` is the number of digits of its codes for no answer."""

    words: str
    width: int
    labels: tuple[str, ...] = ()
    # A follow-up is asked only of those who said yes to the last yes-or-no question.
    follows_up: bool = False


_YES_NO = _Form("yes or no", 1, ("Yes", "No"))
_RATING = _Form("a rating", 1, ("Excellent", "Very good", "Good", "Fair", "Poor"))
_CHOICE = _Form("a choice", 2, tuple(f"Option {letter}" for letter in "ABCDEFGHI"))
_COUNT = _Form("a count", 2)
_AMOUNT = _Form("an amount, if yes", 6, follows_up=True)
_HOW_OFTEN = _Form("how often, if yes", 1, ("Often", "Sometimes", "Rarely"), follows_up=True)
_FORMS = (_YES_NO, _AMOUNT, _RATING, _COUNT, _YES_NO, _HOW_OFTEN, _CHOICE)


def _answers(form: _Form, score: Floats) -> Floats:
    """Answers from a standard normal score. Counts and choices take the values 8 and 9 too."""
    if form is _AMOUNT:
        return np.minimum(np.round(np.exp(7 + score), -1), 500_000)
    if form is _COUNT:
        return np.clip(np.round(6 + 2.5 * score), 0, 20)
    cuts = np.linspace(-1.5, 1.5, len(form.labels) + 1)[1:-1]
    position = np.searchsorted(cuts, score)
    if form is _CHOICE:
        # The codes of a choice have no order.
        position = position * 4 % len(form.labels)
    return (position + 1).astype(np.float64)


def section(
    letters: str, title: str, trait: Floats, size: int, rng: np.random.Generator
) -> Iterator[Item]:
    """A section's answers, skips and refusals, which depend on nothing but `trait` and chance.

    Where the trait is NaN, the section is not asked.
    """
    said_yes = np.zeros(len(trait), bool)
    plan = islice(zip(cycle(_FORMS), cycle(_LOADINGS)), size)
    for number, (form, loading) in enumerate(plan, start=1):
        score = loading * trait + np.sqrt(1 - loading**2) * rng.standard_normal(len(trait))
        refused, dont_know = int("8" * form.width), int("9" * form.width)
        chance = rng.random(len(trait))
        values = np.select(
            [chance < _REFUSED, chance < _REFUSED + _DONT_KNOW],
            [refused, dont_know],
            _answers(form, score),
        )
        values[np.isnan(trait) | (form.follows_up & ~said_yes)] = np.nan
        if form is _YES_NO:
            said_yes = values == 1
        labels: dict[float, str] = {refused: "RF", dont_know: "DK"}
        labels.update(enumerate(form.labels, start=1))
        label = f"{title}, question {number}: {form.words}"
        yield Item(f"{letters}{number}_{WAVE}", label, values, labels)
