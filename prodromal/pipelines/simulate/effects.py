"""The true effects that a simulation plants, and what each one means."""

from collections.abc import Mapping
from numbers import Real
from typing import NamedTuple

from prodromal.errors import InputError, near_matches

TRANSITIONS = ("cn_to_mci", "mci_to_dementia")
LARGEST_EFFECT = 5


class Predictor(NamedTuple):
    """A term of both Cox models. Pairs are in the order of `TRANSITIONS`."""

    meaning: str
    unit: float
    centres: tuple[float, float]
    effects: tuple[float, float]


PREDICTORS = {
    "age": Predictor("per 10 years of age", 10, (71, 73), (0.4, 0.1)),
    "apoe4": Predictor("for carrying an e4 allele", 1, (0.3, 0.5), (0.3, 0.3)),
    "mmse": Predictor("per MMSE point", 1, (29, 27.6), (-0.1, -0.15)),
    "amyloid": Predictor("per 30 Centiloids", 30, (17, 42), (0.2, 0.2)),
    "hippocampus": Predictor("per 1,000 mm3 of hippocampus", 1000, (8000, 7250), (-0.3, -0.4)),
    "ptau217": Predictor("per doubling of plasma p-tau217", 1, (-2.8, -2.1), (0.2, 0.4)),
    "ecog": Predictor("per 0.25 of the self and informant mean", 0.25, (1.3, 1.75), (0.35, 0.15)),
    "ecog_available": Predictor("for having both 39-item reports", 1, (0.6, 0.6), (-0.4, -0.4)),
}


class AdasItem(NamedTuple):
    """An item's maximum, its noise, and its mean when unimpaired and at severities 1, 2, 3, 5."""

    maximum: int
    noise: float
    means: tuple[float, float, float, float, float]


# In the order of Q1SCORE to Q13SCORE.
ADAS_ITEMS = {
    "word_recall": AdasItem(10, 0.9, (2.5, 3.7, 5.5, 7, 9.5)),
    "commands": AdasItem(5, 0.35, (0, 0.1, 0.3, 0.8, 3)),
    "construction": AdasItem(5, 0.5, (0.35, 0.45, 0.7, 1.1, 3)),
    "delayed_recall": AdasItem(10, 1.3, (2.1, 4, 8.2, 9.5, 10)),
    "naming": AdasItem(5, 0.35, (0, 0.1, 0.4, 1, 3)),
    "ideational_praxis": AdasItem(5, 0.3, (0, 0.05, 0.25, 0.8, 3)),
    "orientation": AdasItem(8, 0.6, (0, 0.1, 1.6, 3.8, 7)),
    "word_recognition": AdasItem(12, 1.8, (1.9, 3.1, 6.2, 8.5, 11.5)),
    "instructions": AdasItem(5, 0.3, (0, 0, 0.15, 0.8, 3.5)),
    "comprehension": AdasItem(5, 0.3, (0, 0, 0.2, 0.6, 2.5)),
    "word_finding": AdasItem(5, 0.4, (0, 0.15, 0.55, 1.1, 3)),
    "spoken_language": AdasItem(5, 0.3, (0, 0, 0.2, 0.6, 2.5)),
    "cancellation": AdasItem(5, 0.6, (0.4, 0.65, 1.4, 2.4, 4.5)),
}

DEFAULT_EFFECTS = {
    **{
        f"{transition}.{name}": predictor.effects[index]
        for index, transition in enumerate(TRANSITIONS)
        for name, predictor in PREDICTORS.items()
    },
    "dropout": 0.8,
    **{f"adas.{item}": 1.0 for item in ADAS_ITEMS},
}

MEANINGS = {
    **{
        f"{transition}.{name}": f"log hazard ratio {predictor.meaning}"
        for transition in TRANSITIONS
        for name, predictor in PREDICTORS.items()
    },
    "dropout": "log hazard ratio of leaving the study, per stage of severity at the last visit",
    **{f"adas.{item}": "multiplies the item's rise with severity" for item in ADAS_ITEMS},
}

# A short name sets several effects at once.
GROUPS = {
    **{name: [f"{transition}.{name}" for transition in TRANSITIONS] for name in PREDICTORS},
    "adas": [f"adas.{item}" for item in ADAS_ITEMS],
}


def resolve_effects(chosen: Mapping[str, float]) -> dict[str, float]:
    """Every effect's value. A full name wins over a short one, whatever their order."""
    effects = dict(DEFAULT_EFFECTS)
    for name in sorted(chosen, key=lambda name: name not in GROUPS):
        if name not in GROUPS and name not in effects:
            raise InputError(
                f"There is no effect named {name!r}.{near_matches(name, [*GROUPS, *effects])} "
                f"The names are {', '.join(GROUPS)} and dropout. Put cn_to_mci. or "
                "mci_to_dementia. before a predictor to set one transition only."
            )
        advice = " Give hazard ratios as natural logarithms: 0.69 doubles one."
        value = checked_effect(name, chosen[name], advice)
        effects.update(dict.fromkeys(GROUPS.get(name, [name]), value))
    return effects


def checked_effect(name: str, value: object, advice: str = "") -> float:
    if not isinstance(value, Real) or not abs(float(value)) <= LARGEST_EFFECT:
        raise InputError(
            f"The effect {name} is {value!r} but must be a number from -{LARGEST_EFFECT} to "
            f"{LARGEST_EFFECT}.{advice}"
        )
    return float(value)
