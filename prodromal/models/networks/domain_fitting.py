"""Trains a domain network, and applies a trained one. A fitted model is JSON values and arrays."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from transformers import AutoConfig, AutoTokenizer, BertModel

from prodromal.models.domains.answers import Sample, Vocabulary
from prodromal.models.networks.domain_bert import DomainBert
from prodromal.models.networks.domain_recipe import Recipe, most_tokens
from prodromal.models.networks.training import (
    Schedule,
    device,
    repeatable,
    restore,
    train,
    weights_of,
)
from prodromal.stats.inputs import Floats, Integers

# Batches shrink for a small sample, which would otherwise run out of patience in a few steps.
FEWEST_STEPS = 16
# The answers can take this long to reach CLS. Until then, validation loss wanders at random.
PLATEAU_STEPS = 200
# A pretrained BERT needs a learning rate at which new embeddings would hardly leave zero.
PRETRAINED_PACE = 100.0
_SHAPE = (
    *("hidden_size", "num_hidden_layers", "num_attention_heads", "intermediate_size"),
    *("hidden_act", "hidden_dropout_prob", "attention_probs_dropout_prob"),
    *("max_position_embeddings", "type_vocab_size", "layer_norm_eps"),
)


def fetch_pretrained(name: str) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
    """The configuration and weights of a BERT on the Hugging Face Hub or in a folder."""
    config = AutoConfig.from_pretrained(name, trust_remote_code=False)
    if config.model_type != "bert":
        raise ValueError(f"It is a {config.model_type} model, not a BERT.")
    weights = weights_of(
        BertModel.from_pretrained(name, add_pooling_layer=False, dtype=torch.float32)
    )
    words, table = AutoTokenizer.from_pretrained(name), "embeddings.word_embeddings.weight"
    weights[table] = weights[table][[words.cls_token_id, words.sep_token_id]]
    return {key: getattr(config, key) for key in _SHAPE}, weights


def fit_network(
    vocabulary: Vocabulary, training: Sample, validation: Sample, recipe: Recipe, seed: int
) -> dict[str, Any]:
    """The network at the epoch that does best on `validation`, and each epoch's loss there."""
    domains = len(np.unique(vocabulary.domains))
    room = most_tokens(domains, recipe.bert["max_position_embeddings"])
    shape: dict[str, Any] = {
        "bert": recipe.bert,
        "tokens": min(recipe.tokens, room),
        "scores": training.scores.shape[1],
        "domain_embeddings": recipe.domain_embeddings,
        "pace": PRETRAINED_PACE if recipe.pretrained else 1.0,
    }
    entries, scores = _tensors(training)
    held_entries, held_scores = _tensors(validation)
    steps = min(len(entries), max(FEWEST_STEPS, -(-len(entries) // recipe.batch_size)))

    def build() -> DomainBert:
        network = DomainBert(vocabulary, **shape, dropout=recipe.dropout).to(device())
        network.start(recipe.pretrained, entries[: recipe.batch_size])
        return network

    def batches(random: np.random.Generator) -> Iterator[Tensor]:
        order = torch.tensor(random.permutation(len(entries)), device=device())
        return iter(order.tensor_split(steps))

    def loss(network: DomainBert, rows: Tensor) -> Tensor:
        return masked_loss(network(entries[rows]), scores[rows])

    def validate(network: DomainBert) -> float:
        predicted = _in_batches(network, held_entries, recipe.batch_size)
        return float(masked_loss(predicted, held_scores))

    schedule = Schedule(
        recipe.epochs,
        recipe.patience,
        recipe.learning_rate,
        weight_decay=0.05,
        averaging=max(1, 3 * steps // 4),
        warm_up=steps // 3,
        least_epochs=-(-PLATEAU_STEPS // steps),
    )
    trained = train(build, batches, loss, validate, schedule, seed)
    weights = weights_of(trained.network)
    if trained.best_epoch == 0:
        # It learnt nothing. Predicting exactly the mean keeps rounding error from passing a test.
        weights |= {name: 0 * weights[name] for name in ("output.weight", "output.bias")}
    saved = {"shape": shape, "batch_size": recipe.batch_size, "losses": trained.losses}
    return {**saved, "weights": weights}


def masked_loss(predicted: Tensor, scores: Tensor) -> Tensor:
    """The mean log of each score's squared error, over the people who have that score.

    This is the Gaussian likelihood with a variance for each score, so the noise of one that is hard
    to predict does not drown the others. One more error of 1 SD steadies a small batch.
    """
    known = ~scores.isnan()
    squares = ((predicted - scores.nan_to_num()) ** 2 * known).sum(0)
    return ((squares + 1) / (known.sum(0) + 1)).log().mean()


def predict_network(vocabulary: Vocabulary, model: dict[str, Any], entries: Integers) -> Floats:
    return _apply(DomainBert.__call__, vocabulary, model, entries)


def cls_attention(vocabulary: Vocabulary, model: dict[str, Any], entries: Integers) -> Floats:
    """The share of CLS's attention by respondent, layer and domain, averaged over heads."""
    return _apply(DomainBert.attention, vocabulary, model, entries)


def _apply(
    method: Callable[[DomainBert, Tensor], Tensor],
    vocabulary: Vocabulary,
    model: dict[str, Any],
    entries: Integers,
) -> Floats:
    network = restore(lambda: DomainBert(vocabulary, **model["shape"]), model["weights"])
    with repeatable(), torch.no_grad():
        rows = torch.tensor(entries, device=device())
        found = _in_batches(lambda batch: method(network, batch), rows, model["batch_size"])
    return found.cpu().numpy().astype(np.float64)


def _in_batches(function: Callable[[Tensor], Tensor], entries: Tensor, size: int) -> Tensor:
    return torch.cat([function(batch) for batch in torch.split(entries, size)])


def _tensors(sample: Sample) -> tuple[Tensor, Tensor]:
    scores = torch.tensor(sample.scores, dtype=torch.float32, device=device())
    return torch.tensor(sample.entries, device=device()), scores
