"""Simulated survival data shaped like ADNI's cognitively unimpaired cohort."""

import numpy as np

from prodromal.models import Design

SIZES = (1643, 20_000, 1_000_000)


def simulate(rows, width=16, seed=1):
    """Correlated predictors, a quarter of them missingness indicators; about 13% events.

    Times are whole days, and 23% of people are censored at 0. Returns the columns (with gaps),
    their design, the time, the event and the true log hazard.
    """
    random = np.random.default_rng(seed)
    gappy = width // 4
    values = 0.5 * random.normal(size=rows) + 0.87 * random.normal(size=(width - gappy, rows))
    missing = random.random((gappy, rows)) < np.linspace(0.1, 0.7, gappy)[:, None]
    effects = 0.45 * (-0.75) ** np.arange(len(values))
    risk = effects @ values + 0.3 * missing[0]
    onset = np.ceil(random.exponential(21_000 * np.exp(-risk)))
    last_visit = np.where(random.random(rows) < 0.23, 0, random.integers(1, 5500, rows))
    values[:gappy][missing] = np.nan
    columns = {f"x{j}": column for j, column in enumerate(values)}
    design = Design(list(columns), {f"x{j}_missing": [f"x{j}"] for j in range(gappy)})
    return columns, design, np.minimum(onset, last_visit), onset <= last_visit, risk
