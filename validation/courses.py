"""Simulated cohorts whose best possible forecast is known, as tables for the `visits` source.

Each has a `score`, a `marker` and `noise` at irregular visits. The second table that comes back has
the `best` forecast of the score's change from each visit, given all that was known at it.
"""

import numpy as np
import polars as pl

COURSES = ("linear", "slopes", "momentum")


def simulate_course(course, people=860, seed=0):
    random = np.random.default_rng(seed)
    make = _slopes if course == "slopes" else _stepwise
    rows = []
    for person in range(people):
        age, female = random.normal(73, 7), int(random.integers(2))
        for day, score, marker, best in zip(*make(course, random, age), strict=True):
            noise = random.normal() if random.random() < 0.6 else None
            rows.append(
                (str(person), int(day), age + day / 365.25, female, score, marker, noise, best)
            )
    names = ["participant_id", "day", "age", "female", "score", "marker", "noise", "best"]
    table = pl.DataFrame(rows, names, orient="row", infer_schema_length=None)
    visits = table.drop("best").with_columns(simulated=1)
    return visits, table.select("participant_id", "day", "best")


def _stepwise(course, random, age):
    """Visits 18 to 30 months apart, so that each outcome is the next visit.

    linear: the change is linear in the latest values. momentum: it carries on part of the last
    change, and quickens after a fall in the marker but not after a rise.
    """
    visits = random.integers(2, 7)
    days = np.cumsum(np.append(0, random.integers(560, 900, visits - 1)))
    markers = random.normal(0, 1.5) + np.cumsum(random.normal(size=visits))
    scores, best = [random.normal(10, 4)], []
    for k in range(visits):
        expected = 0.6 + 0.03 * (age + days[k] / 365.25 - 73) - 0.2 * markers[k]
        if course == "linear":
            expected -= 0.05 * (scores[k] - 10)
        elif k:
            expected += 0.4 * (scores[k] - scores[k - 1]) + max(markers[k - 1] - markers[k], 0)
        best.append(expected)
        scores.append(scores[k] + expected + random.normal())
    return days, scores[:-1], markers, best


def _slopes(_, random, age):
    """Each person has a line of their own, seen with error at about yearly visits, some missed.

    The marker is a noisy reading of the slope. Everything is Gaussian, so the best forecast is the
    conditional mean, here for the nominal 24 months.
    """
    planned = 365 * np.arange(random.integers(3, 10))
    days = (planned + random.integers(-45, 46, len(planned)))[random.random(len(planned)) < 0.85]
    days = days - days[:1] if len(days) else np.zeros(1, np.int64)
    years, mean, sd = days / 365.25, np.array([10, 0.4 + 0.015 * (age - 73)]), np.array([4, 0.6])
    level, slope = random.normal(mean, sd)
    scores = level + slope * years + random.normal(0, 0.7, len(days))
    markers = slope + random.normal(0, 2, len(days))
    precision, evidence, best = np.diag(sd**-2.0), mean / sd**2, []
    for t, score, marker in zip(years, scores, markers, strict=True):
        for row, value, error in ((np.array([1, t]), score, 0.7), (np.array([0, 1]), marker, 2)):
            precision = precision + np.outer(row, row) / error**2
            evidence = evidence + row * value / error**2
        best.append(np.linalg.solve(precision, evidence) @ [1, t + 2] - score)
    return days, scores, markers, best
