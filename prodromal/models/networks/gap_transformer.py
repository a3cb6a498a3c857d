"""A transformer over (time, variable, value) tokens, whose attention fades with the time gap."""

import torch
from torch import Tensor, nn

from prodromal.models.networks.attention import attend
from prodromal.models.networks.dropout import Dropout
from prodromal.models.networks.tokens import Tokens, per_variable

LAYERS, HEADS = 2, 4
# The numbers that `_describe` gives for a token.
FEATURES = 8
# Adam moves a weight by about its learning rate a step, too little for a penalty to be learnt.
PACE = 10
# Long histories attend a few at a time, so that their scores stay in a CPU's cache.
CACHED_SCORES = 2**18


class GapBlock(nn.Module):
    """A pre-norm encoder layer, scoring  q·k / √width − softplus(a) × |tᵢ − tⱼ|  in each head."""

    def __init__(self, width: int, heads: int, inner: int, dropout: float, penalised: bool) -> None:
        super().__init__()
        self.heads = heads
        self.before_attention, self.before_mixing = nn.LayerNorm(width), nn.LayerNorm(width)
        self.query, self.key_value = nn.Linear(width, width), nn.Linear(width, 2 * width)
        self.merge = nn.Linear(width, width)
        self.widen, self.narrow = nn.Linear(width, inner), nn.Linear(inner, width)
        self.dropout = Dropout(dropout)
        with torch.no_grad():
            # A layer starts close to doing nothing, which suits a few thousand anchors.
            for last in (self.merge, self.narrow):
                last.weight.mul_(0.2)
        # The heads start with different reaches: from about twenty years down to one.
        self.a = nn.Parameter(torch.linspace(-3, 0.5, heads) / PACE) if penalised else None

    def forward(self, x: Tensor, gaps: Tensor, padding: Tensor, queries: int) -> Tensor:
        """The new state of the first `queries` tokens, which attend to all."""
        normed = self.before_attention(x)
        q = self.query(normed[:, :queries]) * (x.shape[2] // self.heads) ** -0.5
        k, v = self.key_value(normed).chunk(2, dim=2)
        together = -(-CACHED_SCORES // (self.heads * queries * x.shape[1])) if x.is_cpu else len(x)
        parts = (part.split(together) for part in (q, k, v, gaps[..., :queries], padding))
        attended = torch.cat([self._attend(*part) for part in zip(*parts, strict=True)])
        x = x[:, :queries] + self.dropout(self.merge(attended))
        mixed: Tensor = x + self.dropout(self.narrow(self.widen(self.before_mixing(x)).relu()))
        return mixed

    def _attend(self, q: Tensor, k: Tensor, v: Tensor, gaps: Tensor, padding: Tensor) -> Tensor:
        bias = padding[:, None, :, None]
        if self.a is not None:
            bias = bias.addcmul(-self.penalties().view(1, -1, 1, 1), gaps)
        return attend(q, k, v, self.heads, bias)

    def penalties(self) -> Tensor:
        """What a year's gap takes off a score, in each head."""
        assert self.a is not None
        return nn.functional.softplus(PACE * self.a)


class GapTransformer(nn.Module):
    """Reads the forecast from a summary token placed at the anchor. Untrained, it returns 0."""

    def __init__(
        self,
        variables: int,
        static: int,
        width: int,
        dropout: float,
        *,
        inner: int | None = None,
        penalised: bool = True,
    ) -> None:
        super().__init__()
        self.variables = variables
        self.embed = nn.Linear(variables * FEATURES, width, bias=False)
        nn.init.normal_(self.embed.weight, std=0.3)
        self.summarise = nn.Linear(static + variables * FEATURES, width)
        self.dropout = Dropout(dropout)
        self.blocks = nn.ModuleList(
            GapBlock(width, HEADS, inner or 2 * width, dropout, penalised) for _ in range(LAYERS)
        )
        # It also reads the overview itself, and so can soon undo a linear bias in the reference.
        self.head = nn.Linear(width + static + variables * FEATURES, 1)
        nn.init.zeros_(self.head.weight)
        nn.init.zeros_(self.head.bias)
        self.first_penalties = self.penalties()

    def forward(self, tokens: Tokens) -> Tensor:
        features, share = self._describe(tokens)
        overview = torch.cat((tokens.static, (share[:, None] @ features)[:, 0]), dim=1)
        x = self.dropout(torch.cat((self.summarise(overview)[:, None], self.embed(features)), 1))
        years = nn.functional.pad(tokens.years, (1, 0))
        gaps = (years[:, None, :, None] - years[:, None, None, :]).abs_()
        padding = nn.functional.pad(tokens.real.to(x.dtype).log(), (1, 0))
        for block in self.blocks:
            # Only the summary token is read, so the last layer need compute no other.
            x = block(x, gaps, padding, 1 if block is self.blocks[-1] else x.shape[1])
        forecast: Tensor = self.head(torch.cat((x[:, 0], overview), dim=1))[:, 0]
        return forecast

    def penalties(self) -> list[list[float]]:
        """For each layer and head, if there are any."""
        blocks = (block for block in self.blocks if isinstance(block, GapBlock))
        return [block.penalties().tolist() for block in blocks if block.a is not None]

    def _describe(self, tokens: Tokens) -> tuple[Tensor, Tensor]:
        """Each token's numbers, in its variable's columns, and its share of that variable."""

        def of_own_variable(values: Tensor, how: str, empty: float) -> Tensor:
            table = per_variable(tokens, self.variables, values, how, empty)
            return table.gather(1, tokens.variable)

        years, value, ones = tokens.years, tokens.value, torch.ones_like(tokens.value)
        earlier = (years - of_own_variable(years, "amin", torch.inf)).where(tokens.real, 0)
        is_latest = (earlier == 0).to(value.dtype)
        rise = of_own_variable(value * is_latest, "sum", 0) - value
        count, recency = of_own_variable(ones, "sum", 0).clamp(min=1), (-years / 3).exp()
        before = of_own_variable(earlier.where(earlier > 0, torch.inf), "amin", torch.inf)
        step = 2 * rise * (earlier == before)
        own = (ones, value, recency, value * recency, is_latest, 2 * rise, 4 * rise / (1 + earlier))
        numbers = torch.stack((*own, step), dim=-1)
        columns = tokens.variable[..., None] * FEATURES + torch.arange(FEATURES, device=ones.device)
        features = numbers.new_zeros(*value.shape, self.variables * FEATURES)
        return features.scatter_(2, columns, numbers), tokens.real / count
