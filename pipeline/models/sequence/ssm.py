"""A diagonal state-space model (S4D-Lin; Gu et al. 2022). Each channel has complex modes A and a step size dt:

    state' = exp(dt A) state + (exp(dt A) - 1) / A x        y = 2 Re(C state') + D x

Being linear, that is one causal convolution, done by FFT or, if short, as a matrix. A block is layer norm, this,
GELU, a gated linear unit and a residual. Departure: dt starts between 0.05 and 1, not 0.001 and 0.1, since sentences
are tens of steps long; for longer texts, lower `shortest_step`.
"""

import math
from typing import Any

import torch
from pydantic import Field
from torch import Tensor, nn

from ..base import Traits
from ..kernels.linear import Linear
from ..registry import register
from ..tensors import Dropout
from .base import Encoder, SequenceModel
from .networks import State
from .settings import AttendingSettings

_LONGEST_BY_MATRIX = 48


class SsmSettings(AttendingSettings):
    layers: int = Field(2, ge=1)
    modes: int = Field(8, ge=1, description="complex modes per channel")
    shortest_step: float = Field(
        0.05, gt=0, lt=1, description="least starting dt; a channel remembers for about 2 / dt words"
    )


class _Transposed(torch.autograd.Function):
    """A matrix's transpose, laid out afresh, as its gradient is. Batched products are slow on any other."""

    @staticmethod
    def forward(context: Any, *inputs: Tensor) -> Tensor:
        return inputs[0].T.contiguous()

    @staticmethod
    def backward(context: Any, *outer: Tensor) -> Tensor:
        return outer[0].T.contiguous()


def _convolve(x: Tensor, kernel: Tensor) -> Tensor:
    """Convolve x (channel, batch, position) causally with a kernel (channel, delay) of the same length."""
    length = x.shape[2]
    if length <= _LONGEST_BY_MATRIX:
        by_delay = nn.functional.pad(kernel, (length - 1, 0)).unfold(1, length, 1).flip(1)
        return x @ by_delay
    spectrum = torch.fft.rfft(x, 2 * length) * torch.fft.rfft(kernel, 2 * length)[:, None]
    return torch.fft.irfft(spectrum, 2 * length)[..., :length]


class StateSpace(nn.Module):
    def __init__(self, channels: int, modes: int, shortest_step: float = 0.05) -> None:
        super().__init__()
        self.log_step = nn.Parameter(torch.empty(channels, 1).uniform_(math.log(shortest_step), 0))
        self.log_decay = nn.Parameter(torch.full((channels, modes), math.log(0.5)))
        self.frequency = nn.Parameter(math.pi * torch.arange(modes).float().repeat(channels, 1))
        self.readout = nn.Parameter(torch.randn(channels, modes, 2) / 2**0.5)
        self.skip = nn.Parameter(torch.ones(channels))

    def discretised(self) -> tuple[Tensor, Tensor]:
        """Return dt A, and the input's weight (exp(dt A) - 1) / A."""
        modes = torch.complex(-self.log_decay.exp(), self.frequency)
        exponent = self.log_step.exp() * modes
        return exponent, (exponent.exp() - 1) / modes

    def forward(self, x: Tensor) -> Tensor:
        length, (exponent, gain) = x.shape[1], self.discretised()
        # In real numbers, since a CPU's complex exp is slow: Re(w exp(z)) = |exp(z)| (Re w cos Im z - Im w sin Im z).
        weights, steps = (
            (2 * torch.view_as_complex(self.readout) * gain)[..., None],
            torch.arange(length, device=x.device),
        )
        sizes, angles = (exponent.real[..., None] * steps).exp(), exponent.imag[..., None] * steps
        kernel = (sizes * (weights.real * angles.cos() - weights.imag * angles.sin())).sum(dim=1)
        by_channel = _convolve(_Transposed.apply(x.flatten(0, 1)).view(-1, *x.shape[:2]), kernel)
        return self.skip * x + _Transposed.apply(by_channel.flatten(1)).view_as(x)

    def step(self, x: Tensor, state: Tensor | None) -> tuple[Tensor, Tensor]:
        """Take the recurrence one step, from a state (batch, channel, mode)."""
        exponent, gain = self.discretised()
        state = gain * x[:, 0, :, None] + (0 if state is None else exponent.exp() * state)
        return 2 * (torch.view_as_complex(self.readout) * state).real.sum(dim=2)[:, None] + self.skip * x, state


class SsmEncoder(Encoder):
    def __init__(self, dim: int, settings: SsmSettings) -> None:
        super().__init__()
        size = self.size = settings.hidden
        self.project = Linear(dim, size)
        self.blocks: Any = nn.ModuleList(
            nn.Sequential(
                nn.LayerNorm(size),
                StateSpace(size, settings.modes, settings.shortest_step),
                nn.GELU(),
                Linear(size, 2 * size),
                nn.GLU(),
            )
            for _ in range(settings.layers)
        )
        self.dropout = Dropout(settings.inner_dropout)

    def forward(self, vectors: Tensor, lengths: Tensor) -> Tensor:
        x = self.project(vectors)
        for block in self.blocks:
            x = x + self.dropout(block(x))
        return x

    def step(self, vectors: Tensor, state: State) -> tuple[Tensor, State]:
        x, carried = self.project(vectors), []
        for number, (norm, state_space, activation, linear, gate) in enumerate(self.blocks):
            mixed, modes = state_space.step(norm(x), state[number] if state else None)
            x = x + gate(linear(activation(mixed)))
            carried.append(modes)
        return x, carried


@register("ssm", "diagonal state-space model")
class Ssm(SequenceModel):
    Settings = SsmSettings
    traits = Traits(order_sensitive=True, causal=True)

    def encoder(self, dim: int) -> SsmEncoder:
        return SsmEncoder(dim, self.settings)
