import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import inspection

from prodromal.models.items import importance
from prodromal.models.items import validation as item_validation
from prodromal.models.items.classifiers import (
    fit_logistic,
    fit_tree,
    on_observed_scores,
    scorer,
    smote,
    unused_columns,
)
from prodromal.models.items.importance import permutation_importance, shuffles
from prodromal.models.items.short_form import choose_short_form, sums
from prodromal.models.items.validation import Assessments, Recipe, Round, run_round

RECIPE = Recipe(domains=[[0, 1], [2, 3, 4, 5]], permutations=5)


def cohort(seed, people=300):
    """Four visits each. Items 0 and 1 measure the same thing, and only they bear on the outcome."""
    random = np.random.default_rng(seed)
    member = np.repeat(np.arange(people), 4)
    level = random.normal(size=(people, 6))[member] + random.normal(0, 0.5, (len(member), 6))
    outcome = level[:, 0] + random.normal(size=len(member)) > 2
    level[:, :2] = level[:, :1] + random.normal(0, 0.4, (len(member), 2))
    names = [f"p{person}" for person in range(people)]
    return Assessments(np.round(3 + 1.5 * level).clip(0, 8), outcome, names, member)


@pytest.mark.parametrize("fit", [fit_logistic, lambda X, y: fit_tree(X, y, 4, 0)])
def test_importance_is_scikit_learns_for_the_same_seed(fit, monkeypatch):
    model, (X, outcome, *_) = fit(*cohort(0)[:2]), cohort(1, 100)
    expected = inspection.permutation_importance(
        model, X, outcome, scoring="roc_auc", n_repeats=5, random_state=7
    ).importances
    monkeypatch.setattr(importance, "_BATCH_VALUES", 2 * X.size)
    columns, orders = [[column] for column in range(6)], shuffles(len(X), 5, 7)
    found = permutation_importance(scorer(model), X, outcome, columns, orders)
    assert_allclose(found, expected, atol=1e-12)


@pytest.mark.parametrize("depth", [1, 3, None])
def test_a_trees_scores_are_scikit_learns_and_columns_it_never_reads_need_no_shuffle(depth):
    (X, outcome, *_), new = cohort(0), cohort(1)
    model, rows = fit_tree(X / 3, outcome, depth, 0), new.X / 3
    # Half of these lie on a threshold, where the precision of the comparison decides.
    rows[::2] += 1 / 6
    assert_array_equal(scorer(model)(rows), model.predict_proba(rows)[:, 1])
    given = (scorer(model), rows, new.outcome, [[0], [5], [0, 5], [0]], shuffles(len(X), 2, 0))
    unused = unused_columns(model)
    assert unused == set(np.flatnonzero(model.feature_importances_ == 0))
    assert_array_equal(permutation_importance(*given, unused), permutation_importance(*given))


def test_a_group_is_shuffled_as_one_by_hand():
    X, outcome = np.array([[0.0, 0], [1, 1], [2, 2], [3, 3]]), np.array([0, 0, 1, 1], bool)
    backwards = np.array([[3, 2, 1, 0]])
    lost = permutation_importance(lambda x: x.sum(axis=1), X, outcome, [[0], [0, 1]], backwards)
    assert lost.tolist() == [[0.5], [1]]


def test_smote_balances_and_its_rows_move_to_scores_that_exist():
    X, outcome, *_ = cohort(0)
    rows, labels = smote(X, outcome, 5, 0)
    assert labels.mean() == 0.5
    assert_array_equal(rows[: len(X)], X)
    assert_array_equal(on_observed_scores(rows, X), np.ceil(rows - 0.5))
    for cases, total in ((3, 34), (1, 20)):
        assert len(smote(X[:20], np.arange(20) < cases, 5, 0)[0]) == total


def test_the_short_form_by_hand():
    # Items 0 and 1 each catch half the cases (AUC 0.75), and together all. Item 2 adds nothing.
    X = np.tile([[1.0, 0, 0], [0, 1, 0], [0, 0, 0], [0, 0, 0]], (50, 1))
    outcome = X.sum(axis=1) > 0
    assert choose_short_form(X, outcome, 0.02) == ((0, 1), 1)
    assert choose_short_form(-X, outcome, 0.02) == ((0, 1), -1)
    # One item loses 0.25, with a standard error of 0.025.
    assert choose_short_form(X, outcome, 0.27).items == (0, 1)
    assert choose_short_form(X, outcome, 0.28).items == (0,)


def test_equal_sums_of_fractional_scores_tie():
    first, second = sums(np.array([[0.1, 0.2], [0.3, 0]]), [[0, 1]])[0]
    assert first == second


def test_correlated_items_show_their_worth_as_a_domain_and_one_is_filtered():
    measures = run_round(Round(cohort(0), RECIPE, "split", 0)).measures
    alone, together = measures["importance.logistic"], measures["domain_importance.logistic"]
    assert together[0] > 1.3 * (alone[0] + alone[1])
    assert abs(together[1]) < 0.02
    assert measures["selected.filter"][:2].sum() == pytest.approx(1)
    assert (measures["selected.filter"][2:] == 1).all()


def test_a_held_out_score_depends_on_nobody_else_in_its_fold():
    data = cohort(0)
    _, fold, before = run_round(Round(data, RECIPE, "split", 0))
    assert (fold.reshape(-1, 4).std(axis=1) == 0).all()
    watched = np.isin(data.member, np.unique(data.member[fold == 0])[:10])
    others, random = (fold == 0) & ~watched, np.random.default_rng(1)
    X, outcome = data.X.copy(), data.outcome.copy()
    # Enough to change the scaling, the filter and the short form, if any of them could see it.
    outcome[fold == 0] = random.random((fold == 0).sum()) < 0.5
    X[others] = random.normal(0, 100, (others.sum(), 6))
    X[others, 4] = X[others, 5] = 1000 * outcome[others]
    after = run_round(Round(data._replace(X=X, outcome=outcome), RECIPE, "split", 0)).scores
    assert len(before) == 6
    for model in before:
        assert_array_equal(after[model][watched], before[model][watched], model)


def test_only_real_rows_are_scored_and_a_half_sample_splits_nobody(monkeypatch):
    data, seen, hold_out = cohort(0), [], item_validation._hold_out
    data.X[:, 5] = data.member

    def watch(X, outcome, held_out, *rest):
        seen.append(({*X[:, 5]}, held_out[:, 5]))
        return hold_out(X, outcome, held_out, *rest)

    monkeypatch.setattr(item_validation, "_hold_out", watch)
    run_round(Round(data, RECIPE, "half", 0))
    assert all(not training & {*held_out} for training, held_out in seen)
    people, visits = np.unique(np.concatenate([rows for _, rows in seen]), return_counts=True)
    assert {*visits} == {4}
    assert len(people) == pytest.approx(150, abs=1)


def test_shuffled_labels_stay_at_chance_except_under_the_papers_protocol():
    areas = {"split": [], "paper": []}
    for seed in range(6):
        data = cohort(seed)
        data = data._replace(outcome=np.random.default_rng(seed).permutation(data.outcome))
        for protocol, found in areas.items():
            found.append(run_round(Round(data, RECIPE, protocol, 0)).measures)

    def mean(protocol, model):
        return np.mean([measures[f"auc.{model}"] for measures in areas[protocol]])

    for model in ("logistic", "tree", "unpruned_tree", "filtered", "short_form"):
        assert mean("split", model) == pytest.approx(0.5, abs=0.035), model
    assert mean("paper", "logistic") > 0.535
    assert mean("paper", "tree") > 0.65
    assert mean("paper", "unpruned_tree") > 0.8
