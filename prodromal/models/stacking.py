"""Weights for blending models, learnt from their predictions for rows that they never fitted."""

import numpy as np
from scipy.optimize import nnls

from prodromal.stats.inputs import Floats, Integers

RESAMPLES = 200


def stacking_weights(predicted: Floats, observed: Floats, groups: Integers, seed: int) -> Floats:
    """Non-negative weights that sum to 1, for the columns of `predicted`.

    Models that agree closely leave the best weights at the mercy of a few people, so the weights
    are averaged over random reweightings of the groups (the Bayesian bootstrap).
    """
    _, member = np.unique(groups, return_inverse=True)
    errors = predicted - observed[:, None]
    emphases = np.random.default_rng(seed).exponential(size=(RESAMPLES, member.max() + 1))
    blends = [best_blend(errors * np.sqrt(emphasis[member])[:, None]) for emphasis in emphases]
    weights: Floats = np.mean(blends, axis=0)
    return weights


def best_blend(errors: Floats) -> Floats:
    """The non-negative weights, summing to 1, that minimise ‖errors @ weights‖."""
    # The objective is homogeneous, so a soft constraint on the sum gives the exact direction.
    factor = np.linalg.qr(errors / (np.linalg.norm(errors) or 1.0), mode="r")
    system = np.vstack((factor, np.ones(errors.shape[1])))
    weights: Floats = nnls(system, np.append(np.zeros(len(factor)), 1.0))[0]
    return weights / weights.sum()  # type: ignore[no-any-return]
