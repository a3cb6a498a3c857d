"""A transformer over (time, variable, value) tokens, whose attention fades with the time gap."""

import torch
from torch import Tensor, nn

from prodromal.models.networks.attention import Fading, attend
from prodromal.models.networks.dropout import Dropout
from prodromal.models.networks.packing import Packing
from prodromal.models.networks.tokens import Tokens, per_variable

LAYERS, HEADS = 2, 4
# The numbers that `_describe` gives for a token.
FEATURES = 8
# Adam moves a weight by about its learning rate a step, too little for a penalty to be learnt.
PACE = 10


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

    def forward(self, x: Tensor, years: Tensor, packing: Packing, only_firsts: bool) -> Tensor:
        """The new state of every token, or only of each history's first."""
        normed = self.before_attention(x)
        kv, rows = self.key_value(normed), None if only_firsts else packing
        if only_firsts:
            x, normed = packing.firsts(x), packing.firsts(normed)
        q = self.query(normed) * (x.shape[1] // self.heads) ** -0.5
        fading = None if self.a is None else Fading(years, self.penalties())
        x = x + self.dropout(self.merge(attend(q, kv, packing, self.heads, fading)), rows)
        mixed = self.narrow(self.widen(self.before_mixing(x)).relu_())
        state: Tensor = x + self.dropout(mixed, rows)
        return state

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
        # The first slot is the summary token's, and as padding it has no numbers of its own.
        packing = Packing(nn.functional.pad(tokens.real, (1, 0), value=True))
        tokens = Tokens._make((*(nn.functional.pad(x, (1, 0)) for x in tokens[:4]), tokens.static))
        features, means = self._describe(tokens, packing)
        overview = torch.cat((tokens.static, means), dim=1)
        x = self.embed(features).index_add_(0, packing.starts[:-1], self.summarise(overview))
        x, years = self.dropout(x, packing), packing.pack(tokens.years)
        for block in self.blocks:
            # Only the summary token is read, so the last layer need compute no other.
            x = block(x, years, packing, only_firsts=block is self.blocks[-1])
        forecast: Tensor = self.head(torch.cat((x, overview), dim=1))[:, 0]
        return forecast

    def penalties(self) -> list[list[float]]:
        """For each layer and head, if there are any."""
        blocks = (block for block in self.blocks if isinstance(block, GapBlock))
        return [block.penalties().tolist() for block in blocks if block.a is not None]

    def _describe(self, tokens: Tokens, packing: Packing) -> tuple[Tensor, Tensor]:
        """Each token's numbers, in its variable's columns, and each history's means of them."""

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
        numbers = torch.stack((*own, step), dim=-1) * tokens.real[..., None]
        columns = tokens.variable[..., None] * FEATURES + torch.arange(FEATURES, device=ones.device)
        features, means = (
            numbers.new_zeros(rows, self.variables * FEATURES)
            for rows in (int(packing.starts[-1]), len(years))
        )
        return (
            features.scatter_(1, packing.pack(columns), packing.pack(numbers)),
            means.scatter_add_(1, columns.flatten(1), (numbers / count[..., None]).flatten(1)),
        )
