"""Harrell's C, Uno's C and the paired bootstrap: python -m benchmarks.concordance"""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from lifelines.utils import concordance_index
from numpy.testing import assert_allclose
from sksurv.metrics import concordance_index_censored, concordance_index_ipcw
from sksurv.util import Surv
from survival.core import CovariateMatrix, SurvivalData, concordancefit
from survival.validation import uno_c_index

from benchmarks.cohort import SIZES, simulate
from benchmarks.harness import measure, print_race
from prodromal.stats import compare_c, harrell_c, uno_c

TAU = 3650.5
REPLICATES = 1000
CORES = os.cpu_count()
# scikit-survival is quadratic, and would take minutes at the largest size.
QUADRATIC_LIMIT = 20_000


def rust_c(time, event, risk, **options):
    """The Rust package at its fastest: no standard error, no merging of near-equal times."""
    outcome, scores = SurvivalData(time, event), CovariateMatrix(risk, len(risk), 1)
    fit = concordancefit(outcome, scores, reverse=True, timefix=False, std_err=False, **options)
    return fit.concordance[0]


def sksurv_c(time, event, risk):
    return concordance_index_censored(event == 1, time, risk, tied_tol=0)[0]


def lifelines_c(time, event, risk):
    return concordance_index(time, -risk, event)


def race_harrell(time, event, risk):
    timings = {
        "prodromal": measure(lambda: harrell_c(time, event, risk).c),
        "Rust survival": measure(lambda: rust_c(time, event, risk)),
        "lifelines": measure(lambda: lifelines_c(time, event, risk)),
    }
    if len(time) <= QUADRATIC_LIMIT:
        timings["scikit-survival"] = measure(lambda: sksurv_c(time, event, risk))
    assert_allclose([t.answer for t in timings.values()], timings["prodromal"].answer, atol=1e-9)
    return timings


def race_uno(time, event, risk):
    timings = {
        "prodromal": measure(lambda: uno_c(time, event, risk, TAU).c),
        "Rust `n/G2`": measure(lambda: rust_c(time, event, risk, timewt="n/G2", ymax=TAU)),
    }
    assert_allclose(timings["Rust `n/G2`"].answer, timings["prodromal"].answer, atol=1e-9)
    if len(np.unique(time)) < 10:
        # The other peers have other rules for ties, and would not be computing the same number.
        return timings
    timings["Rust `uno_c_index`"] = measure(lambda: uno_c_index(time, event, risk, TAU).c_index)
    assert_allclose(timings["Rust `uno_c_index`"].answer, timings["prodromal"].answer, atol=1e-3)
    if len(time) <= QUADRATIC_LIMIT:
        y = Surv.from_arrays(event, time)
        theirs = measure(lambda: concordance_index_ipcw(y, y, risk, TAU, tied_tol=0)[0])
        assert_allclose(theirs.answer, uno_c(time, event, risk, TAU, convention="sksurv").c)
        timings["scikit-survival"] = theirs
    return timings


def race_bootstrap(time, event, risk):
    other = risk + np.random.default_rng(0).normal(size=len(risk))

    def loop(concordance, replicates, threads):
        def contrast(replicate):
            rows = np.random.default_rng(replicate).integers(len(time), size=len(time))
            resample = time[rows], event[rows]
            return concordance(*resample, risk[rows]) - concordance(*resample, other[rows])

        def run():
            with ThreadPoolExecutor(threads) as pool:
                return list(pool.map(contrast, range(replicates)))

        timing = measure(run)
        return timing if replicates == REPLICATES else timing.scaled(REPLICATES / replicates)

    risks = {"a": risk, "b": other}
    ours = measure(lambda: compare_c(time, event, risks, replicates=REPLICATES).contrast("a", "b"))
    share = min(REPLICATES, max(CORES, 2_000_000 // len(time)))
    timings = {"prodromal": ours, "Rust survival, all cores": loop(rust_c, share, CORES)}
    if share == REPLICATES:
        low, high = np.quantile(timings["Rust survival, all cores"].answer, [0.025, 0.975])
        assert_allclose([ours.answer.low, ours.answer.high], [low, high], atol=(high - low) / 10)
    if len(time) <= QUADRATIC_LIMIT:
        timings["lifelines"] = loop(lifelines_c, share // 50, 1)
        timings["scikit-survival"] = loop(sksurv_c, share // 50, 1)
    return timings


def main():
    days, fractional = {}, {}
    for rows in SIZES:
        _, _, time, event, risk = simulate(rows)
        days[f"{rows:,} rows"] = time, event.astype(np.int32), risk
        jitter = np.random.default_rng(0).permutation(rows) / rows
        fractional[f"{rows:,} rows, no tied times"] = time + jitter, event.astype(np.int32), risk
    _, _, time, event, risk = simulate(20_000, seed=41)
    nearly_all = np.random.default_rng(0).random(len(time)) < 0.9
    awkward = {
        "20,000 rows, two times and five risks": (
            np.where(time > 2000, 5000.0, 1000.0),
            event.astype(np.int32),
            risk.round().clip(-2, 2),
        ),
        "20,000 rows, 90% events": (time + 1, nearly_all.astype(np.int32), risk),
    }
    other_rules = "With two times, so is one with other rules for ties. lifelines has no Uno's C."
    too_slow = "A dash is a peer left out because it would take minutes."
    for title, race, inputs, note in [
        ("Harrell's C", race_harrell, days | fractional | awkward, too_slow),
        ("Uno's C", race_uno, days | fractional | awkward, f"{too_slow} {other_rules}"),
        (
            f"Paired bootstrap of ΔC, two models, {REPLICATES:,} replicates",
            race_bootstrap,
            days,
            f"≈ is extrapolated from fewer replicates. {too_slow}",
        ),
    ]:
        print_race(title, {label: race(*columns) for label, columns in inputs.items()}, note)


if __name__ == "__main__":
    main()
