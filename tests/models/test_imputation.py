import numpy as np
import pytest
from scipy.special import ndtr
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer

from prodromal.models import CVSettings, Design, cox_regression, design_matrix, fit_pipeline, impute
from prodromal.models.inputs.imputation import Imputer, Margin, learn_imputer
from prodromal.stats import NotEstimableError
from tests.models.cohorts import simulate_general


def planted(seed, rows, term):
    """The log hazard is 0.7 × term + 0.3 × age. Half lack the skewed tau, the old more often."""
    random = np.random.default_rng(seed)
    age, own = random.normal(size=(2, rows))
    tau = np.exp(0.4 * age + 0.6 * own)
    data = {"age": age, "tau": tau, "female": random.integers(2, size=rows)}
    effect = design_matrix(term, data).x[:, 0]
    onset = random.exponential(np.exp(-0.7 * (effect - effect.mean()) - 0.3 * age))
    end = random.exponential(1, rows)
    data["tau"] = np.where(random.random(rows) < ndtr(age), np.nan, tau)
    return data, np.minimum(onset, end), onset <= end, tau


def test_a_draw_by_hand():
    # With correlation 0.6, b given a = 1 has mean 0.6 and standard deviation 0.8.
    same = Margin([-9.0, 9.0], [-9.0, 9.0])
    imputer = Imputer({"a": same, "b": same}, [0, 0], [[1, 0.6], [0.6, 1]])
    chances = ndtr(np.array([[[0, 0]], [[0, 1]]], float))
    filled = imputer.complete({"a": np.array([1.0, 2]), "b": np.array([np.nan, 5])}, chances)
    assert filled["b"] == pytest.approx([0.6, 5, 1.4, 5])


def test_a_level_is_drawn_as_often_as_it_is_expected():
    site = np.array([*"aaaaaabbbc", ""])
    imputer = learn_imputer({"site": site}, ())
    drawn = imputer.complete({"site": site[-1:]}, imputer.even_chances(10))["site"]
    assert sorted(drawn) == [*"aaaaaabbbc"]


def test_scikit_learn_expects_the_same_values():
    random = np.random.default_rng(0)
    x = random.multivariate_normal([0, 0, 0], 0.5 + 0.5 * np.eye(3), 3000)
    x[:500, 2] = np.nan
    columns = dict(zip("abc", x.T, strict=True))
    imputer = learn_imputer(columns, ())
    ours = imputer.complete(columns, imputer.even_chances(20))["c"].reshape(20, -1).mean(axis=0)
    assert np.abs(ours - IterativeImputer().fit_transform(x)[:, 2])[:500].mean() < 0.03


@pytest.mark.parametrize("term", ["log(tau)", "tau", "I(tau > 1.5)", "log(tau):female"])
def test_imputing_with_the_outcome_gives_the_estimate_had_nothing_been_missing(term):
    data, time, event, tau = planted(0, 2000, term)
    formula = f"age + {term}"

    def estimate(columns):
        x = design_matrix(formula, columns).x
        return cox_regression({"age": x[:, 0], term: x[:, 1]}, time, event, ["age", term])

    fits = [estimate(copy) for copy in impute(data, formula, time, event, imputations=5)]
    pooled = np.mean([fit.coefficients for fit in fits], axis=0)
    assert pooled == pytest.approx(estimate(data | {"tau": tau}).coefficients, abs=0.12)


def test_imputing_without_the_outcome_does_not_dilute_the_effect():
    design = Design(formula="log(tau) + age", imputations=20)
    fitted = fit_pipeline(*planted(0, 2500, "log(tau)")[:3], design, CVSettings(penalties=[1e-4]))
    assert np.divide(fitted.coefficients, fitted.scales) == pytest.approx([0.7, 0.3], abs=0.1)


def test_copies_vary_as_much_as_a_posterior_does():
    # The mean of 30 recorded values is uncertain by 1/√30. Drawing the 970 others from fixed
    # parameters would move the completed mean by about 1/√1000.
    random = np.random.default_rng(0)
    data = {"x": np.append(random.normal(size=30), np.full(970, np.nan))}
    copies = impute(data, "x", random.random(1000), np.ones(1000), imputations=15)
    assert 0.1 < np.std([copy["x"].mean() for copy in copies]) < 0.35


def test_copies_keep_what_was_recorded_and_invent_nothing_impossible():
    data, time, event = simulate_general()
    data["female"][:40], formula = np.nan, "log(tau) + site + female + age"
    first, second = impute(data, formula, time, event, strata=["phase"], imputations=2, seed=3)
    recorded = ~np.isnan(data["tau"])
    assert first["tau"][recorded].tolist() == data["tau"][recorded].tolist()
    assert (
        np.nanmin(data["tau"]) == first["tau"].min() < first["tau"].max() == np.nanmax(data["tau"])
    )
    assert (set(first["site"]), set(first["female"])) == ({"north", "south", "west"}, {0, 1})
    assert first["tau"].tolist() != second["tau"].tolist()
    again = impute(data, formula, time, event, strata=["phase"], imputations=2, seed=3)[0]
    assert first["tau"].tolist() == again["tau"].tolist()


def test_a_variable_that_nobody_has_cannot_be_imputed():
    with pytest.raises(NotEstimableError, match="Too few people have x"):
        impute({"x": [None] * 4}, "x", [1, 2, 3, 4], [1, 0, 1, 0])
