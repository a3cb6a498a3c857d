"""Multiple imputation from a joint normal model of the variables' normal scores.

A number enters as the normal score of its rank, and a draw goes back through its quantiles, so
skewed values stay skewed and inside the observed range. A category, or a number with two values,
enters as 0/1 columns, and is drawn with their predicted means as probabilities.
"""

from collections.abc import Collection
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from pydantic.dataclasses import dataclass
from scipy.special import ndtr, ndtri

from prodromal.models.inputs.coding import MAX_LEVELS, SAVED
from prodromal.models.inputs.columns import (
    Columns,
    Values,
    as_text,
    by_frequency,
    gaps,
    is_text,
    label,
    positions,
)
from prodromal.stats import NotEstimableError
from prodromal.stats.inputs import Flags, Floats

MAX_IMPUTATIONS = 1000
MAX_COLUMNS = 300
MAX_ITERATIONS = 500
TOLERANCE = 1e-4
QUANTILES = ndtr(np.linspace(-4, 4, 65))


@dataclass(frozen=True, config=SAVED)
class Margin:
    """A number's quantiles and their normal `scores`; or, without scores, a category's levels."""

    values: list[float] | list[str]
    scores: list[float]

    def __post_init__(self) -> None:
        if not self.values or any(a >= b for a, b in pairwise(self.scores)):
            raise ValueError("A margin needs values, and scores that are ascending.")

    @property
    def width(self) -> int:
        return 1 if self.scores else len(self.values) - 1

    def encode(self, values: Values) -> Floats:
        """The model's columns, as [row, column], with NaN for a gap or an unseen level."""
        if self.scores:
            return np.interp(values, np.array(self.values), self.scores)[:, None]
        place = positions(values, [label(level) for level in self.values])[:, None]
        return np.where(place < 0, np.nan, place == np.arange(1, len(self.values)))


class Gaps(NamedTuple):
    """Rows grouped by which columns they lack."""

    patterns: Flags
    rows: list[Values]


@dataclass(frozen=True, config=SAVED)
class Imputer:
    """The joint model, as plain numbers. A variable that nobody had is not among `margins`."""

    margins: dict[str, Margin]
    means: list[float]
    covariance: list[list[float]]

    def complete(self, columns: Columns, chances: Floats) -> Columns:
        """Fill gaps by `chances`, which are uniform numbers as [imputation, row or 1, variable].

        The completed data sets come one after another in each column. Categories are drawn first,
        and numbers given those.
        """
        copies, rows = len(chances), len(next(iter(columns.values())))
        result = {name: np.tile(values, copies) for name, values in columns.items()}
        if not self.margins:
            return result
        chances = np.broadcast_to(chances, (copies, rows, len(self.margins)))
        chance = dict(zip(self.margins, chances.reshape(copies * rows, -1).T, strict=True))
        edges = np.cumsum([0, *(margin.width for margin in self.margins.values())])
        span = {name: slice(edges[k], edges[k + 1]) for k, name in enumerate(self.margins)}
        means, covariance = np.array(self.means), np.reshape(self.covariance, (edges[-1],) * 2)

        z = _encode(self.margins, columns)
        expected = np.tile(_condition(z, _group(z), means, covariance)[0], (copies, 1))
        z, noise = np.tile(z, (copies, 1)), np.zeros(expected.shape)
        for name, margin in self.margins.items():
            if margin.scores:
                noise[:, span[name]] = ndtri(chance[name])[:, None]
                continue
            others = expected[:, span[name]].clip(0, 1)
            shares = np.column_stack(((1 - others.sum(axis=1)).clip(0), others)).cumsum(axis=1)
            drawn = np.array(margin.values)[(chance[name] * shares[:, -1] > shares.T).sum(axis=0)]
            values = as_text(result[name]) if is_text(drawn) else result[name]
            result[name] = np.where(gaps(values), drawn, values)
            z[:, span[name]] = np.nan_to_num(margin.encode(result[name]))

        lacking = _group(z)
        z, spreads = _condition(z, lacking, means, covariance)
        for pattern, members, spread in zip(*lacking, spreads, strict=True):
            root = np.linalg.cholesky(spread + np.diag(~pattern))
            z[members] += np.einsum("ij,kj->ik", noise[members] * pattern, root)
        for name, margin in self.margins.items():
            if margin.scores:
                drawn = np.interp(z[:, span[name].start], margin.scores, np.array(margin.values))
                result[name] = np.where(gaps(result[name]), drawn, result[name])
        return result

    def even_chances(self, imputations: int) -> Floats:
        """Evenly spread chances that all rows share, so that no row's draws depend on another's."""
        steps = np.tile((np.arange(imputations) + 0.5) / imputations, (len(self.margins), 1))
        return np.random.default_rng(0).permuted(steps, axis=1).T[:, None]


def learn_imputer(
    training: Columns, categories: Collection[str], linear: Collection[str] = ()
) -> Imputer:
    """Fit the joint model by EM. Columns in `linear` are only scaled, not ranked."""
    margins = {
        name: _margin(name, values[~gaps(values)], name in categories, name in linear)
        for name, values in training.items()
        if not gaps(values).all()
    }
    if sum(margin.width for margin in margins.values()) > MAX_COLUMNS:
        raise NotEstimableError(f"Imputation takes at most {MAX_COLUMNS} variables and levels.")
    if not any(margin.width for margin in margins.values()):
        return Imputer(margins, [], [])
    z = _encode(margins, training)
    lacking = _group(z)
    sizes = np.array([len(members) for members in lacking.rows])
    # One imagined row of unrelated values keeps the covariance invertible.
    means, prior = np.nanmean(z, axis=0), np.diag(np.nanvar(z, axis=0))
    covariance = prior
    for _ in range(MAX_ITERATIONS):
        expected, spreads = _condition(z, lacking, means, covariance)
        means, before = expected.mean(axis=0), np.vstack((means, covariance))
        centred = expected - means
        squares = np.einsum("ij,ik->jk", centred, centred) + np.einsum("p,pjk->jk", sizes, spreads)
        covariance = (squares + prior) / (len(z) + 1)
        if np.abs(np.vstack((means, covariance)) - before).max() < TOLERANCE:
            break
    return Imputer(margins, means.tolist(), covariance.tolist())


def _margin(name: str, recorded: Values, category: bool, linear: bool) -> Margin:
    levels = by_frequency(recorded)
    if category or is_text(recorded) or len(levels) <= 2:
        if len(levels) > MAX_LEVELS:
            raise NotEstimableError(f"{name} has over {MAX_LEVELS} levels, too many.")
        return Margin(levels, [])
    ordered = np.sort(recorded)
    if linear:
        ends = ordered[[0, -1]]
        return Margin(ends.tolist(), ((ends - ordered.mean()) / ordered.std()).tolist())
    values = np.unique(ordered[(QUANTILES * len(ordered)).astype(np.int64)])
    ranks = ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right")
    return Margin(values.tolist(), ndtri(ranks / (2 * len(ordered))).tolist())


def _encode(margins: dict[str, Margin], columns: Columns) -> Floats:
    return np.hstack([margin.encode(columns[name]) for name, margin in margins.items()])


def _group(z: Floats) -> Gaps:
    missing = np.isnan(z)
    # The column of ones gives every row a key, even when z has no columns.
    packed = np.packbits(np.column_stack((missing, np.ones(len(z), np.bool_))), axis=1)
    keys = np.ascontiguousarray(packed).view(f"V{packed.shape[1]}")[:, 0]
    _, first, pattern, sizes = np.unique(keys, True, True, True)
    return Gaps(missing[first], np.split(pattern.argsort(kind="stable"), sizes.cumsum()[:-1]))


def _condition(
    z: Floats, lacking: Gaps, means: Floats, covariance: Floats
) -> tuple[Floats, Floats]:
    """`z` with each gap's conditional mean, and the gaps' covariance for each pattern.

    Rows are multiplied by `einsum`, since BLAS rounds a row differently beside different rows.
    """
    precision = np.linalg.inv(covariance)
    both = lacking.patterns[:, :, None] & lacking.patterns[:, None, :]
    spreads = np.linalg.inv(np.where(both, precision, np.eye(len(means)))) * both
    centred = np.where(np.isnan(z), 0, z - means)
    for pattern, members, slopes in zip(*lacking, spreads @ precision, strict=True):
        if pattern.any():
            centred[members] -= np.einsum("ij,kj->ik", centred[members], slopes)
    return centred + means, spreads
