"""Cubic regression splines, with the knots and bases of R's `ns` and `bs`."""

from collections.abc import Sequence

import numpy as np

from prodromal.stats.inputs import Floats


def place_knots(values: Floats, interior: int) -> list[float]:
    """The range's ends and evenly spaced quantiles. Knots that coincide are one knot."""
    knots: list[float] = np.unique(np.quantile(values, np.linspace(0, 1, interior + 2))).tolist()
    return knots


def spline_basis(values: Floats, knots: Sequence[float], *, natural: bool) -> Floats:
    """The basis without its constant, as [column, row]. Beyond the end knots it is a line."""
    from scipy.interpolate import BSpline

    if len(knots) < 2:
        return np.empty((0, len(values)))
    ends = knots[0], knots[-1]
    padded = np.array([*[ends[0]] * 3, *knots, *[ends[1]] * 3])
    weights = np.eye(len(knots) + 2)[:, 1:]
    if natural:
        bends = BSpline(padded, weights, 3)(ends, nu=2)
        weights = weights @ np.linalg.qr(bends.T, mode="complete").Q[:, 2:]
    spline, inside = BSpline(padded, weights, 3), values.clip(*ends)
    basis: Floats = spline(inside).T + spline(inside, nu=1).T * (values - inside)
    return basis
