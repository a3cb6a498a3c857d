"""The observation-process audit of one block of predictors, recorded under `audit.<name>`."""

from dataclasses import replace

import numpy as np
from scipy.special import chdtrc

from prodromal import models
from prodromal.models.inputs.columns import Columns, gaps
from prodromal.pipelines.studies.results import SMALLEST_GROUP, Results
from prodromal.pipelines.studies.survival import describe
from prodromal.pipelines.studies.survival.cohort import Cohort
from prodromal.pipelines.studies.survival.cohort_settings import CohortRules
from prodromal.pipelines.studies.survival.fitting import (
    Fitter,
    Inputs,
    record_splits,
    record_undefined,
)
from prodromal.pipelines.studies.survival.recipe import Recipe
from prodromal.pipelines.studies.survival.selection import Cohorts
from prodromal.pipelines.studies.survival.settings import Audit, sides
from prodromal.pipelines.studies.survival.words import GAINS
from prodromal.stats import NotEstimableError, compare_c
from prodromal.stats.inputs import Flags

HISTOGRAM_BINS = 30


def audit(results: Results, name: str, fitter: Fitter, cohorts: Cohorts) -> None:
    study, cohort = fitter.study, fitter.cohort
    key, settings = f"audit.{name}", study.audit[name]
    title = f"Audit of {settings.label or name}"
    with results.attempt(key, title):
        found = _decompose(results, key, fitter, settings)
        for part, reason in found.skipped.items():
            results.skip(f"{key}.{part}", f"{title}: {GAINS.get(part, part + ' test')}", reason)
        if found.permutation:
            _record_permutation(results, f"{key}.permutation", found.permutation, cohort)
        if study.validation.repeats and "availability" not in found.skipped:
            _availability_on_other_splits(results, key, fitter, settings, found.measured)
    if key in results.skipped:
        return

    measured = found.measured
    with results.attempt(f"{key}.people", f"{title}: characteristics by availability"):
        describe.describe_by_availability(
            results, f"{key}.people", cohort, settings.predictors, study.described
        )
    for column in ("era", "site"):
        with results.attempt(f"{key}.{column}", f"{title}: availability by {column}"):
            _by_group(results, f"{key}.{column}", cohort, column, measured)
    with results.attempt(f"{key}.follow_up", f"{title}: availability and length of follow-up"):
        _by_follow_up(results, f"{key}.follow_up", fitter, measured)
    for days in sorted({*settings.windows} - {results["cohort.window_days"].estimate}):
        window = f"{key}.window_{days}"
        with results.attempt(window, f"{title}: window of ±{days} days"):
            other = fitter.on(cohorts.select(CohortRules(window_days=days)))
            _decompose(results, window, other, settings.model_copy(update={"permutations": 0}))


def _reference(fitter: Fitter, settings: Audit) -> Inputs:
    recipe = fitter.study.recipe(settings.reference).without(settings.predictors)
    return fitter.inputs(replace(recipe, imputations=0))


def _block(fitter: Fitter, settings: Audit) -> Columns:
    """The audited values, on the scale on which the study's contrast adds them, such as a log."""
    study, names = fitter.study, set(settings.predictors)
    contrast = study.contrast_adding(settings)
    terms = study.recipe(sides(contrast)[0]).terms if contrast else ()
    own = Recipe(tuple(term for term in terms if names.issuperset(term.variables)))
    if own.is_plain or set(own.predictors) != names:
        return fitter.inputs(Recipe(indicators=False).adding(settings.predictors)).data
    data = fitter.cohort.columns(own.predictors)
    block: Columns = {}
    for term in own.terms:
        matrix = models.design_matrix(term.text, data)
        columns = np.full((len(matrix.names), len(matrix.complete)), np.nan)
        columns[:, matrix.complete] = matrix.x.T
        block |= dict(zip(matrix.names, columns, strict=True))
    return block


def _availability_on_other_splits(
    results: Results, key: str, fitter: Fitter, settings: Audit, measured: Flags
) -> None:
    """The values have the permutation test as a check on a lucky split; availability has this."""
    reference, flag = _reference(fitter, settings), "(unmeasured)"
    informed = reference._replace(
        data=reference.data | {flag: (~measured).astype(float)},
        design=replace(reference.design, values=[*reference.design.values, flag]),
    )
    gains = fitter.c_on_other_splits(informed) - fitter.c_on_other_splits(reference)
    record_splits(results, f"{key}.availability.other_splits", gains, fitter.cohort.size)


def _decompose(results: Results, key: str, fitter: Fitter, settings: Audit) -> models.Audit:
    study, cohort = fitter.study, fitter.cohort
    reference = _reference(fitter, settings)
    cohort.require(settings.predictors)
    block = _block(fitter, settings)
    found = models.audit_block(
        reference.data | block,
        cohort.time,
        cohort.event,
        reference.design,
        list(block),
        fitter.settings(),
        replicates=study.validation.replicates,
        permutations=settings.permutations,
        threads=fitter.threads,
    )
    among_measured = fitter.on(cohort.subset(found.measured))
    try:
        among_measured.require_events()
    except NotEstimableError as reason:
        found = replace(found, skipped={**found.skipped, "among_measured": str(reason)})

    describe.record_share(results, f"{key}.measured", found.measured)
    if not found.measured.all() and any(
        np.array_equal(
            np.any([gaps(reference.data[name]) for name in names], axis=0), ~found.measured
        )
        for names in reference.design.indicators.values()
    ):
        results.add(f"{key}.availability_in_reference", 1)
    results.add(f"{key}.partly_measured", found.partly_measured, **cohort.size)
    for model, estimate in found.c.items():
        if not model.startswith("measured_"):
            results.add_estimate(f"{key}.c.{model}", estimate, **cohort.size)
        elif "among_measured" not in found.skipped:
            results.add_estimate(f"{key}.c.{model}", estimate, **among_measured.cohort.size)
    for gain, estimate in found.gains.items():
        if gain not in found.skipped:
            people = among_measured.cohort if gain == "among_measured" else cohort
            results.add_estimate(f"{key}.{gain}", estimate, **people.size)
            record_undefined(results, f"{key}.{gain}", found.undefined_draws[gain])
    return found


def _record_permutation(
    results: Results, key: str, test: models.PermutationTest, cohort: Cohort
) -> None:
    results.add(f"{key}.p", test.p_value, **cohort.size)
    results.add(f"{key}.statistic", test.statistic, **cohort.size)
    results.add(f"{key}.shuffles", test.permutations)
    counts, edges = np.histogram(test.null, HISTOGRAM_BINS)
    results.add(f"{key}.null.start", edges[0])
    results.add(f"{key}.null.bin_width", edges[1] - edges[0])
    for position, shuffles in enumerate(counts, start=1):
        results.add(results.label(f"{key}.null.bin", position, ""), shuffles)


def _by_group(results: Results, key: str, cohort: Cohort, column: str, measured: Flags) -> None:
    """Pearson's test of whether the share measured differs between groups, with Cramér's V."""
    _require_both(measured)
    cohort.require([column])
    groups = {k: rows for k, rows in cohort.levels(column).items() if rows.sum() >= SMALLEST_GROUP}
    if len(groups) < 2:
        raise NotEstimableError(f"Fewer than two {column}s have {SMALLEST_GROUP} people or more.")
    people = np.array([rows.sum() for rows in groups.values()])
    shares = np.array([measured[rows].mean() for rows in groups.values()])
    overall = np.average(shares, weights=people)
    if overall in (0, 1):
        raise NotEstimableError(f"Availability does not vary among people of known {column}.")
    chi2 = people @ (shares - overall) ** 2 / (overall * (1 - overall))
    total = int(people.sum())
    results.add(f"{key}.groups", len(groups), n=total)
    results.add(f"{key}.p", chdtrc(len(groups) - 1, chi2), n=total)
    results.add(f"{key}.cramers_v", np.sqrt(chi2 / total), n=total)
    results.add(f"{key}.share.median", *np.quantile(shares, [0.5, 0.25, 0.75]), n=total)
    if column == "era":
        for era, rows in groups.items():
            group = results.label(f"{key}.band", era.replace(" ", "_"), era)
            describe.record_share(results, group, measured[rows])
            describe.describe_people(results, group, cohort.subset(rows), [])


def _by_follow_up(results: Results, key: str, fitter: Fitter, measured: Flags) -> None:
    """Concordance of being measured with staying under observation.

    The roles are reversed, as in the reverse Kaplan-Meier curve: leaving is the event, and the
    outcome censors it. Otherwise people who progress early would count as poorly followed.
    """
    _require_both(measured)
    cohort, study = fitter.cohort, fitter.study
    comparison = compare_c(
        cohort.time,
        ~cohort.event,
        {"unmeasured": (~measured).astype(float)},
        replicates=study.validation.replicates,
        seed=study.seed,
        threads=fitter.threads,
    )
    results.add_estimate(f"{key}.c", comparison.estimate("unmeasured"), **cohort.size)


def _require_both(measured: Flags) -> None:
    if measured.all():
        raise NotEstimableError("Everyone was measured.")
