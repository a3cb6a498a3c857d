"""The one training loop: AdamW, a running average of the weights, and early stopping."""

import copy
import math
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from prodromal.stats.errors import NotEstimableError
from prodromal.stats.tasks import progress

Network = TypeVar("Network", bound=nn.Module)
Batch = TypeVar("Batch")

MAX_GRADIENT_NORM = 1.0


@dataclass(frozen=True)
class Schedule:
    """Training stops after `epochs`, or `patience` epochs with no better validation loss, but
    not before `least_epochs`: some networks start on a plateau.

    With `averaging`, the weights that are validated and kept are an exponential average that
    remembers about that many steps. The learning rate rises linearly over `warm_up` steps.
    """

    epochs: int = 50
    patience: int = 10
    learning_rate: float = 1e-3
    weight_decay: float = 0.01
    averaging: int = 0
    warm_up: int = 0
    least_epochs: int = 0


class Trained(NamedTuple, Generic[Network]):
    """The network at its best epoch, and the validation loss before training and after each."""

    network: Network
    losses: list[float]

    @property
    def best_epoch(self) -> int:
        return int(np.nanargmin(self.losses))


def device() -> torch.device:
    """The GPU if there is one. An empty CUDA_VISIBLE_DEVICES keeps training on the CPU."""
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def network_jobs(jobs: int | None) -> int | None:
    """How many networks to train at once: processes would only fight over a GPU."""
    return 1 if device().type == "cuda" else jobs


@contextmanager
def repeatable(seed: int = 0) -> Iterator[None]:
    """Fixed random numbers and one order of summation, leaving the caller's as they were."""
    threads, on_gpu = torch.get_num_threads(), device().type == "cuda"
    was_deterministic = torch.are_deterministic_algorithms_enabled()
    with torch.random.fork_rng([torch.cuda.current_device()] if on_gpu else []):
        torch.manual_seed(seed)
        torch.set_num_threads(1)
        if on_gpu:
            os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
            torch.use_deterministic_algorithms(True, warn_only=True)
        try:
            yield
        finally:
            torch.set_num_threads(threads)
            if on_gpu:
                torch.use_deterministic_algorithms(was_deterministic)


def train(
    build: Callable[[], Network],
    batches: Callable[[np.random.Generator], Iterable[Batch]],
    loss: Callable[[Network, Batch], Tensor],
    validate: Callable[[Network], float],
    schedule: Schedule,
    seed: int,
) -> Trained[Network]:
    """Train the network that `build` makes. `batches` gives one epoch's, on `device()`.

    The untrained network competes too, so the result is never worse on validation than its start.
    """
    with repeatable(seed):
        network, random = build().to(device()), np.random.default_rng(seed)
        kept = copy.deepcopy(network) if schedule.averaging else network
        step = _stepper(network, kept, schedule)
        losses: list[float] = []
        for epoch in progress(range(schedule.epochs + 1), schedule.epochs + 1, "Training"):
            network.train()
            for batch in batches(random) if epoch else ():
                step(loss(network, batch))
            with torch.no_grad():
                losses.append(validate(kept.eval()))
            if not math.isfinite(losses[0]):
                raise NotEstimableError("The network has no finite loss on validation rows.")
            best_epoch = np.nanargmin(losses)
            if best_epoch == epoch:
                best = copy.deepcopy(kept.state_dict())
            elif epoch - best_epoch >= schedule.patience and epoch >= schedule.least_epochs:
                break
        kept.load_state_dict(best)
        kept.zero_grad()
    return Trained(kept, losses)


def _stepper(network: nn.Module, kept: nn.Module, schedule: Schedule) -> Callable[[Tensor], None]:
    """A function that takes one step down a loss, and moves `kept` towards the new weights."""
    weights, averages = list(network.parameters()), list(kept.parameters())
    groups = [
        {"params": [w for w in weights if w.ndim > 1], "weight_decay": schedule.weight_decay},
        # Biases, scales and time-gap penalties have no reason to be near zero.
        {"params": [w for w in weights if w.ndim <= 1], "weight_decay": 0.0},
    ]
    optimiser, steps = torch.optim.AdamW(groups, fused=True), 0

    def step(loss: Tensor) -> None:
        nonlocal steps
        steps += 1
        for group in optimiser.param_groups:
            group["lr"] = schedule.learning_rate * min(1, steps / (schedule.warm_up + 1))
        optimiser.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        nn.utils.clip_grad_norm_(weights, MAX_GRADIENT_NORM, foreach=True)
        optimiser.step()
        if schedule.averaging:
            with torch.no_grad():
                torch._foreach_lerp_(averages, weights, 1 / min(steps, schedule.averaging))  # type: ignore[arg-type]

    return step


def weights_of(network: nn.Module) -> dict[str, NDArray[Any]]:
    """A network's weights as arrays, which pass between processes and are saved without pickle."""
    return {name: tensor.cpu().numpy() for name, tensor in network.state_dict().items()}


def restore(build: Callable[[], Network], weights: Mapping[str, NDArray[Any]]) -> Network:
    """The network that `build` makes, with saved weights, ready to predict."""
    with repeatable():
        network = build()
    network.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
    return network.to(device()).eval()
