"""Absolute-risk measures on the real PAQUID cohort, against R (see risk_reference.R)."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy.special import expit

from prodromal.stats import calibrate, compare_accuracy, decision_curves

R = json.loads(Path(__file__).with_name("risk_reference.json").read_text())
CASES = [(v["whole_years"], v["deaths"], at) for v in R["variants"] for at in v["horizons"]]


@pytest.fixture(params=CASES, ids=lambda c: f"whole_years={c[0]},deaths={c[1]},{c[2]['horizon']}")
def case(request, shared):
    """The arguments that every measure takes first, and R's figures for them."""
    whole_years, deaths, figures = request.param
    time, status, dsst, mmse = pl.read_csv(shared / "data/paquid/paquid_competing.csv").to_numpy().T
    horizon = figures["horizon"]
    risks = {
        "dsst": expit(-2 + 0.25 * horizon - 0.08 * dsst),
        "mmse": expit(2 + 0.25 * horizon - 0.23 * mmse),
    }
    time, status = np.ceil(time) if whole_years else time, status if deaths else status == 1
    return (time, status, risks, horizon), figures


def each_model(figures, measure):
    return pytest.approx({name: m[measure] for name, m in figures["models"].items()}, abs=1e-9)


def test_brier_score_and_auc_match_riskregression(case):
    data, figures = case
    ours = compare_accuracy(*data, replicates=4000)
    for measure in ("brier", "scaled_brier", "auc"):
        assert getattr(ours, measure).estimates == each_model(figures, measure)
    # R's standard errors come from influence functions, and allow for estimating G. Holding G
    # fixed widens the interval of one model's Brier score where many are censored.
    for measure in ("brier", "auc"):
        draws = getattr(ours, measure).draws
        for name, theirs in figures["models"].items():
            assert 0.95 < draws[name].std() / theirs[f"{measure}_se"] < 1.1
        difference = draws["dsst"] - draws["mmse"]
        assert difference.std() == pytest.approx(figures[f"{measure}_difference_se"], rel=0.05)


def test_calibration_matches_cmprsk_and_glm(case):
    data, figures = case
    ours = calibrate(*data, replicates=5, groups=4)
    assert ours.observed.estimate == pytest.approx(figures["observed"], abs=1e-9)
    assert ours.expected.estimates == each_model(figures, "expected")
    assert ours.slope.estimates == each_model(figures, "slope")
    for name, theirs in figures["models"].items():
        groups = ours.groups[name]
        assert [g.expected for g in groups] == pytest.approx(theirs["group_expected"], abs=1e-9)
        observed = [group.observed.estimate for group in groups]
        assert observed == pytest.approx(theirs["group_observed"], abs=1e-9)


def test_net_benefit_matches_cmprsk(case):
    data, figures = case
    curves = decision_curves(*data, R["thresholds"], replicates=5)
    for name, theirs in figures["models"].items():
        ours = [decision.net_benefit.estimates[name] for decision in curves]
        assert ours == pytest.approx(theirs["net_benefit"], abs=1e-9)
