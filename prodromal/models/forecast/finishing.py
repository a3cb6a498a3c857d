"""Turns the models' raw forecasts into the ensemble's and into intervals.

All of it is learnt from the training people's out-of-fold predictions.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from prodromal.models.forecast.fitting import Sample
from prodromal.models.stacking import stacking_weights
from prodromal.stats.conformal import conformal_limits
from prodromal.stats.inputs import Floats

# The lowest or highest value seen is an end of the scale if this many people, and this share of
# them, have it.
CROWD, CROWD_SHARE = 5, 0.02
# No interval is narrower than this share of the typical one.
NARROWEST = 0.4


class Forecast(NamedTuple):
    predicted: Floats
    low: Floats
    high: Floats


def learn_finish(
    out_of_fold: Mapping[str, Floats],
    sample: Sample,
    members: list[str],
    coverage: float,
    seed: int,
) -> dict[str, Any]:
    """The ends of the target's scale, the ensemble's weights and each model's interval."""
    start = sample.histories.summary("latest")[:, 0]
    finish: dict[str, Any] = {"ends": _ends(start, sample), "weights": {}}
    if members:
        predicted = np.column_stack([out_of_fold[name] for name in members])
        weights = stacking_weights(predicted, sample.change, sample.person, seed)
        finish["weights"] = dict(zip(members, weights.tolist(), strict=True))
    finish["intervals"] = {}
    for name in [*out_of_fold, *["ensemble"] * bool(members)]:
        predicted = _point(finish, name, out_of_fold, start)
        errors, terms = sample.change - predicted, _spread_terms(predicted, start)
        size = np.where(terms.any(axis=0), np.abs(terms).max(axis=0), 1)
        interval = {
            "spread": np.linalg.lstsq(terms / size, np.abs(errors), rcond=1e-9)[0] / size,
            "range": np.array([terms.min(axis=0), terms.max(axis=0)]),
            "narrowest": NARROWEST * float(np.abs(errors).mean()) or 1.0,
        }
        scores = errors / _spread(interval, predicted, start)
        limits = conformal_limits(scores, sample.person, coverage)
        finish["intervals"][name] = interval | {"limits": list(limits)}
    return finish


def finished(
    finish: Mapping[str, Any], model: str, raw: Mapping[str, Floats], start: Floats
) -> Forecast:
    """A model's forecast and interval, for anchors whose target is at `start`."""
    predicted, interval = _point(finish, model, raw, start), finish["intervals"][model]
    spread = _spread(interval, predicted, start)
    low, high = (_on_scale(finish, predicted + k * spread, start) for k in interval["limits"])
    return Forecast(predicted, np.minimum(low, predicted), np.maximum(high, predicted))


def _point(
    finish: Mapping[str, Any], model: str, raw: Mapping[str, Floats], start: Floats
) -> Floats:
    weights = finish["weights"] if model == "ensemble" else {model: 1.0}
    return _on_scale(finish, np.sum([w * raw[name] for name, w in weights.items()], axis=0), start)


def _ends(start: Floats, sample: Sample) -> list[float | None]:
    values, person = np.append(start, start + sample.change), np.tile(sample.person, 2)
    crowd = max(CROWD, CROWD_SHARE * len(np.unique(person)))
    return [
        float(end)
        if len(np.unique(person[np.abs(values - end) <= 1e-9 * np.ptp(values)])) >= crowd
        else None
        for end in (values.min(), values.max())
    ]


def _on_scale(finish: Mapping[str, Any], change: Floats, start: Floats) -> Floats:
    """A change that takes nobody past an end of the scale, such as an MMSE above 30."""
    floor, ceiling = finish["ends"]
    if floor is not None:
        change = np.maximum(change, np.minimum(floor - start, 0))
    return change if ceiling is None else np.minimum(change, np.maximum(ceiling - start, 0))


def _spread_terms(predicted: Floats, start: Floats) -> Floats:
    return np.column_stack((np.ones(len(start)), predicted, start))


def _spread(interval: Mapping[str, Any], predicted: Floats, start: Floats) -> Floats:
    """The size of error to expect. Those who are expected to decline are also less predictable."""
    spread: Floats = _spread_terms(predicted, start).clip(*interval["range"]) @ interval["spread"]
    return spread.clip(min=interval["narrowest"])
