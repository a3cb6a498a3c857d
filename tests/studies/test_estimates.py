"""Hazard ratios and trajectories in a study, on a simulated cohort whose effects are known."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest
from statsmodels.duration.hazard_regression import PHReg

import prodromal
from prodromal.errors import InputError

PEOPLE, LOG_RATIO, SLOPE = 500, 0.7, -0.5
STUDY = """
kind = "survival"
title = "Known effects"
contrasts = ["M1-M0"]
validation = { replicates = 100, repeats = 0 }
risk_groups = {}
schoenfeld.models = []
models.M0.predictors = ["age", "female"]
models.M1 = { extends = "M0", formula = "log2(marker)" }
hazard_ratios.per.age = 10
"""
TRAJECTORY = {"score": "score", "biomarker": "log2(marker)", "covariates": ["female"], "years": 5}
MARKER = "hazard_ratio.M1.log2(marker)"


@pytest.fixture(scope="module")
def people():
    random = np.random.default_rng(0)
    doublings, level, slope = random.normal(size=(3, PEOPLE)) * [[1.5], [2], [0.4]]
    return pl.DataFrame(
        {
            "participant_id": np.arange(PEOPLE),
            "entry_age": random.normal(72, 5, PEOPLE),
            "female": random.integers(2, size=PEOPLE),
            "marker": np.where(np.arange(PEOPLE) % 4, 2**doublings, np.nan),
            "clinic": np.arange(PEOPLE) % 3,
            "rare": (np.arange(PEOPLE) < 9).astype(int),
            "onset": 0.5 + random.exponential(10 * np.exp(-LOG_RATIO * doublings)),
            "level": 25 + level,
            "slope": -0.3 + SLOPE * doublings + slope,
        },
        nan_to_null=True,
    )


@pytest.fixture(scope="module")
def known(people, tmp_path_factory):
    """The study file, and a warehouse of visits from a year before entry to six years after."""
    folder, year = tmp_path_factory.mktemp("known"), pl.col("year")
    visits = people.join(pl.DataFrame({"year": range(-1, 7)}), how="cross")
    noise = pl.Series(np.random.default_rng(1).normal(size=visits.height))
    diagnosis = pl.when(year < pl.col("onset")).then(pl.lit("CN")).otherwise(pl.lit("MCI"))
    visits.select(
        "participant_id",
        "female",
        pl.when(year == 0).then(pl.col("marker", "clinic", "rare")).name.keep(),
        day=365 * (year + 1),
        age=pl.col("entry_age") + year,
        diagnosis=pl.when(year >= 0).then(diagnosis),
        score=pl.col("level") + pl.col("slope") * year + noise,
        lockstep=(pl.col("level") - 25) * (1 + year) + noise * (year == 3) + noise * (year == 2),
    ).write_csv(folder / "visits.csv")
    prodromal.ingest(folder / "visits.csv", warehouse=folder / "warehouse", source="visits")
    (folder / "study.toml").write_text(STUDY)
    return folder / "study.toml", folder / "warehouse"


@pytest.fixture(scope="module")
def results(known, analyse):
    return analyse(*known, {"trajectory.score": TRAJECTORY}).results


def referee(people, *columns, strata=None):
    measured = people.drop_nulls("marker").with_columns(pl.col("marker").log(2))
    x = measured.select(columns).to_numpy()
    time, event = measured["onset"].ceil().clip(0, 6), measured["onset"] <= 6
    by = None if strata is None else measured[strata].to_numpy()
    return PHReg(time.to_numpy(), x, event.to_numpy(), strata=by, ties="efron").fit()


def test_ratios_are_those_of_the_complete_cases_in_their_stated_units(results, people):
    fit = referee(people, "entry_age", "female", "marker")
    ratio = results[MARKER]
    assert ratio[:3] == pytest.approx(np.exp([fit.params[2], *fit.conf_int()[2]]))
    assert ratio.low < np.exp(LOG_RATIO) < ratio.high
    assert results["hazard_ratio.M1.age"].estimate == pytest.approx(
        np.exp(10 * fit.params[0]), 1e-3
    )
    sd = people["marker"].log(2).std()
    assert results[f"{MARKER}.per_sd"].estimate == pytest.approx(ratio.estimate**sd)
    assert "hazard_ratio.M1.female.per_sd" not in results
    assert (ratio.n, results["hazard_ratio.M0.age"].n) == (375, 500)
    assert results["hazard_model.M1.incomplete"].estimate == 125


def test_nested_models_are_tested_on_the_same_people(results, people):
    larger, smaller = (referee(people, "entry_age", "female", *more) for more in (["marker"], []))
    test = results["hazard_test.M1-M0.likelihood_ratio.chi2"]
    assert (test.estimate, test.n) == (pytest.approx(2 * (larger.llf - smaller.llf), 1e-4), 375)
    wald = results["hazard_test.M1-M0.wald.chi2"].estimate
    assert wald == pytest.approx(larger.tvalues[2] ** 2, 1e-4)


def test_imputation_keeps_everyone_and_owns_up_to_the_gaps(known, analyse, results):
    pooled = analyse(*known, {"missing.imputations": 10}).results
    assert pooled[MARKER].n == PEOPLE
    assert pooled[MARKER].low < results[MARKER].estimate < pooled[MARKER].high
    assert 0.05 < pooled[f"{MARKER}.missing_share"].estimate < 0.6
    assert pooled["hazard_test.M1-M0.wald.p"].estimate == pytest.approx(
        pooled[f"{MARKER}.p"].estimate
    )
    assert "hazard_test.M1-M0.likelihood_ratio.p" not in pooled
    assert pooled["hazard_ratio.M0.age"] == results["hazard_ratio.M0.age"]


def test_strata_splines_categories_and_what_cannot_be_estimated(known, analyse, people):
    models = {
        "line": {"formula": "age + log2(marker)"},
        "curve": {"formula": "age + ns(log2(marker), df=3)"},
        "strata": {"formula": "age + log2(marker)", "strata": ["clinic"]},
        "levels": {"formula": "age + C(clinic) + rare"},
        "twice": {"formula": "age + I(age * 2)"},
    }
    contrasts = ["curve-line", "strata-line", "levels-line", "line-curve"]
    found = analyse(*known, {"models": models, "contrasts": contrasts}).results
    fit = referee(people, "entry_age", "marker", strata="clinic")
    ratio = found["hazard_ratio.strata.log2(marker)"].estimate
    assert ratio == pytest.approx(np.exp(fit.params[1]), 1e-4)
    assert found["hazard_test.curve-line.likelihood_ratio.df"].estimate == 2
    spline = "hazard_ratio.curve.ns(log2(marker), df=3)"
    lower, upper = found[f"{spline}.median"].limits
    assert found[spline].low < np.exp(LOG_RATIO * np.log2(upper / lower)) < found[spline].high
    assert found["hazard_test.levels.C(clinic).wald.df"].estimate == 2
    assert "hazard_ratio.levels.clinic=2" in found
    assert "hazard_ratio.levels.rare" not in found
    for key, reason in {
        "hazard_ratio.twice": "is collinear with column 'age'",
        "hazard_test.strata-line": "different strata",
        "hazard_test.levels-line": "not nested",
        "hazard_test.line-curve": "not a special case",
    }.items():
        assert reason in found.skipped[key].reason


def test_the_trajectory_recovers_the_slope_and_counts_what_it_leaves_out(results, people):
    def value(key):
        return results[f"trajectory.score.{key}"].estimate

    effect = results["trajectory.score.slope.log2(marker)"]
    assert effect.low < SLOPE < effect.high < effect.low + 0.1
    measured = people.drop_nulls("marker")
    assert value("mean_slope") == pytest.approx(measured["slope"].mean(), abs=0.03)
    assert value("curve.3.slope") < value("curve.2.slope") < value("curve.1.slope")
    assert value("curve.2.score.year_0") == pytest.approx(25, abs=0.3)
    assert (value("measurements"), value("boundary")) == (375 * 6, 0)
    assert value("left_out.people_incomplete") == 125
    assert value("left_out.measurements_of_incomplete") == 125 * 6
    assert value("left_out.measurements_outside_period") == 500 * 2


def test_the_report_gives_the_estimates_and_their_cautions(known, tmp_path):
    study, warehouse = known
    settings = {
        "models.M2.formula": "log2(marker) + ns(age, df=12) + C(clinic) * female + rare",
        "trajectory.lockstep": {"score": "lockstep", "biomarker": "C(clinic)"},
        "trajectory.once": {"score": "rare", "biomarker": "marker"},
    }
    run = prodromal.run(study, warehouse=warehouse, out=tmp_path / "run", settings=settings)
    report = run.report.read_text()
    ratio = run.results.filter(key=MARKER)["estimate"].item()
    for text in (
        f"{ratio:.2f} per doubling (95% CI",
        "per 10 years",
        "125 lacked a predictor and were left out",
        "hazard ratios of M2 rest on fewer than 10 events per coefficient",
        "from the 375 of 500 people who had all its predictors",
        "their ratios multiply",
        "is on the boundary",
        "years since entry, and C(clinic), both alone",
        "0 people have every term and 3 or more measurements of rare",
    ):
        assert text in report
    assert {"hazard_ratios.svg", "trajectory_lockstep.svg"} <= {
        path.name for path in (run.folder / "figures").iterdir()
    }
    assert prodromal.reproduce(run.folder).matches


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"hazard_ratios.per": {"agee": 10}}, "per names 'agee'.*Did you mean.*age"),
        ({"hazard_ratios.models": ["M9"]}, "models names 'M9'"),
        ({"trajectory.t": TRAJECTORY | {"score": "scor"}}, "'scor'.*Did you mean.*score"),
        ({"trajectory.t": TRAJECTORY | {"covariates": ["score"]}}, "score is the score"),
        ({"trajectory.t": TRAJECTORY | {"biomarker": "marker + age"}}, "one term in one variable"),
        ({"trajectory.t": TRAJECTORY | {"biomarker": "event"}}, "part of the outcome"),
    ],
)
def test_bad_settings_are_refused(known, analyse, changes, complaint):
    with pytest.raises(InputError, match=complaint):
        analyse(*known, changes)


def test_the_manuals_example_runs():
    page = (Path(__file__).parents[2] / "docs" / "estimates.md").read_text()
    exec(page.split("```python")[1].split("```")[0], names := {})
    assert names["fit"].estimate("marker").low < np.log(2) < names["fit"].estimate("marker").high
    assert names["model"].wald("years:marker").p_value < 0.001
