"""A diagonal state-space model (S4D-Lin; Gu et al. 2022). Each channel has complex modes A and a step size dt:

    state' = exp(dt A) state + (exp(dt A) - 1) / A x        y = 2 Re(C state') + D x

Being linear, that is one causal convolution, done by FFT. A block is layer norm, this, GELU, a gated linear unit and
a residual. Departure: dt starts between 0.05 and 1, not 0.001 and 0.1, since sentences are tens of steps long.
"""

import math

import torch
from pydantic import Field
from torch import Tensor, nn

from sentlab.pipeline.models.base import Traits
from sentlab.pipeline.models.registry import register
from sentlab.pipeline.models.sequence.base import Encoder, SequenceModel, SequenceSettings


class SsmSettings(SequenceSettings):
    layers: int = Field(2, ge=1)
    modes: int = Field(8, ge=1, description="complex modes per channel")


class StateSpace(nn.Module):
    def __init__(self, channels: int, modes: int) -> None:
        super().__init__()
        self.log_step = nn.Parameter(torch.empty(channels, 1).uniform_(math.log(0.05), 0))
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
        powers = (exponent * torch.arange(length, device=x.device)[:, None, None]).exp()
        kernel = 2 * (torch.view_as_complex(self.readout) * gain * powers).real.sum(dim=2)
        spectrum = torch.fft.rfft(x, 2 * length, dim=1) * torch.fft.rfft(kernel, 2 * length, dim=0)
        return torch.fft.irfft(spectrum, 2 * length, dim=1)[:, :length] + self.skip * x


class SsmEncoder(Encoder):
    def __init__(self, dim: int, settings: SsmSettings) -> None:
        super().__init__()
        size = self.size = settings.hidden
        self.project = nn.Linear(dim, size)
        self.blocks = nn.ModuleList(
            nn.Sequential(
                nn.LayerNorm(size), StateSpace(size, settings.modes), nn.GELU(), nn.Linear(size, 2 * size), nn.GLU()
            )
            for _ in range(settings.layers)
        )

    def forward(self, vectors: Tensor, lengths: Tensor) -> Tensor:
        x = self.project(vectors)
        for block in self.blocks:
            x = x + block(x)
        return x


@register("ssm", "diagonal state-space model")
class Ssm(SequenceModel):
    Settings = SsmSettings
    traits = Traits(order_sensitive=True, causal=True)

    def encoder(self, dim: int) -> SsmEncoder:
        return SsmEncoder(dim, self.settings)
