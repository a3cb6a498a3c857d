"""A simulated survey in the layout of MHAS and Mex-Cog 2021, with signal in known domains.

Each domain has a hidden trait, independent of every other, which drives its answers and its skips.
Cognitive ability is the sum of the traits times their effects, plus what no domain knows.
"""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from prodromal.errors import InputError, near_matches
from prodromal.pipelines.simulate.effects import checked_effect
from prodromal.pipelines.simulate.questionnaire import WAVE, Floats, Item, section
from prodromal.schemas.contracts import SIMULATED

DEFAULT_RESPONDENTS = 5_000
MAX_RESPONDENTS = 100_000

_OF_PERSONS = {
    "demographics": "a",
    "childhood": "aa",
    "children": "b",
    "health": "c",
    "health_services": "d",
    "parents": "f",
    "functioning": "h",
    "employment": "i",
    "body": "l",
}
_OF_HOUSEHOLDS = {"family": "g", "housing": "j", "income": "k", "widowhood": "sa"}

# What one standard deviation of each domain's trait adds to cognitive ability.
DOMAIN_EFFECTS = dict.fromkeys(_OF_PERSONS | _OF_HOUSEHOLDS, 0.0) | {
    "employment": 0.5,
    "family": 0.45,
    "health_services": 0.4,
}
# The standard deviations of the ability that spouses share, and of each person's own.
_SHARED, _OWN = 0.35, 0.5
_COUPLES, _PARTED, _TESTED = 0.55, 0.03, 0.4
_QUESTIONS = 21

Indices = NDArray[np.intp]


@dataclass(frozen=True)
class _People:
    """Each person's original household, and their row in the file of households."""

    household: Indices
    is_spouse: NDArray[np.bool_]
    has_left: NDArray[np.bool_]

    @property
    def heads(self) -> NDArray[np.bool_]:
        return ~self.is_spouse | self.has_left

    @property
    def home(self) -> Indices:
        return np.cumsum(self.heads) - 1

    def shared(self, draws: Floats) -> Floats:
        """One of `draws` for each household, given to its members."""
        return draws[self.household]


def resolve_domain_effects(effects: Mapping[str, float]) -> dict[str, float]:
    """Every domain's effect, with the user's changes."""
    for name in effects:
        if name not in DOMAIN_EFFECTS:
            hint = near_matches(name, DOMAIN_EFFECTS) or f" Use {', '.join(DOMAIN_EFFECTS)}."
            raise InputError(f"effects has {name!r}, which is not a domain of the survey.{hint}")
    return DOMAIN_EFFECTS | {name: checked_effect(name, value) for name, value in effects.items()}


def _people(count: int, rng: np.random.Generator) -> _People:
    household = np.repeat(np.arange(count), 1 + (rng.random(count) < _COUPLES))[:count]
    is_spouse = np.diff(household, prepend=-1) == 0
    return _People(household, is_spouse, is_spouse & (rng.random(count) < _PARTED))


def _item(name: str, label: str, values: object, labels: dict[float, str] | None = None) -> Item:
    return Item(name, label, np.asarray(values, float), labels or {})


def _rows(items: Iterable[Item], chosen: NDArray[np.bool_]) -> list[Item]:
    return [replace(item, values=item.values[chosen]) for item in items]


def _background(people: _People, trait: Floats, rng: np.random.Generator) -> list[Item]:
    """Age and schooling belong to demographics, so they too are noise unless it has an effect."""
    own = rng.standard_normal((2, len(trait)))
    is_woman = (people.shared(rng.random(len(trait))) < 0.55) ^ people.is_spouse
    age = np.clip(np.round(69 - 4 * trait + 7 * own[0]), 50, 104)
    schooling = np.clip(np.round(6 + 3 * trait + 3 * own[1]), 0, 22)
    no_answer: dict[float, str] = {88: "RF", 99: "DK"}
    return [
        _item(f"sex_{WAVE}", "Sex", 1 + is_woman, {1: "Male", 2: "Female"}),
        _item(f"age_{WAVE}", "Age in years", age, {888: "RF", 999: "DK"}),
        _item("yrschool", "Years of education", schooling, no_answer),
        _item(f"factori_{WAVE}", "Person weight", np.round(rng.lognormal(7, 0.6, len(trait)))),
    ]


def _cognition(ability: Floats, rng: np.random.Generator) -> list[Item]:
    """Section E, or for those who cannot answer for themselves, a proxy's report."""
    by_proxy = ability + rng.standard_normal(len(ability)) < -2.2
    interview: dict[float, str] = {1: "Direct", 3: "Proxy"}
    return [
        _item(f"tipent_{WAVE}", "Type of interview", 1 + 2 * by_proxy, interview),
        *section("e", "Cognition", np.where(by_proxy, np.nan, ability), 14, rng),
        *section("pc", "Proxy cognition", np.where(by_proxy, ability, np.nan), 7, rng),
    ]


def _scores(ability: Floats, rng: np.random.Generator) -> list[Item]:
    def score(name: str, label: str, mean: float, slope: float, top: int, lost: float) -> Item:
        exact = mean + slope * (ability + 0.4 * rng.standard_normal(len(ability)))
        values = np.where(rng.random(len(ability)) < lost, np.nan, np.clip(exact.round(), 0, top))
        return _item(name, label, values, {88: "RF", 99: "DK"})

    return [
        score("mmse", "MMSE", 21, 3.3, 28, lost=0.01),
        score("csid_self", "CSI-D, participant", 2.6, 0.8, 4, lost=0.04),
        score("csid_informant", "CSI-D, informant (higher is worse)", 8, -3.5, 30, lost=0.15),
    ]


def _write(path: Path, items: list[Item]) -> None:
    import pyreadstat

    items = [*items, _item(SIMULATED, "No row is a real person", np.ones(len(items[0].values)))]
    pyreadstat.write_dta(
        pl.DataFrame({item.name: item.values for item in items}, nan_to_null=True),
        str(path),
        file_label="Simulated by prodromal",
        column_labels=[item.label for item in items],
        variable_value_labels={item.name: item.labels for item in items if item.labels},
    )
    # Stata's header has the time of writing, and one seed must give the same bytes.
    stamp = rb"(?<=<timestamp>\x11).{17}"
    path.write_bytes(re.sub(stamp, b"01 Jan 2022 00:00", path.read_bytes(), count=1))


def write_survey(folder: Path, count: int, seed: int, effects: Mapping[str, float]) -> None:
    """Write the files of persons, of households and of the tested subsample."""
    rng = np.random.default_rng(seed)
    people = _people(count, rng)
    household = _item("cunicah", "Household", people.household + 1)
    person = _item("np", "Person", 10 + 10 * people.is_spouse)
    home = _item(f"subhog_{WAVE}", "Sub-household", people.has_left)
    persons, households = [household, person, home], _rows([household, home], people.heads)

    ability = _SHARED * people.shared(rng.standard_normal(count)) + rng.normal(0, _OWN, count)
    for domain, letters in (_OF_PERSONS | _OF_HOUSEHOLDS).items():
        is_own = domain in _OF_PERSONS
        trait = rng.standard_normal(count if is_own else people.heads.sum())
        title = domain.replace("_", " ").capitalize()
        (persons if is_own else households).extend(section(letters, title, trait, _QUESTIONS, rng))
        if domain == "demographics":
            persons += _background(people, trait, rng)
        ability += effects[domain] * (trait if is_own else trait[people.home])
    ability /= math.hypot(_SHARED, _OWN, *effects.values())
    persons += _cognition(ability, rng)

    # The first household is always tested, so that the smallest survey has all its files.
    tested = (people.shared(rng.random(count)) < _TESTED) | (people.household == 0)
    keys = [replace(key, name=key.name.upper()) for key in (household, person)]
    for name, items in {
        "sect_a_c_d_e_pc_f_h_i": persons,
        "sect_g_j_k_sa": households,
        "Cognitive_Assessment_Mex_Cog": _rows([*keys, *_scores(ability, rng)], tested),
    }.items():
        _write(folder / f"{name}_20{WAVE}.dta", items)
