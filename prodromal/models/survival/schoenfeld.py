"""Schoenfeld residuals and the score test of proportional hazards on ranked times."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from prodromal.models.inputs.columns import Table
from prodromal.models.survival.cox_solver import EXEMPT_RIDGE, join_strata, solve_path
from prodromal.models.survival.design import Design
from prodromal.models.survival.folds import stratify
from prodromal.models.survival.identifiability import refuse_redundant
from prodromal.models.survival.sample import read_sample
from prodromal.models.survival.tuning import prepare
from prodromal.stats import NotEstimableError
from prodromal.stats.inputs import Column, Floats, Integers, real_number
from prodromal.stats.timeline import Timeline, sort_follow_up

TOLERANCE = 1e-7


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
    sample, penalty = read_sample(data, time, event, design), real_number("penalty", penalty)
    whole = sort_follow_up(sample.time, sample.event)
    if np.count_nonzero(whole.events) < 2:
        raise NotEstimableError("The Schoenfeld test needs events at two or more different times.")
    rows = len(sample.time)
    (prepared,) = prepare(sample, np.ones((1, rows), np.bool_))
    names = np.array(design.block(sample.columns, prepared.learnt).names)
    timelines = stratify(sample.time, sample.event, sample.strata)
    sets, timelines = join_strata(timelines), [t for t in timelines if len(t.stop)]
    # Differences within a stratum are all that the likelihood sees.
    blocks = [prepared.x(t.order[: t.stop[-1]]) for t in timelines]
    within = np.hstack([block - block[:, :1] for block in blocks])
    varies = within.any(axis=1)
    if not varies.any():
        raise NotEstimableError("No term varies among the people at risk.")
    x = np.hstack([(block - block.mean(axis=1, keepdims=True))[varies] for block in blocks])
    if penalty == 0:
        refuse_redundant(x, names[varies].tolist())
    exempt = prepared.exempt[varies] & (penalty > 0)
    coefficients = solve_path(x, sets, np.array([penalty]), 0.0, TOLERANCE, exempt)[0]

    ranks = whole.per_row(rows - whole.stop + (whole.leaving + 1) / 2)
    centre = ranks[sample.event].mean()
    parts = [
        _stratum(block[varies].T, timeline, coefficients, ranks - centre)
        for block, timeline in zip(blocks, timelines, strict=True)
    ]
    cases = np.concatenate([part[0] for part in parts])
    residuals = np.vstack([part[1] for part in parts])
    information, cross, curvature = np.sum([part[2] for part in parts], axis=0)
    ridge = np.diag(rows * np.where(exempt, EXEMPT_RIDGE, penalty))
    inverse, curvature = np.linalg.inv(information + ridge), curvature + ridge
    variance = curvature - cross @ inverse @ cross
    if np.linalg.eigvalsh(variance)[0] <= 1e-14 * np.trace(curvature):
        raise NotEstimableError(
            "A term varies at only one event time, so it has no trend to test. Use a penalty."
        )
    score = (ranks[cases] - centre) @ residuals
    chi2 = score**2 / np.diag(variance)
    global_chi2 = float(score @ np.linalg.solve(variance, score))
    df = int(np.linalg.matrix_rank(within))
    ascending = np.argsort(-ranks[cases], kind="stable")[::-1]
    cases, residuals = cases[ascending], residuals[ascending]
    return Schoenfeld(
        terms=names[varies].tolist(),
        coefficients=coefficients,
        chi2=chi2,
        p_values=chdtrc(1, chi2),
        global_chi2=global_chi2,
        global_df=df,
        global_p_value=float(chdtrc(df, global_chi2)),
        time=whole.per_row(whole.times)[cases],
        rank=ranks[cases],
        residuals=residuals,
        scaled=coefficients + len(residuals) * residuals @ inverse,
        dropped=names[~varies].tolist(),
    )


def _stratum(
    x: Floats, timeline: Timeline, coefficients: Floats, trend: Floats
) -> tuple[Integers, Floats, Floats]:
    """The events' rows and residuals, and the information weighted by trend⁰, trend¹ and trend²."""
    hazard, count = np.exp(x @ coefficients), timeline.events
    sums = np.cumsum(hazard)[timeline.stop - 1]
    means = np.cumsum(hazard[:, None] * x, axis=0)[timeline.stop - 1] / sums[:, None]
    cases = np.flatnonzero(np.arange(len(x)) >= np.repeat(timeline.start, timeline.leaving))

    def information(power: int) -> Floats:
        weights = count * trend[timeline.order[timeline.start]] ** power
        expected = hazard * np.repeat(np.cumsum((weights / sums)[::-1])[::-1], timeline.leaving)
        result: Floats = (x.T * expected) @ x - (means.T * weights) @ means
        return result

    residuals = x[cases] - np.repeat(means, count, axis=0)
    return timeline.order[cases], residuals, np.array([information(power) for power in range(3)])
