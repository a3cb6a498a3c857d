"""Simulated cohorts for the model tests, and R's stored answers."""

import json
from pathlib import Path

import numpy as np

from prodromal.models import Design

R = json.loads(Path(__file__).with_name("pipeline_reference.json").read_text())
R_COHORT = {name: np.array(column) for name, column in R["cohort"].items()}
R_OUTCOME = R_COHORT["time"], R_COHORT["status"] == 1

REFERENCE = Design(["age", "female", "scan"], {"scan_missing": ["scan"]})
FULL = Design(
    [*REFERENCE.values, "mean", "gap"], {**REFERENCE.indicators, "dyad_missing": ["mean", "gap"]}
)


def simulate(seed=0, rows=400, effect=0.0):
    """The measured have a higher hazard. Their `mean` follows age, and adds `effect` per SD."""
    random = np.random.default_rng(seed)
    age, scan, own, gap = random.normal(size=(4, rows))
    measured = random.random(rows) < 0.5
    log_hazard = 0.6 * age - 0.4 * scan + measured * (1.2 + effect * own)
    onset = np.ceil(random.exponential(300 * np.exp(-log_hazard)))
    last_visit = random.integers(200, size=rows) * (random.random(rows) > 0.1)
    data = {
        "age": 70 + 7 * age,
        "female": (random.random(rows) < 0.6).astype(float),
        "scan": np.where(random.random(rows) < 0.3, np.nan, 8000 + 800 * scan),
        "mean": np.where(measured, age + own, np.nan),
        "gap": np.where(measured, gap, np.nan),
    }
    return data, np.minimum(onset, last_visit), onset <= last_visit


GENERAL = Design(
    ["scan"],
    {"tau_missing": ["tau"]},
    formula="ns(age, df=3) + female * scale(log(tau)) + site",
    strata=["phase"],
    exempt=["age"],
)


def simulate_general(seed=0, rows=300):
    """The same with a skewed marker, a text category with gaps, a stratum and deaths."""
    data, time, event = simulate(seed, rows, effect=0.5)
    random = np.random.default_rng([seed, 1])
    data["tau"] = np.exp(data["mean"])
    data["site"] = random.choice(["north", "south", "west", None], rows)
    data["phase"] = random.integers(2, size=rows)
    data["status"] = np.where(event, 1, 2 * (random.random(rows) < 0.3))
    return data, time, event
