"""Validation beyond random folds: in subgroups, leaving groups out, and on another warehouse."""

from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from prodromal.errors import InputError
from prodromal.models import Predictions
from prodromal.models.inputs.coding import MAX_LEVELS
from prodromal.models.inputs.columns import take
from prodromal.pipelines.studies.job import Job
from prodromal.pipelines.studies.release import describe_release
from prodromal.pipelines.studies.results import SMALLEST_GROUP, Results
from prodromal.pipelines.studies.survival import describe
from prodromal.pipelines.studies.survival.cohort import Cohort, divide, model_columns
from prodromal.pipelines.studies.survival.fitting import Fitter, Inputs
from prodromal.pipelines.studies.survival.judging import judge
from prodromal.pipelines.studies.survival.recipe import distinct
from prodromal.pipelines.studies.survival.selection import Cohorts
from prodromal.pipelines.studies.survival.settings import SurvivalStudy
from prodromal.pipelines.warehouse import Warehouse
from prodromal.stats import NotEstimableError
from prodromal.stats.inputs import Flags
from prodromal.stats.tasks import map_fits

MAX_NUMERIC_LEVELS = 10
NOT_RECORDED = "not recorded"
MIN_COMMON_IDS = 20
COMMON_IDS_AGREEMENT = 0.95
_TRAITS = """
    select participant_id, female, birth_date - date '1970-01-01' as birth_day,
        min(date) - birth_date as days_old_at_first_visit
    from participants left join visits using (participant_id)
    group by participant_id, female, birth_date
"""


class Plan(NamedTuple):
    """Who is in each group of each validation, by its name in the study."""

    subgroups: dict[str, dict[str, Flags]]
    leave_out: dict[str, dict[str, Flags]]
    external: dict[str, Cohort]


def plan(results: Results, fitter: Fitter, cohorts: Cohorts, job: Job) -> Plan:
    study, frame = fitter.study, fitter.cohort.frame
    return Plan(
        {n: _groups(f"subgroups.{n}", cohorts.evaluate(sql)) for n, sql in study.subgroups.items()},
        {n: _groups(f"validation.leave_out: {n}", frame[n]) for n in study.validation.leave_out},
        {name: _select_external(results, name, fitter, job) for name in study.external},
    )


def validate(results: Results, fitter: Fitter, fits: Mapping[str, Predictions], plan: Plan) -> None:
    for name, groups in plan.subgroups.items():
        _subgroups(results, name, fitter, fits, groups)
    for column, groups in plan.leave_out.items():
        with results.attempt(f"leave_out.{column}", f"Leaving out each {column}"):
            _leave_out(results, column, fitter, list(fits), groups)
    for name, cohort in plan.external.items():
        with results.attempt(f"external.{name}", f"Validation on the warehouse {name}"):
            _external(results, name, fitter, list(fits), cohort)


def _groups(place: str, values: pl.Series) -> dict[str, Flags]:
    """Who has each value of a category, a condition or a number with few values."""
    present = values.drop_nulls()
    most = MAX_LEVELS if values.dtype == pl.String else MAX_NUMERIC_LEVELS
    if values.dtype.is_nested() or present.n_unique() > most:
        raise InputError(
            f"{place} takes {present.n_unique():,} values but may take at most {most}. Name a "
            "category, or a condition such as age >= 75."
        )
    if values.dtype == pl.Boolean or (values.dtype.is_numeric() and set(present) <= {0, 1}):
        flags = values.cast(pl.Boolean)
        sides = {"yes": flags.eq_missing(True), "no": flags.eq_missing(False)}
        return {side: rows.to_numpy() for side, rows in sides.items() if rows.any()}
    if values.dtype.is_numeric():
        values = values.cast(pl.Float64).cast(pl.String).str.strip_suffix(".0")
    return divide(values)


def _subgroups(
    results: Results,
    name: str,
    fitter: Fitter,
    fits: Mapping[str, Predictions],
    groups: Mapping[str, Flags],
) -> None:
    """The main models' held-out predictions, judged within each group. Nothing is refitted."""
    grouped = np.any([np.zeros(len(fitter.cohort.time), np.bool_), *groups.values()], axis=0)
    for level, rows in {**groups, NOT_RECORDED: ~grouped}.items():
        if not rows.any():
            continue
        key = results.label(f"subgroup.{name}", level.replace(" ", "_"), level)
        group = fitter.on(fitter.cohort.subset(rows))
        describe.describe_size(results, key, group.cohort)
        if level != NOT_RECORDED:
            with results.attempt(key, f"Subgroup {name}: {level}"):
                _judge_group(results, key, group, fits, rows)


def _leave_out(
    results: Results, column: str, fitter: Fitter, models: list[str], groups: Mapping[str, Flags]
) -> None:
    """Predict each group from models built without it. People in no group only ever train."""
    key, cohort = f"leave_out.{column}", fitter.cohort
    cohort.require([column])
    if len(groups) < 2:
        raise NotEstimableError(f"Everyone with a known {column} is in one group.")
    grouped = np.any(list(groups.values()), axis=0)
    order = np.concatenate([np.flatnonzero(rows) for rows in groups.values()]).argsort()

    def predict(name: str) -> Predictions:
        without = partial(_predict_left_out, fitter.for_a_task(), fitter.model_inputs(name))
        parts = map_fits(without, list(groups.values()), fitter.threads, f"Each {column} left out")
        return Predictions.join(parts, order)

    fits, judged = {name: predict(name) for name in models}, fitter.on(cohort.subset(grouped))
    judged.require_events()
    results.add(f"{key}.groups", len(groups), **judged.cohort.size)
    describe.describe_size(results, key, judged.cohort)
    judge(results, f"{key}.", judged, fits, f" leaving out each {column}")
    for level, rows in groups.items():
        group = fitter.on(cohort.subset(rows))
        # Most sites have too few events to judge alone, which is no failure of the analysis.
        if group.cohort.size["events"] >= fitter.study.validation.min_events:
            at = results.label(f"{key}.group", level.replace(" ", "_"), level)
            describe.describe_size(results, at, group.cohort)
            with results.attempt(at, f"Leaving out {column} {level}"):
                _judge_group(results, at, group, fits, rows[grouped])


def _predict_left_out(fitter: Fitter, inputs: Inputs, rows: Flags) -> Predictions:
    others = fitter.on(fitter.cohort.subset(~rows))
    others.require_events()
    return others.fit_predict(inputs.take(~rows), take(inputs.data, rows))


def _same_people(shared: pl.DataFrame, nominal_dates: bool) -> pl.Series:
    """Which ids in two warehouses are one person. Unrelated cohorts often both start at 1."""

    def agree(trait: str, within: float = 0) -> pl.Expr:
        return (pl.col(trait) - pl.col(f"{trait}_right")).abs() <= within

    # Namesakes agree in sex about half the time. Where nearly all do, the ids are common to both.
    sexes = shared.select(agree("female")).to_series().drop_nulls()
    alike = shared.filter(agree("female").fill_null(True))
    if len(sexes) >= MIN_COMMON_IDS and sexes.sum() >= COMMON_IDS_AGREEMENT * len(sexes):
        return alike["participant_id"]
    # A nominal date of birth says nothing about a person, but the age at the first visit does.
    born = agree("days_old_at_first_visit", within=2) if nominal_dates else agree("birth_day")
    return alike.filter(born.fill_null(True))["participant_id"]


def _select_external(results: Results, name: str, fitter: Fitter, job: Job) -> Cohort:
    """The study's cohort in another warehouse, less anyone whom the models were fitted to."""
    study, key = fitter.study, f"external.{name}"
    settings = study.external[name]
    store = Warehouse(settings.warehouse)
    # A new run has found the warehouse by now, so this is a rerun.
    if not store.releases():
        raise InputError(
            f"{key}: the run validated on the warehouse in {store.path}, which is no longer there. "
            f"Move it back, or put its new folder in settings.{key}.warehouse of the run's "
            "manifest.json. --warehouse names only the first warehouse."
        )
    # Macros bind to their connection's catalog, so two releases must never share one.
    try:
        with store.confine(settings.release, job.threads) as connection:
            release = describe_release(connection)
            cohorts = Cohorts(connection, release, study, _variables(study))
            cohort, theirs = cohorts.select(), connection.sql(_TRAITS).pl()
    except InputError as error:
        raise InputError(f"{key}: {error}") from None
    if release.simulated != job.release.simulated:
        raise InputError(
            f"{key} holds {release.origin}, but the study runs on {job.release.origin}. One "
            "report cannot mix simulated and real data."
        )
    ours = job.connection.sql(_TRAITS).pl()
    shared = (
        ours.join(theirs, on="participant_id")
        .join(fitter.cohort.frame, on="participant_id", how="semi")
        .join(cohort.frame, on="participant_id", how="semi")
    )
    same = _same_people(shared, release.nominal_dates or job.release.nominal_dates)
    results.add(f"{key}.eligible", cohort.size["n"], **cohort.size)
    describe.describe_hidden(results, key, cohorts)
    results.add(f"{key}.in_both", len(same))
    results.add(f"{key}.same_id_only", shared.height - len(same))
    return cohort.subset(~cohort.frame["participant_id"].is_in(same.implode()).to_numpy())


def _external(
    results: Results, name: str, fitter: Fitter, models: list[str], cohort: Cohort
) -> None:
    """Apply the models, as fitted to the whole of the first cohort, to `cohort`."""
    study, key, other = fitter.study, f"external.{name}", fitter.on(cohort)
    among, fits = f" in {study.external[name].label or name}", {}
    other.require_events()
    describe.describe_people(results, key, cohort, study.described)
    for model in models:
        with results.attempt(f"{key}.model.{model}", f"Model {model}{among}"):
            variables = fitter.available(study.recipe(model)).variables
            cohort.require(variables)
            for variable in variables:
                if cohort.is_category(variable) != fitter.cohort.is_category(variable):
                    raise NotEstimableError(f"{variable} is text in only one of the warehouses.")
            inputs, pooling = fitter.model_inputs(model), fitter.cohort.pooling(variables)
            new = model_columns(cohort.frame, inputs.design.columns, pooling)
            fits[model] = fitter.fit_predict(inputs, new)
    if not fits:
        raise NotEstimableError(results.skipped[f"{key}.model.{models[0]}"].reason)
    judge(results, f"{key}.", other, fits, among)


def _variables(study: SurvivalStudy) -> list[str]:
    modelled = (name for model in study.main_models for name in study.recipe(model).variables)
    return distinct([*modelled, *study.described])


def _judge_group(
    results: Results, key: str, group: Fitter, fits: Mapping[str, Predictions], rows: Flags
) -> None:
    if rows.sum() < SMALLEST_GROUP:
        raise NotEstimableError(f"It has fewer than {SMALLEST_GROUP} people.")
    group.require_events()
    own = {name: Predictions(fit.risk[rows], {}, {}, []) for name, fit in fits.items()}
    group.compare(results, f"{key}.harrell", own, group.study.contrasts)
