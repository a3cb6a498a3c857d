"""Completed data sets for Rubin's rules. They are drawn with the outcome: never predict from them.

A first draw comes from a joint model with the event and the Nelson-Aalen cumulative hazard (White
and Royston 2009). That model knows nothing of the formula, and dilutes skewed predictors, curves
and interactions. So each draw is then repeated under the Cox model's own likelihood, which makes
the two models compatible (Bartlett and others 2015).
"""

from collections.abc import Sequence

import numpy as np

from prodromal.models.inputs.coding import Coding, learn_coding
from prodromal.models.inputs.columns import Columns, Table, any_gap, take
from prodromal.models.inputs.formula import Formula
from prodromal.models.inputs.imputation import MAX_IMPUTATIONS, Imputer, learn_imputer
from prodromal.models.inputs.scaling import learn_scaling, standardise
from prodromal.models.survival.cox_solver import join_strata, linear_predictor, solve_path
from prodromal.models.survival.design import Design
from prodromal.models.survival.folds import stratify
from prodromal.models.survival.incidence import cumulative_baseline, hazard_ratios
from prodromal.models.survival.sample import Sample, read_sample
from prodromal.stats import NotEstimableError
from prodromal.stats.inputs import Column, Floats, Integers, whole_number

ROUNDS = 6
CANDIDATES = 12
# Too small to shrink an estimate, but it keeps one finite in a resample that separates.
RIDGE = np.array([1e-4])
TOLERANCE = 1e-3


def impute(
    data: Table,
    formula: str,
    time: Column,
    event: Column,
    *,
    strata: Sequence[str] = (),
    imputations: int = 20,
    seed: int = 0,
) -> list[Columns]:
    """Copies of the columns of a Cox model's `formula` and `strata`, the formula's gaps filled.

    Each copy's models are fitted to a bootstrap sample, which carries their uncertainty.
    """
    count = whole_number("imputations", imputations, minimum=2, maximum=MAX_IMPUTATIONS)
    random = np.random.default_rng(whole_number("seed", seed, minimum=0))
    sample = read_sample(data, time, event, Design(formula=formula, strata=strata))
    coding = learn_coding(formula, sample.columns)
    return [_draw(sample, coding, random) for _ in range(count)]


def _draw(sample: Sample, coding: Coding, random: np.random.Generator) -> Columns:
    rows, formula = len(sample.time), Formula(coding.formula)
    recorded = {name: sample.columns[name] for name in formula.variables}
    lacking = np.flatnonzero(any_gap(recorded, formula.variables))
    if not len(lacking):
        return sample.columns
    strata = np.zeros(rows, np.int64) if sample.strata is None else sample.strata
    recorded["(stratum)"], categories = (
        strata.astype(np.float64),
        [*formula.categories, "(stratum)"],
    )
    resample = random.integers(rows, size=rows)

    def draw(imputer: Imputer, columns: Columns, copies: int) -> Columns:
        size = copies, len(columns["(stratum)"]), len(imputer.margins)
        return imputer.complete(columns, random.uniform(1e-12, 1, size))

    hazard = cumulative_baseline(sample.time, sample.event, np.zeros(rows), sample.time)
    outcome = {"(event)": sample.event.astype(np.float64), "(cumulative hazard)": hazard}
    joint = learn_imputer(take(recorded | outcome, resample), categories, linear=outcome)
    if absent := [name for name in recorded if name not in joint.margins]:
        raise NotEstimableError(f"Too few people have {absent[0]} for it to be imputed.")
    filled = {k: v for k, v in draw(joint, recorded | outcome, 1).items() if k in recorded}

    for _ in range(ROUNDS):
        fresh = draw(
            learn_imputer(take(filled, resample), categories), take(recorded, lacking), CANDIDATES
        )
        # With the current value among the candidates, choosing by likelihood is a Gibbs step.
        pool = {name: np.append(filled[name], fresh[name]) for name in filled}
        added = rows + np.arange(CANDIDATES * len(lacking)).reshape(CANDIDATES, -1)
        places = np.vstack((lacking, added))
        risk, baseline = _fit(sample, strata, coding.block(pool).x, resample)
        log_likelihood = sample.event[lacking] * risk[places]
        log_likelihood -= baseline[lacking] * hazard_ratios(risk[places])
        winner = (log_likelihood + random.gumbel(size=places.shape)).argmax(axis=0)
        chosen = np.arange(rows)
        chosen[lacking] = places[winner, np.arange(len(lacking))]
        filled = take(pool, chosen)
    return sample.columns | {name: filled[name] for name in formula.variables}


def _fit(
    sample: Sample, strata: Integers, raw: Floats, resample: Integers
) -> tuple[Floats, Floats]:
    """From a fit to `resample`: each row of `raw`'s risk, and each person's baseline hazard."""
    time, event = sample.time[resample], sample.event[resample]
    scaling = learn_scaling(raw.take(resample, axis=1), np.ones((1, len(time)), np.bool_))[0]
    sets = join_strata(stratify(time, event, strata[resample]))
    path = solve_path(standardise(raw, scaling, resample[sets.rows]), sets, RIDGE, 0.0, TOLERANCE)
    risk = linear_predictor(standardise(raw, scaling, np.arange(raw.shape[1])), path)[0]
    baseline = np.zeros(len(time))
    for stratum in np.unique(strata[resample]):
        own, people = strata[resample] == stratum, strata == stratum
        fitted = time[own], event[own], risk[resample[own]]
        baseline[people] = cumulative_baseline(*fitted, sample.time[people])
    return risk, baseline
