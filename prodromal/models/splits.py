"""Folds of people or households, decided by each one's id and by nothing else."""

from collections.abc import Iterable
from hashlib import blake2b

import numpy as np

from prodromal.stats.inputs import Integers


def hashed_folds(ids: Iterable[str], folds: int, *seed: int | str) -> Integers:
    """Each id's fold, from 0. Sizes vary by chance.

    Nobody's data, and nobody's joining or leaving, moves anyone else, so that runs on two releases
    hold out the same people.
    """
    digests = (blake2b(repr((*seed, name)).encode(), digest_size=8).digest() for name in ids)
    return np.array([int.from_bytes(digest) % folds for digest in digests], np.int64)
