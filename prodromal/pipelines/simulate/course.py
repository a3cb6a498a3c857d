"""The latent disease course: who people are, when they convert and how their markers move.

Time is in years since screening. Severity runs from 0 through 1 (the onset of MCI) and 2 (the
onset of dementia) to 5. Both onsets follow exponential Cox models in markers that the tables
report, with no hidden frailty, so a Cox fit can recover the planted effects.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, gammaincinv, ndtr

from prodromal.pipelines.simulate.effects import PREDICTORS, TRANSITIONS

Array = NDArray[Any]
Columns = dict[str, Array]

CN, MCI, DEMENTIA = 0, 1, 2
SEVERITIES = (0, 1, 2, 3, 5)
MMSE_MEANS = (29.2, 28.2, 24.8, 19.5, 7)
# Yearly hazards at the predictors' centres, in the order of TRANSITIONS.
BASE_HAZARDS = (0.042, 0.1)
RAMP_YEARS = 4.0


def draw_people(
    recruits: Columns, effects: Mapping[str, float], rng: np.random.Generator
) -> Columns:
    """Add traits, and the times of MCI, dementia and death, to the recruits."""
    people = recruits | _traits(recruits, rng)
    stage = people["stage"]
    count = len(stage)
    never = np.full(count, 1e9)
    people |= {"mci_at": never, "dementia_at": 2 * never, "pace": np.zeros(count)}

    at_entry = markers(people, np.zeros(count))
    people["mci_at"] = np.where(stage == CN, _waiting_years(at_entry, 0, effects, rng), 0)
    at_onset = markers(people, np.minimum(people["mci_at"], 40))
    years_in_mci = np.where(stage == DEMENTIA, 0, _waiting_years(at_onset, 1, effects, rng))
    people["dementia_at"] = people["mci_at"] + years_in_mci
    people["pace"] = (0.18 + 0.3 / (1 + years_in_mci / 2)) * rng.lognormal(0, 0.35, count)

    # Gompertz mortality, doubling every seven years, with dementia as a second cause.
    hazard = 0.005 * np.exp(0.1 * (people["age"] - 70) - 0.35 * people["female"])
    natural = np.log1p(0.1 * rng.exponential(size=count) / hazard) / 0.1
    people["death_at"] = np.minimum(natural, people["dementia_at"] + rng.gamma(3, 2.7, count))
    return people


def severity(people: Columns, years: Array) -> Array:
    """Rises in straight lines: to 1 over the years before MCI, to 2 at dementia, then on."""
    start, mci_at, dementia_at = people["entry_severity"], people["mci_at"], people["dementia_at"]

    def progress(begin: Array, end: Array) -> Array:
        share: Array = (years - begin) / np.maximum(end - begin, 1e-6)
        return share.clip(0, 1)

    level: Array = np.minimum(
        SEVERITIES[-1],
        start
        + np.maximum(1 - start, 0) * progress(np.maximum(mci_at - RAMP_YEARS, 0), mci_at)
        + np.clip(2 - start, 0, 1) * progress(mci_at, dementia_at)
        + people["pace"] * np.maximum(years - dementia_at, 0),
    )
    return level


def markers(people: Columns, years: Array) -> Columns:
    """The true value of every predictor, `years` after screening. p-tau217 is in log2 pg/mL."""
    start = people["entry_severity"]
    now = severity(people, years)
    # Markers trail the course by half a year. Otherwise a baseline value would already show the
    # coming conversion, and would predict it even with its effect set to zero.
    gain = severity(people, np.maximum(years - 0.5, 0)) - start
    lost = np.interp(start, SEVERITIES, MMSE_MEANS) - np.interp(now, SEVERITIES, MMSE_MEANS)
    accumulated = np.minimum(years, 15) * people["amyloid_rate"]
    # Insight fades, so the informant's report rises faster than the participant's own.
    own = np.minimum(people["ecog_self"] + 0.3 * np.minimum(gain, 1.5), 4)
    informant = np.minimum(people["ecog_informant"] + 0.75 * gain, 4)
    return {
        "severity": now,
        "age": people["age"] + years,
        "apoe4": people["allele2"] == 4,
        "mmse": people["mmse"] - lost,
        "amyloid": people["amyloid"] + accumulated,
        "hippocampus": people["hippocampus"] * np.exp(-0.008 * years - 0.06 * gain),
        "ptau217": people["ptau217"] + accumulated / 60,
        "ecog_self": own,
        "ecog_informant": informant,
        "ecog": (own + informant) / 2,
        "ecog_available": people["ecog_available"],
    }


def _waiting_years(
    values: Columns, transition: int, effects: Mapping[str, float], rng: np.random.Generator
) -> Array:
    log_ratio = np.zeros(len(values["age"]))
    for name, predictor in PREDICTORS.items():
        effect = effects[f"{TRANSITIONS[transition]}.{name}"]
        log_ratio += effect * (values[name] - predictor.centres[transition]) / predictor.unit
    hazard = BASE_HAZARDS[transition] * np.exp(log_ratio.clip(-12, 12))
    years: Array = rng.exponential(size=len(hazard)) / hazard
    return years


def _traits(recruits: Columns, rng: np.random.Generator) -> Columns:
    """Values at screening. Those of the unimpaired follow Table 1 of the ECog paper."""
    stage = recruits["stage"]
    count = len(stage)

    def by_stage(*values: float) -> Array:
        return np.take(values, stage)

    def skewed(mean: Array, sd: Array, z: Array) -> Array:
        quantile: Array = gammaincinv((mean / sd) ** 2, ndtr(z)) * sd**2 / mean
        return quantile

    age = rng.normal(recruits["mean_age"] + by_stage(0, 1.5, 3), 6.8).clip(55, 92)
    female = rng.random(count) < recruits["female_share"] - by_stage(0, 0.13, 0.13)
    lots = np.sort(rng.random((2, count)), axis=0)
    alleles = 2 + (lots > 0.07) + (lots > 1 - by_stage(0.18, 0.29, 0.42))

    odds = by_stage(-1.72, -0.7, 0.7) + 1.3 * (alleles[1] == 4) + 0.05 * (age - 71)
    positive = rng.random(count) < expit(odds)
    raised = skewed(by_stage(66, 78, 90), np.full(count, 31.0), rng.normal(size=count))
    amyloid = np.where(positive, raised, rng.normal(2, 10, count))
    hippocampus = by_stage(8270, 7700, 6900) - 45 * (age - 71) - 350 * female - 2 * amyloid

    own, informant, testing, burden = rng.normal(size=(4, count))
    informant = 0.3 * own + 0.954 * informant
    errors = skewed(by_stage(1.05, 2.4, 6.6), by_stage(1.15, 1.8, 2.2), testing)
    burden = ndtr(0.45 * testing + 0.89 * burden)
    return {
        "age": age,
        "female": female,
        "education": rng.normal(by_stage(16.6, 16.1, 15.4), 2.7).round().clip(6, 20).astype(int),
        "allele1": alleles[0],
        "allele2": alleles[1],
        "entry_severity": by_stage(0, 1.03, 2.03) + by_stage(0.5, 0.5, 0.5) * burden,
        "mmse": (30 - errors.round()).clip(15, 30),
        "amyloid": amyloid,
        "amyloid_rate": np.where(positive, 3.5, rng.exponential(0.5, count)),
        "hippocampus": (hippocampus + rng.normal(0, 740, count)).clip(4000, 11000),
        "icv": rng.normal(1.62e6 - 1.9e5 * female, 1.2e5),
        "ptau217": by_stage(-3.2, -3, -2.7) + amyloid / 45 + rng.normal(0, 0.6, count),
        "ecog_self": 1 + skewed(by_stage(0.4, 0.8, 0.9), by_stage(0.36, 0.52, 0.55), own),
        "ecog_informant": 1
        + skewed(by_stage(0.18, 0.7, 1.7), by_stage(0.25, 0.52, 0.55), informant),
    }
