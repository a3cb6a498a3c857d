"""What a domain network is to be. A study can plan with this before PyTorch is imported."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

POSITIONS = 512


@dataclass(frozen=True)
class Recipe:
    """`bert` holds the arguments of a BertConfig, and `pretrained` its weights, if it has any."""

    bert: dict[str, Any]
    pretrained: dict[str, NDArray[Any]] | None
    tokens: int
    dropout: float
    epochs: int
    patience: int
    batch_size: int
    learning_rate: float
    domain_embeddings: bool = True


def compact_bert(width: int, layers: int, heads: int) -> dict[str, Any]:
    """A small BERT. Dropping whole variables regularises it, so it needs no dropout inside."""
    return {
        "hidden_size": width,
        "num_hidden_layers": layers,
        "num_attention_heads": heads,
        "intermediate_size": 2 * width,
        "max_position_embeddings": POSITIONS,
        "hidden_dropout_prob": 0.0,
        "attention_probs_dropout_prob": 0.0,
    }


def most_tokens(domains: int, positions: int) -> int:
    """The summary tokens that each domain can have, beside CLS and a separator for each."""
    return (positions - 1) // domains - 1
