"""The mixed model beside gpboost, and the transformer's training beside PyTorch's own encoder."""

import gpboost
import numpy as np
import torch
from torch import nn

from benchmarks.harness import measure, print_race
from prodromal.models import RandomIntercept
from prodromal.models.forecast.histories import Histories
from prodromal.models.networks.gap_transformer import HEADS, LAYERS, GapTransformer
from prodromal.models.networks.tokens import Batcher, learn_token_scaling
from prodromal.models.networks.training import Schedule, train

VARIABLES, TRAITS, DROPOUT, BATCH = 14, 4, 0.1, 64


def mixed_model(rows, groups, width):
    random = np.random.default_rng(rows)
    X, group = random.normal(size=(rows, width)), random.integers(groups, size=rows)
    y = X @ random.normal(size=width) + random.normal(size=groups)[group] + random.normal(size=rows)
    with_ones = np.column_stack((np.ones(rows), X))

    def theirs():
        model = gpboost.GPModel(group_data=group, likelihood="gaussian")
        model.fit(y=y, X=with_ones)
        return -model.get_current_neg_log_likelihood()

    RandomIntercept().fit(X[:200], y[:200], group[:200] % 50)
    timings = {
        "prodromal": measure(lambda: RandomIntercept().fit(X, y, group).loglik_),
        "gpboost": measure(theirs),
    }
    assert np.isclose(timings["prodromal"].answer, timings["gpboost"].answer, rtol=1e-6)
    return timings


class Stock(nn.Module):
    """The same tokens through `nn.TransformerEncoder`, read from a first token."""

    def __init__(self, width, inner):
        super().__init__()
        self.variable, self.numbers = nn.Embedding(VARIABLES, width), nn.Linear(2, width)
        self.static, self.head = nn.Linear(TRAITS, width), nn.Linear(width, 1)
        layer = nn.TransformerEncoderLayer(width, HEADS, inner, DROPOUT, batch_first=True)
        self.encoder = nn.TransformerEncoder(layer, LAYERS)

    def forward(self, tokens):
        numbers = torch.stack((tokens.years, tokens.value), dim=-1)
        x = self.variable(tokens.variable) + self.numbers(numbers)
        x = torch.cat((self.static(tokens.static)[:, None], x), dim=1)
        padding = nn.functional.pad(~tokens.real, (1, 0))
        return self.head(self.encoder(x, src_key_padding_mask=padding)[:, 0])[:, 0]


def epoch(width, inner, median, anchors=2000):
    """Both get the same length-bucketed batches, and neither's histories are cut short."""
    random = np.random.default_rng(median)
    lengths = random.lognormal(np.log(median), 0.8, anchors).clip(1, 400).astype(int)
    anchor, traits = np.repeat(np.arange(anchors), lengths), random.normal(size=(anchors, TRAITS))
    variable = random.integers(VARIABLES, size=len(anchor))
    years, value = 6 * random.random(len(anchor)), random.normal(size=len(anchor))
    histories = Histories.from_tokens(traits, anchor, variable, years, value, VARIABLES)
    batcher = Batcher(histories, traits, learn_token_scaling(histories), 400)
    y = torch.randn(anchors)

    def loss(network, batch):
        return nn.functional.mse_loss(network(batch[1]), y[batch[0]])

    def ours():
        train(
            lambda: GapTransformer(VARIABLES, TRAITS, width, DROPOUT, inner=inner),
            lambda random: batcher.batches(BATCH, random),
            loss,
            lambda network: 0.0,
            Schedule(epochs=1, averaging=30),
            seed=0,
        )

    def stock(threads):
        torch.set_num_threads(threads)
        network = Stock(width, inner)
        optimiser = torch.optim.AdamW(network.parameters(), fused=True)
        for batch in batcher.batches(BATCH, np.random.default_rng(0)):
            optimiser.zero_grad()
            loss(network, batch).backward()
            optimiser.step()

    return {
        "prodromal, one thread": measure(ours),
        "Stock, one thread": measure(lambda: stock(1)),
        "Stock, two threads": measure(lambda: stock(2)),
    }


def main():
    shapes = [(2_600, 858, 20), (200_000, 50_000, 20), (26_000, 100, 60)]
    print_race(
        "Random-intercept model, maximum likelihood",
        {f"{r:,} rows, {g:,} groups, {w} columns": mixed_model(r, g, w) for r, g, w in shapes},
    )
    epoch(32, 64, 3, anchors=64)
    sizes = [(32, 64, 28), (32, 64, 8), (32, 64, 120), (64, 256, 45)]
    print_race(
        "One epoch of a two-layer transformer, 2,000 histories",
        {f"Width {w}, feed-forward {i}, median {m} tokens": epoch(w, i, m) for w, i, m in sizes},
        "A study trains one network on each core, so like for like is one thread against one.",
    )


if __name__ == "__main__":
    main()
