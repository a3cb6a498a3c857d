"""Adjustment of p-values for the number of tests."""

import numpy as np

from prodromal.stats.inputs import Column, Floats, probabilities


def holm(p_values: Column) -> Floats:
    """Holm's step-down adjusted p-values, in the order given. The tests may be dependent."""
    p = probabilities("p_values", p_values)
    order = p.argsort()
    adjusted = np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1)
