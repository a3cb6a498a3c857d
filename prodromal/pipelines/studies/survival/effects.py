"""What hazard ratios and trajectories share when they record an effect."""

import numpy as np

from prodromal.pipelines.studies.results import Results
from prodromal.pipelines.studies.survival.cohort import SMALLEST_GROUP
from prodromal.stats.inputs import Floats
from prodromal.stats.pooling import Significance


def describes_enough(column: Floats) -> bool:
    """Whether a column sets enough people apart that its effect stands for none of them."""
    return bool(len(column) - np.unique_counts(column).counts.max() >= SMALLEST_GROUP)


def is_graded(column: Floats) -> bool:
    """Whether a column is more than a yes or a no."""
    return not np.isin(column, (0, 1)).all()


def record_test(
    results: Results, key: str, test: Significance, n: int, events: int | None = None
) -> None:
    for part, value in (("chi2", test.chi2), ("df", test.df), ("p", test.p_value)):
        results.add(f"{key}.{part}", value, n=n, events=events)
