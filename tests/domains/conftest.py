import numpy as np
import pytest

from prodromal.models.domains.answers import ANSWERED, NOT_ASKED, Answers


@pytest.fixture(scope="session")
def invent():
    """Makes answers to three domains of four questions, and two scores that follow the first."""

    def make(people, seed):
        random = np.random.default_rng(seed)
        categorical = np.tile([False, True], 6)
        values = random.normal(size=(people, 12))
        values[:, categorical] = random.integers(1, 5, (people, 6))
        signal = values[:, 0] + (values[:, 1] == 2)
        scores = np.column_stack((20 + 3 * signal, -signal)) + random.normal(size=(people, 2))
        scores[random.random(people) < 0.2, 1] = np.nan
        states = random.choice([ANSWERED, NOT_ASKED, 2], values.shape, p=[0.9, 0.06, 0.04])
        values[states != ANSWERED] = np.nan
        return Answers(values, states.astype(np.int8), categorical, np.arange(12) // 4), scores

    return make
