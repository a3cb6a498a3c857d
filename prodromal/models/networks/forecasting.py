"""Fits any of the forecasting networks to a number for each history, and applies it."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from prodromal.models.forecast.histories import MOST_TOKENS, Histories
from prodromal.models.forecast.tabular import Fit, encode, learn_coding
from prodromal.models.networks.gap_transformer import GapTransformer
from prodromal.models.networks.grud import GRUD
from prodromal.models.networks.strats import STraTS, cut
from prodromal.models.networks.tokens import Batcher, Tokens, floats, learn_token_scaling
from prodromal.models.networks.training import Schedule, repeatable, restore, train, weights_of
from prodromal.stats.compute import map_threads
from prodromal.stats.inputs import Floats, Integers

# Histories in a batch while training, and when predicting.
BATCH, FORWARD_BATCH = 64, 256
# The summaries of each variable from which the gap transformer's summary token starts.
OVERVIEW = ("latest", "slope", "last_change", "above_mean", "count", "years_known")


class Examples(NamedTuple):
    """Histories, the forecast that a network starts from, and the change to be learnt."""

    histories: Histories
    start: Floats
    change: Floats


def fit_network(
    design: dict[str, Any], training: Examples, validation: Examples, schedule: Schedule, seed: int
) -> Fit:
    """Learn `change − start`. `design` has the `family`, `width` and `dropout`, the pretraining
    `window` in years, and whether a gap transformer is `penalised`.
    """
    scaling = learn_token_scaling(training.histories)
    fit: Fit = {
        "design": design,
        "tokens": scaling,
        "coding": learn_coding(_static(design, training.histories, training.start)),
        "scale": float(np.std(training.change - training.start)) or 1.0,
    }
    taught, checked = (_batcher(fit, part.histories, part.start) for part in (training, validation))
    target, check = (
        floats((part.change - part.start) / fit["scale"]) for part in (training, validation)
    )
    checks = list(checked.batches(BATCH))

    def loss(network: nn.Module, batch: tuple[Integers, Tokens]) -> Tensor:
        return nn.functional.mse_loss(network(batch[1]), target[batch[0]])

    @torch.inference_mode()
    def validate(network: nn.Module) -> float:
        squares = sum(((network(tokens) - check[rows]) ** 2).sum() for rows, tokens in checks)
        return float(squares) / len(check)

    pretrained = (
        _pretrain(fit, taught, checks, schedule, seed) if design["family"] == "strats" else None
    )
    trained = train(
        lambda: pretrained or _build(fit),
        lambda random: taught.batches(BATCH, random),
        loss,
        validate,
        schedule,
        seed,
    )
    fit |= {"weights": weights_of(trained.network), "epochs": trained.best_epoch}
    if isinstance(trained.network, GapTransformer):
        fit["penalties"] = trained.network.penalties()
        fit["first_penalties"] = trained.network.first_penalties
    return fit


def predict_network(fit: Fit, histories: Histories, start: Floats, threads: int | None) -> Floats:
    network, predicted = restore(lambda: _build(fit), fit["weights"]), np.zeros(len(histories))

    @torch.inference_mode()
    def predict(batch: tuple[Integers, Tokens]) -> None:
        predicted[batch[0]] = network(batch[1]).cpu().numpy()

    with repeatable():
        map_threads(predict, _batcher(fit, histories, start).batches(FORWARD_BATCH), threads)
    return start + float(fit["scale"]) * predicted


def _static(design: dict[str, Any], histories: Histories, start: Floats) -> Floats:
    """What a network is told beside the tokens: at least the traits and the anchor's value."""
    if design["family"] == "gap_transformer":
        return np.column_stack((histories.table(*OVERVIEW), start))
    return np.column_stack((histories.traits, histories.summary("latest")[:, 0]))


def _batcher(fit: Fit, histories: Histories, start: Floats) -> Batcher:
    static = encode(fit["coding"], _static(fit["design"], histories, start))
    return Batcher(histories, static, fit["tokens"], MOST_TOKENS)


def _build(fit: Fit) -> nn.Module:
    design, coding = fit["design"], fit["coding"]
    static = len(coding["scaling"]) + len(coding["indicators"])
    sizes = len(fit["tokens"]["sd"]), static, design["width"], design["dropout"]
    if design["family"] == "grud":
        return GRUD(*sizes)
    if design["family"] == "strats":
        return STraTS(*sizes, fit["tokens"]["years"])
    return GapTransformer(*sizes, penalised=design["penalised"])


def _pretrain(
    fit: Fit, taught: Batcher, checks: list[tuple[Integers, Tokens]], schedule: Schedule, seed: int
) -> nn.Module:
    """STraTS, taught to forecast every variable from histories cut short at random."""
    variables, window = len(fit["tokens"]["sd"]), fit["design"]["window"]

    def cut_at_random(tokens: Tokens, random: np.random.Generator) -> tuple[Tokens, Tensor]:
        before, following = cut(tokens, variables, floats(random.random(len(tokens.real))), window)
        # The target's value at the anchor now lies ahead, and would give an answer away.
        static = tokens.static.clone()
        static[:, len(fit["coding"]["scaling"]) - 1] = 0
        return before._replace(static=static), following

    def batches(random: np.random.Generator) -> Iterator[tuple[Tokens, Tensor]]:
        return (cut_at_random(tokens, random) for _, tokens in taught.batches(BATCH, random))

    def squares(network: Any, batch: tuple[Tokens, Tensor]) -> Tensor:
        errors: Tensor = (network.next_values(batch[0]) - batch[1])[~batch[1].isnan()]
        return errors**2

    def loss(network: nn.Module, batch: tuple[Tokens, Tensor]) -> Tensor:
        return (found := squares(network, batch)).sum() / max(len(found), 1)

    once = np.random.default_rng(seed)
    fixed = [cut_at_random(tokens, once) for _, tokens in checks]

    @torch.inference_mode()
    def validate(network: nn.Module) -> float:
        return sum(float(squares(network, batch).sum()) for batch in fixed)

    shorter = replace(schedule, epochs=-(-schedule.epochs // 5))
    return train(lambda: _build(fit), batches, loss, validate, shorter, seed).network
