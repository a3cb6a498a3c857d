"""Who is in the cohort: its flow, follow-up and characteristics."""

from collections.abc import Collection

import numpy as np
import polars as pl

from prodromal.pipelines.studies.release import Release
from prodromal.pipelines.studies.results import SMALLEST_GROUP, Results
from prodromal.pipelines.studies.survival.cohort import DAYS_PER_YEAR, Cohort
from prodromal.pipelines.studies.survival.selection import Cohorts
from prodromal.stats import NotEstimableError
from prodromal.stats.inputs import Flags


def describe_flow(results: Results, cohorts: Cohorts) -> None:
    for step in cohorts.flow():
        results.add_step(*step)


def describe_definition(results: Results, cohort: Cohort, cohorts: Cohorts) -> None:
    for name in cohorts.supplied:
        results.label("cohort.supplied", name, name)
    describe_hidden(results, "cohort", cohorts)
    if cohorts.knows_deaths:
        results.add("cohort.competing_deaths", np.sum(cohort.competing[1] == 2), **cohort.size)


def describe_hidden(results: Results, prefix: str, cohorts: Cohorts) -> None:
    for name, people in cohorts.hidden.items():
        results.add(results.label(f"{prefix}.recorded_late", name, name), people)


def describe_size(results: Results, prefix: str, cohort: Cohort) -> None:
    results.add(f"{prefix}.participants", cohort.size["n"], **cohort.size)
    results.add(f"{prefix}.events", cohort.size["events"], **cohort.size)


def describe_cohort(results: Results, cohort: Cohort, release: Release) -> None:
    frame, years = cohort.frame, cohort.time / DAYS_PER_YEAR
    results.add("cohort.window_days", (frame["entry_date"][0] - frame["window_start"][0]).days)
    results.add("cohort.person_years", years.sum(), **cohort.size)
    results.add("cohort.no_follow_up", np.sum((years == 0) & ~cohort.event), **cohort.size)
    results.add_median("cohort.years_to_event.median", years[cohort.event])
    results.add_median("cohort.years_to_censoring.median", years[~cohort.event])
    by_diagnosis = (
        frame["event_diagnosis"]
        .drop_nulls()
        .value_counts()
        .sort("count", "event_diagnosis", descending=True)
    )
    for diagnosis, events in by_diagnosis.iter_rows():
        results.add(results.label("cohort.events_by_diagnosis", diagnosis, diagnosis), events)
    if sites := frame["site"].drop_nulls().n_unique():
        results.add("cohort.sites", sites)
    if not release.nominal_dates:
        # Years only: the first and last dates are those of individuals.
        extent = frame.select(
            first_entry=pl.min("entry_date"),
            last_entry=pl.max("entry_date"),
            last_follow_up=pl.max("end_date"),
        )
        for name, date in extent.row(0, named=True).items():
            results.add(f"cohort.{name}_year", date.year)


def describe_people(
    results: Results, prefix: str, cohort: Cohort, names: list[str], withheld: Collection[str] = ()
) -> None:
    """The size, follow-up and characteristics of a group; of `withheld` ones, only the count."""
    describe_size(results, prefix, cohort)
    results.add_median(f"{prefix}.follow_up_years.median", cohort.time / DAYS_PER_YEAR)
    for name in names:
        key, recorded = f"{prefix}.characteristic.{name}", cohort.recorded(name)
        people = int(recorded.sum())
        results.add(f"{key}.recorded", people, n=len(recorded))
        results.add(f"{key}.missing_share", 1 - recorded.mean(), n=len(recorded))
        if people < SMALLEST_GROUP or name in withheld:
            continue
        if cohort.is_category(name):
            for level, rows in cohort.levels(name).items():
                record_share(results, results.label(f"{key}.level", level, level), rows[recorded])
        elif np.isin(values := cohort.numbers(name)[recorded], (0, 1)).all():
            record_share(results, key, values == 1)
        else:
            results.add(f"{key}.mean", values.mean(), n=people)
            results.add(f"{key}.sd", values.std(ddof=1), n=people)


def describe_by_availability(
    results: Results, prefix: str, cohort: Cohort, block: list[str], names: list[str]
) -> None:
    """The people who have all of `block`, beside the people who do not."""
    measured = cohort.complete(block)
    for side, rows in {"measured": measured, "unmeasured": ~measured}.items():
        if rows.sum() < SMALLEST_GROUP:
            raise NotEstimableError(f"Fewer than {SMALLEST_GROUP} people were {side}.")
        others = [name for name in names if name not in block]
        # This side's mean and the cohort's would give away that of a few people on the other side.
        withheld = [n for n in others if 0 < cohort.recorded(n)[~rows].sum() < SMALLEST_GROUP]
        describe_people(results, f"{prefix}.{side}", cohort.subset(rows), others, withheld)


def record_share(results: Results, key: str, flags: Flags) -> None:
    results.add(f"{key}.count", flags.sum(), n=len(flags))
    results.add(f"{key}.share", flags.mean(), n=len(flags))
