"""A Transformer (Vaswani et al. 2017), trained from scratch.

Positions are added as sinusoids, rotate the queries and keys (Su et al. 2021), or are left out. With neither
positions nor a causal mask it cannot see order. Departures: layer norm comes before each sublayer, and the
feed-forward layer is twice the state's size with GELU.
"""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator
from torch import Tensor, nn

from ...portable.tasks import Emits
from ..base import Traits
from ..decoders.transformer import TransformerDecoder
from ..kernels.linear import Linear
from ..needs import DefaultFor
from ..registry import register
from ..tensors import real_positions
from .attention import Block, positions_in, with_sinusoids
from .base import Encoder, Pooling, SequenceModel, SequenceSettings
from .networks import State
from .settings import WordRate


class TransformerSettings(SequenceSettings):
    hidden: Annotated[int, DefaultFor(Emits.NEXT_TOKEN, 192)] = Field(128, ge=1)
    layers: int = Field(2, ge=1, description="layers of the encoder, and of a decoder")
    pooling: Pooling = "mean"
    rate: Annotated[
        float, DefaultFor(Emits.TAGS, 2e-3), DefaultFor(Emits.NEXT_TOKEN, 2e-3), DefaultFor(Emits.TEXT, 3e-3)
    ] = Field(2e-4, gt=0)
    word_rate: WordRate = Field(0.003, gt=0)
    heads: int = Field(4, ge=1, description="attention heads")
    positions: Literal["none", "sinusoidal", "rotary"] = Field("rotary", description="how it is told word order")
    causal: Annotated[bool, DefaultFor(Emits.NEXT_TOKEN, True)] = Field(
        False, description="attend only to earlier words"
    )

    @model_validator(mode="after")
    def _heads_hold_whole_pairs(self) -> Self:
        if self.hidden % (2 * self.heads):
            raise ValueError(f"`hidden` must be a multiple of twice `heads`, here of {2 * self.heads}")
        return self


class TransformerEncoder(Encoder):
    def __init__(self, dim: int, settings: TransformerSettings) -> None:
        super().__init__()
        self.size, self.positions = settings.hidden, settings.positions
        # Normed, or the sinusoids would drown the words.
        self.project = nn.Sequential(Linear(dim, self.size), nn.LayerNorm(self.size))
        self.blocks: Any = nn.ModuleList(Block(settings, settings.causal) for _ in range(settings.layers))
        self.norm = nn.LayerNorm(self.size)

    def forward(self, vectors: Tensor, lengths: Tensor) -> Tensor:
        if (lengths == vectors.shape[1]).all():
            return self._read(vectors, None, [])[0]
        return self._read(vectors, real_positions(lengths.to(vectors.device, non_blocking=True), vectors.shape[1]), [])[
            0
        ]

    def step(self, vectors: Tensor, state: State) -> tuple[Tensor, State]:
        return self._read(vectors, None, state)

    def _read(self, vectors: Tensor, real: Tensor | None, state: State) -> tuple[Tensor, State]:
        x, caches = self.project(vectors), []
        if self.positions == "sinusoidal":
            x = with_sinusoids(x, positions_in(state))
        for number, block in enumerate(self.blocks):
            x, cache = block.mix(x, real, state[2 * number : 2 * number + 2])
            x = block(x)
            caches += cache
        return self.norm(x), caches


@register("transformer", "self-attention, trained from scratch")
class Transformer(SequenceModel):
    Settings = TransformerSettings
    causal_with = "causal: true"

    @classmethod
    def traits_with(cls, settings: TransformerSettings) -> Traits:
        told_order = settings.positions != "none" or settings.causal or settings.pooling == "last"
        return Traits(order_sensitive=told_order, causal=settings.causal)

    def encoder(self, dim: int) -> TransformerEncoder:
        return TransformerEncoder(dim, self.settings)

    def decoder(self, dim: int, source_size: int) -> TransformerDecoder:
        return TransformerDecoder(dim, self.settings)
