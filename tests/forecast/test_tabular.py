import numpy as np
import pytest
from sklearn.linear_model import Ridge

from prodromal.models import RandomIntercept
from prodromal.models.forecast import fitting, tabular
from prodromal.models.forecast.finishing import finished, learn_finish
from prodromal.models.forecast.histories import SUMMARIES, Histories


def histories(*tokens, anchors=1):
    columns = (np.array(column) for column in zip(*tokens, strict=True))
    return Histories.from_tokens(np.zeros((anchors, 0)), *columns, 3)


def test_summaries_by_hand():
    found = histories((0, 0, 2.0, 1.0), (0, 1, 1.5, 7.0), (0, 0, 0.0, 4.0), (0, 0, 1.0, 7.0))
    # The times' sum of squares is 2, damped to 2.25, and their products with the values sum to 3.
    expected = [4, 0, 1, 7, 4, 3 / 2.25, -3, 0, 3, 3, 3, 2]
    assert dict(zip(SUMMARIES, found.summaries[0, 0], strict=True)) == pytest.approx(
        dict(zip(SUMMARIES, expected, strict=True))
    )
    np.testing.assert_array_equal(found.summary("slope")[0, 1:], [np.nan, np.nan])
    np.testing.assert_array_equal(found.summary("count")[0], [3, 1, 0])


def test_a_token_from_after_the_anchor_is_refused():
    with pytest.raises(ValueError, match="dated after its anchor"):
        histories((0, 0, -0.01, 1.0))


def test_ridge_is_scikit_learns_and_the_mixed_model_is_the_public_one(sample):
    fit = tabular.ridge(*sample[:3], "latest")
    x = tabular.encode(fit["coding"], sample.histories.table("latest"))
    theirs = Ridge(fit["penalty"] * len(x)).fit(x, sample.change)
    assert tabular.predict_table(fit, sample.histories) == pytest.approx(theirs.predict(x))
    public = RandomIntercept(select="bic").fit(x, sample.change, sample.person)
    ours = tabular.predict_table(tabular.mixed(*sample[:3], False), sample.histories)
    assert ours == pytest.approx(public.predict(x))


@pytest.mark.parametrize("model", ["linear", "lmm", "summary_ridge", "forest"])
def test_an_out_of_fold_prediction_ignores_its_folds_outcomes(sample, model):
    held_out = sample.fold == 0
    changed = sample._replace(change=np.where(held_out, 100, sample.change))
    before, after = (fitting.cross_fit(model, s, fitting.Options()) for s in (sample, changed))
    assert (before.out_of_fold == after.out_of_fold)[held_out].all()
    assert (before.out_of_fold != after.out_of_fold)[~held_out].all()


def test_nobody_is_forecast_past_the_end_of_a_scale():
    start = np.random.default_rng(0).integers(20, 31, 200).astype(float)
    change = np.minimum(np.random.default_rng(1).normal(0, 2, 200), 30 - start)
    known = histories(*((i, 0, 0.0, value) for i, value in enumerate(start)), anchors=200)
    sample = fitting.Sample(known, change, np.arange(200), np.arange(200) % 2)
    finish = learn_finish({"linear": np.full(200, 0.5)}, sample, [], 0.9, 0)
    assert finish["ends"] == [None, 30]
    forecast = finished(finish, "linear", {"linear": np.full(3, 0.5)}, np.array([10, 30, 31.0]))
    assert forecast.predicted.tolist() == [0.5, 0, 0]
    assert forecast.high[1] == 0
    assert forecast.low[0] < -2


def test_a_wild_value_counts_as_just_beyond_the_training_range():
    coding = tabular.learn_coding(np.array([[-1.0, 5], [1, 5]]))
    assert tabular.encode(coding, np.array([[999.0, 999], [1.5, 0]])).tolist() == [[2, 0], [1.5, 0]]
