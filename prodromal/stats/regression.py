"""Errors of predictions of a number, with a paired bootstrap that resamples whole groups."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from prodromal.stats.bootstrap import (
    Estimate,
    Paired,
    paired,
    percentile_interval,
    random_streams,
    resample,
)
from prodromal.stats.errors import NotEstimableError
from prodromal.stats.inputs import Column, Floats, labels, named_risks, numbers

# A variance below this share of the mean square is rounding error in a constant.
_CONSTANT = 1e-12


@dataclass(frozen=True)
class Errors:
    """Each measure for every model, on the same resamples.

    `bias` is the mean of observed minus predicted, and `slope` that of observed on predicted. A
    model that predicts one constant is in neither `r` nor `slope`.
    """

    mse: Paired
    rmse: Paired
    mae: Paired
    r: Paired
    bias: Paired
    slope: Paired

    def reduction(self, model: str, reference: str, measure: str = "mse") -> Estimate:
        """The share of `reference`'s error that `model` removes; negative if it adds to it."""
        errors: Paired = getattr(self, measure)
        errors.contrast(model, reference)
        if not errors.draws[reference].all():
            raise NotEstimableError(f"{reference} makes no error, so none can be removed.")
        return percentile_interval(
            1 - errors.estimates[model] / errors.estimates[reference],
            1 - errors.draws[model] / errors.draws[reference],
        )


def compare_errors(
    observed: Column,
    predictions: Mapping[str, Column],
    groups: Column | None = None,
    *,
    weights: Column | None = None,
    replicates: int = 1000,
    seed: int = 0,
) -> Errors:
    """Bootstrap the errors of named predictions. Rows that share one of `groups` stay together.

    Every row counts equally, or by its `weights`. The models are held fixed.
    """
    y = numbers("observed", observed)
    predicted = named_risks(predictions, len(y), numbers)
    member = np.arange(len(y)) if groups is None else labels("groups", groups, rows=len(y))[1]
    weight = np.ones(len(y)) if weights is None else numbers("weights", weights, rows=len(y))
    if weight.min() <= 0:
        raise ValueError(f"weights include {weight.min():g} but must be above 0.")

    def group_sums(p: Floats) -> Floats:
        error, u, v = y - p, p - p.mean(), y - y.mean()
        terms = (1.0, error**2, np.abs(error), error, u, v, u * u, v * v, u * v)
        return np.array([np.bincount(member, weight * term) for term in terms], np.float64)

    sums = np.array([group_sums(p) for p in predicted.values()])
    streams = random_streams(replicates, seed)
    draws = resample(lambda counts: sums @ counts.astype(np.float64), sums.shape[-1], streams, 1)
    # The data as given come first, then each resample.
    totals = np.concatenate((sums.sum(axis=-1, keepdims=True), draws), axis=-1)
    mse, mae, bias, u, v, uu, vv, uv = (totals[:, 1:] / totals[:, :1]).transpose(1, 0, 2)
    predicted_variance, observed_variance = _variance(uu, u), _variance(vv, v)
    covariance = uv - u * v
    r = covariance / np.sqrt(predicted_variance * observed_variance)
    measures = (mse, np.sqrt(mse), mae, r, bias, covariance / predicted_variance)
    return Errors(*(paired(predicted, values) for values in measures))


def _variance(square: Floats, mean: Floats) -> Floats:
    variance = square - mean**2
    return np.where(variance > _CONSTANT * square, variance, np.nan)
