"""Coverage and false positives of the item study's intervals, on simulated cohorts.

    OMP_NUM_THREADS=1 python -m validation.items

Prints the tables of docs/adas-items.md. A cohort's target is the procedure's expected value at that
sample size, taken as the mean estimate over all cohorts.
"""

import numpy as np
from scipy.special import expit
from scipy.stats import rankdata

from benchmarks.harness import print_table
from prodromal.models.items.short_form import choose_short_form, sums
from prodromal.models.items.validation import Assessments, Recipe, Round, run_round
from prodromal.stats.auc import auc
from prodromal.stats.half_samples import rank_intervals, spread_interval
from prodromal.stats.tasks import map_processes

COHORTS, PARTICIPANTS, VISITS, REPEATS, HALF_SAMPLES = 100, 400, 3, 5, 30
# Log odds per point. The last four items are noise.
EFFECTS = np.array([0.5, 0.35, 0.25, 0.15, 0, 0, 0, 0])
RECIPE = Recipe(domains=[])
METHODS = ("logistic", "tree", "information")
MODELS = ("logistic", "tree", "unpruned_tree")


def simulate(seed, people=PARTICIPANTS):
    """Whole-number items. A person's visits share their level on each, and a frailty."""
    random = np.random.default_rng(seed)
    member = np.repeat(np.arange(people), VISITS)
    level = random.normal(size=(people, len(EFFECTS)))[member]
    X = np.clip(np.round(3 + level + random.normal(size=level.shape)), 0, 6)
    outcome = random.random(len(X)) < expit(
        (X - 3) @ EFFECTS - 3 + random.normal(size=people)[member]
    )
    return Assessments(X, outcome, [str(person) for person in range(people)], member)


def study(seed):
    """Each measure's estimate and its half-samples."""
    data = simulate(seed)
    splits, halves = (
        [run_round(Round(data, RECIPE, protocol, number)).measures for number in range(count)]
        for protocol, count in (("split", REPEATS), ("half", HALF_SAMPLES))
    )
    return {
        name: (np.mean([s[name] for s in splits], axis=0), np.array([h[name] for h in halves]))
        for name in halves[0]
    }


def limits(intervals):
    return np.moveaxis([[(i.low, i.high) for i in cohort] for cohort in intervals], -1, 0)


def shuffled(seed):
    """Each model's AUC under our protocol and under the paper's, when the labels mean nothing."""
    data = simulate(seed)
    data = data._replace(outcome=np.random.default_rng(seed).permutation(data.outcome))
    rounds = [run_round(Round(data, RECIPE, protocol, 0)) for protocol in ("split", "paper")]
    return [[found.measures[f"auc.{model}"] for found in rounds] for model in MODELS]


def main():
    studies = map_processes(study, range(COHORTS), None, "Cohorts")
    real, rows = EFFECTS > 0, []
    for method in METHODS:
        found = [one[f"importance.{method}"] for one in studies]
        target = np.mean([estimates for estimates, _ in found], axis=0)
        low, high = limits([map(spread_interval, e, halves.T) for e, halves in found])
        best, worst = limits([rank_intervals(*one) for one in found])
        covered = ((low <= target) & (target <= high)).mean(axis=0)[real]
        ranked = ((best <= rankdata(-target)) & (rankdata(-target) <= worst)).mean(axis=0)[real]
        area = "–"
        if method != "information":
            found = [one[f"auc.{method}"] for one in studies]
            least, most = limits([[spread_interval(*one)] for one in found])
            mean = np.mean([estimate for estimate, _ in found])
            area = f"{((least <= mean) & (mean <= most)).mean():.0%}"
        spans = (f"{shares.min():.0%} to {shares.max():.0%}" for shares in (covered, ranked))
        rows.append([method, area, *spans, f"{(low[:, ~real] > 0).mean():.1%}"])

    population, losses = simulate(COHORTS, 50_000), []
    for seed in range(COHORTS):
        form = choose_short_form(*simulate(seed)[:2], RECIPE.margin)
        scores = form.direction * sums(population.X, [range(len(EFFECTS)), form.items])
        losses.append(-np.diff(auc(scores, population.outcome))[0])
    print_table(
        f"95% intervals in {COHORTS} simulated cohorts of {PARTICIPANTS} people",
        ["Method", "AUC covered", "Importance covered", "Rank covered", "Noise called important"],
        rows,
        f"In new people, {np.mean(np.array(losses) <= RECIPE.margin):.0%} of short forms were "
        f"within {RECIPE.margin} of the total's AUC.",
    )
    areas = np.mean(map_processes(shuffled, range(COHORTS), None, "Shuffles"), axis=0)
    print_table(
        "Mean AUC with shuffled labels",
        ["Model", "By participant", "The paper's protocol"],
        [
            [model, *(f"{area:.3f}" for area in row)]
            for model, row in zip(MODELS, areas, strict=True)
        ],
    )


if __name__ == "__main__":
    main()
