"""Padded batches without their padding, so that a layer computes real tokens only."""

from torch import Tensor


class Packing:
    """A row for each token that is true in `real` [history, slot], in that order."""

    def __init__(self, real: Tensor) -> None:
        self.real, self._places = real, real.flatten().nonzero()[:, 0]

    def pack(self, padded: Tensor) -> Tensor:
        return padded.flatten(0, 1).index_select(0, self._places)

    def unpack(self, rows: Tensor, padding: float = 0) -> Tensor:
        padded = rows.new_full((self.real.numel(), *rows.shape[1:]), padding)
        return padded.index_copy_(0, self._places, rows).view(*self.real.shape, *rows.shape[1:])
