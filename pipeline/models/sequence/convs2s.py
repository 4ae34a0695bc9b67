"""Convolutional sequence-to-sequence (Gehring et al. 2017).

Both halves are stacks of residual convolutions with gated linear units, and the decoder's are causal. Every layer of
the decoder attends to the source: the keys are the encoder's states, and the values those plus the source's words.
Departures: positions are sinusoids, so that any length can be read, and layer norm takes the place of weight norm
and of the scaled residuals. The attention that it shows is the mean of its layers'.
"""

from typing import Annotated, Any

import torch
from pydantic import Field
from torch import Tensor, nn

from ...portable.tasks import Emits
from ..base import Traits
from ..decoders.base import Decoder, attend
from ..kernels.linear import Linear
from ..needs import DefaultFor
from ..registry import register
from ..tensors import Dropout
from .attention import with_sinusoids
from .base import Encoder, SequenceModel, SequenceSettings
from .networks import State


class ConvS2SSettings(SequenceSettings):
    hidden: int = Field(128, ge=2, multiple_of=2)
    layers: int = Field(3, ge=1, description="layers of the encoder, and of the decoder")
    width: int = Field(3, ge=2, description="filter width")
    rate: Annotated[float, DefaultFor(Emits.TEXT, 3e-3)] = Field(3e-3, gt=0)


class GatedConvolution(nn.Module):
    def __init__(self, settings: ConvS2SSettings) -> None:
        super().__init__()
        self.width, self.norm = settings.width, nn.LayerNorm(settings.hidden)
        self.filters = Linear(settings.width * settings.hidden, 2 * settings.hidden)
        self.dropout = Dropout(settings.inner_dropout)

    def forward(self, padded: Tensor) -> Tensor:
        """Map normed inputs, with `width` - 1 positions of context added, to what the layer adds."""
        length = padded.shape[1] - self.width + 1
        taps = torch.cat([padded.narrow(1, tap, length) for tap in range(self.width)], dim=2)
        return self.dropout(nn.functional.glu(self.filters(taps)))


class ConvolutionalEncoder(Encoder):
    """It is given no padding, since it serves only sequence-to-sequence."""

    def __init__(self, dim: int, settings: ConvS2SSettings) -> None:
        super().__init__()
        self.size = settings.hidden
        self.project = nn.Sequential(Linear(dim, self.size), nn.LayerNorm(self.size))
        self.layers: Any = nn.ModuleList(GatedConvolution(settings) for _ in range(settings.layers))
        self.norm = nn.LayerNorm(self.size)

    def forward(self, vectors: Tensor, lengths: Tensor) -> Tensor:
        x = with_sinusoids(self.project(vectors))
        for layer in self.layers:
            x = x + layer(nn.functional.pad(layer.norm(x), (0, 0, layer.width // 2, (layer.width - 1) // 2)))
        return self.norm(x)


class ConvolutionalDecoder(Decoder):
    def __init__(self, dim: int, settings: ConvS2SSettings) -> None:
        super().__init__()
        size, layers = settings.hidden, range(settings.layers)
        self.project, self.source_words = (nn.Sequential(Linear(dim, size), nn.LayerNorm(size)) for _ in range(2))
        self.layers: Any = nn.ModuleList(GatedConvolution(settings) for _ in layers)
        self.queries = nn.ModuleList(nn.Sequential(nn.LayerNorm(size), Linear(size, size)) for _ in layers)
        self.merges = nn.ModuleList(Linear(size, size) for _ in layers)
        self.features = nn.Sequential(nn.LayerNorm(size), Linear(size, dim))

    def prepare(self, states: Tensor, vectors: Tensor, summary: Tensor) -> State:
        return [states, states + self.source_words(vectors)]

    def forward(self, vectors: Tensor, source: State, state: State) -> tuple[Tensor, Tensor | None, State]:
        """Its state is each layer's last inputs, and then the number of positions that it has read."""
        read = state[-1] if state else torch.zeros(len(vectors), dtype=torch.int64, device=vectors.device)
        x = with_sinusoids(self.project(vectors), int(read[0]) if state else 0)
        buffers, attention = [], []
        for number, layer in enumerate(self.layers):
            before = state[number] if state else x.new_zeros(len(x), layer.width - 1, x.shape[2])
            padded = torch.cat([before, layer.norm(x)], dim=1)
            x = x + layer(padded)
            context, weights = attend(self.queries[number](x), *source)
            x = x + layer.dropout(self.merges[number](context))
            buffers.append(padded[:, 1 - layer.width :])
            attention.append(weights.detach())
        return self.features(x), torch.stack(attention).mean(dim=0), [*buffers, read + vectors.shape[1]]


@register("convs2s", "convolutional encoder and decoder, with attention")
class ConvS2S(SequenceModel):
    Settings = ConvS2SSettings
    traits = Traits(order_sensitive=True)
    emits = (Emits.TEXT,)

    def encoder(self, dim: int) -> ConvolutionalEncoder:
        return ConvolutionalEncoder(dim, self.settings)

    def decoder(self, dim: int, source_size: int) -> ConvolutionalDecoder:
        return ConvolutionalDecoder(dim, self.settings)
