"""Error rates of the observation-process audit, on simulated cohorts.

    NUMBA_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 nice python -m validation.audit

Prints the tables of docs/audit-validation.md.
"""

import argparse
import sys
from dataclasses import dataclass

import numpy as np
from scipy.stats import binomtest

from benchmarks.harness import print_table
from prodromal.models import CVSettings, Design, audit_block, fit_pipeline
from prodromal.stats import harrell_c

PARTICIPANTS = 1643
TEST_ROWS = 100_000
LEVEL = 0.05
BLOCK = ["concern", "gap"]
GAPPY = ["age", "education", "mmse", "apoe4", "centiloid", "hippocampus"]
REFERENCE = Design(["female", *GAPPY], {f"{name}_missing": [name] for name in GAPPY})
WITH_INDICATOR = {**REFERENCE.indicators, "block_missing": BLOCK}
DESIGNS = {
    "reference": REFERENCE,
    "availability": Design(REFERENCE.values, WITH_INDICATOR),
    "full": Design([*REFERENCE.values, *BLOCK], WITH_INDICATOR),
}
CONTRASTS = {
    "total": ("full", "reference"),
    "availability": ("availability", "reference"),
    "values_beyond_availability": ("full", "availability"),
}


@dataclass(frozen=True)
class Scenario:
    """`correlation` ties the block to the reference; `hazard_ratio` is per SD of the rest."""

    name: str
    cohorts: int
    correlation: float
    hazard_ratio: float


SCENARIOS = [
    Scenario("No effect, independent values", 500, 0.0, 1.0),
    Scenario("No effect, correlated values", 500, 0.6, 1.0),
    Scenario("Hazard ratio 1.5", 200, 0.3, 1.5),
    Scenario("Hazard ratio 1.8", 200, 0.3, 1.8),
]


def simulate(rows, scenario, random):
    """A cohort shaped like the ECog study's: the measured quarter is healthier and stays longer."""
    age, education, mmse, amyloid, volume, own, other = random.normal(size=(7, rows))
    apoe4 = random.random(rows) < 0.33
    amyloid = 0.3 * age + 0.7 * apoe4 + 0.9 * amyloid
    volume = -0.4 * age + 0.9 * volume
    mmse = np.minimum(30, np.round(29.2 - 0.3 * age + 1.2 * mmse))
    measured = random.random(rows) < 1 / (1 + np.exp(1.1 + 0.2 * age))
    log_hazard = 0.3 * age - 0.1 * education - 0.1 * (mmse - 29) + 0.25 * apoe4
    log_hazard += 0.3 * amyloid - 0.25 * volume
    log_hazard += measured * (np.log(0.3) + np.log(scenario.hazard_ratio) * own)
    onset = np.ceil(random.exponential(365.25 * 19 * np.exp(-log_hazard)))
    last_visit = np.ceil(365.25 * random.exponential(np.where(measured, 6, 3.3)))
    last_visit = np.where(measured, last_visit + 365, last_visit * (random.random(rows) > 0.3))

    def hide(values, if_measured, otherwise):
        lost = random.random(rows) < np.where(measured, if_measured, otherwise)
        return np.where(lost, np.nan, values)

    data = {
        "female": random.random(rows) < 0.6,
        "age": hide(71 + 7 * age, 0.001, 0.001),
        "education": hide(np.round(16.5 + 2.5 * education), 0.002, 0.002),
        "mmse": hide(mmse, 0.002, 0.002),
        "apoe4": hide(apoe4, 0.15, 0.36),
        "centiloid": hide(10 + 30 * amyloid, 0.18, 0.55),
        "hippocampus": hide(8000 + 850 * volume, 0.22, 0.57),
    }
    # The block follows the reference as recorded. Following an unrecorded amyloid level would
    # make it truly informative.
    seen = (data["age"] - 71) / 7, (29 - data["mmse"]) / 1.1, (data["centiloid"] - 17) / 30
    proxy = np.nansum(seen, axis=0) / 2
    shared, unique = scenario.correlation, np.sqrt(1 - scenario.correlation**2)
    concern = 1 + 0.25 * np.exp(0.5 * (shared * proxy + unique * own))
    data["concern"] = np.where(measured, concern, np.nan)
    data["gap"] = np.where(measured, 0.4 * (shared * proxy + unique * other), np.nan)
    return data, np.minimum(onset, last_visit), onset <= last_visit


def audit_cohort(cohort, test_set, seed, permutations):
    """One cohort's audit, beside the gains that its final models achieve in the test set."""
    settings = CVSettings(seed=seed)
    audit = audit_block(*cohort, REFERENCE, BLOCK, settings, permutations=permutations)
    test_data, *test_outcome = test_set
    true_c = {
        name: harrell_c(*test_outcome, fit_pipeline(*cohort, design, settings).predict(test_data)).c
        for name, design in DESIGNS.items()
    }
    event = cohort[2]
    result = {
        "events": event.sum(),
        "measured": audit.measured.sum(),
        "measured_events": event[audit.measured].sum(),
        "rejected": audit.permutation.p_value <= LEVEL,
    }
    for gain, (model, reference) in CONTRASTS.items():
        found, truth = audit.gains[gain], true_c[model] - true_c[reference]
        result[gain, "estimate"], result[gain, "truth"] = found.estimate, truth
        result[gain, "positive"] = found.low > 0
        result[gain, "covered"] = found.low <= truth <= found.high
    return result


def run_scenario(scenario, seed, permutations):
    random = np.random.default_rng([seed, SCENARIOS.index(scenario)])
    test_set = simulate(TEST_ROWS, scenario, random)
    results = [
        audit_cohort(simulate(PARTICIPANTS, scenario, random), test_set, number, permutations)
        for number in range(scenario.cohorts)
    ]
    print(f"{scenario.name}: done", file=sys.stderr)
    return {key: np.array([result[key] for result in results]) for key in results[0]}


def share(flags):
    interval = binomtest(int(flags.sum()), len(flags)).proportion_ci(method="wilson")
    return f"{flags.mean():.1%} ({100 * interval.low:.1f} to {100 * interval.high:.1f})"


def report(results):
    first, second, *_ = results.values()
    results = {"No effect, all": {k: np.append(first[k], second[k]) for k in first}} | results
    print_table(
        "How often each method finds a gain",
        ["Scenario", "Cohorts", "Naive interval above 0", "Permutation test, p ≤ 0.05"],
        [
            [name, f"{len(r['events']):,}", share(r["total", "positive"]), share(r["rejected"])]
            for name, r in results.items()
        ],
    )
    del results["No effect, all"]
    print_table(
        "The ΔC intervals",
        ["Scenario", "Gain", "Mean estimate", "Mean truth", "Above 0", "Coverage"],
        [
            [
                name,
                f"`{gain}`",
                f"{r[gain, 'estimate'].mean():.4f}",
                f"{r[gain, 'truth'].mean():.4f}",
                f"{r[gain, 'positive'].mean():.1%}",
                share(r[gain, "covered"]),
            ]
            for name, r in results.items()
            for gain in CONTRASTS
        ],
    )
    counts = ["events", "measured", "measured_events"]
    print_table(
        "The average cohort",
        ["Scenario", "Events", "People measured", "Events among them"],
        [[name, *(f"{r[count].mean():.0f}" for count in counts)] for name, r in results.items()],
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--permutations", type=int, default=99)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    report({s.name: run_scenario(s, options.seed, options.permutations) for s in SCENARIOS})


if __name__ == "__main__":
    main()
