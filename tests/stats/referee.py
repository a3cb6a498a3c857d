"""Slow, plain versions of the definitions, and R's stored answers."""

import json
from pathlib import Path

import numpy as np

R = json.loads(Path(__file__).with_name("reference.json").read_text())
COHORT = {name: np.array(column) for name, column in R["cohort"].items()}


def all_pairs(time, event, risk, weight=None):
    """Concordant, discordant and tied pairs, looking at every pair."""
    time, event, risk = np.asarray(time), np.asarray(event, bool), np.asarray(risk)
    outlasts = (time > time[:, None]) | ((time == time[:, None]) & ~event)
    pairs = outlasts * (event * (1 if weight is None else weight))[:, None]
    own = risk[:, None]
    return pairs[own > risk].sum(), pairs[own < risk].sum(), pairs[own == risk].sum()


def uncensored_before(time, event):
    """G(t−) at each row's time: at a tied time, events leave before censorings."""
    chance = np.ones(len(time))
    for now in np.unique(time[~event]):
        censored = np.sum((time == now) & ~event)
        chance[time > now] *= 1 - censored / (censored + np.sum(time > now))
    return chance


def c_from(concordant, discordant, tied):
    return (concordant + tied / 2) / (concordant + discordant + tied)


def random_cohort(seed):
    """From few to many rows, with ties from none to nearly all, in whole and fractional times."""
    random = np.random.default_rng(seed)
    rows = random.choice([4, 17, 130, 700])
    time = random.integers(random.choice([2, 12, 10**6]), size=rows) * random.choice([1, 0.37])
    event = random.random(rows) < random.choice([0.1, 0.5, 1])
    risk = random.integers(random.choice([1, 4, 10**6]), size=rows) - 1.5
    time[0], event[0], time[1] = 0, True, time.max() + 1
    return time, event, risk


def simulated(seed, rows, *, tied=True, deaths=True):
    """Times, statuses and each person's true risk by time 5."""
    random = np.random.default_rng(seed)
    hazard, dying = 0.08 * np.exp(random.normal(size=rows)), 0.05 * deaths
    end, lost = random.exponential(1 / (hazard + dying)), random.uniform(0, 12, rows)
    if tied:
        end, lost = np.ceil(end), np.ceil(lost)
    cause = np.where(random.random(rows) < hazard / (hazard + dying), 1, 2)
    truth = hazard / (hazard + dying) * (1 - np.exp(-5 * (hazard + dying)))
    return np.minimum(end, lost), np.where(end <= lost, cause, 0), truth


def aalen_johansen(time, status, horizon):
    risk, free = 0, 1
    for now in np.unique(time[time <= horizon]):
        risk += free * np.sum(status[time == now] == 1) / np.sum(time >= now)
        free *= 1 - np.sum(status[time == now] > 0) / np.sum(time >= now)
    return risk
