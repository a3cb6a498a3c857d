"""Nothing after an anchor, and nothing of a test participant, reaches a forecast."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import prodromal
from prodromal.pipelines.studies.forecast.cohort import read_anchors, with_histories
from prodromal.pipelines.studies.forecast.settings import ForecastStudy
from prodromal.pipelines.studies.release import describe_release
from validation.courses import simulate_course

VARIABLES = ["score", "marker", "noise"]


def redrawn(visits, rows, seed):
    """Other values in the chosen rows, some of them missing."""
    random = np.random.default_rng(seed)
    return visits.with_columns(
        pl.when(rows)
        .then(pl.Series(random.normal(0, 50, visits.height)))
        .otherwise(name)
        .alias(name)
        for name in VARIABLES
    ).with_columns(pl.when(~rows | (random.random(visits.height) < 0.5)).then("marker"))


@pytest.mark.parametrize("seed", range(2))
def test_changing_anything_after_an_anchor_changes_none_of_its_inputs(ingested, seed):
    random, (visits, _) = np.random.default_rng(seed), simulate_course("slopes", 60, seed)
    stages = random.choice(["CN", "MCI", "Dementia"], (2, visits.height))
    visits = visits.with_columns(diagnosis=stages[0])
    # Each person's own day: that of a random visit.
    day = pl.col("day").shuffle(seed).first().over("participant_id")
    visits = visits.with_columns(cut=day)
    later = pl.col("day") > pl.col("cut")
    next_day = visits.filter(pl.col("day") == pl.col("cut")).with_columns(pl.col("day") + 1)
    changed = redrawn(pl.concat((visits, next_day)), later, seed).filter(
        ~later | (pl.col("day") % 3 > 0)
    )
    changed = changed.with_columns(
        diagnosis=pl.when(later).then(pl.lit("Dementia")).otherwise("diagnosis")
    )
    cuts = visits.select(
        "participant_id", last=pl.date(2000, 1, 1) + pl.duration(days="cut")
    ).unique()

    def inputs(table):
        study = ForecastStudy(kind="forecast", target="score", anchor_diagnosis="MCI")
        with prodromal.connect(ingested(table.drop("cut"))) as connection:
            anchors = read_anchors(connection, describe_release(connection), study).join(
                cuts, "participant_id", maintain_order="left"
            )
            anchors = anchors.filter(pl.col("anchor_date") <= pl.col("last"))
            return vars(with_histories(connection, anchors, [*VARIABLES, "diagnosis"]).histories)

    before, after = inputs(visits), inputs(changed)
    assert len(before["traits"]) > 30
    np.testing.assert_equal(after, before)


def test_a_test_participants_data_change_nobody_elses_forecast(
    ingested, visits, warehouse, forecast
):
    before = forecast(warehouse).predictions
    assert before["model"].n_unique() == 8
    person, leaver = before["participant_id"].unique(maintain_order=True)[:2]
    own = pl.col("participant_id").is_in([person, leaver])
    changed = redrawn(visits, own, 0).filter(pl.col("participant_id") != leaver)
    after = forecast(ingested(changed)).predictions
    assert_frame_equal(after.filter(~own), before.filter(~own), abs_tol=1e-5)
    moved = after.filter(own).join(before, ["participant_id", "anchor_date", "model"])
    assert (moved["predicted"] != moved["predicted_right"]).mean() > 0.5


def test_with_shuffled_outcomes_no_model_shows_skill(ingested, forecast):
    visits, _ = simulate_course("momentum", people=250, seed=1)
    steps = visits["score"].diff().filter(~visits["participant_id"].is_first_distinct())
    shuffled = steps.sample(visits.height, with_replacement=True, seed=0)
    visits = visits.with_columns(step=shuffled).with_columns(
        score=pl.col("score").first().over("participant_id")
        + pl.col("step").cum_sum().over("participant_id")
    )
    analysis = forecast(ingested(visits), seeds=2)
    for (model,), rows in analysis.predictions.group_by("model"):
        error = ((rows["observed"] - rows["predicted"]) ** 2).mean()
        assert error > 0.98 * rows["observed"].var(ddof=0), model


def test_an_outcome_repeated_on_every_row_is_used_only_if_listed(
    ingested, visits, warehouse, forecast
):
    future = visits.with_columns(final=pl.col("score").last().over("participant_id"))
    leaky, simple = ingested(future), {"models": ["linear"]}
    assert_frame_equal(
        forecast(leaky, **simple).predictions, forecast(warehouse, **simple).predictions
    )
    listed = forecast(leaky, **simple, predictors=["final", "marker"])
    assert listed.results.members("never_changing") == [("never_changing.final", "final")]


def test_a_trait_is_unknown_until_it_is_recorded(ingested):
    rows = [(1, 0, 5, None, 12), (1, 730, 6, 2, None), (2, 0, 5, 0, None), (2, 730, 5, None, 16)]
    table = pl.DataFrame(rows, ["participant_id", "day", "y", "apoe4", "education"], orient="row")
    with prodromal.connect(ingested(table)) as connection:
        anchors = read_anchors(
            connection, describe_release(connection), ForecastStudy(kind="forecast", target="y")
        )
    assert anchors["apoe4"].to_list() == [None, 2, 0, 0]
    assert anchors["education"].to_list() == [12, 12, None, 16]
