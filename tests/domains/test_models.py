import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import ttest_ind_from_stats
from sklearn.linear_model import Ridge

from prodromal.models.domains import baselines
from prodromal.models.domains.answers import BANDS, Answers, Sample, Vocabulary
from prodromal.pipelines.studies.domains.judging import refit_sd, welch_p
from prodromal.pipelines.studies.domains.members import fit_member, predict_member

NAN = np.nan


def answers(values, states, categorical):
    values, states = np.array(values, float).T, np.array(states, np.int8).T
    return Answers(values, states, np.array(categorical), np.zeros(len(categorical), np.int64))


def test_a_vocabulary_worked_by_hand():
    codes = [1, 1, 1, 5, 5, 5, 7, NAN, NAN, NAN]
    numbers = [10, 10, 10, 10, 20, 20, 20, 20, NAN, NAN]
    states = [[0] * 7 + [2] * 3, [0] * 8 + [1] * 2]
    vocabulary = Vocabulary.learn(answers([codes, numbers], states, [True, False]))

    # Code 7 and the number's gap are too rare to have entries.
    assert vocabulary.variable.tolist() == [0, 0, 0, 1, 1]
    assert vocabulary.state.tolist() == [0, 0, 2, 0, 0]
    assert_allclose(vocabulary.rank, [-0.5, 0.5, 0, -0.5, 0.5])
    assert_allclose(vocabulary.share, [0.3, 0.3, 0.3, 0.4, 0.4])
    new = [[5, 3, 0, NAN, NAN], [-4, 19, 20, 99, NAN]]
    entries = vocabulary.encode(answers(new, [[0, 0, 0, 2, 3], [0, 0, 0, 0, 1]], [True, False]))
    assert entries.T.tolist() == [[1, 5, 5, 2, 5], [3, 3, 4, 4, 5]]


def test_many_numbers_fall_into_bands_of_equal_size():
    given = answers([np.arange(10 * BANDS) ** 2], [[0] * 10 * BANDS], [False])
    assert_array_equal(Vocabulary.learn(given).encode(given)[:, 0], np.arange(10 * BANDS) // 10)


def test_ridge_is_scikit_learns_on_the_people_who_have_each_score(invent, monkeypatch):
    monkeypatch.setattr(baselines, "PENALTIES", (7,))
    given, scores = invent(200, seed=0)
    vocabulary = Vocabulary.learn(given)
    sample = Sample(vocabulary.encode(given), scores)
    model = baselines.fit_ridge(vocabulary, sample, sample)

    x = baselines._design(baselines._ridge_terms(vocabulary, sample.entries), sample.entries)
    predicted = baselines.predict_ridge(vocabulary, model, sample.entries)
    for ours, y in zip(predicted.T, scores.T, strict=True):
        assert_allclose(ours, Ridge(7).fit(x[~np.isnan(y)], y[~np.isnan(y)]).predict(x), atol=1e-9)


@pytest.mark.parametrize("model", ["ridge", "boosting", "missingness"])
def test_baselines_learn_from_answers_and_the_missingness_model_cannot(invent, model):
    (given, scores), (new, truth) = invent(500, seed=1), invent(500, seed=2)
    member = fit_member(model, given, scores, np.arange(500) % 5 == 0, None, seed=0)
    error = np.std(predict_member(model, member, new)[:, 0] - truth[:, 0]) / np.std(truth[:, 0])
    assert error > 0.97 if model == "missingness" else error < 0.55


@pytest.mark.parametrize("model", ["ridge", "boosting", "missingness"])
def test_a_domain_in_which_everyone_agrees_gives_the_mean(model):
    given, scores = answers([[1] * 60], [[0] * 60], [True]), np.arange(60.0)[:, None] % 2
    member = fit_member(model, given, scores, np.arange(60) < 20, None, seed=0)
    assert_allclose(predict_member(model, member, given), 0.5)


def test_the_spread_of_refits_worked_by_hand():
    # The folds' squared errors are 1 or 9, and 4 both times: a variance of 32, over 2 people.
    misses = np.array([[1.0, 2.0], [3.0, -2.0]])
    assert refit_sd(misses, np.array([0, 1])) == pytest.approx(32**0.5 / 2 / (2 * 4.5**0.5))


def test_the_luck_of_a_few_refits_is_allowed_for_as_in_welchs_test():
    # A sample so large that its variance is known, against one of five.
    expected = ttest_ind_from_stats(3.0, 1e4, 10**8, 0.0, 10**0.5, 5, equal_var=False).pvalue
    assert welch_p(3.0, sampling=1.0, luck=2.0, freedom=4) == pytest.approx(expected)
    assert welch_p(1.959964, sampling=1.0, luck=0.0, freedom=4) == pytest.approx(0.05)
    assert welch_p(0.0, sampling=0.0, luck=0.0, freedom=4) == 1
