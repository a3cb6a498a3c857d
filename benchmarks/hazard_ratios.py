"""Unpenalised Cox regression with Efron ties: python -m benchmarks.hazard_ratios"""

import numpy as np
import pandas as pd
from lifelines import CoxPHFitter
from numpy.testing import assert_allclose
from survival.regression import coxph_fit_raw

from benchmarks.cohort import SIZES, simulate
from benchmarks.harness import measure, print_race
from prodromal.models.survival.hazard_ratios import cox_regression


def race(rows, width, strata=1):
    columns, design, time, event, _ = simulate(rows, width)
    matrix = np.nan_to_num(design.matrix(columns))
    data, x = dict(zip(design.terms, matrix, strict=True)), np.ascontiguousarray(matrix.T)
    status = event.astype(np.int32)
    site = np.arange(rows, dtype=np.int32) % strata if strata > 1 else None
    timings = {
        "prodromal": measure(
            lambda: cox_regression(data, time, event, design.terms, site).coefficients
        ),
        "Rust survival": measure(
            lambda: coxph_fit_raw(time, status, x, strata=site, resid=False).coefficients
        ),
    }
    if rows <= 20_000 and site is None:
        frame = pd.DataFrame(x).assign(time=time, event=event)
        timings["lifelines"] = measure(lambda: CoxPHFitter().fit(frame, "time", "event").params_)
    for timing in timings.values():
        assert_allclose(timing.answer, timings["prodromal"].answer, atol=1e-4)
    return timings


def main():
    race(400, 4)
    results = {f"{rows:,} × 16": race(rows, 16) for rows in SIZES}
    results["20,000 × 50"] = race(20_000, 50)
    results["1,643 × 16, 60 strata"] = race(1643, 16, 60)
    print_race(
        "Unpenalised Cox, Efron ties",
        results,
        "The Rust package's bare fitter, without residuals. lifelines runs on the smaller, "
        "unstratified inputs only.",
    )


if __name__ == "__main__":
    main()
