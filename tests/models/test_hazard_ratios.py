import json
from dataclasses import astuple
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from statsmodels.duration.hazard_regression import PHReg

from prodromal.models.survival.hazard_ratios import cox_regression, hazard_ratio
from prodromal.models.survival.incidence import breslow
from prodromal.stats import NotEstimableError
from prodromal.stats.inputs import outcome

R = json.loads(Path(__file__).with_name("hazard_ratios.json").read_text())
# The six rows of R survival's textbook example, whose likelihood is solved on paper.
TIME, EVENT, X = [9, 1, 1, 6, 6, 8], [1, 1, 0, 1, 1, 0], np.array([0, 1, 1, 1, 0, 0])


def random_cohort(seed, rows=150, width=5):
    random = np.random.default_rng(seed)
    x = random.normal(size=(width, rows))
    time = np.floor(random.exponential(6 * np.exp(-0.6 * x[0])))
    data = {f"x{j}": column for j, column in enumerate(x)}
    return data, time, random.random(rows) < 0.6, random.integers(6, size=rows)


@pytest.mark.parametrize("kind", [int, bool])
def test_the_textbook_rows_with_either_type_of_event(kind):
    fit = cox_regression({"x": X}, TIME, np.array(EVENT, kind), ["x"])
    assert fit.coefficients[0] == pytest.approx(1.676857, abs=1e-6)
    assert fit.null_loglik == pytest.approx(-4.276666, abs=1e-6)
    r = np.exp(fit.coefficients[0])
    assert fit.loglik == pytest.approx(np.log(r * r / ((3 * r + 3) * (r + 3) * (r / 2 + 2.5))))
    assert fit.likelihood_ratio("x").chi2 == pytest.approx(2 * (fit.loglik - fit.null_loglik))
    assert hazard_ratio(fit, "x", per=2).estimate == pytest.approx(r**2)


def test_time_zero_is_valid_and_negative_time_is_not():
    data, event = {"x": [3, 1, 4, 1, 5, 9, 2, 6]}, [1, 0, 0, 1, 1, 1, 1, 0]
    fit = cox_regression(data, range(8), event, ["x"])
    assert fit.coefficients[0] == pytest.approx(-0.113589, abs=1e-6)
    with pytest.raises(ValueError, match=r"time\[5\] is -1"):
        cox_regression(data, [0, 1, 2, 3, 4, -1, 6, 7], event, ["x"])


@pytest.mark.parametrize(
    ("extra", "complaint"),
    [
        (np.ones(6), "'extra' is constant"),
        (np.full(6, 0.1), "'extra' is constant"),
        (2 * X, "'extra' is collinear with column 'x'"),
        (0.1 * X + 7, "'extra' is collinear with column 'x'"),
    ],
)
def test_a_redundant_column_is_named(extra, complaint):
    with pytest.raises(NotEstimableError, match=complaint):
        cox_regression({"x": X, "extra": extra}, TIME, EVENT, ["x", "extra"])


def test_a_column_that_only_tells_strata_apart_is_named():
    data, time, event, site = random_cohort(0)
    with pytest.raises(NotEstimableError, match="'size' is constant"):
        cox_regression(data | {"size": site * 0.1}, time, event, ["x0", "size"], site)


def test_perfect_separation_is_named():
    with pytest.raises(NotEstimableError, match=r"No finite estimate.*column 'x'.*penalty"):
        cox_regression({"x": [1, 1, 1, 0, 0, 0]}, range(1, 7), [1] * 6, ["x"])


@pytest.mark.parametrize("seed", range(6))
def test_a_level_without_events_is_named(seed):
    data, time, event, site = random_cohort(seed)
    data["rare"] = ~event & (data["x1"] > 0.3 * seed - 1)
    with pytest.raises(NotEstimableError, match="separated by column 'rare'"):
        cox_regression(data, time, event, list(data), site if seed % 2 else None)


def test_separation_is_judged_within_strata():
    data, time, event = {"x": [3, 2, 1, 13, 12, 11]}, range(1, 7), [1] * 6
    assert np.isfinite(cox_regression(data, time, event, ["x"]).standard_errors).all()
    for strata in ("aaabbb", "bbbaaa"):
        with pytest.raises(NotEstimableError, match="separated by column 'x'"):
            cox_regression(data, time, event, ["x"], list(strata))


@pytest.mark.parametrize("seed", range(8))
def test_agrees_with_statsmodels_on_tied_and_stratified_data(seed):
    data, time, event, site = random_cohort(seed, rows=40 + 90 * seed, width=1 + seed)
    time = time + np.linspace(0, 0.5, len(time)) if seed % 3 == 0 else time
    strata = site if seed % 2 else None
    event &= site != 2
    fit = cox_regression(data, time, event, list(data), strata)
    x = np.column_stack(list(data.values()))
    referee = PHReg(time + 1, x, event, strata=strata, ties="efron").fit()
    assert_allclose(fit.coefficients, referee.params, atol=1e-7)
    assert_allclose(fit.covariance, referee.cov_params(), atol=1e-7)
    assert fit.loglik == pytest.approx(referee.llf)


def test_units_origins_and_row_order_do_not_matter():
    data, time, event, site = random_cohort(1)
    fit = cox_regression(data, time, event, list(data), site)
    moved = data | {"x0": data["x0"] * 1e6 + 1e10, "x1": data["x1"] * 1e-8}
    flipped = {name: column[::-1] for name, column in moved.items()}
    other = cox_regression(flipped, time[::-1], event[::-1], list(data), site[::-1])
    assert_allclose(other.coefficients * [1e6, 1e-8, 1, 1, 1], fit.coefficients, rtol=1e-7)


def test_nesting_is_judged_from_the_columns():
    data, time, event, site = random_cohort(2)
    data |= {"sum": data["x0"] + 100 * data["x1"], "gap": data["x0"] - data["x1"]}
    plain = cox_regression(data, time, event, ["x0", "x1", "x2"])
    mixed = cox_regression(data, time, event, ["sum", "gap", "x2"])
    smaller = cox_regression(data, time, event, ["x0"])
    assert_allclose(mixed.against(smaller), plain.likelihood_ratio(["x1", "x2"]))
    added = mixed.sums(mixed.beyond(smaller))
    assert_allclose(added.wald(added.terms), plain.wald(["x1", "x2"]), rtol=1e-5)
    with pytest.raises(NotEstimableError, match="not a special case"):
        plain.against(cox_regression(data, time, event, ["x3"]))
    with pytest.raises(ValueError, match="same rows, with the same strata"):
        plain.against(cox_regression(data, time, event, ["x0"], site))


def test_gaps_and_other_bad_input_are_refused():
    with pytest.raises(ValueError, match=r"x\[1\] is missing"):
        cox_regression({"x": [1, None, 2, 3, 4, 5]}, TIME, EVENT, ["x"])
    with pytest.raises(NotEstimableError, match="no events"):
        cox_regression({"x": X}, TIME, [0] * 6, ["x"])
    with pytest.raises(ValueError, match="different columns"):
        cox_regression({"x": X}, TIME, EVENT, ["x", "x"])


@pytest.mark.parametrize("case", ["plain", "tied", "stratified"])
def test_agrees_with_r_on_paquid(shared, case):
    data = pl.read_csv(shared / "data/paquid/paquid_competing.csv", infer_schema_length=None)
    data = data.with_columns(product=pl.col("DSST") * pl.col("MMSE"))
    time = data["time"] if case == "plain" else data["time"].ceil()
    strata = np.digitize(data["MMSE"], [24, 28]) if case == "stratified" else None
    terms, r = ["DSST", "MMSE", "product"][: 2 + (case == "tied")], R[case]
    fit = cox_regression(data, time, data["status"] == 1, terms, strata)
    assert_allclose(fit.coefficients, r["coefficients"], rtol=1e-7)
    assert_allclose(fit.standard_errors, r["standard_errors"], rtol=1e-6)
    assert_allclose([astuple(hazard_ratio(fit, term)) for term in terms], r["ratios"], rtol=1e-7)
    assert_allclose([fit.wald(term).p_value for term in terms], r["p"], rtol=1e-4)
    assert_allclose([fit.null_loglik, fit.loglik], r["loglik"], rtol=1e-10)
    assert fit.wald(terms).chi2 == pytest.approx(r["wald"])
    smaller = cox_regression(data, time, data["status"] == 1, ["MMSE"], strata)
    for test in (fit.against(smaller), fit.likelihood_ratio([t for t in terms if t != "MMSE"])):
        assert_allclose(test[:3], r["likelihood_ratio"], rtol=1e-6)


@pytest.mark.parametrize("kind", [int, bool])
def test_breslows_risk_sets_give_the_textbook_likelihood_at_zero(kind):
    time, event = outcome(TIME, np.array(EVENT, kind))
    baseline = breslow(time, [event], np.zeros((1, len(time))))
    events = np.array([event[time == at].sum() for at in baseline.times])
    assert events @ np.log(baseline.hazards[0] / events) == pytest.approx(-4.564348, abs=1e-6)
