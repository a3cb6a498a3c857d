"""What hazard ratios, trajectories and diagnostics share when they record an effect."""

import numpy as np

from prodromal.models.inputs.coding import DesignMatrix
from prodromal.pipelines.studies.results import SMALLEST_GROUP, Results
from prodromal.stats.inputs import Floats, Integers
from prodromal.stats.pooling import Significance


def describes_enough(column: Floats) -> bool:
    """Whether a column sets enough people apart that its effect stands for none of them."""
    return bool(len(column) - np.unique_counts(column).counts.max() >= SMALLEST_GROUP)


def is_graded(column: Floats) -> bool:
    """Whether a column is more than a yes or a no."""
    return not np.isin(column, (0, 1)).all()


def thirds(values: Floats) -> Integers:
    """Each value's third, from 0. Equal values stay together."""
    return np.searchsorted(np.quantile(values, [1 / 3, 2 / 3]), values)


def record_unit(
    results: Results, key: str, design: DesignMatrix, term: str, j: int, per: float, n: int
) -> bool:
    """Note what column `j` of `term` compares. Returns whether an effect per SD means anything."""
    interaction = len(design.coding.parsed.factors_of[term]) > 1
    graded = is_graded(design.x[:, j])
    if term in design.coding.levels:
        results.label(f"{key}.reference", "level", design.coding.levels[term][0])
    elif interaction or graded or per != 1:
        results.add(f"{key}.per", per, n=n)
    return graded and not interaction


def record_test(
    results: Results, key: str, test: Significance, n: int, events: int | None = None
) -> None:
    for part, value in (("chi2", test.chi2), ("df", test.df), ("p", test.p_value)):
        results.add(f"{key}.{part}", value, n=n, events=events)
