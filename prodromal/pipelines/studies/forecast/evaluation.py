"""How well the held-out forecasts did: overall, by split and subgroup, and in their intervals."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from prodromal.models.forecast.names import MODELS, SIMPLE
from prodromal.pipelines.studies.forecast.cohort import Cohort
from prodromal.pipelines.studies.forecast.settings import ForecastStudy
from prodromal.pipelines.studies.results import SMALLEST_GROUP, Results
from prodromal.stats import Errors, NotEstimableError, compare_errors
from prodromal.stats.inputs import Flags, Floats, Integers

MEASURES = ("mse", "rmse", "mae", "r", "bias", "slope")
CALIBRATION_GROUPS = 10


@dataclass(frozen=True)
class HeldOut:
    """Every model's forecast for the same rows: each split's test anchors."""

    study: ForecastStudy
    cohort: Cohort
    frame: pl.DataFrame

    @cached_property
    def by_model(self) -> dict[str, pl.DataFrame]:
        parts = self.frame.partition_by("model", as_dict=True)
        return {str(name): part for (name,), part in parts.items()}

    @cached_property
    def anchor(self) -> Integers:
        return self.values("anchor").astype(np.int64)

    def values(self, column: str, model: str = "") -> Floats:
        return self.by_model[model or next(iter(self.by_model))][column].to_numpy()

    def column(self, name: str) -> Floats:
        """A column of the anchors, for each row."""
        return self.cohort.column(name)[self.anchor]

    @property
    def scored(self) -> Flags:
        return ~np.isnan(self.column("change"))

    def people(self, rows: Flags) -> int:
        return len(np.unique(self.column("person")[rows]))

    def errors(
        self,
        rows: Flags,
        observed: Floats | None = None,
        predicted: dict[str, Floats] | None = None,
        weights: Floats | None = None,
    ) -> Errors:
        """Of the forecasts of the study's outcome, unless others are given."""
        if self.people(rows) < SMALLEST_GROUP:
            raise NotEstimableError(f"Fewer than {SMALLEST_GROUP} participants were tested.")
        predicted = predicted or {name: self.values("predicted", name) for name in self.by_model}
        return compare_errors(
            (self.column("change") if observed is None else observed)[rows],
            {name: values[rows] for name, values in predicted.items()},
            self.column("person")[rows],
            weights=None if weights is None else weights[rows],
            replicates=self.study.replicates,
            seed=self.study.seed,
        )

    def add_mean(
        self, results: Results, key: str, values: Floats, rows: Flags, weights: Floats | None = None
    ) -> None:
        """A mean over rows, with an interval that resamples participants."""
        errors = self.errors(rows, values, {"": np.zeros(len(values))}, weights)
        results.add_estimate(key, errors.bias.estimate(""), n=self.people(rows))


def accuracy(results: Results, held_out: HeldOut) -> str | None:
    """The overall measures and contrasts. Returns the best simple baseline, if one was run."""
    scored = held_out.scored
    errors, n = held_out.errors(scored), held_out.people(scored)
    results.add("tested.anchors", len(np.unique(held_out.anchor[scored])), n=n)
    for measure in MEASURES:
        for model in (paired := getattr(errors, measure)).estimates:
            results.add_estimate(f"{measure}.{model}", paired.estimate(model), n=n)
    for model in held_out.by_model:
        results.label("model", model, MODELS[model])
    simple = [name for name in SIMPLE if name in held_out.by_model]
    baseline = min(simple, key=errors.mse.estimates.__getitem__, default=None)
    if baseline:
        results.label("baseline", baseline, MODELS[baseline])
    pairs = [(model, reference) for reference in simple for model in held_out.by_model]
    if "gap_transformer" in held_out.by_model:
        pairs += [("gap_transformer", rival) for rival in held_out.by_model if rival not in simple]
    for model, reference in (pair for pair in pairs if pair[0] != pair[1]):
        contrast = f"{model}-{reference}"
        for measure in ("mse", "mae", "r"):
            if {model, reference} <= (paired := getattr(errors, measure)).estimates.keys():
                results.add_estimate(
                    f"{measure}.{contrast}", paired.contrast(model, reference), n=n
                )
        with results.attempt(f"gain.{contrast}", f"The gain of {model} over {reference}"):
            results.add_estimate(f"gain.{contrast}", errors.reduction(model, reference), n=n)
        if f"r.{contrast}" in results and errors.r.estimates[reference] > 0:
            rise = errors.r.estimates[model] / errors.r.estimates[reference] - 1
            results.add(f"r_gain.{contrast}", rise, n=n)
    return baseline


def by_split(results: Results, held_out: HeldOut) -> None:
    for seed in range(held_out.study.seeds):
        rows = held_out.scored & (held_out.values("seed") == seed)
        with results.attempt(f"seed.{seed}", f"The errors in split {seed} alone"):
            errors, key = held_out.errors(rows), results.label("seed", seed, str(seed))
            results.add(f"{key}.anchors", rows.sum(), n=held_out.people(rows))
            for measure in MEASURES[:4]:
                for model, value in getattr(errors, measure).estimates.items():
                    results.add(f"{key}.{measure}.{model}", value, n=held_out.people(rows))


def record_errors(
    results: Results, key: str, errors: Errors, baseline: str | None, people: int
) -> None:
    """Each model's mean squared error, and its gain over the baseline and the mixed model."""
    for model in errors.mse.estimates:
        results.add_estimate(f"{key}.mse.{model}", errors.mse.estimate(model), n=people)
        for reference in dict.fromkeys((baseline, "lmm")):
            if reference and reference != model and np.all(errors.mse.draws.get(reference, 0)):
                gain = errors.reduction(model, reference)
                results.add_estimate(f"{key}.gain.{model}-{reference}", gain, n=people)


def _covered(held_out: HeldOut, model: str) -> Floats:
    low, high = (held_out.values(limit, model) for limit in ("low", "high"))
    observed = held_out.column("change")
    return ((low <= observed) & (observed <= high)).astype(np.float64)


def intervals(results: Results, held_out: HeldOut) -> None:
    scored, person = held_out.scored, held_out.column("person").astype(np.int64)
    one_vote = 1 / np.maximum(np.bincount(person, scored), 1)[person]
    for model in held_out.by_model:
        covered = _covered(held_out, model)
        held_out.add_mean(results, f"coverage.{model}", covered, scored)
        held_out.add_mean(results, f"coverage.{model}.by_participant", covered, scored, one_vote)
        widths = held_out.values("high", model) - held_out.values("low", model)
        results.add(f"width.{model}", widths[scored].mean(), n=held_out.people(scored))


def calibration(results: Results, held_out: HeldOut, model: str) -> None:
    """The mean change observed in equal groups, from the lowest forecasts to the highest."""
    predicted, scored = held_out.values("predicted", model), held_out.scored
    groups = np.clip(held_out.people(scored) // (2 * SMALLEST_GROUP), 1, CALIBRATION_GROUPS)
    edges = np.quantile(predicted[scored], np.linspace(0, 1, groups + 1)[1:-1])
    for number in range(groups):
        rows = scored & (np.searchsorted(edges, predicted) == number)
        if held_out.people(rows) >= SMALLEST_GROUP:
            key = results.label(f"calibration.{model}", number + 1, "")
            results.add(f"{key}.predicted", predicted[rows].mean(), n=held_out.people(rows))
            held_out.add_mean(results, f"{key}.observed", held_out.column("change"), rows)


def subgroups(results: Results, held_out: HeldOut, model: str, baseline: str | None) -> None:
    """Errors, bias and coverage wherever a subgroup has enough people to hide an individual's."""
    for name, label, members in _subgroups(held_out.cohort):
        rows = members[held_out.anchor] & held_out.scored
        if (n := held_out.people(rows)) >= SMALLEST_GROUP and rows.sum() < held_out.scored.sum():
            key, errors = results.label("subgroup", name, label), held_out.errors(rows)
            record_errors(results, key, errors, baseline, n)
            results.add_estimate(f"{key}.bias.{model}", errors.bias.estimate(model), n=n)
            held_out.add_mean(results, f"{key}.coverage.{model}", _covered(held_out, model), rows)


def _subgroups(cohort: Cohort) -> Iterator[tuple[str, str, Flags]]:
    visits = cohort.histories.summary("count")[:, 0]
    yield "history_1", "No earlier assessment", visits == 1
    yield "history_2", "1 earlier assessment", visits == 2
    yield "history_3", "2 or 3 earlier assessments", (visits >= 3) & (visits <= 4)
    yield "history_5", "4 or more earlier assessments", visits >= 5
    yield "female", "Women", cohort.column("female") == 1
    yield "male", "Men", cohort.column("female") == 0
    yield "apoe4_carrier", "APOE ε4 carriers", cohort.column("apoe4") > 0
    yield "apoe4_none", "No APOE ε4", cohort.column("apoe4") == 0
    nouns = {"age": "Age", "education": "Years of education", "anchor_value": "Value at the anchor"}
    for name, noun in nouns.items():
        values = cohort.column(name)
        if len(known := values[~np.isnan(values + cohort.column("change"))]):
            cut = float(f"{np.median(known):.{2 if name == 'age' else 3}g}")
            yield f"{name}_low", f"{noun} {cut:g} or less", values <= cut
            yield f"{name}_high", f"{noun} above {cut:g}", values > cut
    race = cohort.anchors["race"]
    for number, level in enumerate(race.drop_nulls().unique().sort()):
        yield f"race_{number}", f"Race: {level}", race.eq_missing(level).to_numpy()
