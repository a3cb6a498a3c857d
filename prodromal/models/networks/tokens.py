"""Histories as padded tensors, in batches of similar length."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from prodromal.models.forecast.histories import Histories
from prodromal.models.networks.training import device
from prodromal.stats.inputs import Floats, Integers

# A standardised value counts as at most this far from the mean.
EXTREME = 8.0


class Tokens(NamedTuple):
    """[anchor, slot], in any order, and `real` false in padding; `static` is [anchor, column]."""

    variable: Tensor
    years: Tensor
    value: Tensor
    real: Tensor
    static: Tensor


def learn_token_scaling(histories: Histories) -> dict[str, Any]:
    """Each variable's mean and SD (0 for one that nobody has), and the longest history."""
    variable, size = histories.variable, histories.variables
    counts = np.bincount(variable, minlength=size)
    mean = np.bincount(variable, histories.value, size) / np.maximum(counts, 1)
    squares = np.bincount(variable, (histories.value - mean[variable]) ** 2, size)
    sd = np.sqrt(squares / np.maximum(counts, 1))
    sd[(sd <= 1e-9 * np.abs(mean)) & (counts > 0)] = 1
    return {"mean": mean, "sd": sd, "years": max(float(histories.years.max()), 1.0)}


class Batcher:
    """Holds each anchor's newest `most` tokens, and every variable's latest however old."""

    def __init__(
        self, histories: Histories, static: Floats, scaling: dict[str, Any], most: int
    ) -> None:
        anchor = np.repeat(np.arange(len(histories)), histories.lengths)
        variable, years = histories.variable, histories.years
        is_recent = np.arange(len(anchor)) - histories.starts[anchor] < most
        is_latest = years == histories.summary("years_since")[anchor, variable]
        kept = (is_recent | is_latest) & (scaling["sd"][variable] > 0)
        variable = variable[kept]
        value = (histories.value[kept] - scaling["mean"][variable]) / scaling["sd"][variable]
        self.lengths = np.bincount(anchor[kept], minlength=len(histories))
        self._starts = np.cumsum(self.lengths) - self.lengths
        self._variable = torch.tensor(variable, device=device())
        self._years = floats(years[kept])
        self._value, self._static = (floats(x.clip(-EXTREME, EXTREME)) for x in (value, static))

    def batches(
        self, size: int, random: np.random.Generator | None = None
    ) -> Iterator[tuple[Integers, Tokens]]:
        """Each batch's rows and tokens. With `random`, both the company and the order vary."""
        lengths = self.lengths * (random.uniform(0.9, 1.1, len(self.lengths)) if random else 1)
        groups = np.array_split(np.argsort(lengths, kind="stable"), -(-len(lengths) // size))
        for position in random.permutation(len(groups)) if random else range(len(groups)):
            yield groups[position], self.tokens(groups[position])

    def tokens(self, rows: Integers) -> Tokens:
        slots = np.arange(self.lengths[rows].max())
        real = slots < self.lengths[rows, None]
        at = torch.tensor(self._starts[rows, None] + slots * real, device=device())
        columns = (column.take(at) for column in (self._variable, self._years, self._value))
        return Tokens(*columns, torch.tensor(real, device=device()), self._static[rows])  # type: ignore[call-arg]


def floats(array: Floats) -> Tensor:
    return torch.tensor(array, dtype=torch.float32, device=device())


def per_variable(tokens: Tokens, variables: int, values: Tensor, how: str, empty: float) -> Tensor:
    """The "sum", "amin" or "amax" of each variable's `values`, as [anchor, variable]."""
    table = values.new_full((len(values), variables), empty)
    return table.scatter_reduce(1, tokens.variable, values.where(tokens.real, empty), how)
