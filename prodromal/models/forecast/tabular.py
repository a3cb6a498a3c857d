"""The forecasts that read a table: the latest values, or summaries of each history.

A fitted model is a dictionary of plain numbers and arrays, which `predict_table` applies.
"""

from typing import Any

import numpy as np

from prodromal.models.forecast.histories import SUMMARIES, Histories
from prodromal.models.inputs.scaling import learn_scaling, standardise
from prodromal.models.mixed.intercept_solver import group_sums, select_by_bic, solve
from prodromal.models.mixed.trajectory import mixed_model
from prodromal.models.trees import boost_trees, pack_trees, predict_trees
from prodromal.stats import NotEstimableError
from prodromal.stats.inputs import Floats, Integers

Fit = dict[str, Any]

# Ridge penalties, for the mean squared error of standardised columns.
PENALTIES = np.logspace(-4, 2, 13)
# A value counts as at most this many SD beyond those of training, so that a slip does bounded harm.
EXTRAPOLATION = 1.0
BOOSTING: dict[str, Any] = {
    "n_estimators": 400,
    "learning_rate": 0.025,
    "max_depth": 4,
    "min_samples_leaf": 10,
    "subsample": 0.5,
    "max_features": "sqrt",
}


def learn_coding(raw: Floats) -> Fit:
    """Medians to impute, scales, limits, and the columns that need an indicator of a gap."""
    columns = np.ascontiguousarray(raw.T)
    missing = np.isnan(raw).mean(axis=0)
    scaling = learn_scaling(columns, np.ones((1, len(raw)), np.bool_))[0]
    x = standardise(columns, scaling, np.arange(len(raw)))
    # A column that never varied is unknown to the model, whatever it holds later.
    margin = np.where(np.ptp(x, axis=1) > 0, EXTRAPOLATION, 0)
    return {
        "scaling": scaling,
        "limits": np.array([x.min(axis=1) - margin, x.max(axis=1) + margin]),
        "indicators": np.flatnonzero((missing > 0) & (missing < 1)),
    }


def encode(coding: Fit, raw: Floats) -> Floats:
    """The imputed, standardised columns, then the indicators."""
    x = standardise(np.ascontiguousarray(raw.T), coding["scaling"], np.arange(len(raw))).T
    return np.hstack((x.clip(*coding["limits"]), np.isnan(raw[:, coding["indicators"]])))


def predict_table(fit: Fit, histories: Histories) -> Floats:
    x = encode(fit["coding"], histories.table(*fit["summaries"]))
    if "trees" in fit:
        return predict_trees(fit["trees"], x)
    predicted: Floats = x @ fit["coefficients"] + fit["intercept"]
    return predicted


def _prepare(histories: Histories, *summaries: str) -> tuple[Fit, Floats]:
    raw = histories.table(*summaries)
    coding = learn_coding(raw)
    return {"summaries": list(summaries), "coding": coding}, encode(coding, raw)


def no_change(histories: Histories) -> Fit:
    fit, x = _prepare(histories)
    return fit | {"intercept": 0.0, "coefficients": np.zeros(x.shape[1])}


def ridge(histories: Histories, change: Floats, person: Integers, *summaries: str) -> Fit:
    """Ridge regression, with the penalty that does best when each fifth of people is left out."""
    fit, x = _prepare(histories, *summaries)
    fold, errors = np.unique_inverse(person).inverse_indices % 5, np.zeros(len(PENALTIES))
    for held_out in (fold == k for k in np.unique(fold)):
        intercepts, path = _ridge_path(x[~held_out], change[~held_out])
        errors += ((x[held_out] @ path + intercepts - change[held_out, None]) ** 2).sum(axis=0)
    (intercepts, path), best = _ridge_path(x, change), errors.argmin()
    return fit | {
        "intercept": float(intercepts[best]),
        "coefficients": path[:, best].copy(),
        "penalty": float(PENALTIES[best]),
    }


def _ridge_path(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    centred = x - (means := x.mean(axis=0))
    spread, axes = np.linalg.eigh(centred.T @ centred / len(y))
    projected = axes.T @ (centred.T @ y) / len(y)
    path = axes @ (projected[:, None] / (spread[:, None] + PENALTIES))
    return y.mean() - means @ path, path


def mixed(histories: Histories, change: Floats, person: Integers, random_slope: bool) -> Fit:
    """A random intercept for each person, on the latest values that BIC chooses.

    With `random_slope`, the chosen columns are refitted with a slope in time for each person too.
    """
    fit, x = _prepare(histories, "latest")
    sums = group_sums(x, change, np.unique_inverse(person).inverse_indices)
    columns = select_by_bic(sums)
    if (solution := solve(sums, columns)) is None:
        raise NotEstimableError(
            "The mixed model has no maximum likelihood: nobody's change differs between anchors."
        )
    coefficients = np.zeros(x.shape[1])
    intercept, coefficients[columns] = solution.intercept, solution.coefficients
    variances = [solution.ratio * solution.residual_variance, solution.residual_variance]
    if random_slope:
        terms = {f"x{column}": x[:, column] for column in columns}
        table = {"change": change, "person": person, "time": histories.summary("years_known")[:, 0]}
        formula = f"change ~ {' + '.join(terms) or 'time'}"
        sloped = mixed_model(table | terms, formula, time="time", participant="person")
        if terms:
            intercept, coefficients[columns] = sloped.coefficients[0], sloped.coefficients[1:]
        variances = [sloped.random[0, 0], sloped.residual_sd**2]
    return fit | {
        "intercept": float(intercept),
        "coefficients": coefficients,
        "group_variance": float(variances[0]),
        "residual_variance": float(variances[1]),
    }


def boosting(
    histories: Histories, change: Floats, validation: tuple[Histories, Floats], seed: int
) -> Fit:
    """Gradient-boosted trees, cut back to the number that does best on the validation people."""
    fit, x = _prepare(histories, *SUMMARIES)
    held = encode(fit["coding"], validation[0].table(*SUMMARIES))
    return fit | {
        "trees": boost_trees(x, change, held, validation[1], **BOOSTING, random_state=seed)
    }


def forest(histories: Histories, change: Floats, seed: int) -> Fit:
    """Extremely randomised trees, whose errors differ enough from boosting's to blend well."""
    from sklearn.ensemble import ExtraTreesRegressor

    fit, x = _prepare(histories, *SUMMARIES)
    model = ExtraTreesRegressor(
        60, min_samples_leaf=5, max_features=0.33, max_leaf_nodes=1024, random_state=seed
    )
    # A quarter quicker on a large table than in the column order that `encode` gives.
    model.fit(np.ascontiguousarray(x, np.float32), change)
    return fit | {"trees": pack_trees(model, 1 / len(model))}
