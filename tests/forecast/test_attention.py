import numpy as np
import pytest
import torch

from prodromal.models.networks import attention
from prodromal.models.networks.attention import Dropping, Fading, attend
from prodromal.models.networks.packing import Packing


def test_attention_by_hand():
    # Scores of 0 and ln 3 give the first token weights of 1/4 and 3/4. The third slot is padding.
    packing = Packing(torch.tensor([[True, True, False]]))
    q, kv = torch.tensor([[1.0], [0]]), torch.tensor([[0, 4], [np.log(3), 8]], dtype=torch.float32)
    assert attend(q, kv, packing, 1)[:, 0].tolist() == pytest.approx([7, 6])
    fading = Fading(torch.tensor([0, 2.0]), torch.tensor([float(np.log(3)) / 2]))
    assert attend(q, kv, packing, 1, fading)[:, 0].tolist() == pytest.approx([6, 7])


@pytest.mark.parametrize("asking", ["firsts", "all", "all, with dropout"])
@pytest.mark.parametrize(
    ("slots", "width", "scale"), [(1, 16, 1), (3, 12, 1), (16, 32, 1), (17, 128, 0.3), (70, 32, 4)]
)
def test_the_kernels_and_their_gradients_are_those_of_plain_tensors(asking, slots, width, scale):
    random = np.random.default_rng(slots)
    real = random.random((6, slots)) < np.linspace(0, 1, 6)[:, None]
    real[np.arange(6), random.integers(slots, size=6)] = True
    packing, rows, dropping = Packing(torch.tensor(real)), real.sum(), None
    q, d_out = random.normal(size=(2, 6 if asking == "firsts" else rows, width))
    inputs = scale * q, random.normal(size=(rows, 2 * width)), random.random(4)
    years = 9 * random.random(rows)
    if "dropout" in asking:
        dropping = Dropping(
            torch.tensor(random.integers(256, size=(6, 4, slots, slots))).byte(), 80
        )

    def found(how):
        leaves = [torch.tensor(x, dtype=torch.float32, requires_grad=True) for x in inputs]
        out = how(*leaves, torch.tensor(years).float(), packing, dropping)
        return out, *torch.autograd.grad(out, leaves, torch.tensor(d_out).float())

    # Where every key is dropped, the scores keep only three decimals.
    tolerance = 2e-3 if dropping else 2e-5
    ours, theirs = found(attention._InKernels.apply), found(attention._in_tensors)
    for a, b in zip(ours, theirs, strict=True):
        torch.testing.assert_close(a, b, rtol=0, atol=tolerance * max(1, b.abs().max().item()))


def test_a_nan_reaches_its_own_history_and_no_other():
    q, kv = torch.ones(4, 2), torch.ones(4, 4)
    kv[0, 0] = torch.nan
    out = attend(q, kv, Packing(torch.ones(2, 2, dtype=torch.bool)), 1)
    assert out.isnan().all(dim=1).tolist() == [True, True, False, False]
