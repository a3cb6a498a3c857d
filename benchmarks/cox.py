"""The elastic-net Cox path, nested cross-validation and the audit: python -m benchmarks.cox"""

import numpy as np
import pandas as pd
from lifelines import CoxPHFitter
from numpy.testing import assert_allclose
from sksurv.linear_model import CoxnetSurvivalAnalysis
from sksurv.util import Surv

from benchmarks.cohort import simulate
from benchmarks.concordance import rust_c
from benchmarks.harness import measure, print_race, print_table
from prodromal.models import CVSettings, Design, ElasticNetCox, audit_block, nested_cv
from prodromal.models.survival.folds import plan_nested
from prodromal.stats import harrell_c

PENALTIES = [0.1, 0.05, 0.01, 0.005, 0.001]


def prepare(matrix, training):
    """Impute and scale in NumPy, learning from the training rows."""
    gaps = np.isnan(matrix)
    gappy = gaps.any(axis=0)
    medians = np.zeros(matrix.shape[1])
    medians[gappy] = np.nanmedian(matrix[training][:, gappy], axis=0)
    filled = np.where(gaps, medians, matrix)
    learning = filled[training]
    return (filled - learning.mean(axis=0)) / learning.std(axis=0)


def coxnet_path(x, y, penalties):
    return CoxnetSurvivalAnalysis(alphas=penalties, l1_ratio=0.5).fit(x, y).coef_.T


def race_path(rows, width, *, dense=False):
    columns, design, time, event, risk = simulate(rows, width)
    if dense:
        random = np.random.default_rng(0)
        time, event = random.exponential(np.exp(-risk)), random.random(rows) < 0.9
    x = np.ascontiguousarray(prepare(design.matrix(columns).T, slice(None)))
    y = Surv.from_arrays(event, time)
    timings = {
        "prodromal": measure(lambda: ElasticNetCox().path(x, y, PENALTIES)),
        "scikit-survival": measure(lambda: coxnet_path(x, y, PENALTIES)),
    }
    assert_allclose(timings["scikit-survival"].answer, timings["prodromal"].answer, atol=5e-3)
    if rows < 2000:
        frame = pd.DataFrame(x).assign(time=time, event=event)
        one = measure(lambda: CoxPHFitter(penalizer=0.01, l1_ratio=0.5).fit(frame, "time", "event"))
        assert_allclose(one.answer.params_, timings["prodromal"].answer[2], atol=5e-3)
        timings["lifelines"] = one.scaled(len(PENALTIES))
    return timings


def hand_loop(matrix, time, event, plan):
    """NumPy preparation, one Coxnet path per fold and the Rust C, on folds made beforehand."""
    y, status, risk = Surv.from_arrays(event, time), event.astype(np.int32), np.empty(len(time))
    for *inner, training in (tuning.masks for tuning in plan):
        scores = np.zeros(len(PENALTIES))
        for fitting in inner:
            x, held = prepare(matrix, fitting), training & ~fitting
            risks = coxnet_path(x[fitting], y[fitting], PENALTIES) @ x[held].T
            scores += [rust_c(time[held], status[held], row) for row in risks]
        x = prepare(matrix, training)
        coefficients = coxnet_path(x[training], y[training], [PENALTIES[scores.argmax()]])[0]
        risk[~training] = x[~training] @ coefficients
    return risk


def race_nested(rows, width):
    columns, design, time, event, _ = simulate(rows, width)
    matrix, plan = design.matrix(columns).T.copy(), plan_nested(time, event, CVSettings())
    timings = {
        "prodromal": measure(lambda: nested_cv(columns, time, event, design).risk),
        "Hand loop": measure(lambda: hand_loop(matrix, time, event, plan)),
    }
    assert_allclose(*(harrell_c(time, event, t.answer).c for t in timings.values()), atol=1e-3)
    return timings, measure(lambda: nested_cv(columns, time, event, design, threads=1))


def time_audit():
    columns, design, time, event, _ = simulate(1643, 16)
    others = {name: source for name, source in design.indicators.items() if source != ["x3"]}
    reference = Design([name for name in design.values if name != "x3"], others)
    audit_block(columns, time, event, reference, ["x3"], permutations=1)
    return measure(lambda: audit_block(columns, time, event, reference, ["x3"]))


def main():
    race_path(200, 16)
    shapes = [(1643, 16), (20_000, 16), (20_000, 50), (1643, 200), (1_000_000, 16)]
    paths = {f"{rows:,} × {width}": race_path(rows, width) for rows, width in shapes}
    paths["20,000 × 16, 90% events, no ties"] = race_path(20_000, 16, dense=True)
    print_race(
        "Elastic-net Cox path, five penalties",
        paths,
        "lifelines has no path: ≈ is five times one fit, and larger inputs are left out. "
        "The Rust package's elastic net is left out because it does not reach the optimum.",
    )
    nested = {f"{n:,} × {width}": race_nested(n, width) for n, width in [(1643, 16), (20_000, 50)]}
    alone = " and ".join(f"{single.seconds * 1000:.1f}" for _, single in nested.values())
    print_race(
        "Nested 5 × 3 cross-validation",
        {label: timings for label, (timings, _) in nested.items()},
        "The hand loop is NumPy preparation, one scikit-survival path per fold and the Rust C. "
        f"On one thread, as it runs, ours takes {alone} ms.",
    )
    print_table(
        "Observation-process audit, 1,000 permutations",
        ["Input", "Seconds"],
        [["1,643 × 16", f"{time_audit().seconds:.1f}"]],
    )


if __name__ == "__main__":
    main()
