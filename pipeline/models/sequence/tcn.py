"""A temporal convolutional network (Bai et al. 2018): residual causal convolutions with dilations 1, 2, 4, ...

A state sees the last 1 + (width - 1)(2^layers - 1) words.
Departures: one convolution per block where the paper has two, and layer norm before it in place of weight norm.
"""

from typing import Any

import torch
from pydantic import Field
from torch import Tensor, nn

from sentlab.pipeline.models.base import Traits
from sentlab.pipeline.models.registry import register
from sentlab.pipeline.models.sequence.base import Encoder, SequenceModel, SequenceSettings


class TcnSettings(SequenceSettings):
    layers: int = Field(4, ge=1, le=16)
    width: int = Field(3, ge=2, description="filter width")


class TcnEncoder(Encoder):
    def __init__(self, dim: int, settings: TcnSettings) -> None:
        super().__init__()
        self.size, self.width = settings.hidden, settings.width
        self.project = nn.Linear(dim, self.size)
        self.norms = nn.ModuleList(nn.LayerNorm(self.size) for _ in range(settings.layers))
        self.filters: Any = nn.ModuleList(nn.Linear(self.width * self.size, self.size) for _ in range(settings.layers))

    def forward(self, vectors: Tensor, lengths: Tensor) -> Tensor:
        x = self.project(vectors)
        for layer, (norm, filters) in enumerate(zip(self.norms, self.filters, strict=True)):
            # Taps that would reach back past the start of every sentence see only zeros, so they are left out.
            normed, delays = norm(x), range(0, min(self.width << layer, x.shape[1]), 1 << layer)
            taps = torch.cat([nn.functional.pad(normed, (0, 0, delay, -delay)) for delay in delays], dim=2)
            x = x + nn.functional.linear(taps, filters.weight[:, : taps.shape[2]], filters.bias).relu()
        return x


@register("tcn", "causal, dilated, residual convolutions")
class Tcn(SequenceModel):
    Settings = TcnSettings
    traits = Traits(order_sensitive=True, causal=True)

    def encoder(self, dim: int) -> TcnEncoder:
        return TcnEncoder(dim, self.settings)
