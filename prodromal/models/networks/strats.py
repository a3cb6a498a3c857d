"""STraTS (Tipirneni and Reddy, 2022), as in its authors' PyTorch version, and its pretraining."""

import math

import torch
from torch import Tensor, nn

from prodromal.models.networks.attention import attend
from prodromal.models.networks.dropout import Dropout, keep_mask
from prodromal.models.networks.packing import Packing
from prodromal.models.networks.tokens import Tokens, per_variable

# Far below any real score, yet finite: a token whose keys are all dropped still has a softmax.
DROPPED = -1e4


def _two_layers(inputs: int, inner: int, outputs: int, *, bias: bool = True) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, inner), nn.Tanh(), nn.Linear(inner, outputs, bias=bias))


class Block(nn.Module):
    """Unscaled attention, with each sublayer's output averaged into its input."""

    def __init__(self, width: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.heads, self.dropout = heads, Dropout(dropout)
        self.project = nn.Linear(width, 3 * width, bias=False)
        self.merge = nn.Linear(width, width, bias=False)
        self.mix = nn.Sequential(
            nn.Linear(width, 2 * width), nn.GELU(), nn.Linear(2 * width, width)
        )

    def forward(self, x: Tensor, packing: Packing) -> Tensor:
        batch, length = packing.real.shape
        q, k, v = packing.unpack(self.project(x)).chunk(3, dim=2)
        mask = packing.real.to(x.dtype).log()[:, None, :, None]
        if self.training:
            kept = keep_mask(x, (batch, self.heads, length, length), self.dropout.rate)
            mask = torch.add(mask, kept.eq_(0), alpha=DROPPED, out=kept)
        attended = packing.pack(attend(q, k, v, self.heads, mask))
        x = torch.lerp(x, self.dropout(self.merge(attended), packing), 0.5)
        return torch.lerp(x, self.dropout(self.mix(x), packing), 0.5)


class STraTS(nn.Module):
    """`longest` is the years of history that are scaled onto [−1, 1]."""

    def __init__(
        self, variables: int, static: int, width: int, dropout: float, longest: float
    ) -> None:
        super().__init__()
        self.variables, self.longest, self.dropout = variables, longest, Dropout(dropout)
        self.embed_variable = nn.Embedding(variables, width)
        self.embed_value = _two_layers(1, math.isqrt(width), width, bias=False)
        self.embed_time = _two_layers(1, math.isqrt(width), width, bias=False)
        self.embed_static = _two_layers(static, 2 * width, width)
        self.blocks = nn.ModuleList(Block(width, 4, dropout) for _ in range(2))
        self.pool = _two_layers(width, width, 1, bias=False)
        self.to_next_values = nn.Linear(2 * width, variables)
        self.head = nn.Linear(variables, 1)
        for module in self.modules():
            if isinstance(module, nn.Linear):
                nn.init.xavier_uniform_(module.weight)

    def forward(self, tokens: Tokens) -> Tensor:
        forecast: Tensor = self.head(self.next_values(tokens))[:, 0]
        return forecast

    def next_values(self, tokens: Tokens) -> Tensor:
        """Each variable's next value: what pretraining teaches, and the head then reads."""
        packing = Packing(self._shown(tokens) if self.training else tokens.real)
        variable, years, value = map(packing.pack, tokens[:3])
        time = 1 - 2 * years / self.longest
        x = self.embed_value(value[:, None]) + self.embed_time(time[:, None])
        x = self.dropout(x + self.embed_variable(variable), packing)
        for block in self.blocks:
            x = block(x, packing)
        shares = packing.unpack(self.pool(x)[:, 0], -torch.inf).softmax(dim=1)
        series = (shares[:, None] @ packing.unpack(x))[:, 0]
        both = torch.cat((series, self.embed_static(tokens.static)), dim=1)
        values: Tensor = self.to_next_values(both)
        return values

    def _shown(self, tokens: Tokens) -> Tensor:
        """The tokens left when whole variables drop out, or all where none would be."""
        kept = keep_mask(tokens.value, (len(tokens.real), self.variables), self.dropout.rate)
        left = tokens.real & (kept.gather(1, tokens.variable) > 0)
        return left.where(left.any(dim=1, keepdim=True), tokens.real)


def cut(tokens: Tokens, variables: int, draws: Tensor, window: float) -> tuple[Tokens, Tensor]:
    """Each history up to one of its earlier dates, chosen by `draws` from [0, 1), and the first
    value of each variable in the `window` years after that date (NaN where there is none).
    """
    newest = tokens.years.where(tokens.real, torch.inf).amin(dim=1, keepdim=True)
    earlier = (tokens.real & (tokens.years > newest)).cumsum(dim=1)
    slot = (earlier > draws[:, None] * earlier[:, -1:]).int().argmax(dim=1, keepdim=True)
    years = tokens.years - tokens.years.gather(1, slot)
    ahead = tokens._replace(real=tokens.real & (years < 0) & (years >= -window))
    first = per_variable(ahead, variables, years, "amax", -torch.inf)
    is_first = years == first.gather(1, tokens.variable)
    values = per_variable(ahead, variables, tokens.value * is_first, "sum", 0)
    before = tokens._replace(years=years.clamp(min=0), real=tokens.real & (years >= 0))
    return before, values.where(first.isfinite(), torch.nan)
