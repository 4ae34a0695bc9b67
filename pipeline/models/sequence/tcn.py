"""A temporal convolutional network (Bai et al. 2018): residual causal convolutions with dilations 1, 2, 4, ...

A state sees the last 1 + (width - 1)(2^layers - 1) words.
Departures: one convolution per block where the paper has two, and layer norm before it in place of weight norm.
"""

from typing import Annotated, Any

import torch
from pydantic import Field
from torch import Tensor, nn

from ...portable.tasks import Emits
from ..base import Traits
from ..kernels.linear import Linear, linear
from ..needs import DefaultFor
from ..registry import register
from ..tensors import Dropout
from .base import Encoder, SequenceModel
from .networks import State, delayed
from .settings import AttendingSettings


class TcnSettings(AttendingSettings):
    hidden: Annotated[int, DefaultFor(Emits.NEXT_TOKEN, 192)] = Field(128, ge=1)
    layers: int = Field(4, ge=1, le=16)
    width: int = Field(3, ge=2, description="filter width")


class TcnEncoder(Encoder):
    def __init__(self, dim: int, settings: TcnSettings) -> None:
        super().__init__()
        self.size, self.width = settings.hidden, settings.width
        self.project = Linear(dim, self.size)
        self.norms = nn.ModuleList(nn.LayerNorm(self.size) for _ in range(settings.layers))
        self.filters: Any = nn.ModuleList(Linear(self.width * self.size, self.size) for _ in range(settings.layers))
        self.dropout = Dropout(settings.inner_dropout)

    def forward(self, vectors: Tensor, lengths: Tensor) -> Tensor:
        x = self.project(vectors)
        for layer, (norm, filters) in enumerate(zip(self.norms, self.filters, strict=True)):
            # Taps that would reach back past the start of every sentence see only zeros, so they are left out.
            normed, delays = norm(x), range(0, min(self.width << layer, x.shape[1]), 1 << layer)
            taps = torch.cat([nn.functional.pad(normed, (0, 0, delay, -delay)) for delay in delays], dim=2)
            x = x + self.dropout(linear(taps, filters.weight[:, : taps.shape[2]], filters.bias).relu())
        return x

    def step(self, vectors: Tensor, state: State) -> tuple[Tensor, State]:
        x, buffers = self.project(vectors), []
        for layer, (norm, filters) in enumerate(zip(self.norms, self.filters, strict=True)):
            buffers.append(delayed(state, layer, norm(x), (self.width - 1) << layer))
            x = x + filters(buffers[-1][:, :: 1 << layer].flip(1).flatten(1))[:, None].relu()
        return x, buffers


@register("tcn", "causal, dilated, residual convolutions")
class Tcn(SequenceModel):
    Settings = TcnSettings
    traits = Traits(order_sensitive=True, causal=True)

    @classmethod
    def reach(cls, settings: TcnSettings) -> int:
        return 1 + (settings.width - 1) * (2**settings.layers - 1)

    def encoder(self, dim: int) -> TcnEncoder:
        return TcnEncoder(dim, self.settings)
