"""Fits one model to one split's training people, with a prediction for each made without them.

The people are dealt into inner folds. Each fold in turn is the validation set of a fit to the
others: it stops that fit early, and its predictions serve for stacking and for intervals.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from prodromal.models.forecast import tabular
from prodromal.models.forecast.histories import SUMMARIES, Histories
from prodromal.models.forecast.names import ABLATIONS, NETWORKS
from prodromal.models.forecast.tabular import Fit
from prodromal.stats.inputs import Flags, Floats, Integers

# Every network tries the first few of these, so all are tuned with one budget.
CANDIDATES = (
    {"width": 32, "dropout": 0.2, "learning_rate": 6e-3, "weight_decay": 0.5},
    {"width": 32, "dropout": 0.1, "learning_rate": 2e-3, "weight_decay": 0.01},
    {"width": 64, "dropout": 0.2, "learning_rate": 3e-3, "weight_decay": 0.5},
    {"width": 64, "dropout": 0.2, "learning_rate": 5e-4, "weight_decay": 0.01},
    {"width": 16, "dropout": 0.1, "learning_rate": 6e-3, "weight_decay": 0.1},
    {"width": 128, "dropout": 0.3, "learning_rate": 1e-3, "weight_decay": 0.5},
)
# These have nothing to stop early, so their forecast is one fit to all the training people.
_REFITTED = ("no_change", "linear", "lmm", "summary_ridge")


@dataclass(frozen=True)
class Options:
    """`window` is the years ahead that STraTS's pretraining looks."""

    reference: str = "lmm"
    random_slope: bool = False
    trials: int = 2
    epochs: int = 50
    patience: int = 6
    window: float = 2.5
    seed: int = 0


class Sample(NamedTuple):
    """Anchors with a known change, each with its person and that person's inner fold."""

    histories: Histories
    change: Floats
    person: Integers
    fold: Integers

    def take(self, rows: Flags) -> "Sample":
        columns = self.change[rows], self.person[rows], self.fold[rows]
        return Sample(self.histories.take(rows), *columns)


class CrossFit(NamedTuple):
    """The fits whose mean is the forecast, and each training anchor's out-of-fold prediction."""

    fits: list[Fit]
    out_of_fold: Floats


def cross_fit(model: str, sample: Sample, options: Options) -> CrossFit:
    """A network's candidates compete on the first fold, and the winner is fitted on the rest."""
    fits, out_of_fold = [], np.empty(len(sample.change))
    candidates = CANDIDATES[: options.trials if model in NETWORKS else 1]
    for fold in np.unique(sample.fold):
        held_out = sample.fold == fold
        training, validation = sample.take(~held_out), sample.take(held_out)
        seed = int(np.random.SeedSequence((options.seed, int(fold))).generate_state(1)[0])
        tried = [_fit(model, training, validation, options, each, seed) for each in candidates]
        predicted = [predict([fit], validation.histories) for fit in tried]
        best = int(np.argmin([np.mean((p - validation.change) ** 2) for p in predicted]))
        candidates, out_of_fold[held_out] = (candidates[best],), predicted[best]
        fits.append(tried[best])
    return CrossFit([_linear(model, sample, options)] if model in _REFITTED else fits, out_of_fold)


def predict(fits: list[Fit], histories: Histories, threads: int | None = 1) -> Floats:
    """The mean forecast of a model's fits. A person's own intercept is never used."""
    mean: Floats = np.mean([_predict(fit, histories, threads) for fit in fits], axis=0)
    return mean


def _predict(fit: Fit, histories: Histories, threads: int | None) -> Floats:
    if "weights" not in fit:
        return tabular.predict_table(fit, histories)
    from prodromal.models.networks.forecasting import predict_network

    return predict_network(fit, histories, tabular.predict_table(fit["start"], histories), threads)


def _fit(
    model: str,
    training: Sample,
    validation: Sample,
    options: Options,
    candidate: dict[str, Any],
    seed: int,
) -> Fit:
    if model in NETWORKS:
        return _network(model, training, validation, options, candidate, seed)
    if model == "boosting":
        return tabular.boosting(training.histories, training.change, validation[:2], seed)
    if model == "forest":
        return tabular.forest(training.histories, training.change, seed)
    return _linear(model, training, options)


def _linear(model: str, sample: Sample, options: Options) -> Fit:
    histories, change, person, _ = sample
    if model == "no_change":
        return tabular.no_change(histories)
    if model == "lmm":
        return tabular.mixed(histories, change, person, options.random_slope)
    return tabular.ridge(
        histories, change, person, *(["latest"] if model == "linear" else SUMMARIES)
    )


def _network(
    model: str,
    training: Sample,
    validation: Sample,
    options: Options,
    candidate: dict[str, Any],
    seed: int,
) -> Fit:
    from prodromal.models.networks.forecasting import Examples, fit_network
    from prodromal.models.networks.training import Schedule

    if model in ("gap_transformer", "no_gap_penalty"):
        start = _linear(options.reference, training, options)
    else:
        start = tabular.no_change(training.histories) | {"intercept": float(training.change.mean())}
    design = candidate | {
        "family": "gap_transformer" if model in ABLATIONS else model,
        "penalised": model != "no_gap_penalty",
        "window": options.window,
    }
    taught, checked = (
        Examples(part.histories, tabular.predict_table(start, part.histories), part.change)
        for part in (training, validation)
    )
    rates = candidate["learning_rate"], candidate["weight_decay"]
    schedule = Schedule(options.epochs, options.patience, *rates, averaging=30)
    return fit_network(design, taught, checked, schedule, seed) | {"start": start}
