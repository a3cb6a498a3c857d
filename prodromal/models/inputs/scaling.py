"""The medians, means and standard deviations that are learnt from training rows."""

import numpy as np

from prodromal.stats.compute import kernel, summing_kernel
from prodromal.stats.inputs import Flags, Floats, Integers


def learn_scaling(raw: Floats, training: Flags) -> Floats:
    """Median, then mean and standard deviation after imputation, as [training set, term, 3]."""
    # Infinity sorts last, as NaN does, and NumPy sorts it several times faster.
    return _learn_scaling(raw, np.fmin(raw, np.inf).argsort(axis=1), training)


@summing_kernel
def _learn_scaling(raw: Floats, ascending: Integers, training: Flags) -> Floats:
    width, rows = raw.shape
    scaling = np.zeros((len(training), width, 3))
    kept, ordered = np.empty(rows + 1), np.empty(rows)
    sizes = np.zeros(len(training), np.int64)
    for fit in range(len(training)):
        for i in range(rows):
            sizes[fit] += training[fit, i]
    for j in range(width):
        recorded = 0
        for i in range(rows):
            ordered[i] = raw[j, ascending[j, i]]
            recorded += not np.isnan(ordered[i])
        for fit in range(len(training)):
            count = 0
            for i in range(recorded):
                kept[np.uint64(count)] = ordered[i]
                count += training[fit, np.uint64(ascending[j, i])]
            if count == 0 or kept[0] == kept[count - 1]:
                # Set exactly: rounding in a mean would otherwise be scaled up into a predictor.
                scaling[fit, j, 0] = scaling[fit, j, 1] = kept[0] if count else 0.0
                scaling[fit, j, 2] = 1.0
                continue
            median = (kept[(count - 1) // 2] + kept[count // 2]) / 2
            total = squares = 0.0
            for i in range(count):
                deviation = kept[i] - median
                total += deviation
                squares += deviation * deviation
            shift = total / sizes[fit]
            scaling[fit, j, 0], scaling[fit, j, 1] = median, median + shift
            scaling[fit, j, 2] = np.sqrt(squares / sizes[fit] - shift * shift)
    return scaling


@kernel
def standardise(raw: Floats, scaling: Floats, rows: Integers) -> Floats:
    """The given rows, imputed and scaled, as [term, row]."""
    x = np.empty((len(raw), len(rows)))
    for j in range(len(raw)):
        median, mean, factor = scaling[j, 0], scaling[j, 1], 1 / scaling[j, 2]
        for i in range(len(rows)):
            value = raw[j, np.uint64(rows[i])]
            x[j, i] = ((median if np.isnan(value) else value) - mean) * factor
    return x
