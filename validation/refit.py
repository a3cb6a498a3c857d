"""Coverage of the bootstrap that refits, beside the one that does not, on simulated cohorts.

    OPENBLAS_NUM_THREADS=1 python -m validation.refit

Prints the table of docs/validation.md.
"""

from collections import defaultdict

import numpy as np
import polars as pl

from benchmarks.harness import print_table
from prodromal.pipelines.studies import study_file
from prodromal.pipelines.studies.results import Results
from prodromal.pipelines.studies.survival.cohort import Cohort
from prodromal.pipelines.studies.survival.fitting import Fitter
from prodromal.pipelines.studies.survival.judging import main_models
from prodromal.pipelines.studies.survival.refit import refit_bootstrap
from prodromal.stats import harrell_c

COHORTS, PARTICIPANTS, TEST_ROWS = 150, 400, 30_000
LOG_HAZARD_RATIOS = {"a": 0.4, "b": 0.3, "c": 0.0, "marker": 0.4, "noise": 0.0}
STUDY = {
    "kind": "survival",
    "title": "",
    "contrasts": ["marker-base", "noise-base"],
    "validation": {"refit_replicates": 100},
    "models": {
        "base": {"predictors": ["a", "b", "c"]},
        "marker": {"extends": "base", "predictors": ["marker"]},
        "noise": {"extends": "base", "predictors": ["noise"]},
    },
}


def simulate(seed: int, people: int) -> Cohort:
    random = np.random.default_rng(seed)
    x = random.normal(size=(len(LOG_HAZARD_RATIOS), people))
    onset = np.ceil(random.exponential(3000 * np.exp(-np.dot([*LOG_HAZARD_RATIOS.values()], x))))
    leaving = np.ceil(random.uniform(100, 2000, people))
    days, event = np.minimum(onset, leaving), (onset <= leaving).astype(int)
    outcome = {"time_days": days, "event": event, "competing_days": days, "competing_status": event}
    return Cohort(pl.DataFrame(dict(zip(LOG_HAZARD_RATIOS, x, strict=True)) | outcome))


def main() -> None:
    study, test = study_file.validate(STUDY, "the study"), simulate(999, TEST_ROWS)
    new = test.columns(list(LOG_HAZARD_RATIOS))
    held = defaultdict(list)
    for seed in range(COHORTS):
        fitter, results = Fitter(study, simulate(seed, PARTICIPANTS), threads=1), Results()
        refit_bootstrap(results, fitter, main_models(results, "", fitter))
        risks = {name: fitter.fit_predict(fitter.model_inputs(name), new) for name in study.models}
        c = {name: harrell_c(test.time, test.event, fit.risk).c for name, fit in risks.items()}
        gains = {f"{name}-base": c[name] - c["base"] for name in ("marker", "noise")}
        for key, truth in {"marker": c["marker"], **gains}.items():
            limits = (results[f"{prefix}harrell.{key}"].limits for prefix in ("", "refit."))
            held[key].append([low <= truth <= high for low, high in limits])
    rows = [[key, *(f"{share:.0%}" for share in np.mean(hits, 0))] for key, hits in held.items()]
    print_table("Coverage of 95% intervals", ["Harrell's C of", "Held fixed", "Refitted"], rows)


if __name__ == "__main__":
    main()
