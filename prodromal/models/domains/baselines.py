"""Ridge regression and gradient boosting on a survey's answers, each tuned on validation rows.

Each score is fitted to the people who have it. A fitted model is JSON values and arrays.
"""

from functools import cache
from typing import Any

import numpy as np
from scipy import linalg, sparse

from prodromal.models.domains.answers import ANSWERED, Sample, Vocabulary
from prodromal.models.trees import boost_trees, predict_trees
from prodromal.stats.inputs import Floats, Integers

# The last penalty leaves little but the mean, which is right for answers that say nothing.
PENALTIES = (1, 10, 30, 60, 120, 240, 480, 1000, 3000, 10_000, 1_000_000)
MOST_TREES, PATIENCE, LEARNING_RATE = 1000, 25, 0.08
# Trees see a gap as a rank below every answer's.
_GAP = -2.0


def fit_ridge(vocabulary: Vocabulary, training: Sample, validation: Sample) -> dict[str, Any]:
    """Ridge on ranks, squared ranks, and indicators of codes and gaps, as an effect per entry."""
    terms = _ridge_terms(vocabulary, training.entries)
    x, held = (_design(terms, sample.entries) for sample in (training, validation))
    centre = x.mean(axis=0)
    x, held = x - centre, held - centre
    products = x.T @ x
    fits = [
        _tuned_ridge(x, products, y, held, held_y)
        for y, held_y in zip(training.scores.T, validation.scores.T, strict=True)
    ]
    slopes, intercepts = (np.array(part) for part in zip(*fits, strict=True))
    return {"effects": terms @ slopes.T, "intercepts": intercepts - slopes @ centre}


def predict_ridge(vocabulary: Vocabulary, model: dict[str, Any], entries: Integers) -> Floats:
    chosen = _indicators(entries, vocabulary.unseen + 1)
    predicted: Floats = chosen @ model["effects"] + model["intercepts"]
    return predicted


def _tuned_ridge(
    x: Floats, products: Floats, y: Floats, held: Floats, held_y: Floats
) -> tuple[Floats, float]:
    """Slopes and intercept at the penalty that does best on the held rows."""
    known = ~np.isnan(y)
    centre, level = known @ x / known.sum(), y[known].mean()
    # The scores share one cross-product, from which each takes out the few people who lack it.
    out = np.vstack((x[~known], np.sqrt(known.sum()) * centre))
    own = products - out.T @ out
    target, diagonal = np.where(known, y - level, 0) @ x, np.diag(own).copy()

    @cache
    def fit(step: int) -> tuple[float, Floats, float]:
        np.fill_diagonal(own, diagonal + PENALTIES[step])
        factor = linalg.cho_factor(own.T, lower=True, check_finite=False)
        slopes = linalg.cho_solve(factor, target, check_finite=False)
        intercept = level - slopes @ centre
        return np.nanmean((held @ slopes + intercept - held_y) ** 2), slopes, intercept

    # Walking downhill from the middle takes about four factorisations, not one for each penalty.
    best = len(PENALTIES) // 2
    for way in (1, -1):
        while 0 <= best + way < len(PENALTIES) and fit(best + way)[0] < fit(best)[0]:
            best += way
    return fit(best)[1:]


def _ridge_terms(vocabulary: Vocabulary, entries: Integers) -> Any:
    """What each entry adds to each column of the design."""
    gap, several = vocabulary.state != ANSWERED, vocabulary.levels[vocabulary.variable] > 2
    flagged = np.flatnonzero(vocabulary.coded & (gap | several) & (vocabulary.share >= 0.01))
    # Questions that are skipped together have the same indicator, and one copy is enough.
    patterns = np.packbits(entries.T[vocabulary.variable[flagged]] == flagged[:, None], axis=1)
    distinct = {pattern.tobytes(): entry for pattern, entry in zip(patterns, flagged, strict=True)}
    terms = sparse.hstack(
        (
            _by_variable(vocabulary, vocabulary.rank),
            _by_variable(vocabulary, several * vocabulary.curve / 2),
            _by_entry(vocabulary, np.array(list(distinct.values()), np.int64)) / 2,
        ),
        format="csc",
    )
    used = abs(terms).sum(axis=0) > 0
    # With no term at all, an empty column leaves the intercept to do the work.
    used[0] = True
    return terms[:, used]


def fit_boosting(
    vocabulary: Vocabulary, training: Sample, validation: Sample, seed: int
) -> dict[str, Any]:
    x, held = (_tree_design(vocabulary, sample.entries) for sample in (training, validation))
    pairs = zip(training.scores.T, validation.scores.T, strict=True)
    settings = {
        "n_estimators": MOST_TREES,
        "learning_rate": LEARNING_RATE,
        "max_depth": 3,
        "min_samples_leaf": 15,
        "max_features": min(x.shape[1], max(10, x.shape[1] // 14)),
        "random_state": seed,
    }
    return {"trees": [boost_trees(x, y, held, held_y, PATIENCE, **settings) for y, held_y in pairs]}


def predict_boosting(vocabulary: Vocabulary, model: dict[str, Any], entries: Integers) -> Floats:
    x = _tree_design(vocabulary, entries)
    return np.column_stack([predict_trees(trees, x) for trees in model["trees"]])


def _tree_design(vocabulary: Vocabulary, entries: Integers) -> Floats:
    """Ranks, and indicators of the common codes of variables whose codes may have no order."""
    answered, several = vocabulary.state == ANSWERED, vocabulary.levels[vocabulary.variable] > 2
    flagged = np.flatnonzero(vocabulary.coded & answered & several & (vocabulary.share >= 0.05))
    ranks = _by_variable(vocabulary, np.where(answered, vocabulary.rank, _GAP))
    return _design(sparse.hstack((ranks, _by_entry(vocabulary, flagged))), entries)


def _by_variable(vocabulary: Vocabulary, values: Floats) -> Any:
    """A column for each variable, holding its entries' values. An unseen answer adds nothing."""
    places = (np.arange(vocabulary.unseen), vocabulary.variable)
    return sparse.csc_array((values, places), (vocabulary.unseen + 1, len(vocabulary.domains)))


def _by_entry(vocabulary: Vocabulary, flagged: Integers) -> Any:
    return sparse.eye_array(vocabulary.unseen + 1, format="csc")[:, flagged]


def _indicators(entries: Integers, width: int) -> Any:
    starts = entries.shape[1] * np.arange(len(entries) + 1)
    return sparse.csr_array((np.ones(entries.size), entries.ravel(), starts), (len(entries), width))


def _design(terms: Any, entries: Integers) -> Floats:
    design: Floats = (_indicators(entries, terms.shape[0]) @ terms).toarray()
    return design
