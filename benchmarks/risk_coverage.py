"""How often the intervals for absolute risks hold the truth: python -m benchmarks.risk_coverage"""

import numpy as np
from scipy.special import expit, logit

from benchmarks.harness import print_table
from prodromal.stats import calibrate, compare_accuracy, decision_curves
from tests.stats.referee import simulated

COHORTS, ROWS, REPLICATES, POPULATION = 1000, 400, 1000, 1_500_000


def measures(seed, rows, replicates):
    """The true risks of a simulated cohort, judged alone and against a noisy copy."""
    time, status, truth = simulated(seed, rows)
    noisy = expit(logit(truth) + np.random.default_rng([seed, 1]).normal(size=rows))
    data = time, status, {"true": truth, "noisy": noisy}, 5
    accuracy = compare_accuracy(*data, replicates, seed)
    calibration = calibrate(*data, replicates, seed, groups=1)
    benefit = decision_curves(*data, [0.25], replicates, seed)[0].net_benefit
    return {
        "Brier score": accuracy.brier.estimate("true"),
        "Scaled Brier score": accuracy.scaled_brier.estimate("true"),
        "AUC": accuracy.auc.estimate("true"),
        "Observed ÷ expected": calibration.observed_to_expected.estimate("true"),
        "Slope": calibration.slope.estimate("true"),
        "Net benefit": benefit.estimate("true"),
        "Δ Brier score": accuracy.brier.contrast("true", "noisy"),
        "Δ AUC": accuracy.auc.contrast("true", "noisy"),
        "Δ net benefit": benefit.contrast("true", "noisy"),
    }


def main():
    cohorts = [measures(seed, ROWS, REPLICATES) for seed in range(COHORTS)]
    rows = [
        [name, f"{np.mean([c[name].low <= truth.estimate <= c[name].high for c in cohorts]):.1%}"]
        for name, truth in measures(COHORTS, POPULATION, 1).items()
    ]
    title = f"Coverage of 95% intervals in {COHORTS:,} simulated cohorts of {ROWS} people"
    print_table(title, ["Measure", "Coverage"], rows)


if __name__ == "__main__":
    main()
