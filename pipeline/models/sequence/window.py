"""A window network (Collobert et al. 2011): a word's state is a hidden layer over the few words around it.

As a language model it is that of Bengio et al. 2003. Departure: ReLU in place of either paper's tanh.
"""

from typing import Annotated

import torch
from pydantic import Field
from torch import Tensor, nn

from ...portable.tasks import Emits
from ..base import Traits
from ..kernels.linear import Linear
from ..needs import DefaultFor
from ..registry import register
from ..tensors import real_positions
from .base import Encoder, SequenceModel
from .networks import State, delayed
from .settings import AttendingSettings


class WindowSettings(AttendingSettings):
    hidden: int = Field(256, ge=1)
    before: Annotated[int, DefaultFor(Emits.NEXT_TOKEN, 3)] = Field(
        2, ge=0, description="words that a layer reads to the left"
    )
    after: Annotated[int, DefaultFor(Emits.NEXT_TOKEN, 0)] = Field(
        2, ge=0, description="words that it reads to the right; 0 makes it causal"
    )


class WindowEncoder(Encoder):
    def __init__(self, dim: int, settings: WindowSettings) -> None:
        super().__init__()
        self.size, self.delays = settings.hidden, range(-settings.after, settings.before + 1)
        sizes = [dim, *[self.size] * (settings.layers - 1)]
        self.layers = nn.ModuleList(Linear(len(self.delays) * size, self.size) for size in sizes)

    def forward(self, vectors: Tensor, lengths: Tensor) -> Tensor:
        x, width, reach = vectors, vectors.shape[1], max(map(abs, self.delays))
        real = real_positions(lengths.to(x.device, non_blocking=True), width)[..., None]
        for layer in self.layers:
            padded = nn.functional.pad(x * real, (0, 0, reach, reach))
            x = layer(torch.cat([padded.narrow(1, reach - delay, width) for delay in self.delays], dim=2)).relu()
        return x

    def step(self, vectors: Tensor, state: State) -> tuple[Tensor, State]:
        x, buffers = vectors, []
        for number, layer in enumerate(self.layers):
            buffers.append(delayed(state, number, x, self.delays[-1]))
            x = layer(buffers[-1].flip(1).flatten(1))[:, None].relu()
        return x, buffers


@register("window", "a hidden layer over each word's neighbours")
class Window(SequenceModel):
    Settings = WindowSettings
    causal_with = "after: 0"

    @classmethod
    def traits_with(cls, settings: WindowSettings) -> Traits:
        sees_order = settings.before + settings.after > 0 or settings.pooling == "last"
        return Traits(order_sensitive=sees_order, causal=not settings.after)

    @classmethod
    def reach(cls, settings: WindowSettings) -> int:
        return 1 + settings.before * settings.layers

    def encoder(self, dim: int) -> WindowEncoder:
        return WindowEncoder(dim, self.settings)
