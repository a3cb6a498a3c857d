"""Domain-wise BERT: answers become tokens, each domain's are pooled, and BERT reads the domains.

A variable's token depends only on which entry of the vocabulary the answer is. So tokens and their
attention scores are worked out once for each entry, and a respondent only selects among them.
"""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from transformers import AttentionInterface, BertConfig, BertModel

from prodromal.models.domains.answers import Vocabulary
from prodromal.models.networks.dropout import keep_mask

# The rows of BERT's word embeddings. No other word is ever used.
CLS, SEPARATOR = 0, 1
# In variables.
LONG_SURVEY = 400


class Tokens(nn.Module):
    """Each entry's token: the sum of embeddings of its variable, value, missingness and domain.

    Adam moves every weight at about the same pace, so the fixed factors here set how fast each part
    learns. Slowing rare answers shrinks their effects, as a ridge penalty would.
    """

    def __init__(
        self, vocabulary: Vocabulary, width: int, domain_embeddings: bool, pace: float
    ) -> None:
        super().__init__()
        variable, share = vocabulary.variable, vocabulary.share
        _, domains, sizes = np.unique(vocabulary.domains, return_inverse=True, return_counts=True)
        domain = domains[variable]
        # Pooling averages. With this gain, the weak signals of a long domain add up instead.
        # A short survey gets more still, or its few answers would go unheard for many epochs.
        gain = 0.6 * pace * np.sqrt(sizes)[domain] * max(LONG_SURVEY / len(domains), 1) ** 0.4
        spread = (3 * np.bincount(variable, share * vocabulary.rank**2))[variable] ** 0.25
        commonness = (4 * share * (1 - share)) ** 0.25
        self.variable, self.state, self.domain = map(_fixed, (variable, vocabulary.state, domain))
        self.rank = _factor(gain * spread * vocabulary.rank)
        self.curve = _factor(gain * spread * vocabulary.curve / 2)
        self.coded = _factor(gain * commonness * vocabulary.coded)
        self.by_variable = nn.Parameter(torch.zeros(len(domains), 3, width))
        self.by_code = nn.Parameter(torch.zeros(vocabulary.unseen, width))
        self.by_state = nn.Parameter(torch.zeros(int(vocabulary.state.max(initial=0)) + 1, width))
        # Drawn even when it is not used, so that the ablation starts from the same other weights.
        by_domain = 0.3 * torch.randn(len(sizes), width)
        self.by_domain = nn.Parameter(by_domain) if domain_embeddings else None
        self.entries_by_domain: list[int] = np.bincount(domain, minlength=len(sizes)).tolist()

    def forward(self) -> Tensor:
        identity, slope, bend = self.by_variable.index_select(0, self.variable).unbind(1)
        value = slope * self.rank + bend * self.curve + self.by_code * self.coded
        tokens = value + 0.1 * (identity + self.by_state.index_select(0, self.state))
        if self.by_domain is None:
            return tokens
        return tokens + self.by_domain.index_select(0, self.domain)


class Pooling(nn.Module):
    """Cross-attention from learned queries to the tokens of each domain's variables."""

    def __init__(self, tokens: int, width: int, dropout: float) -> None:
        super().__init__()
        self.queries, self.dropout = nn.Parameter(0.3 * torch.randn(tokens, width)), dropout

    def forward(self, tokens: Tensor, entries: Tensor, sizes: list[int]) -> Tensor:
        """Summaries as [respondent, domain, query, width]. `sizes` counts each domain's entries.

        A variable that is dropped, or whose answer is unseen, gets no attention.
        """
        kept = keep_mask(tokens, entries.shape, self.dropout) if self.training else None
        chosen = tokens.new_zeros(len(entries), len(tokens) + 1)
        chosen.scatter_(1, entries, tokens.new_ones(entries.shape) if kept is None else kept)
        scores = tokens @ self.queries.T / tokens.shape[1] ** 0.5
        # The column of ones becomes the softmax's denominator.
        padded = nn.functional.pad(tokens, (0, 1), value=1.0)
        weighted = (scores.clamp(-15, 15).exp()[:, :, None] * padded[:, None]).flatten(1)
        pairs = zip(chosen[:, :-1].split(sizes, 1), weighted.split(sizes), strict=True)  # type: ignore[no-untyped-call]
        sums = torch.stack([own @ table for own, table in pairs], 1)
        sums = sums.view(len(entries), len(sizes), len(self.queries), -1)
        return self.queries + sums[..., :-1] / (sums[..., -1:] + 1e-12)


class DomainBert(nn.Module):
    """Predicts every score from BERT's output for CLS. `pace` speeds up the value embeddings."""

    def __init__(
        self,
        vocabulary: Vocabulary,
        bert: dict[str, Any],
        tokens: int,
        scores: int,
        domain_embeddings: bool,
        pace: float = 1.0,
        dropout: float = 0.0,
    ) -> None:
        super().__init__()
        config = BertConfig.from_dict({**bert, "vocab_size": 2, "pad_token_id": None})
        width, hidden = config.hidden_size, min(2 * config.hidden_size, 128)
        self.bert = _read_at_cls(BertModel(config, add_pooling_layer=False))
        self.pooling = Pooling(tokens, width, dropout)
        self.hidden, self.output = nn.Linear(width, hidden), nn.Linear(hidden, scores)
        self.tokens = Tokens(vocabulary, width, domain_embeddings, pace)
        # The size of a word's embedding, to which summaries are scaled.
        self.unit = nn.Buffer(torch.ones(()))

    @torch.no_grad()
    def start(self, pretrained: dict[str, NDArray[Any]] | None, entries: Tensor) -> None:
        """Set the weights that training starts from, which predict the mean for `entries`."""
        embeddings = self.bert.embeddings
        if pretrained:
            self.bert.load_state_dict({name: torch.tensor(w) for name, w in pretrained.items()})
            self.unit.copy_(embeddings.word_embeddings.weight.std())
        else:
            # From BERT's usual small weights, CLS hears nothing of the answers for many epochs.
            attention: Any = self.bert.encoder.layer[-1].attention
            for linear in (attention.self.value, attention.output.dense):
                nn.init.eye_(linear.weight).mul_(2)
            embeddings.word_embeddings.weight.normal_()
            embeddings.position_embeddings.weight.normal_()
            self.hidden.weight.mul_(5)
        self.output.bias.sub_(self.eval()(entries).mean(0))

    def sequence(self, entries: Tensor) -> Tensor:
        """CLS, then each domain's summary tokens followed by a separator."""
        summaries = self.unit * self.pooling(self.tokens(), entries, self.tokens.entries_by_domain)
        people, domains = summaries.shape[:2]
        words = self.bert.embeddings.word_embeddings.weight
        closed = torch.cat((summaries, words[SEPARATOR].expand(people, domains, 1, -1)), 2)
        return torch.cat((words[CLS].expand(people, 1, -1), closed.flatten(1, 2)), 1)

    def forward(self, entries: Tensor) -> Tensor:
        cls = self.bert(inputs_embeds=self.sequence(entries)).last_hidden_state[:, 0]
        predicted: Tensor = self.output(nn.functional.gelu(self.hidden(cls)))
        return predicted

    def attention(self, entries: Tensor) -> Tensor:
        """The share of CLS's attention on each domain's summaries: [respondent, layer, domain]."""
        layers = self.bert(inputs_embeds=self.sequence(entries), output_attentions=True).attentions
        shares = torch.stack([layer[:, :, 0, 1:].mean(1) for layer in layers], 1)
        by_domain = shares.view(len(entries), len(layers), len(self.tokens.entries_by_domain), -1)
        return by_domain[..., :-1].sum(-1)


def _read_at_cls(bert: BertModel) -> BertModel:
    """`bert`, with a last layer that works out only CLS: nothing reads the other positions."""
    AttentionInterface.register(__name__, _attend)
    bert.set_attn_implementation(__name__)
    attention: Any = bert.encoder.layer[-1].attention
    attention.output.register_forward_pre_hook(_only_cls)
    return bert


def _only_cls(_: nn.Module, inputs: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
    return tuple(states[:, :1] for states in inputs)


def _attend(
    layer: Any,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask: None,
    scaling: float,
    dropout: float,
    **_: Any,
) -> tuple[Tensor, Tensor]:
    is_last = layer.layer_idx == layer.config.num_hidden_layers - 1
    asking = query[:, :, :1] if is_last else query
    weights = ((asking * scaling) @ key.transpose(2, 3)).softmax(-1)
    kept = weights * keep_mask(weights, weights.shape, dropout) if dropout else weights
    return (kept @ value).expand_as(query).transpose(1, 2), weights


def _fixed(array: NDArray[Any]) -> Tensor:
    """A tensor that moves with the network and is not saved, since the vocabulary gives it."""
    return nn.Buffer(torch.tensor(array), persistent=False)


def _factor(array: NDArray[Any]) -> Tensor:
    return _fixed(array.astype(np.float32)[:, None])
