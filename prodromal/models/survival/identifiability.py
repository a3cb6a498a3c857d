"""Say which columns leave an unpenalised Cox model without a single, finite estimate.

`x` is laid out as for the solver: [predictor, row at risk], centred.
"""

import numpy as np
from scipy.linalg import qr
from scipy.optimize import linprog

from prodromal.models.inputs.matrix import NEGLIGIBLE
from prodromal.stats import NotEstimableError
from prodromal.stats.inputs import Floats
from prodromal.stats.timeline import Timeline


def refuse_redundant(x: Floats, names: list[str]) -> None:
    """Refuse the first column that is constant, or a combination of earlier ones."""
    advice = "among the rows at risk, so its effect cannot be estimated. Drop it or use a penalty."
    lengths = np.linalg.norm(x, axis=1)
    if not lengths.all():
        raise NotEstimableError(f"{names[lengths.argmin()]} is constant {advice}")
    _, triangle = qr(x.T / lengths, mode="raw")
    # Centred columns span fewer dimensions than there are rows, so a wide X is caught as well.
    dependent = np.flatnonzero(np.abs(np.diag(triangle)) < NEGLIGIBLE)
    if len(dependent):
        j = dependent[0]
        partners = _involved(np.linalg.solve(triangle[:j, :j], triangle[:j, j]), names)
        raise NotEstimableError(f"{names[j]} is collinear with {partners} {advice}")


def refuse_separation(x: Floats, timeline: Timeline, names: list[str]) -> None:
    """Refuse if along some direction every event has the highest score of its risk set.

    The likelihood then rises for ever. Risk sets are nested, so it is enough to compare each row
    with one event of its own time, and that event with one of the next earlier time. A linear
    programme finds the direction that uses the columns most sparingly.
    """
    scaled = x.T / x.std(axis=1)
    leader = timeline.start
    own_leader = np.repeat(leader, timeline.leaving)
    margins = scaled[own_leader] - scaled
    tied_events = np.arange(len(scaled)) > own_leader
    margins = np.vstack((margins, -margins[tied_events], np.diff(scaled[leader], axis=0)))
    signed = np.hstack((margins, -margins))
    found = linprog(
        np.ones(signed.shape[1]),
        A_ub=-signed,
        b_ub=np.zeros(len(signed)),
        A_eq=signed.sum(axis=0, keepdims=True),
        b_eq=[len(signed)],
    )
    if found.success:
        direction = found.x[: len(x)] - found.x[len(x) :]
        raise NotEstimableError(
            f"No finite estimate exists: the events are perfectly separated by "
            f"{_involved(direction, names)}. Drop it, or use a penalty above 0."
        )


def _involved(weights: Floats, names: list[str]) -> str:
    large = np.abs(weights) > NEGLIGIBLE * np.abs(weights).max()
    return " and ".join(names[j] for j in np.flatnonzero(large))
