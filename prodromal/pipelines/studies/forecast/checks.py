"""Whether the comparison survives other readings of the outcome, and what it means for a trial."""

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from prodromal.models.forecast.names import MODELS
from prodromal.models.forecast.tabular import encode, learn_coding
from prodromal.models.splits import hashed_folds
from prodromal.pipelines.studies.forecast.cohort import Cohort
from prodromal.pipelines.studies.forecast.evaluation import HeldOut, record_errors
from prodromal.pipelines.studies.forecast.settings import PARTS, ForecastStudy
from prodromal.pipelines.studies.results import SMALLEST_GROUP, Results
from prodromal.stats import NotEstimableError
from prodromal.stats.inputs import Flags, Floats, Integers
from prodromal.stats.sample_size import people_per_arm

# No anchor stands for more than 20.
LEAST_CHANCE = 0.05
READINGS = {
    "nearest": "The assessment nearest the horizon",
    "window_mean": "The mean of all assessments in the window",
    "interpolated": "Interpolated to the horizon",
}


def sensitivity(results: Results, held_out: HeldOut, baseline: str | None) -> None:
    """The same held-out forecasts, scored with attendance weights and against other outcomes."""

    def record(
        name: str, label: str, rows: Flags, observed: Floats, weights: Floats | None
    ) -> None:
        errors = held_out.errors(rows, observed, weights=weights)
        key, people = results.label("check", name, label), held_out.people(rows)
        results.add(f"{key}.anchors", len(np.unique(held_out.anchor[rows])), n=people)
        record_errors(results, key, errors, baseline, people)

    label = "Weighted by the chance of attending"
    with results.attempt("check.attendance", label):
        weights = _attendance_weights(results, held_out.cohort, held_out.study)[held_out.anchor]
        record("attendance", label, ~np.isnan(weights), held_out.column("change"), weights)
    for name, label in READINGS.items():
        observed = held_out.column(name)
        if name != held_out.study.outcome:
            if np.allclose(observed, held_out.column("change"), 1e-9, 0, equal_nan=True):
                results.label("same_as_main", name, label)
                label += " (here the same as the main analysis)"
            with results.attempt(f"check.{name}", label):
                record(name, label, ~np.isnan(observed), observed, None)


def attendance_chance(raw: Floats, attended: Flags, fold: Integers) -> Floats:
    """Each anchor's chance of having an outcome, from a logistic model of the other folds."""
    chance = np.empty(len(raw))
    for held_out in (fold == k for k in np.unique(fold)):
        if len(np.unique(attended[~held_out])) < 2:
            raise NotEstimableError("Too few anchors lack an outcome to model attendance.")
        x = encode(learn_coding(raw[~held_out]), raw).clip(-5, 5)
        model = LogisticRegression(C=0.05, solver="newton-cholesky")
        model.fit(x[~held_out], attended[~held_out])
        chance[held_out] = model.predict_proba(x[held_out])[:, 1]
    return chance


def _attendance_weights(results: Results, cohort: Cohort, study: ForecastStudy) -> Floats:
    """NaN without an outcome. Nobody can have missed a window that has yet to open."""
    (first, last), days_left = study.window_days, cohort.column("days_left")
    attended = ~np.isnan(cohort.column("change"))
    due = attended | (days_left >= first)
    if np.sum(due & ~attended) < SMALLEST_GROUP:
        raise NotEstimableError(
            f"Fewer than {SMALLEST_GROUP} anchors lack an outcome that they had time for."
        )
    # A window that the end of the data cuts short is easier to miss.
    known = cohort.histories.table("latest", "years_since", "slope", "count")
    raw, attended = np.column_stack((known, days_left.clip(max=last)))[due], attended[due]
    fold = hashed_folds(
        cohort.anchors["participant_id"].filter(due), PARTS, study.seed, "attendance"
    )
    chance = attendance_chance(raw, attended, fold)
    weights = np.full(len(due), np.nan)
    weights[due] = np.where(attended, 1 / chance.clip(min=LEAST_CHANCE), np.nan)
    results.add("attendance.anchors", due.sum())
    results.add("attendance.share", attended.mean())
    results.add("attendance.auc", roc_auc_score(attended, chance))
    results.add("attendance.largest_weight", np.nanmax(weights))
    results.add("attendance.effective_anchors", np.nansum(weights) ** 2 / np.nansum(weights**2))
    return weights


def enrichment(results: Results, held_out: HeldOut, models: list[str]) -> None:
    """Trial sizes for everyone at their first anchor with an outcome, and for the fastest."""
    study, cohort = held_out.study, held_out.cohort
    change, person = held_out.column("change"), held_out.column("person")
    known = np.flatnonzero(~np.isnan(cohort.column("change")))
    firsts = known[np.unique(cohort.column("person")[known], return_index=True)[1]]
    eligible = np.isin(held_out.anchor, firsts)

    def record(name: str, label: str, rows: Flags) -> None:
        with results.attempt(f"trial.{name}", f"The trial of: {label}"):
            key, n = results.label("trial", name, label), held_out.people(rows)
            held_out.add_mean(results, f"{key}.change", change, rows)
            trial = study.trial.model_dump(exclude={"shares"})
            size = people_per_arm(
                change[rows], person[rows], **trial, replicates=study.replicates, seed=study.seed
            )
            share = rows.sum() / eligible.sum()
            results.add(f"{key}.sd", change[rows].std(ddof=1), n=n)
            results.add(f"{key}.share", share, n=n)
            results.add(f"{key}.per_arm", *np.ceil([size.estimate, size.low, size.high]), n=n)
            results.add(f"{key}.to_screen", np.ceil(2 * np.ceil(size.estimate) / share), n=n)

    record("everyone", "Everyone", eligible)
    if "trial.everyone" in results.skipped:
        return
    direction = np.sign(results["trial.everyone.change"].estimate)
    for model in models:
        speed = direction * held_out.values("predicted", model)
        for share in dict.fromkeys(study.trial.shares):
            chosen = eligible & (speed >= np.quantile(speed[eligible], 1 - share))
            record(
                f"{model}_{100 * share:g}",
                f"{MODELS[model]}: the fastest {100 * share:g}%, with ties",
                chosen,
            )
