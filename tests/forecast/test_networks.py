import numpy as np
import pytest
import torch
from torch import nn

from prodromal.models.forecast import fitting, tabular
from prodromal.models.networks.dropout import Dropout
from prodromal.models.networks.gap_transformer import PACE, GapBlock, GapTransformer
from prodromal.models.networks.grud import GRUD, as_steps
from prodromal.models.networks.packing import Packing
from prodromal.models.networks.strats import STraTS, cut
from prodromal.models.networks.tokens import Batcher, Tokens, learn_token_scaling
from prodromal.models.networks.training import Schedule, repeatable, train

NETWORKS = {
    "gap_transformer": lambda: GapTransformer(3, 2, 16, 0.2),
    "grud": lambda: GRUD(3, 2, 8, 0.2),
    "strats": lambda: STraTS(3, 2, 16, 0.2, 4.0),
}


def one_history(*tokens):
    variable, years, value = (torch.tensor([column]) for column in zip(*tokens, strict=True))
    return Tokens(variable, years, value, torch.ones_like(variable).bool(), torch.zeros(1, 2))


def scrambled(name):
    with repeatable():
        network = NETWORKS[name]()
        for weight in network.parameters():
            nn.init.normal_(weight, std=0.3)
    return network.eval()


@pytest.fixture
def tokens(sample):
    histories = sample.histories
    batcher = Batcher(histories, histories.traits, learn_token_scaling(histories), 100)
    return Tokens(*(part.cpu() for part in batcher.tokens(np.arange(20))))


@pytest.mark.parametrize("name", NETWORKS)
def test_padding_order_and_company_change_nothing(name, tokens):
    network, random = scrambled(name), torch.Generator().manual_seed(0)
    expected = network(tokens).detach()
    assert expected.std() > 0.01
    real = nn.functional.pad(tokens.real, (0, 5))
    junk = [torch.randint(3, real.shape, generator=random) for _ in range(3)]
    padded = [
        nn.functional.pad(x, (0, 5)).where(real, j) for x, j in zip(tokens, junk, strict=False)
    ]
    order = torch.rand(real.shape, generator=random).argsort(dim=1)
    shuffled = Tokens(*(x.gather(1, order) for x in (*padded, real)), tokens.static)
    torch.testing.assert_close(network(shuffled), expected, atol=1e-5, rtol=0)
    for row, length in enumerate(tokens.real.sum(dim=1)):
        alone = Tokens(*(x[row, None, :length] for x in tokens[:4]), tokens.static[row, None])
        torch.testing.assert_close(network(alone)[0], expected[row], atol=1e-5, rtol=0)


@pytest.mark.parametrize("name", NETWORKS)
def test_every_weight_gets_a_finite_gradient_in_training(name, tokens):
    with repeatable():
        network = scrambled(name) if name == "gap_transformer" else NETWORKS[name]()
        network.train()(tokens).square().sum().backward()
    for label, weight in network.named_parameters():
        assert weight.grad.isfinite().all(), label
        assert weight.grad.any(), label


def test_without_its_penalty_a_block_is_pytorchs_encoder_layer():
    with repeatable():
        ours, x = GapBlock(16, 4, 32, 0, False), torch.randn(2, 5, 16)
    theirs = nn.TransformerEncoderLayer(16, 4, 32, 0, batch_first=True, norm_first=True)
    for part in ("weight", "bias"):
        joined = torch.cat([getattr(layer, part) for layer in (ours.query, ours.key_value)])
        getattr(theirs.self_attn, f"in_proj_{part}").data = joined
    theirs.self_attn.out_proj, theirs.linear1, theirs.linear2 = ours.merge, ours.widen, ours.narrow
    torch.testing.assert_close(ours(x, torch.rand(2, 1, 5, 5), torch.zeros(2, 5), 5), theirs(x))
    # The penalty is an additive mask, with a slope for each head.
    years, slopes = torch.rand(2, 5), torch.tensor([0.1, 0.5, 1, 2])
    gaps = (years[:, None, :, None] - years[:, None, None]).abs()
    ours.a = nn.Parameter(slopes.expm1().log() / PACE)
    mask = (-slopes[:, None, None] * gaps).flatten(0, 1)
    torch.testing.assert_close(ours(x, gaps, torch.zeros(2, 5), 5), theirs(x, mask))
    torch.testing.assert_close(ours(x, gaps, torch.zeros(2, 5), 1), theirs(x, mask)[:, :1])


def test_histories_attend_alike_together_or_a_few_at_a_time(monkeypatch):
    block, x, gaps = GapBlock(8, 2, 16, 0, True), torch.randn(5, 3, 8), torch.rand(5, 1, 3, 3)
    together = block(x, gaps, torch.zeros(5, 3), 3)
    monkeypatch.setattr("prodromal.models.networks.gap_transformer.CACHED_SCORES", 2 * 18)
    torch.testing.assert_close(block(x, gaps, torch.zeros(5, 3), 3), together)


def test_grud_follows_its_papers_equations():
    history = one_history((0, 0.0, 1.0), (1, 1.0, -2.0), (0, 3.0, 0.5), (2, 3.0, 2.0))
    steps = as_steps(history, 3)
    assert steps.observed[:, 0].tolist() == [[1, 0, 1], [0, 1, 0], [1, 0, 0]]
    assert steps.elapsed[:, 0].tolist() == [[0, 0, 0], [2, 2, 2], [3, 1, 3]]
    assert steps.latest[:, 0].tolist() == [[0.5, 0, 2], [0.5, -2, 2], [1, -2, 2]]
    network, h = scrambled("grud"), torch.zeros(16)
    (w_r, w_z, w), (u_r, u_z, u) = network.from_inputs, network.from_state
    b_r, b_z, b = network.bias.view(3, -1)
    for m, last, delta in zip(*(part[:, 0] for part in steps[:3]), strict=True):
        gx = torch.exp(-torch.relu(network.input_decay * delta + network.input_decay_bias))
        x = torch.cat((m * last + (1 - m) * gx * last, m))
        h = torch.exp(-torch.relu(network.state_decay(delta))) * h
        r, z = torch.sigmoid(x @ w_r + h @ u_r + b_r), torch.sigmoid(x @ w_z + h @ u_z + b_z)
        h = (1 - z) * h + z * torch.tanh(x @ w + (r * h) @ u + b)
    torch.testing.assert_close(network.final_state(steps)[0], h)


def test_pretraining_sees_the_past_and_is_asked_for_the_first_values_after_it():
    history = one_history((0, 0.0, 1.0), (1, 1.0, 2.0), (0, 2.0, 3.0), (0, 3.0, 4.0), (2, 3.0, 5.0))
    before, following = cut(history, 3, torch.tensor([0.99]), 2.0)
    assert before.value[before.real].tolist() == [4, 5]
    assert before.years[before.real].tolist() == [0, 0]
    np.testing.assert_array_equal(following, [[3, 2, np.nan]])
    _, nothing = cut(one_history((0, 0.0, 1.0)), 3, torch.tensor([0.5]), 2.0)
    assert nothing.isnan().all()


def test_strats_never_hides_a_whole_history():
    with repeatable():
        network = STraTS(3, 2, 16, 0.9, 4.0).train()
        assert all(network(one_history((0, 0.0, 1.0))).isfinite() for _ in range(10))


def test_a_long_history_keeps_its_newest_tokens_and_every_variables_latest(sample):
    histories = sample.histories
    batcher = Batcher(histories, histories.traits, learn_token_scaling(histories), 2)
    tokens = batcher.tokens(np.arange(120))
    assert batcher.lengths.max() <= 4 < histories.lengths.max()
    for variable in range(3):
        has = ((tokens.variable == variable) & tokens.real).any(dim=1)
        assert has.tolist() == (histories.summary("count")[:, variable] > 0).tolist()


@pytest.mark.parametrize("reference", ["lmm", "linear"])
def test_the_untrained_transformer_is_its_reference(sample, reference):
    options = fitting.Options(reference, trials=1, epochs=0)
    ours, theirs = (fitting.cross_fit(m, sample, options) for m in ("gap_transformer", reference))
    assert ours.out_of_fold == pytest.approx(theirs.out_of_fold)
    alone = fitting.cross_fit("no_residual", sample, options).fits[0]
    assert np.ptp(tabular.predict_table(alone["start"], sample.histories)) == 0


def test_dropout_drops_its_share_and_keeps_the_mean():
    with repeatable():
        dropped = Dropout(0.25)(torch.ones(100_000))
    assert (dropped == 0).float().mean() == pytest.approx(0.25, abs=0.005)
    assert dropped.mean() == pytest.approx(1, abs=0.01)
    assert Dropout(0.25).eval()(dropped) is dropped


def test_packed_tokens_are_dropped_as_they_would_be_in_their_batch(tokens):
    packing, x = Packing(tokens.real), torch.ones(*tokens.real.shape, 8)
    with repeatable():
        padded = Dropout(0.25)(x)
    with repeatable():
        assert Dropout(0.25)(packing.pack(x), packing).equal(padded[tokens.real])


def test_a_forecast_is_the_same_on_any_number_of_threads(sample, monkeypatch):
    monkeypatch.setattr("prodromal.models.networks.forecasting.FORWARD_BATCH", 8)
    fits = fitting.cross_fit("strats", sample, fitting.Options(trials=1, epochs=0)).fits
    one, several = (fitting.predict(fits, sample.histories, threads) for threads in (1, 3))
    assert one.std() > 0
    assert (one == several).all()


def test_training_keeps_the_best_epoch_repeats_itself_and_leaves_the_callers_state():
    def fit():
        # Training pulls the bias towards 3, past the 1 that validation wants.
        return train(
            lambda: nn.Linear(1, 1),
            lambda _: range(5),
            lambda network, _: (network.bias - 3).square().sum(),
            lambda network: float((network.bias - 1).square()),
            Schedule(epochs=100, patience=3, learning_rate=0.02),
            seed=0,
        )

    state, threads, trained = torch.get_rng_state(), torch.get_num_threads(), fit()
    assert trained.network.bias.item() == pytest.approx(1, abs=0.06)
    assert len(trained.losses) == trained.best_epoch + 4
    assert trained.losses == fit().losses
    assert torch.equal(state, torch.get_rng_state())
    assert threads == torch.get_num_threads()
