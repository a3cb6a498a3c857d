"""How a score changes after entry, and how that change depends on a biomarker."""

import numpy as np
import polars as pl
from duckdb import DuckDBPyConnection

from prodromal.models.inputs.coding import DesignMatrix, design_matrix
from prodromal.models.inputs.formula import SPLINES, Formula
from prodromal.models.mixed.trajectory import INTERCEPT, MixedModel, mixed_model
from prodromal.pipelines.studies.results import SMALLEST_GROUP, Results
from prodromal.pipelines.studies.survival.cohort import DAYS_PER_YEAR, Cohort
from prodromal.pipelines.studies.survival.effects import (
    describes_enough,
    is_graded,
    record_test,
    record_unit,
    thirds,
)
from prodromal.pipelines.studies.survival.estimates_settings import Trajectory
from prodromal.stats import NotEstimableError
from prodromal.stats.inputs import Flags, Floats

# Brackets keep these apart from any variable's name.
SCORE, TIME, PERSON = "(score)", "(years)", "(participant)"
THIRDS = ("Lowest third", "Middle third", "Highest third")
MAX_CURVES = 4
CURVE_STEP_YEARS = 0.5


def trajectory(
    results: Results, key: str, settings: Trajectory, cohort: Cohort, connection: DuckDBPyConnection
) -> None:
    """Fit score ~ years × (biomarker + covariates), with every column centred on its mean."""
    cohort, visits = _measured(results, key, settings, cohort, connection)
    design = design_matrix(settings.formula, cohort.columns(Formula(settings.formula).variables))
    (term,) = Formula(settings.biomarker).terms
    if not design.terms[term]:
        raise NotEstimableError(f"Everyone analysed has the same {settings.marker}.")
    centred = design.x - design.x.mean(axis=0)
    names = [name.replace("`", "'") for name in design.names]
    person, years = visits[PERSON].to_numpy(), visits[TIME].to_numpy()
    columns = dict(zip(names, centred[person].T, strict=True))
    fit = mixed_model(
        columns | visits.to_dict(),
        f"{SCORE} ~ `{TIME}` * ({' + '.join(f'`{name}`' for name in names)})",
        time=TIME,
        participant=PERSON,
    )
    _record_fit(results, key, fit)
    _record_effects(results, key, fit, design, names, term)
    marked = design.terms[term]
    test = fit.wald([f"{TIME}:{names[j]}" for j in marked])
    record_test(results, f"{key}.wald", test, fit.participants)

    last_seen = np.zeros(len(centred))
    np.maximum.at(last_seen, person, years)
    for place, (label, rows) in enumerate(_groups(cohort, settings.marker, design, term).items()):
        profile = {names[j]: centred[rows, j].mean() for j in marked}
        _record_curve(
            results, results.label(f"{key}.curve", place + 1, label), fit, profile, last_seen[rows]
        )


def _measured(
    results: Results, key: str, settings: Trajectory, cohort: Cohort, connection: DuckDBPyConnection
) -> tuple[Cohort, pl.DataFrame]:
    """The members with every term and a score, and their scores. The rest are counted."""
    variables = Formula(settings.formula).variables
    cohort.require(variables)
    scores = connection.sql(
        "select participant_id, date, value from measurements where variable = ? order by all",
        params=[settings.score],
    ).pl()
    everything = scores.join(
        cohort.frame.select("participant_id", "entry_date", "window_start"),
        on="participant_id",
        maintain_order="left",
    ).with_columns(years=(pl.col("date") - pl.col("entry_date")).dt.total_days() / DAYS_PER_YEAR)
    timely = everything.filter(
        pl.col("date") >= pl.col("window_start"), pl.col("years") <= (settings.years or np.inf)
    )
    complete = cohort.complete(variables)
    scored = cohort.frame["participant_id"].is_in(timely["participant_id"].implode()).to_numpy()
    kept = cohort.subset(complete & scored)
    visits = timely.join(
        kept.frame.select("participant_id").with_row_index(PERSON),
        on="participant_id",
        maintain_order="left",
    ).select(PERSON, pl.col("years").alias(TIME), pl.col("value").alias(SCORE))
    repeated = int((visits[PERSON].unique_counts() > 2).sum())
    if repeated < SMALLEST_GROUP:
        raise NotEstimableError(
            f"{repeated:,} people have every term and 3 or more measurements of {settings.score}, "
            f"where a trajectory needs {SMALLEST_GROUP}."
        )
    for reason, number in (
        ("people_incomplete", np.count_nonzero(~complete)),
        ("people_without_score", np.count_nonzero(complete & ~scored)),
        ("measurements_outside_period", everything.height - timely.height),
        ("measurements_of_incomplete", timely.height - visits.height),
    ):
        results.add(f"{key}.left_out.{reason}", int(number), n=cohort.frame.height)
    return kept, visits


def _record_fit(results: Results, key: str, fit: MixedModel) -> None:
    intercept_sd, slope_sd = np.sqrt(fit.random.diagonal())
    figures = {
        "measurements": fit.rows,
        "loglik": fit.loglik,
        "boundary": int(fit.boundary),
        "intercept_sd": intercept_sd,
        "slope_sd": slope_sd,
        "residual_sd": fit.residual_sd,
    }
    if intercept_sd and slope_sd:
        figures["correlation"] = fit.random[0, 1] / (intercept_sd * slope_sd)
    for name, value in figures.items():
        results.add(f"{key}.{name}", value, n=fit.participants)
    for name, term in (("mean_level", INTERCEPT), ("mean_slope", TIME)):
        results.add_estimate(f"{key}.{name}", fit.estimate(term), n=fit.participants)


def _record_effects(
    results: Results, key: str, fit: MixedModel, design: DesignMatrix, names: list[str], marker: str
) -> None:
    """Each column's effect on the score at entry, and on its yearly change."""
    n = fit.participants
    for term, positions in design.terms.items():
        if any(factor.wrapper in SPLINES for factor in design.coding.parsed.factors_of[term]):
            continue
        for j in (j for j in positions if describes_enough(design.x[:, j])):
            column, slope = design.names[j], f"{TIME}:{names[j]}"
            at = results.label(f"{key}.slope", column, column)
            results.add_estimate(at, fit.estimate(slope), n=n)
            results.add(f"{at}.p", fit.wald(slope).p_value, n=n)
            results.add_estimate(f"{key}.level.{column}", fit.estimate(names[j]), n=n)
            if term == marker:
                results.label(f"{key}.biomarker", column, column)
            if record_unit(results, at, design, term, j, 1, n):
                results.add(f"{at}.sd", sd := design.x[:, j].std(ddof=1), n=n)
                results.add_estimate(f"{at}.per_sd", fit.estimate({slope: sd}), n=n)


def _groups(cohort: Cohort, marker: str, design: DesignMatrix, term: str) -> dict[str, Flags]:
    """Who stands behind each curve: a category's largest levels, or else thirds of the marker."""
    column = design.x[:, design.terms[term][0]]
    if term in design.coding.levels or cohort.frame[marker].n_unique() <= len(THIRDS):
        groups = cohort.levels(marker)
    elif not is_graded(column):
        groups = {"No": column == 0, "Yes": column == 1}
    else:
        third = thirds(cohort.numbers(marker))
        groups = {label: third == k for k, label in enumerate(THIRDS)}
    largest = sorted(groups, key=lambda label: -groups[label].sum())[:MAX_CURVES]
    return {k: rows for k, rows in groups.items() if k in largest and rows.sum() >= SMALLEST_GROUP}


def _record_curve(
    results: Results, key: str, fit: MixedModel, profile: dict[str, float], last_seen: Floats
) -> None:
    """The fitted mean at a group's average marker, for as long as enough of it is measured."""
    slope = {TIME: 1.0} | {f"{TIME}:{name}": value for name, value in profile.items()}
    results.add_estimate(f"{key}.slope", fit.estimate(slope), n=len(last_seen))
    steps = int(np.sort(last_seen)[-SMALLEST_GROUP] // CURVE_STEP_YEARS)
    for year in CURVE_STEP_YEARS * np.arange(steps + 1):
        weights = {INTERCEPT: 1.0} | profile | {name: year * w for name, w in slope.items()}
        at = results.label(f"{key}.score", f"year_{year:g}", f"{year:g}")
        results.add_estimate(at, fit.estimate(weights), n=int((last_seen >= year).sum()))
