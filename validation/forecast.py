"""The gap-aware transformer and the ensemble beside the best possible forecast, in simulations.

python -m validation.forecast [SEED]
"""

import sys
import tempfile
from pathlib import Path

import polars as pl

import prodromal
from benchmarks.harness import print_table
from validation.courses import COURSES, simulate_course

MODELS = ["linear", "lmm", "gap_transformer", "ensemble"]


def row(course, seed, folder):
    visits, best = simulate_course(course, seed=seed)
    visits.write_csv(folder / "visits.csv")
    warehouse = folder / "warehouse"
    prodromal.ingest(folder / "visits.csv", warehouse=warehouse, source="visits")
    settings = {
        "target": "score",
        "anchor_diagnosis": "any",
        "predictors": ["marker", "noise"],
        "models": MODELS,
        "ablations": False,
    }
    run = prodromal.run(
        "cdrsb-forecast", warehouse=warehouse, out=folder / "run", settings=settings
    )
    results = run.results.rows_by_key("key", named=True, unique=True)
    anchors = pl.read_parquet(run.folder / "predictions.parquet").filter(model="linear")
    day = (pl.col("anchor_date") - pl.date(2000, 1, 1)).dt.total_days()
    anchors = anchors.with_columns(day=day).join(best, ["participant_id", "day"])
    errors = {model: results[f"mse.{model}"]["estimate"] for model in MODELS}
    errors["best"] = ((anchors["observed"] - anchors["best"]) ** 2).mean()
    better = min(("linear", "lmm"), key=errors.get)
    gain = results[f"gain.gap_transformer-{better}"]
    return [
        course,
        f"{anchors.height:,}",
        *(f"{error:.3f}" for error in errors.values()),
        f"{gain['estimate']:.1%} ({gain['low']:.1%} to {gain['high']:.1%})",
        f"{1 - errors['best'] / errors[better]:.1%}",
        " / ".join(f"{results[f'coverage.{model}']['estimate']:.1%}" for model in MODELS[2:]),
    ]


if __name__ == "__main__":
    seed, rows = int(sys.argv[1]) if sys.argv[1:] else 1, []
    for course in COURSES:
        with tempfile.TemporaryDirectory() as folder:
            rows.append(row(course, seed, Path(folder)))
    header = [
        "Course",
        "Anchors",
        *MODELS,
        "Best possible",
        "Transformer's gain",
        "Best gain",
        "Coverage",
    ]
    print_table("Held-out mean squared error, simulated data", header, rows)
