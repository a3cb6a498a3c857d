"""Dropout that takes eight decisions from each random number."""

import torch
from torch import Tensor, nn


def keep_mask(like: Tensor, shape: tuple[int, ...], rate: float) -> Tensor:
    """0 with probability `rate`, to the nearest 256th, and elsewhere what keeps the mean at 1."""
    size, threshold = torch.Size(shape).numel(), round(256 * rate)
    words = torch.empty(size // 8 + 1, dtype=torch.int64, device=like.device)
    draws = words.random_(-(2**63), None).view(torch.uint8)[:size].view(shape)
    return draws.to(like.dtype).ge_(threshold).mul_(256 / (256 - threshold))


class Dropout(nn.Module):
    """`torch.nn.Dropout` draws a number for each element, which dominates training on a CPU."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate

    def forward(self, x: Tensor) -> Tensor:
        return x * keep_mask(x, x.shape, self.rate) if self.training and self.rate else x
