"""Decision curves: the net benefit of acting on everyone whose risk reaches a threshold."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from prodromal.stats.bootstrap import Counts, Paired, paired
from prodromal.stats.horizon import at_horizon
from prodromal.stats.inputs import Column, Floats, probabilities

TREAT_ALL, TREAT_NONE = "treat all", "treat none"
MAX_THRESHOLDS = 200


@dataclass(frozen=True)
class Decision:
    """The net benefit of each strategy at one threshold, and how many people each would treat.

    Strategies are the models, "treat all" and "treat none". A model is not in `net_benefit` if the
    follow-up of those whom it would treat ends before the horizon.
    """

    threshold: float
    net_benefit: Paired
    treated: dict[str, int]


def decision_curves(
    time: Column,
    status: Column,
    risks: Mapping[str, Column],
    horizon: float,
    thresholds: Column,
    replicates: int = 1000,
    seed: int = 0,
    *,
    threads: int | None = None,
) -> list[Decision]:
    """Net benefit at each threshold t, on the resamples of `compare_accuracy`.

    It is true positives less t/(1 − t) times false positives, both per participant. People with a
    risk of t or more are treated, and their own Aalen-Johansen risk splits them into the two.
    """
    rows = at_horizon(time, status, horizon)
    models = rows.risks(risks)
    if TREAT_ALL in models or TREAT_NONE in models:
        raise ValueError(f"No model may be named {TREAT_ALL!r} or {TREAT_NONE!r}. Rename it.")
    cuts = probabilities("thresholds", thresholds)
    if len(cuts) > MAX_THRESHOLDS or cuts.max() == 1:
        raise ValueError(f"thresholds must be at most {MAX_THRESHOLDS} risks, each below 1.")
    people, odds = len(rows.time), (cuts / (1 - cuts))[:, None]
    # The last two are one group each, whatever the threshold.
    treated = [risk >= cuts[:, None] for risk in models.values()]
    treated += [np.ones((1, people), bool), np.zeros((1, people), bool)]

    def net_benefit(counts: Counts) -> Floats:
        incidences = (rows.incidence(groups, counts) for groups in treated)
        return np.stack([n / people * (risk - (1 - risk) * odds) for risk, n in incidences], axis=1)

    values = rows.bootstrap(net_benefit, replicates, seed, threads)
    sizes = np.empty(values.shape[:2], int)
    for strategy, groups in enumerate(treated):
        sizes[:, strategy] = groups.sum(axis=1)
        values[:, strategy, 0] = np.where(rows.followed(groups), values[:, strategy, 0], np.nan)
    names = [*models, TREAT_ALL, TREAT_NONE]
    return [
        Decision(cut, paired(names, value), dict(zip(names, size, strict=True)))
        for cut, value, size in zip(cuts.tolist(), values, sizes.tolist(), strict=True)
    ]
