import datetime
import json
import re

import numpy as np
import polars as pl
import pytest

import prodromal
from prodromal import InputError
from prodromal.models.forecast.names import DEFAULT_MODELS
from prodromal.pipelines.studies.forecast.checks import attendance_chance
from prodromal.pipelines.studies.forecast.cohort import read_anchors
from prodromal.pipelines.studies.forecast.settings import ForecastStudy
from prodromal.pipelines.studies.release import describe_release
from validation.courses import simulate_course


@pytest.fixture(scope="module")
def run(warehouse, quick, tmp_path_factory):
    out, settings = tmp_path_factory.mktemp("runs") / "run", quick | {"ablations": True, "seeds": 2}
    return prodromal.run("cdrsb-forecast", warehouse=warehouse, out=out, settings=settings, jobs=1)


def test_the_results_are_those_of_the_predictions(run):
    predictions = pl.read_parquet(run.folder / "predictions.parquet")
    assert predictions.columns == [
        *("participant_id", "anchor_date", "seed", "model"),
        *("observed", "predicted", "low", "high"),
    ]
    assert set(predictions["model"]) == set(DEFAULT_MODELS)
    results = dict(run.results.select("key", "estimate").iter_rows())
    error = pl.col("observed") - pl.col("predicted")
    for (model,), rows in predictions.group_by("model"):
        mse, mae, covered = rows.select(
            mse=(error**2).mean(),
            mae=error.abs().mean(),
            covered=pl.col("observed").is_between("low", "high").mean(),
        ).row(0)
        found = [results[f"{key}.{model}"] for key in ("mse", "mae", "coverage")]
        assert found == pytest.approx([mse, mae, covered])
        in_split = rows.filter(seed=1).select((error**2).mean()).item()
        assert results[f"seed.1.mse.{model}"] == pytest.approx(in_split)
    assert results["gain.ensemble-linear"] == pytest.approx(
        1 - results["mse.ensemble"] / results["mse.linear"]
    )
    assert {"mse.no_residual", "mse.no_gap_penalty", "gap_penalty.2_4.median"} <= results.keys()
    assert sum(
        value for key, value in results.items() if key.startswith("weight.")
    ) == pytest.approx(1)


def test_the_report_says_that_it_is_simulated_and_names_nobody(run):
    page = re.sub(r"base64,[^\"]*", "", run.report.read_text())
    assert "made from <b>simulated data</b>" in page
    assert "Forecasting 24-month change in score" in page
    assert "As published" not in page
    assert {"change", "errors", "splits", "overview"} <= {
        p.stem for p in run.folder.glob("figures/*.svg")
    }


def test_the_report_describes_only_what_was_done(ingested, visits, quick, run, tmp_path):
    assert "newest 96 values" in run.report.read_text()
    # Nobody misses the second of two waves, so attendance is not modelled.
    warehouse = ingested(visits.group_by("participant_id").head(2))
    settings = quick | {"models": ["summary_ridge"]}
    alone = prodromal.run(
        "cdrsb-forecast", warehouse=warehouse, out=tmp_path / "run", settings=settings, jobs=1
    )
    page = alone.report.read_text()
    assert "Ridge regression was fitted to the summaries" in page
    assert "attendance.share" not in alone.results["key"]
    for unfounded in ("second ridge", "logistic model", "screening visit", "All networks"):
        assert unfounded not in page


def test_it_reproduces_and_compares(run):
    assert prodromal.reproduce(run.folder, jobs=1).differences == []
    same = prodromal.compare(run.folder, run.folder)
    assert (same.moved, same.cohort.outcome_changed) == ([], [])


def test_predict_forecasts_from_each_participants_latest_anchor(run, visits, warehouse, ingested):
    forecasts = prodromal.predict(run.folder, warehouse=warehouse)
    last = visits.filter(pl.col("participant_id").is_last_distinct())
    assert forecasts["participant_id"].to_list() == last["participant_id"].to_list()
    assert forecasts["anchor_value"].to_list() == pytest.approx(last["score"].to_list())
    assert set(forecasts["model"]) == {"ensemble"}
    assert forecasts.select(pl.col("predicted").is_between("low", "high").all()).item()
    assert forecasts["unusual"].null_count() == forecasts.height
    best = simulate_course("momentum", people=150)[1].filter(
        pl.col("participant_id").is_last_distinct()
    )
    assert np.corrcoef(forecasts["predicted"], best["best"])[0, 1] > 0.85

    members = json.loads((run.folder / "models/forecast.json").read_text())["model"]["weights"]
    assert {"gap_transformer", "forest"} <= members.keys()
    in_other_units = ingested(visits.head(30).with_columns(pl.col("marker") * 1000))
    assert set(prodromal.predict(run.folder, warehouse=in_other_units, model="lmm")["unusual"]) == {
        "marker"
    }
    with pytest.raises(InputError, match="needs noise, which this warehouse lacks"):
        prodromal.predict(run.folder, warehouse=ingested(visits.drop("noise")))
    with pytest.raises(InputError, match="needs age, which nearly everyone had"):
        prodromal.predict(run.folder, warehouse=ingested(visits.drop("age")))
    with pytest.raises(InputError, match="Did you mean linear"):
        prodromal.predict(run.folder, model="linaer")
    with pytest.raises(InputError, match="--years does not apply"):
        prodromal.predict(run.folder, years=[2])


def test_the_three_readings_of_the_outcome(ingested):
    days = {1: [0, 547, 548, 731, 913, 914], 2: [0, 365, 1096], 3: [0, 400], 4: [0, 1462]}
    scores = {1: [10, 99, 11, 12, 16, 99], 2: [0, 1, 3], 3: [0, 1], 4: [0, 1]}
    rows = [
        (who, day, score) for who in days for day, score in zip(days[who], scores[who], strict=True)
    ]
    visits = pl.DataFrame(rows, ["participant_id", "day", "score"], orient="row")
    with prodromal.connect(ingested(visits)) as connection:
        anchors = read_anchors(
            connection, describe_release(connection), ForecastStudy(kind="forecast", target="SCORE")
        )
    first = anchors.filter(anchor_date=datetime.date(2000, 1, 1))
    assert first["nearest"].to_list() == [2, None, None, None]
    assert first["window_mean"].to_list() == [3, None, None, None]
    assert first["interpolated"].to_list() == pytest.approx([1 + 182.5 / 183, 2, None, None])


def test_attendance_weights_undo_dropout_that_the_history_predicts():
    random = np.random.default_rng(0)
    known = random.normal(size=(8000, 2))
    attended = random.random(8000) < 1 / (1 + np.exp(known[:, 0] - 1))
    change = known[attended, 0]
    weights = 1 / attendance_chance(known, attended, np.arange(8000) % 5)[attended]
    assert change.mean() < -0.2
    assert np.average(change, weights=weights) == pytest.approx(0, abs=0.04)


def test_the_ensemble_learns_from_history_and_its_intervals_cover(ingested, forecast):
    warehouse = ingested(simulate_course("momentum", people=400, seed=2)[0])
    analysis = forecast(warehouse, models=["linear", "ensemble"], seeds=5)
    results, tested = analysis.results, analysis.predictions.filter(model="linear")
    assert tested.height == results["cohort.anchors"].estimate
    assert tested.group_by("participant_id").agg(pl.n_unique("seed"))["seed"].max() == 1
    assert results["gain.ensemble-linear"].low > 0.13
    assert 0.87 < results["coverage.ensemble"].estimate < 0.93
    assert results["trial.ensemble_25.per_arm"].high < results["trial.everyone.per_arm"].low
    assert results["check.window_mean.mse.linear"] == results["mse.linear"]
    assert [key for key, _ in results.members("same_as_main")] == ["same_as_main.window_mean"]


@pytest.mark.parametrize("clock", ["day", "age"])
def test_only_a_window_that_someone_had_time_for_is_missed(ingested, forecast, clock):
    random = np.random.default_rng(0)
    first = pl.DataFrame({"score": random.normal(size=200), "age": random.uniform(60, 90, 200)})
    first = first.with_row_index("participant_id").with_columns(day=0)
    stayers = first.filter(pl.col("score") > -0.3)
    later = stayers.with_columns(pl.col("score").shuffle(0), pl.col("age") + 2, day=730)
    waves = ingested(pl.concat((first, later)).select("participant_id", "score", clock))
    results = forecast(waves, models=["linear"], predictors=[]).results
    assert results["attendance.anchors"].estimate == 200
    assert results["attendance.share"].estimate == stayers.height / 200
    assert results["attendance.auc"].estimate > 0.95


def test_the_transformer_beats_its_reference_when_history_matters(ingested, forecast):
    warehouse = ingested(simulate_course("momentum", people=500, seed=3)[0])
    results = forecast(
        warehouse, models=["lmm", "gap_transformer"], **{"networks.epochs": 10}
    ).results
    assert results["gain.gap_transformer-lmm"].estimate > 0.13


def test_random_slopes_are_fitted(warehouse, forecast):
    plain, sloped = (
        forecast(warehouse, models=["lmm"], random_slope=flag) for flag in (False, True)
    )
    errors = [analysis.results["mse.lmm"].estimate for analysis in (plain, sloped)]
    assert errors[0] != errors[1] == pytest.approx(errors[0], rel=0.1)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"target": "scor"}, "no variable 'scor'. Did you mean score"),
        ({"predictors": ["markr"]}, "Did you mean marker"),
        ({"anchor_diagnosis": "mci"}, "--set anchor_diagnosis=any"),
        ({"horizon_months": 6}, "needs 50 participants with an outcome"),
        ({"window_months": 24}, "start after the anchor"),
        ({"models": ["gru"]}, "Did you mean grud"),
        ({"coverage": 0.99, "models": ["linear"]}, "at least 199 participants"),
    ],
)
def test_a_mistake_is_named(warehouse, forecast, changes, message):
    with pytest.raises(InputError, match=message):
        forecast(warehouse, **changes)


def test_the_unprepared_paquid_file_leaks_nothing(shared, tmp_path, forecast):
    paquid = pl.read_csv(shared / "data/paquid/paquid.csv", infer_schema=False)
    found = []
    for name, table in {"whole": paquid, "without": paquid.drop("dem", "agedem")}.items():
        table.write_csv(file := tmp_path / f"{name}.csv")
        prodromal.ingest(
            file, warehouse=tmp_path / name, source="visits", rename={"ID": "participant_id"}
        )
        found.append(forecast(tmp_path / name, target="mmse", predictors=[], models=["ensemble"]))
    assert found[0].predictions.equals(found[1].predictions)
    assert found[0].results["cohort.anchors"][::3] == (1126, 394)
