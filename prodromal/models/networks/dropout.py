"""Dropout that takes eight decisions from each random number."""

import math

import torch
from torch import Tensor, nn

from prodromal.models.networks.packing import Packing


def _random_bytes(like: Tensor, shape: tuple[int, ...]) -> Tensor:
    size = math.prod(shape)
    words = torch.empty(size // 8 + 1, dtype=torch.int64, device=like.device)
    return words.random_(-(2**63), None).view(torch.uint8)[:size].view(shape)


def keep_mask(like: Tensor, shape: tuple[int, ...], rate: float) -> Tensor:
    """0 with probability `rate`, to the nearest 256th, and elsewhere what keeps the mean at 1."""
    return _as_mask(_random_bytes(like, shape).to(like.dtype), rate)


def _as_mask(draws: Tensor, rate: float) -> Tensor:
    threshold = round(256 * rate)
    return draws.ge_(threshold).mul_(256 / (256 - threshold))


class Dropout(nn.Module):
    """`torch.nn.Dropout` draws a number for each element, which dominates training on a CPU."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate

    def forward(self, x: Tensor, packing: Packing | None = None) -> Tensor:
        """Packed tokens lose just what they would have lost in their padded batch."""
        if not (self.training and self.rate):
            return x
        if packing is None:
            return x * keep_mask(x, x.shape, self.rate)
        draws = packing.pack(_random_bytes(x, (*packing.real.shape, x.shape[1])))
        return x * _as_mask(draws.to(x.dtype), self.rate)
