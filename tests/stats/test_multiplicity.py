import numpy as np
import pytest
from statsmodels.stats.multitest import multipletests

from prodromal.stats import Paired, compare_c, holm
from tests.stats.referee import COHORT


def test_holm_by_hand():
    # Sorted: 4 × 0.005, 3 × 0.01, 2 × 0.03, then 0.04, which may not fall below the one before.
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert holm([0.6, 0.7]).tolist() == [1, 1]


def test_holm_agrees_with_statsmodels():
    p = np.round(np.random.default_rng(0).random(25) ** 4, 3)
    assert holm(p) == pytest.approx(multipletests(p, method="holm")[1])


def test_holm_refuses_what_is_not_a_p_value():
    with pytest.raises(ValueError, match=r"p_values\[1\] is 1.5 but must be a probability"):
        holm([0.1, 1.5])


def test_a_bootstrap_p_value_by_hand():
    draws = {"a": np.arange(-1.0, 18), "b": np.zeros(19), "c": np.full(19, -5.0)}
    paired = Paired({"a": 8, "b": 0, "c": -5}, draws, 19, 0)
    # Two of the 19 differences are 0 or less.
    assert paired.p_value("a", "b") == paired.p_value("b", "a") == 2 * 3 / 20
    assert paired.p_value("a", "c") == 2 / 20
    assert paired.p_value("a", "a") == 1


def test_p_values_of_two_equally_useless_scores_are_uniform():
    random = np.random.default_rng(0)
    p = np.array(
        [
            compare_c(
                COHORT["time"], COHORT["event"], {"a": a, "b": b}, replicates=128, threads=1
            ).p_value("a", "b")
            for a, b in random.normal(size=(600, 2, 80))
        ]
    )
    assert 0.02 < (p <= 0.05).mean() < 0.08
    assert 0.44 < (p <= 0.5).mean() < 0.56
