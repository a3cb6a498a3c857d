import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy.stats import multivariate_normal

from prodromal.models import ConvergenceError
from prodromal.models.mixed.trajectory import mixed_model
from prodromal.stats import NotEstimableError


def simulated_visits(seed=0, people=60, slope_sd=0.5):
    random = np.random.default_rng(seed)
    person = np.repeat(np.arange(people), random.integers(1, 7, people))
    marker, level, slope = random.normal(size=(3, people))[:, person]
    years = random.uniform(0, 5, len(person))
    score = 2 * level + years * (slope_sd * slope - 0.4 * marker) + random.normal(size=len(person))
    return {"id": person, "years": years, "marker": marker, "score": 25 + score}


def fit(data, formula="score ~ years * marker"):
    return mixed_model(data, formula, time="years", participant="id")


def test_paquid_gives_the_published_model(shared):
    data = pl.read_csv(shared / "data/paquid/paquid.csv", null_values=["NA", ""])
    data = data.with_columns(age65=(pl.col("age") - 65) / 10)
    model = mixed_model(data, "CESD ~ age65 * male", time="age65", participant="ID")
    assert model.loglik == pytest.approx(-7056.652, abs=5e-4)
    assert model.terms == ["Intercept", "age65", "male", "age65:male"]
    assert_allclose(model.coefficients, [6.9846, 1.9957, -4.1154, 0.9141], atol=1e-4)
    assert_allclose(model.random, [[53.96, -9.789], [-9.789, 6.076]], rtol=1e-4)
    assert model.residual_sd == pytest.approx(5.549, abs=5e-4)
    assert (model.rows, model.dropped, model.boundary) == (2104, 146, False)


@pytest.mark.parametrize(("seed", "slope_sd", "boundary"), [(0, 0.5, False), (1, 0, True)])
def test_the_fit_is_the_maximum_of_the_plain_normal_likelihood(seed, slope_sd, boundary):
    data = simulated_visits(seed, slope_sd=slope_sd)
    model = fit(data)
    z = np.column_stack((np.ones(model.rows), data["years"]))
    x = np.column_stack((z, z * data["marker"][:, None]))

    def covariance(random):
        between = (data["id"][:, None] == data["id"]) * (z @ random @ z.T)
        return between + model.residual_sd**2 * np.eye(model.rows)

    def loglik(random):
        return multivariate_normal.logpdf(data["score"], x @ model.coefficients, covariance(random))

    assert model.boundary == boundary
    assert model.loglik == pytest.approx(loglik(model.random))
    for nudge in (0.95 * model.random, 1.05 * model.random, model.random + np.diag([0, 0.002])):
        assert loglik(nudge) < model.loglik
    weighted = np.linalg.solve(covariance(model.random), x).T
    assert_allclose(model.coefficients, np.linalg.solve(weighted @ x, weighted @ data["score"]))
    assert_allclose(model.standard_errors**2, np.linalg.inv(weighted @ x).diagonal(), rtol=0.05)


def test_no_variance_between_people_is_a_boundary_with_the_right_effects():
    score = [9, 10, 11, 11, 9, 10, 12, 13, 14, 14, 12, 13]
    # Time is nearly at right angles to each person's residuals, so their slopes agree too.
    years = [1.1, -2, 0.9, 0.9, 1.1, -2] * 2
    data = {"id": np.repeat(range(4), 3), "b": np.repeat([0, 1], 6), "years": years, "y": score}
    model = fit(data, "y ~ b")
    assert model.boundary
    assert not model.random.any()
    assert_allclose(model.coefficients, [10, 3])
    assert model.residual_sd**2 == pytest.approx(2 / 3)
    assert model.loglik == pytest.approx(-14.59447, abs=1e-5)


def test_rows_with_gaps_are_counted_and_units_do_not_matter():
    data = simulated_visits()
    whole = fit({name: column[3:] for name, column in data.items()})
    data["score"][0] = data["years"][1] = data["marker"][2] = np.nan
    model = fit(data | {"years": data["years"] * 365, "id": [f"P{k}" for k in data["id"]]})
    assert model.dropped == 3
    assert model.loglik == pytest.approx(whole.loglik)
    assert_allclose(model.coefficients * [1, 365, 1, 365], whole.coefficients, rtol=1e-5)


def test_data_that_cannot_support_the_model_are_refused():
    data = simulated_visits()
    with pytest.raises(NotEstimableError, match="twice is a combination"):
        fit(data | {"twice": 2 * data["marker"]}, "score ~ years + marker + twice")
    with pytest.raises(NotEstimableError, match="marker is constant"):
        fit(data | {"marker": 0 * data["marker"]})
    with pytest.raises(NotEstimableError, match="3 or more values of years"):
        fit(data | {"years": data["years"] > 2})
    with pytest.raises(NotEstimableError, match="3 or more values of years"):
        fit(data | {"score": np.nan * data["score"]})
    with pytest.raises(ConvergenceError, match="did not converge"):
        fit(data | {"score": np.sin(data["id"])})
    with pytest.raises(ValueError, match="must start with the score"):
        fit(data, "years * marker")
