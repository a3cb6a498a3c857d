"""The Brier score and time-dependent AUC, with intervals: python -m benchmarks.accuracy"""

import numpy as np
from numpy.testing import assert_allclose
from sksurv.metrics import brier_score, cumulative_dynamic_auc
from sksurv.util import Surv

from benchmarks.cohort import simulate
from benchmarks.harness import measure, print_race
from prodromal.stats import compare_accuracy

SIZES = (300, 1643, 20_000, 200_000)
HORIZONS = np.array([730.5, 1826.25, 3652.5])
REPLICATES = 1000


def race(rows):
    _, _, time, event, log_hazard = simulate(rows)
    random = np.random.default_rng(0)
    # scikit-survival's weights differ at tied times, and are infinite once G has reached 0.
    time = time + random.permutation(rows) / rows
    event[time.argmax()] = False
    risks = {
        name: 1 - np.exp(-np.outer(np.exp(score), HORIZONS / 21_000))
        for name, score in {"a": log_hazard, "b": log_hazard + random.normal(size=rows)}.items()
    }
    y = Surv.from_arrays(event, time)

    def ours():
        intervals = []
        for column, horizon in enumerate(HORIZONS):
            at_horizon = {name: risk[:, column] for name, risk in risks.items()}
            result = compare_accuracy(time, event, at_horizon, horizon, REPLICATES, threads=1)
            intervals.append([[m.estimate(n) for n in risks] for m in (result.brier, result.auc)])
        return np.array(intervals)

    def score(drawn):
        """As [horizon, measure, model]. G comes from all rows, as ours does."""
        brier = [brier_score(y, y[drawn], 1 - r[drawn], HORIZONS)[1] for r in risks.values()]
        auc = [cumulative_dynamic_auc(y, y[drawn], r[drawn], HORIZONS)[0] for r in risks.values()]
        return np.moveaxis(np.array([brier, auc]), -1, 0)

    def theirs():
        # A small resample may have no event by the first horizon, and so no AUC.
        with np.errstate(invalid="ignore"):
            return [score(random.integers(rows, size=rows)) for _ in range(share)]

    share = min(REPLICATES, 400_000 // rows)
    mine = measure(ours)
    estimate, low, high = (
        np.vectorize(getattr)(mine.answer, part) for part in ("estimate", "low", "high")
    )
    assert_allclose(estimate, score(np.arange(rows)), atol=1e-6)
    peer = measure(theirs)
    if share < REPLICATES:
        return {"prodromal": mine, "scikit-survival": peer.scaled(REPLICATES / share)}
    limits = np.nanquantile(peer.answer, [0.025, 0.975], axis=0)
    assert (np.abs(limits - [low, high]) < (high - low) / 5).all()
    return {"prodromal": mine, "scikit-survival": peer}


def main():
    print_race(
        f"Brier score and AUC, two models, three horizons, {REPLICATES:,} replicates",
        {f"{rows:,} rows": race(rows) for rows in SIZES},
        "One core each. ≈ is extrapolated from fewer replicates.",
    )


if __name__ == "__main__":
    main()
