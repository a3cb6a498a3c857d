"""Checks on the fitted models: other splits, proportional hazards and risk groups.

Curves are kept on a grid and residuals as group means, so that no point stands for one person.
"""

import numpy as np

from prodromal.models import schoenfeld_test
from prodromal.pipelines.studies.results import SMALLEST_GROUP, Results
from prodromal.pipelines.studies.survival.cohort import DAYS_PER_YEAR
from prodromal.pipelines.studies.survival.effects import describes_enough, thirds
from prodromal.pipelines.studies.survival.fitting import Fitter, record_splits
from prodromal.pipelines.studies.survival.recipe import distinct
from prodromal.pipelines.studies.survival.settings import sides
from prodromal.pipelines.studies.survival.words import RISK_GROUPS, STEPS_PER_TICK
from prodromal.stats import NotEstimableError, kaplan_meier, log_rank

MAX_RESIDUAL_GROUPS = 8
MAX_TICKS = 8
TICK_YEARS = (0.25, 0.5, 1, 2, 3, 5, 10, 20)


def stability(results: Results, fitter: Fitter) -> None:
    """Each contrast again, on other random splits into folds."""
    study, cohort = fitter.study, fitter.cohort
    contrasts = [contrast for contrast in study.contrasts if f"harrell.{contrast}" in results]
    models = distinct([name for contrast in contrasts for name in sides(contrast)])
    c = {name: fitter.c_on_other_splits(fitter.model_inputs(name)) for name in models}
    for contrast in contrasts:
        model, reference = sides(contrast)
        key, gains = results.label("stability", contrast, contrast), c[model] - c[reference]
        record_splits(results, key, gains, cohort.size)
        results.add(f"{key}.positive", int((gains > 0).sum()), **cohort.size)
        results.add(f"{key}.splits", len(gains), **cohort.size)
        for repeat, gain in enumerate(gains, start=1):
            results.add(results.label(f"{key}.split", repeat, ""), gain, **cohort.size)


def proportional_hazards(results: Results, fitter: Fitter, model: str) -> None:
    size = fitter.cohort.size
    inputs = fitter.model_inputs(model)
    read = inputs.design.read(inputs.data)
    x, names, _ = inputs.design.block(read, inputs.design.learn(read))
    columns = dict(zip(names, x, strict=True))
    test = schoenfeld_test(*inputs, fitter.study.schoenfeld.penalty)
    results.add(f"schoenfeld.{model}.global.chi2", test.global_chi2, **size)
    results.add(f"schoenfeld.{model}.global.p", test.global_p_value, **size)
    groups = min(MAX_RESIDUAL_GROUPS, size["events"] // SMALLEST_GROUP)
    for j, term in enumerate(test.terms):
        key = results.label(f"schoenfeld.{model}.term", term, term)
        results.add(f"{key}.chi2", test.chi2[j], **size)
        results.add(f"{key}.p", test.p_values[j], **size)
        # The residuals of a term that sets only a few people apart would trace those people.
        if groups < 2 or not describes_enough(columns[term][~np.isnan(columns[term])]):
            continue
        results.add(f"{key}.mean_residual", test.scaled[:, j].mean(), **size)
        for position, residuals in enumerate(np.array_split(test.scaled[:, j], groups), start=1):
            mean = residuals.mean()
            margin = 1.96 * test.scaled[:, j].std(ddof=1) / np.sqrt(len(residuals))
            group = results.label(f"{key}.residuals", position, "")
            results.add(group, mean, mean - margin, mean + margin, events=len(residuals))


def risk_groups(results: Results, key: str, fitter: Fitter, model: str) -> None:
    """Kaplan-Meier curves for thirds of the held-out risk."""
    cohort = fitter.cohort
    risk = fitter.cross_validate(fitter.model_inputs(model)).risk
    third = thirds(risk)
    if np.bincount(third, minlength=3).min() < SMALLEST_GROUP:
        raise NotEstimableError(
            f"The predicted risks do not divide into three groups of {SMALLEST_GROUP} or more."
        )
    test = log_rank(cohort.time, cohort.event, third)
    results.add(f"{key}.log_rank.chi2", test.chi2, **cohort.size)
    results.add(f"{key}.log_rank.p", test.p_value, **cohort.size)

    groups = [cohort.subset(third == k) for k in range(3)]
    horizon = max(np.sort(group.time)[-SMALLEST_GROUP] for group in groups) / DAYS_PER_YEAR
    tick = next((t for t in TICK_YEARS if horizon / t <= MAX_TICKS), TICK_YEARS[-1])
    step = tick / STEPS_PER_TICK
    years = step * np.arange(int(horizon / step) + 1)
    for name, group in zip(RISK_GROUPS, groups, strict=True):
        results.add(f"{key}.{name}.events", group.size["events"], **group.size)
        curve = kaplan_meier(group.time, group.event)
        at_risk = curve.number_at_risk(years * DAYS_PER_YEAR)
        steps = np.searchsorted(curve.time, years * DAYS_PER_YEAR, side="right")
        points = np.vstack(([1, 1, 1], np.column_stack((curve.survival, curve.low, curve.high))))
        for year, point, people in zip(years, points[steps], at_risk, strict=True):
            if people >= SMALLEST_GROUP and np.isfinite(point).all():
                at = results.label(f"{key}.{name}.event_free", f"year_{year:g}", f"{year:g}")
                results.add(at, *point, n=int(people))
