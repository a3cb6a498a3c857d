import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sksurv.linear_model import CoxnetSurvivalAnalysis, CoxPHSurvivalAnalysis
from sksurv.util import Surv

from prodromal.models import ConvergenceError, ElasticNetCox
from prodromal.stats import NotEstimableError, harrell_c

PENALTIES = [0.1, 0.05, 0.01, 0.005, 0.001]
TEXTBOOK_X = np.array([0, 1, 1, 1, 0, 0.0])
TEXTBOOK_Y = Surv.from_arrays([1, 1, 0, 1, 1, 0], [9, 1, 1, 6, 6, 8])


def simulate(seed, rows=300, width=6):
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, width)) + random.normal(size=(rows, 1))
    onset = np.ceil(random.exponential(40 * np.exp(0.4 * x[:, 1] - 0.7 * x[:, 0])))
    last_visit = random.integers(30, size=rows)
    return x, Surv.from_arrays(onset <= last_visit, np.minimum(onset, last_visit))


def optimality_gap(x, y, beta, penalty, l1_ratio):
    """The largest breach of the optimum's conditions, per SD, from the likelihood's definition."""
    gradient = penalty * (1 - l1_ratio) * beta
    for row in np.flatnonzero(y["event"]):
        at_risk = x[y["time"] >= y["time"][row]]
        hazard = np.exp(at_risk @ beta - np.max(at_risk @ beta))
        gradient = gradient + (hazard @ at_risk / hazard.sum() - x[row]) / len(x)
    l1 = penalty * l1_ratio
    breach = np.where(beta == 0, np.abs(gradient) - l1, np.abs(gradient + l1 * np.sign(beta)))
    return np.max(breach / x.std(axis=0))


def test_two_rows_by_hand():
    # The loss is log(1 + exp(-b)) / 2, whose slope at b = log 3 is -1/8.
    x, y = [[1], [0]], Surv.from_arrays([1, 0], [1, 2])
    assert ElasticNetCox(1 / 8, l1_ratio=1).fit(x, y).coef_ == pytest.approx([np.log(3)])
    assert ElasticNetCox(1 / 8 / np.log(3), 0).fit(x, y).coef_ == pytest.approx([np.log(3)])
    assert ElasticNetCox(0.26, l1_ratio=1).fit(x, y).coef_ == [0]


@pytest.mark.parametrize("l1_ratio", [0.05, 0.5, 1.0])
@pytest.mark.parametrize(("rows", "width"), [(60, 3), (300, 6), (2500, 20)])
def test_scikit_survival_finds_the_same_path(rows, width, l1_ratio):
    x, y = simulate(rows, rows, width)
    referee = CoxnetSurvivalAnalysis(alphas=PENALTIES, l1_ratio=l1_ratio, tol=1e-16).fit(x, y)
    path = ElasticNetCox(l1_ratio=l1_ratio).path(x, y, PENALTIES)
    assert path == pytest.approx(referee.coef_.T, abs=1e-6)


@pytest.mark.parametrize("penalty", [0, 0.05])
def test_scikit_survival_finds_the_same_ridge_fit(penalty):
    x, y = simulate(0)
    referee = CoxPHSurvivalAnalysis(alpha=penalty * len(x), tol=1e-14).fit(x, y)
    assert ElasticNetCox(penalty, 0).fit(x, y).coef_ == pytest.approx(referee.coef_, abs=1e-6)


def test_the_path_is_in_the_order_asked_for():
    x, y = simulate(1)
    penalties = [0.01, 0, 0.2, 0.05]
    singles = [ElasticNetCox(penalty).fit(x, y).coef_ for penalty in penalties]
    assert ElasticNetCox().path(x, y, penalties) == pytest.approx(np.array(singles), abs=1e-6)


@pytest.mark.parametrize("scaled", [True, False])
@pytest.mark.parametrize("seed", range(10))
def test_an_indicator_for_one_early_event_reaches_the_optimum(seed, scaled):
    x, y = simulate(seed, rows=900)
    events = np.flatnonzero(y["event"])
    x[:, -1] = np.arange(len(x)) == events[np.argsort(y["time"][events])[seed**2]]
    x = x / x.std(axis=0) if scaled else x
    for penalty, beta in zip(PENALTIES, ElasticNetCox().path(x, y, PENALTIES), strict=True):
        assert optimality_gap(x, y, beta, penalty, 0.5) < 1e-6
    assert ElasticNetCox(0.001).fit(x, y).coef_ == pytest.approx(beta, abs=1e-5)


AWKWARD = {
    "raw units": lambda x, y: x * [7, 850, 1e-3, 1, 1e5, 1] + [70, 8000, 0, 2000, 0, 1e6],
    "a duplicate": lambda x, y: np.column_stack((x, x[:, 0])),
    "a near duplicate": lambda x, y: np.column_stack((x[:, :5], x[:, 0] + 1e-3 * x[:, 5])),
    "powers of age": lambda x, y: (70 + 7 * x[:, :1]) ** [1, 2, 3],
    "an outlier": lambda x, y: np.vstack((x[1:], np.full(6, 9999))),
    "separation": lambda x, y: np.column_stack((x, y["event"], -y["time"] / 10)),
    "more columns than rows": lambda x, y: np.random.default_rng(0).normal(size=(len(x), 150)),
}


@pytest.mark.parametrize("l1_ratio", [0, 0.5, 1])
@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_columns_reach_the_optimum(case, l1_ratio):
    x, y = simulate(2, rows=120)
    x = AWKWARD[case](x, y)
    for penalty in (0.1, 0.001):
        beta = ElasticNetCox(penalty, l1_ratio).fit(x, y).coef_
        assert optimality_gap(x, y, beta, penalty, l1_ratio) < 1e-6


def test_people_censored_at_zero_count_in_n():
    time, event = [1, 1, 2, 2, 3, 4, 5, 6, 0, 0], [1, 1, 1, 0, 1, 0, 1, 0, 0, 0]
    x, y = np.c_[[4, 1, 3, 2, 0, 2, 1, 0, 1, 5]], Surv.from_arrays(event, time)
    assert ElasticNetCox(0.1).fit(x[:8], y[:8]).coef_ == pytest.approx([0.448002], abs=1e-5)
    assert ElasticNetCox(0.1).fit(x, y).coef_ == pytest.approx([0.424295], abs=1e-5)


def test_time_zero_is_valid_and_a_negative_time_is_not():
    x, event = np.c_[[3, 1, 4, 1, 5, 9, 2, 6]], [1, 0, 0, 1, 1, 1, 1, 0]
    fitted = ElasticNetCox(0).fit(x, np.rec.fromarrays([event, range(8)]))
    assert fitted.coef_ == pytest.approx([-0.113589], abs=1e-6)
    with pytest.raises(ValueError, match=r"time\[5\] is -1"):
        ElasticNetCox().fit(x, np.rec.fromarrays([event, [0, 1, 2, 3, 4, -1, 6, 7]]))


@pytest.mark.parametrize("kind", [bool, int, float])
def test_the_textbook_rows_with_any_type_of_event_flag(kind):
    y = TEXTBOOK_Y.astype([("event", kind), ("time", float)])
    expected = np.log((3 + np.sqrt(33)) / 2)
    assert ElasticNetCox(0).fit(np.c_[TEXTBOOK_X], y).coef_ == pytest.approx([expected], abs=1e-9)


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        (np.full(6, 0.1), "column 'extra' is constant"),
        (2 * TEXTBOOK_X + 1, "column 'extra' is collinear with column 'x' among"),
    ],
)
def test_a_redundant_column_is_named_without_a_penalty(extra, message):
    with pytest.raises(NotEstimableError, match=message):
        ElasticNetCox(0).fit(pl.DataFrame({"x": TEXTBOOK_X, "extra": extra}), TEXTBOOK_Y)


@pytest.mark.parametrize("l1_ratio", [0, 0.5, 1])
def test_a_constant_column_gets_zero_under_a_penalty(l1_ratio):
    model = ElasticNetCox(0.01, l1_ratio)
    alone = model.fit(np.c_[TEXTBOOK_X], TEXTBOOK_Y).coef_[0]
    both = model.fit(np.c_[TEXTBOOK_X, np.full(6, 0.1)], TEXTBOOK_Y).coef_
    assert both.tolist() == [pytest.approx(alone), 0]


def test_separation_is_named_without_a_penalty():
    with pytest.raises(NotEstimableError, match=r"No finite estimate.* column 0.*penalty"):
        ElasticNetCox(0).fit(np.c_[[1, 1, 1, 0, 0, 0]], Surv.from_arrays([True] * 6, range(1, 7)))


@pytest.mark.parametrize("seed", range(6))
def test_separation_is_found_among_other_columns(seed):
    x, y = simulate(seed)
    only_censored = (np.arange(len(x)) < 12) & ~y["event"]
    with pytest.raises(NotEstimableError, match="by column 6"):
        ElasticNetCox(0).fit(np.column_stack((x, only_censored)), y)
    with pytest.raises(NotEstimableError, match="by column 2 and column 6"):
        ElasticNetCox(0).fit(np.column_stack((x, x[:, 2] - y["time"])), y)


def test_a_large_but_finite_effect_is_not_called_separation():
    random = np.random.default_rng(0)
    x = random.normal(size=(300, 1))
    y = Surv.from_arrays([True] * 300, random.exponential(np.exp(-4 * x[:, 0])))
    assert optimality_gap(x, y, ElasticNetCox(0).fit(x, y).coef_, 0, 0) < 1e-8


def test_a_fit_beyond_floating_point_raises():
    time = np.arange(2000.0)
    with pytest.raises(ConvergenceError, match="did not converge at penalty 1e-06"):
        ElasticNetCox(1e-6).fit(np.c_[-time], Surv.from_arrays([True] * 2000, time))


@pytest.mark.parametrize("container", [np.array, np.asfortranarray, np.ndarray.tolist])
def test_predictions_are_the_linear_predictor(container):
    x, y = simulate(3)
    model = pickle.loads(pickle.dumps(ElasticNetCox().fit(container(x), y)))
    assert model.predict(container(x)) == pytest.approx(x @ model.coef_)
    assert model.score(x, y) == harrell_c(y["time"], y["event"], x @ model.coef_).c
    assert len(set(model.predict(np.tile(x[0], (37, 1))))) == 1


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_frames_are_checked_by_column_name(frame):
    x, y = simulate(3)
    model = ElasticNetCox().fit(frame({"a": x[:, 0], "b": x[:, 1] > 0}), y)
    assert model.coef_ == pytest.approx(ElasticNetCox().fit(np.c_[x[:, 0], x[:, 1] > 0], y).coef_)
    with pytest.raises(ValueError, match="same order"):
        model.predict(frame({"b": x[:, 1], "a": x[:, 0]}))
    with pytest.raises(ValueError, match=r"X, column 'b'\[0\] is missing"):
        ElasticNetCox().fit(frame({"a": x[:, 0], "b": [None, *x[1:, 1]]}), y)


def test_it_works_in_a_scikit_learn_search():
    pipeline = make_pipeline(StandardScaler(), ElasticNetCox())
    search = GridSearchCV(pipeline, {"elasticnetcox__penalty": [9, 0.01]}, cv=3).fit(*simulate(4))
    assert search.best_params_ == {"elasticnetcox__penalty": 0.01}


def test_bad_use_is_explained():
    x, y = simulate(5)
    with pytest.raises(NotFittedError):
        ElasticNetCox().predict(x)
    for model, data, message in [
        (ElasticNetCox(-1), (x, y), "penalty is -1"),
        (ElasticNetCox(l1_ratio=2), (x, y), "l1_ratio is 2"),
        (ElasticNetCox(), (x, y["time"]), "structured array"),
        (ElasticNetCox(), (x[1:], y), "X has 299 rows but y has 300"),
        (ElasticNetCox(), (np.tile(x, 400), y), "2,400 predictors"),
        (ElasticNetCox(), (x[:, 0], y), "rows and columns"),
        (ElasticNetCox(), (x[~y["event"]], y[~y["event"]]), "no events"),
    ]:
        with pytest.raises(ValueError, match=message):
            model.fit(*data)
    with pytest.raises(ValueError, match="has 5 features"):
        ElasticNetCox().fit(x, y).predict(x[:, :5])
