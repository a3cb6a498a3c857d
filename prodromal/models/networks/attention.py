"""Multi-head attention within each history, which can fade with the time between tokens."""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from prodromal.models.networks import attention_kernels as kernels
from prodromal.models.networks.dropout import random_bytes, threshold_for
from prodromal.models.networks.packing import Packing


class Fading(NamedTuple):
    """Each token's time, and what a year's gap takes off a score in each head."""

    years: Tensor
    penalties: Tensor


class Dropping(NamedTuple):
    """A score is dropped where its draw, in [history, head, key, query], is below `threshold`."""

    draws: Tensor
    threshold: int


def attend(
    q: Tensor,
    kv: Tensor,
    packing: Packing,
    heads: int,
    fading: Fading | None = None,
    dropout: float = 0,
) -> Tensor:
    """softmax(q·k − penalty × gap) v, with `dropout` of the scores.

    `kv` has each token's key and then its value. `q` has a row for each token too, or only for
    each history's first.
    """
    years, penalties = fading or (q.new_zeros(len(kv)), q.new_zeros(heads))
    (batch, slots), dropping = packing.real.shape, None
    if dropout:
        dropping = Dropping(random_bytes(q, (batch, heads, slots, slots)), threshold_for(dropout))
    how = _InKernels.apply if q.is_cpu else _in_tensors
    attended: Tensor = how(q, kv, penalties, years, packing, dropping)
    return attended


def _in_tensors(
    q: Tensor,
    kv: Tensor,
    penalties: Tensor,
    years: Tensor,
    packing: Packing,
    dropping: Dropping | None,
) -> Tensor:
    """For a GPU, and the kernels' referee."""
    every = len(q) == len(kv)
    asking = packing if every else Packing(packing.real & (packing.real.cumsum(1) == 1))
    padded = (asking.unpack(q), *packing.unpack(kv).chunk(2, dim=2))
    q, k, v = (x.reshape(*x.shape[:2], len(penalties), -1) for x in padded)
    years = packing.unpack(years)
    gaps = (years[:, None, :, None] - years[:, None, None]).abs()
    scores = torch.einsum("bkhc,bqhc->bhkq", k, q) - penalties[:, None, None] * gaps
    if dropping:
        scores = scores + kernels.DROPPED * (dropping.draws < dropping.threshold)
    weights = scores.where(packing.real[:, None, :, None], -torch.inf).softmax(dim=2)
    return asking.pack(torch.einsum("bhkq,bkhc->bqhc", weights, v)).flatten(1)


class _InKernels(torch.autograd.Function):
    @staticmethod
    def forward(
        saved: Any,
        q: Tensor,
        kv: Tensor,
        penalties: Tensor,
        years: Tensor,
        packing: Packing,
        dropping: Dropping | None,
    ) -> Tensor:
        dropped = np.zeros((0, 0, 0, 0), np.uint8)
        if dropping:
            dropped = kernels.pack_drops(
                _array(dropping.draws), dropping.threshold, _array(packing.real)
            )
        starts = _array(packing.starts)
        saved.problem = kernels.Problem(
            q=_array(q),
            kv=_array(kv).reshape(len(kv), 2, -1),
            query_starts=starts if len(q) == len(kv) else np.arange(len(starts)),
            key_starts=starts,
            years=_array(nn.functional.pad(years, (0, kernels.LANES))),
            penalties=_array(penalties),
            dropped=dropped,
        )
        saved.out, saved.softmax = kernels.forward(saved.problem)
        return torch.from_numpy(saved.out)

    @staticmethod
    def backward(saved: Any, *d_out: Tensor) -> tuple[Tensor | None, ...]:
        found = kernels.backward(saved.problem, saved.out, saved.softmax, _array(d_out[0]))
        d_q, d_kv, d_penalties = map(torch.from_numpy, found)
        return d_q, d_kv.flatten(1), d_penalties, None, None, None


def _array(tensor: Tensor) -> Any:
    return np.ascontiguousarray(tensor.detach().numpy())
