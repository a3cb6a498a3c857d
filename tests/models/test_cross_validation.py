import json
from dataclasses import asdict

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sksurv.linear_model import CoxnetSurvivalAnalysis
from sksurv.util import Surv

from prodromal.models import (
    CVSettings,
    Design,
    FittedPipeline,
    audit_block,
    fit_pipeline,
    fit_predict,
    nested_cv,
)
from prodromal.models.survival.folds import plan_nested, plan_whole
from prodromal.stats import NotEstimableError, harrell_c
from tests.models.cohorts import FULL, REFERENCE, simulate

# The referee warns when the strongest penalty leaves no coefficient.
pytestmark = pytest.mark.filterwarnings("ignore:all coefficients are zero")


def referee(data, time, event, masks):
    """The same tuning, on the same folds, by scikit-learn and scikit-survival."""
    x = np.column_stack([*data.values(), np.isnan(data["scan"]), np.isnan(data["mean"])])
    *inner, training = masks
    search = GridSearchCV(
        make_pipeline(
            SimpleImputer(strategy="median"), StandardScaler(), CoxnetSurvivalAnalysis(tol=1e-14)
        ),
        {"coxnetsurvivalanalysis__alphas": [[penalty] for penalty in CVSettings().grid]},
        cv=[(np.flatnonzero(m[training]), np.flatnonzero(~m[training])) for m in inner],
    )
    search.fit(x[training], Surv.from_arrays(event, time)[training])
    return search, search.predict(x)


def test_a_grid_search_gives_the_same_held_out_risks():
    data, time, event = simulate(effect=0.5)
    result = nested_cv(data, time, event, FULL)
    for k, tuning in enumerate(plan_nested(time, event, CVSettings())):
        search, risk = referee(data, time, event, tuning.masks)
        assert result.inner_c[k] == pytest.approx(search.cv_results_["mean_test_score"], abs=3e-4)
        assert result.penalties[k] == CVSettings().grid[search.best_index_]
        assert result.risk[result.fold == k] == pytest.approx(risk[result.fold == k], abs=1e-5)


def test_a_grid_search_gives_the_same_final_pipeline():
    data, time, event = simulate(1, effect=0.5)
    fitted = fit_pipeline(data, time, event, FULL)
    search, risk = referee(data, time, event, plan_whole(time, event, CVSettings()).masks)
    imputer, scaler, cox = search.best_estimator_
    assert fitted.medians == pytest.approx(imputer.statistics_)
    assert fitted.means == pytest.approx(scaler.mean_)
    assert fitted.scales == pytest.approx(scaler.scale_)
    assert fitted.coefficients == pytest.approx(cox.coef_[:, 0], abs=1e-5)
    assert fitted.predict(data) == pytest.approx(risk, abs=1e-5)


def test_imputation_and_scaling_by_hand():
    data = {"a": [1, 2, 4, 9, None], "same": [0.1] * 5, "empty": [None] * 5}
    design = Design(list(data), {"a_missing": ["a"]})
    fitted = fit_pipeline(data, [1, 2, 3, 4, 5], [1, 1, 1, 1, 0], design)
    assert fitted.terms == ["a", "same", "empty", "a_missing"]
    assert fitted.medians == [3, 0.1, 0, 0]
    assert fitted.means == pytest.approx([3.8, 0.1, 0, 0.2])
    assert fitted.scales == pytest.approx([np.sqrt(111 / 5 - 3.8**2), 1, 1, 0.4])
    assert fitted.coefficients[1:3] == [0, 0]


def test_a_pipeline_survives_json():
    data, time, event = simulate()
    fitted = fit_pipeline(data, time, event, FULL)
    saved = json.loads(json.dumps(asdict(fitted), allow_nan=False))
    assert FittedPipeline(**saved).predict(data).tolist() == fitted.predict(data).tolist()
    with pytest.raises(ValueError, match="per term"):
        FittedPipeline(**saved | {"coefficients": [1.0]}).predict(data)


def test_nothing_about_a_held_out_fold_reaches_its_model():
    data, time, event = simulate()
    before = nested_cv(data, time, event, FULL)
    held_out = np.flatnonzero(before.fold == 0)
    witness, others = held_out[0], held_out[1:]
    data["age"][others], data["scan"][others], time[held_out] = 500, np.nan, 1
    after = nested_cv(data, time, event, FULL)
    assert after.risk[witness] == pytest.approx(before.risk[witness], abs=1e-12)
    assert after.inner_c[0].tolist() == before.inner_c[0].tolist()


@pytest.mark.parametrize("seed", range(3))
def test_folds_are_stratified_and_nested(seed):
    _, time, event = simulate(seed, rows=203)
    plan = plan_nested(time, event, CVSettings(seed=seed))
    outer = np.array([~tuning.masks[-1] for tuning in plan])
    partitions = [(outer, np.ones(203, bool))]
    for tuning in plan:
        *inner, training = tuning.masks
        assert not (np.array(inner) & ~training).any()
        partitions.append((training & ~np.array(inner), training))
    for held_out, whole in partitions:
        assert (held_out.sum(axis=0) == whole).all()
        assert np.ptp(held_out.sum(axis=1)) <= 1
        assert np.ptp((held_out & event).sum(axis=1)) <= 1


def test_the_seed_decides_the_folds_and_neither_model_nor_threads_do():
    cohort = simulate()
    result = nested_cv(*cohort, FULL, threads=1)
    assert result.risk.tolist() == nested_cv(*cohort, FULL, threads=4).risk.tolist()
    assert result.fold.tolist() == nested_cv(*cohort, REFERENCE).fold.tolist()
    assert result.fold.tolist() != nested_cv(*cohort, FULL, CVSettings(seed=1)).fold.tolist()


def test_pooling_folds_gives_about_the_c_within_folds():
    data, time, event = simulate(rows=1500)
    result = nested_cv(data, time, event, FULL)
    folds = [result.fold == k for k in range(5)]
    within = np.mean([harrell_c(time[f], event[f], result.risk[f]).c for f in folds])
    assert harrell_c(time, event, result.risk).c == pytest.approx(within, abs=0.005)


def test_columns_that_are_empty_or_constant_in_training_are_ignored():
    data, time, event = simulate()
    plain = nested_cv(data, time, event, REFERENCE)
    first = plain.fold == 0
    data |= {"empty": np.where(first, data["age"], np.nan), "same": np.where(first, 5, 0.1)}
    design = Design([*REFERENCE.values, "empty", "same"], REFERENCE.indicators)
    assert nested_cv(data, time, event, design).risk[first] == pytest.approx(plain.risk[first])


def test_without_comparable_inner_pairs_the_strongest_penalty_is_used():
    time, event = np.arange(30).clip(max=25), np.arange(30) >= 25
    result = nested_cv({"a": np.arange(30) % 7}, time, event, Design(["a"]))
    assert np.isnan(result.inner_c).all()
    assert result.penalties.tolist() == [0.1] * 5


def test_an_inner_fold_without_pairs_is_left_out_of_the_mean():
    # Only the event at time 0 has anyone to be compared with, and its risk is the highest.
    time, event = np.array([0, *[1] * 24, *[2] * 5]), np.array([1, *[0] * 24, *[1] * 5])
    result = nested_cv({"a": [9, *[0] * 24, 1, 2, 3, 4, 5]}, time, event, Design(["a"]))
    assert np.isnan(result.inner_c[:, 0]).tolist() == [k == result.fold[0] for k in range(5)]
    assert set(result.inner_c[~np.isnan(result.inner_c)]) <= {0, 0.5, 1}


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_frames_give_the_same_answer(frame):
    data, time, event = simulate()
    with_nulls = {name: [None if np.isnan(v) else v for v in data[name]] for name in data}
    expected = nested_cv(data, time, event, FULL).risk
    assert nested_cv(frame(with_nulls), time, event, FULL).risk.tolist() == expected.tolist()


def test_a_ranking_alone_is_the_same_and_skips_the_fits_that_scale_absolute_risks(monkeypatch):
    data, time, event = simulate()
    curved = Design(formula="ns(age, df=2)")
    expected = nested_cv(data, time, event, curved, horizons=[np.median(time)]).risk
    monkeypatch.delattr("prodromal.models.survival.fitted.unshrunk")
    assert nested_cv(data, time, event, curved).risk.tolist() == expected.tolist()


def test_too_few_events_cannot_be_estimated():
    with pytest.raises(NotEstimableError, match="4 cannot fill 5 folds"):
        nested_cv({"a": range(20)}, range(20), np.arange(20) < 4, Design(["a"]))


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: Design("age"), "list of names"),
        (lambda: Design(["age"], {"age_missing": "age"}), "list of names"),
        (lambda: Design([]), "at least one"),
        (lambda: Design(["age"], {"age": ["age"]}), "more than once"),
        (lambda: CVSettings(penalties=[0.1, 0]), "above 0"),
        (lambda: CVSettings(outer_folds=1), "outer_folds is 1"),
        (lambda: nested_cv(*simulate(), Design(["sex"])), "no column 'sex'. They have"),
        (lambda: nested_cv({"a": ["x", "y"]}, [1, 2], [1, 0], Design(["a"])), r"a\[0\] is 'x'"),
        (lambda: nested_cv({"a": [1, np.inf]}, [1, 2], [1, 0], Design(["a"])), r"a\[1\] is inf"),
        (lambda: nested_cv({"a": [1]}, [1, 2], [1, 0], Design(["a"])), "a has 1 rows"),
        (lambda: nested_cv(np.eye(2), [1, 2], [1, 0], Design(["a"])), "data frame"),
        (lambda: nested_cv(*simulate(), ["age"]), "design is a list but must be a Design"),
        (lambda: fit_pipeline(*simulate(), "age + ecog"), "design is a str but must be a Design"),
        (lambda: fit_predict(*simulate(), ["age"], {}), "must be a Design"),
        (lambda: audit_block(*simulate(), ["age"], ["ecog"]), "reference is a list"),
    ],
)
def test_bad_input_is_explained(mistake, message):
    with pytest.raises(ValueError, match=message):
        mistake()
