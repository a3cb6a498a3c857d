"""Schoenfeld residuals and the score test of proportional hazards on ranked times."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from prodromal.models.cox import ElasticNetCox
from prodromal.models.design import Design, Table, learn_scaling, standardise
from prodromal.stats import NotEstimableError
from prodromal.stats.inputs import Column, Floats, outcome
from prodromal.stats.timeline import sort_follow_up


@dataclass(frozen=True)
class Schoenfeld:
    """Tests for each of `terms`, and for all together, that the effect is constant in time.

    `time` and `rank` have one entry per event, ascending. `residuals` and `scaled` are
    [event, term]. Plotted against `rank`, `scaled` traces the coefficient over time, and is flat
    at `coefficients` under proportional hazards. All are per standard deviation. `dropped` lists
    the design's terms that do not vary among the people at risk.
    """

    terms: list[str]
    coefficients: Floats
    chi2: Floats
    p_values: Floats
    global_chi2: float
    global_df: int
    global_p_value: float
    time: Floats
    rank: Floats
    residuals: Floats
    scaled: Floats
    dropped: list[str]


def schoenfeld_test(
    data: Table, time: Column, event: Column, design: Design, penalty: float = 0.05
) -> Schoenfeld:
    """Impute and scale all rows, fit a ridge Cox model, and test each term against ranked time.

    This is the score test of R's `cox.zph(transform="rank")`, with Breslow ties. Raises
    `NotEstimableError` without events at two different times.
    """
    times, events = outcome(time, event)
    raw = design.matrix(data, len(times))
    whole = sort_follow_up(times, events)
    timeline = whole.at_events()
    if len(timeline.times) < 2:
        raise NotEstimableError("The Schoenfeld test needs events at two or more different times.")
    scaling = learn_scaling(raw, np.ones((1, len(times)), np.bool_))[0]
    x = standardise(raw, scaling, timeline.order).T
    varies = np.ptp(x[: timeline.stop[-1]], axis=0) > 0
    if not varies.any():
        raise NotEstimableError("No term varies among the people at risk.")
    x = x[:, varies]
    y = np.rec.fromarrays([events[timeline.order], times[timeline.order]])
    coefficients = ElasticNetCox(penalty, l1_ratio=0).fit(x, y).coef_

    x = x[: timeline.stop[-1]]
    hazard = np.exp(x @ coefficients)
    sums = np.cumsum(hazard)[timeline.stop - 1]
    means = np.cumsum(hazard[:, None] * x, axis=0)[timeline.stop - 1] / sums[:, None]
    count = timeline.events
    residuals = x[events[timeline.order[: len(x)]]] - np.repeat(means, count, axis=0)
    ranks = (len(times) - whole.stop + (whole.leaving + 1) / 2)[whole.events > 0]
    trend = ranks - np.average(ranks, weights=count)

    def information(weights: Floats) -> Floats:
        cumulative = np.cumsum((weights * count / sums)[::-1])[::-1]
        expected = hazard * np.repeat(cumulative, timeline.leaving)
        result: Floats = (x.T * expected) @ x - (means.T * weights * count) @ means
        return result

    ridge = len(times) * penalty * np.eye(x.shape[1])
    inverse = np.linalg.inv(information(trend**0) + ridge)
    cross, curvature = information(trend), information(trend**2) + ridge
    variance = curvature - cross @ inverse @ cross
    if np.linalg.eigvalsh(variance)[0] <= 1e-14 * np.trace(curvature):
        raise NotEstimableError(
            "A term varies at only one event time, so it has no trend to test. Use a penalty."
        )
    score = np.repeat(trend, count) @ residuals
    chi2 = score**2 / np.diag(variance)
    global_chi2 = float(score @ np.linalg.solve(variance, score))
    df = int(np.linalg.matrix_rank(x - x[0]))
    return Schoenfeld(
        terms=[term for term, kept in zip(design.terms, varies, strict=True) if kept],
        coefficients=coefficients,
        chi2=chi2,
        p_values=chdtrc(1, chi2),
        global_chi2=global_chi2,
        global_df=df,
        global_p_value=float(chdtrc(df, global_chi2)),
        time=np.repeat(timeline.times, count)[::-1],
        rank=np.repeat(ranks, count)[::-1],
        residuals=residuals[::-1],
        scaled=(coefficients + len(residuals) * residuals @ inverse)[::-1],
        dropped=[term for term, kept in zip(design.terms, varies, strict=True) if not kept],
    )
