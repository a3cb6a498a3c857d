"""GRU-D (Che and colleagues, 2018): a GRU whose inputs and state decay between observations."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from prodromal.models.networks.dropout import Dropout, keep_mask
from prodromal.models.networks.tokens import Tokens

# At exactly 0 the rectifier passes no gradient, and a decay would never be learnt.
FIRST_DECAY = 0.05


class Steps(NamedTuple):
    """[step, anchor, variable], oldest first. Padding comes first, and is false in `real`."""

    observed: Tensor
    latest: Tensor
    elapsed: Tensor
    real: Tensor


def as_steps(tokens: Tokens, variables: int) -> Steps:
    """One step for each date. `elapsed` is the paper's δ, in years."""
    years, order = tokens.years.where(tokens.real, torch.inf).sort(dim=1)
    variable, value, real = (x.gather(1, order) for x in (tokens[0], tokens.value, tokens.real))
    back = nn.functional.pad(years[:, 1:] != years[:, :-1], (1, 0)).cumsum(1)[real]
    count, anchor = int(back.max()) + 1, real.nonzero()[:, 0]
    step, shape = count - 1 - back, (count, len(years), variables)
    values, observed, time = (years.new_zeros(size) for size in (shape, shape, (*shape[:2], 1)))
    values[step, anchor, variable[real]] = value[real]
    observed[step, anchor, variable[real]] = 1
    time[step, anchor, 0] = -years[real]
    is_real = observed.amax(2, keepdim=True) > 0
    # Padding takes the first date, so that a variable not yet seen counts from there.
    time = time.where(is_real, time.amin(0))
    position = torch.arange(count, device=years.device)[:, None, None]
    last_seen = (position * observed.long()).cummax(0).values
    seen_before = torch.cat((torch.zeros_like(last_seen[:1]), last_seen[:-1]))
    elapsed = time - time.expand(shape).gather(0, seen_before)
    return Steps(observed, values.gather(0, last_seen), elapsed, is_real)


class GRUD(nn.Module):
    """The gates follow the paper's equations. Inputs are standardised, so they decay towards 0."""

    def __init__(self, variables: int, static: int, width: int, dropout: float) -> None:
        super().__init__()
        self.variables, self.rate, units = variables, dropout, 2 * width
        self.input_decay = nn.Parameter(torch.full((variables,), FIRST_DECAY))
        self.input_decay_bias = nn.Parameter(torch.zeros(variables))
        self.state_decay = nn.Linear(variables, units)
        nn.init.uniform_(self.state_decay.weight, 0, 2 * FIRST_DECAY / variables)
        nn.init.zeros_(self.state_decay.bias)
        # For the reset gate, the update gate and the candidate, in that order.
        self.from_inputs = nn.Parameter(torch.empty(3, 2 * variables, units))
        self.from_state = nn.Parameter(torch.empty(3, units, units))
        self.bias = nn.Parameter(torch.zeros(3 * units))
        for gate in range(3):
            nn.init.xavier_uniform_(self.from_inputs[gate])
            nn.init.orthogonal_(self.from_state[gate])
        self.dropout = Dropout(dropout)
        self.head = nn.Sequential(nn.Linear(units + static, units), nn.ReLU(), nn.Linear(units, 1))

    def forward(self, tokens: Tokens) -> Tensor:
        state = self.dropout(self.final_state(as_steps(tokens, self.variables)))
        forecast: Tensor = self.head(torch.cat((state, tokens.static), dim=1))[:, 0]
        return forecast

    def final_state(self, steps: Steps) -> Tensor:
        (count, batch, _), units = steps.latest.shape, self.from_state.shape[1]
        fading = (-(steps.elapsed * self.input_decay + self.input_decay_bias).relu()).exp()
        values = steps.latest * torch.lerp(fading, torch.ones_like(fading), steps.observed)
        inputs = torch.cat((values, steps.observed), dim=2)

        def kept(*shape: int) -> Tensor:
            """Dropout is drawn once for a sequence, and separately for each gate."""
            return keep_mask(inputs, shape, self.rate if self.training else 0)

        dropped = (inputs * kept(3, 1, batch, inputs.shape[2])).flatten(1, 2)
        driven = torch.baddbmm(self.bias.view(3, 1, units), dropped, self.from_inputs)
        driven = driven.view(3, count, batch, units)
        # In padding the candidate is tanh(0), so the state stays at 0.
        gates_in, candidates_in = driven[:2].unbind(1), (driven[2] * steps.real).unbind()
        decays = (-self.state_decay(steps.elapsed).relu()).exp().unbind()
        to_gates, to_candidate = self.from_state[:2], self.from_state[2]
        for_gates, for_candidate = kept(2, batch, units), kept(batch, units)
        state = inputs.new_zeros(batch, units)
        for gate_in, candidate_in, decay in zip(gates_in, candidates_in, decays, strict=True):
            state = decay * state
            reset, update = torch.baddbmm(gate_in, state * for_gates, to_gates).sigmoid()
            candidate = torch.addmm(candidate_in, reset * state * for_candidate, to_candidate)
            state = torch.lerp(state, candidate.tanh(), update)
        return state
