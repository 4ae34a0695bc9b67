"""A Transformer's decoder: each block attends to the words written so far, and then to the source.

The attention that it shows is that of its last block, averaged over the heads.
"""

from typing import Any

from torch import Tensor, nn

from ..kernels.linear import Linear
from ..sequence.attention import Block, positions_in, with_sinusoids
from ..sequence.networks import State
from .base import Decoder, attend


class TransformerDecoder(Decoder):
    def __init__(self, dim: int, settings: Any) -> None:
        super().__init__()
        size, layers, self.settings = settings.hidden, range(settings.layers), settings
        self.project = nn.Sequential(Linear(dim, size), nn.LayerNorm(size))
        self.blocks: Any = nn.ModuleList(Block(settings, causal=True) for _ in layers)
        self.queries = nn.ModuleList(nn.Sequential(nn.LayerNorm(size), Linear(size, size)) for _ in layers)
        self.keys_and_values = Linear(size, 2 * len(layers) * size)
        self.merges = nn.ModuleList(Linear(size, size) for _ in layers)
        self.features = nn.Sequential(nn.LayerNorm(size), Linear(size, dim))

    def _by_head(self, x: Tensor) -> Tensor:
        return x.unflatten(2, (self.settings.heads, -1)).transpose(1, 2)

    def prepare(self, states: Tensor, vectors: Tensor, summary: Tensor) -> State:
        parts = self.keys_and_values(states).split(self.settings.hidden, dim=2)
        return [self._by_head(part).contiguous() for part in parts]

    def forward(self, vectors: Tensor, source: State, state: State) -> tuple[Tensor, Tensor | None, State]:
        x, caches = self.project(vectors), []
        if self.settings.positions == "sinusoidal":
            x = with_sinusoids(x, positions_in(state))
        for number, block in enumerate(self.blocks):
            own = slice(2 * number, 2 * number + 2)
            x, cache = block.mix(x, None, state[own])
            context, weights = attend(self._by_head(self.queries[number](x)), *source[own])
            x = block(x + block.dropout(self.merges[number](context.transpose(1, 2).flatten(2))))
            caches += cache
        return self.features(x), weights.detach().mean(dim=1), caches
