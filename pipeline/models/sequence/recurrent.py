"""Recurrent nets: Elman's h' = tanh(Wx + Uh + b), the GRU (Cho et al. 2014), the LSTM (Hochreiter, Schmidhuber 1997).

Neither direction reads padding. Departures from Tai et al. 2015's LSTM baselines: Adam, and
max pooling by default; their figures are shown for `pooling: last`.
"""

from typing import Annotated, ClassVar, Literal

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from ...portable.tasks import Emits
from ..base import Traits
from ..decoders.recurrent import Cell, RecurrentDecoder, advance
from ..examples import Examples
from ..needs import DefaultFor
from ..registry import Published, register
from .base import Encoder, SequenceModel
from .networks import State
from .quick_lstm import tag_quickly
from .settings import AttendingSettings


class RecurrentSettings(AttendingSettings):
    directions: Annotated[Literal[1, 2], DefaultFor(Emits.NEXT_TOKEN, 1)] = Field(
        2, description="1 reads left to right; 2 also right to left"
    )


class GatedSettings(RecurrentSettings):
    longest_memory: int | None = Field(
        None,
        ge=2,
        description="start the gates so that units remember for up to this many words; null is torch's start",
    )


@torch.no_grad()
def _open_gates(cells: nn.RNNBase, longest: int) -> None:
    """Give each unit its own time to forget in (Tallec and Ollivier 2018). With torch's start, each word halves it."""
    for name, bias in cells.named_parameters():
        if name.startswith("bias_ih"):
            # Second in torch's order is the gate that keeps the old state. First is an LSTM's input gate.
            first, keeping, *_ = bias.split(cells.hidden_size)
            keeping.uniform_(1, longest - 1).log_()
            if isinstance(cells, nn.LSTM):
                first.copy_(-keeping)


class RecurrentEncoder(Encoder):
    def __init__(self, cell: Cell, dim: int, settings: RecurrentSettings) -> None:
        super().__init__()
        self.size = settings.hidden * settings.directions
        dropout, both_ways = settings.inner_dropout if settings.layers > 1 else 0, settings.directions > 1
        self.cells = cell(
            dim, settings.hidden, settings.layers, batch_first=True, dropout=dropout, bidirectional=both_ways
        )
        if longest := getattr(settings, "longest_memory", None):
            _open_gates(self.cells, longest)

    def forward(self, vectors: Tensor, lengths: Tensor) -> Tensor:
        # Padding comes last, so it harms only the backward direction. With nothing packed, a CPU has a fused kernel.
        if not self.cells.bidirectional or (lengths == vectors.shape[1]).all():
            return self.cells(vectors)[0]
        # Sorted here, since letting torch do it reads the order back from a GPU.
        lengths, order = lengths.sort(descending=True)
        there, back = (index.to(vectors.device, non_blocking=True) for index in (order, order.argsort()))
        packed = pack_padded_sequence(vectors[there], lengths, batch_first=True)
        return pad_packed_sequence(self.cells(packed)[0], batch_first=True)[0][back]

    def step(self, vectors: Tensor, state: State) -> tuple[Tensor, State]:
        return advance(self.cells, vectors, state)

    def last(self, states: Tensor, lengths: Tensor) -> Tensor:
        forward = self.cells.hidden_size
        return torch.cat([super().last(states, lengths)[:, :forward], states[:, 0, forward:]], dim=1)


@register("rnn", "Elman's recurrent net")
class Rnn(SequenceModel):
    Settings: ClassVar[type[RecurrentSettings]] = RecurrentSettings
    cell: Cell = nn.RNN
    causal_with = "directions: 1"

    @classmethod
    def traits_with(cls, settings: RecurrentSettings) -> Traits:
        return Traits(order_sensitive=True, causal=settings.directions == 1)

    def encoder(self, dim: int) -> RecurrentEncoder:
        return RecurrentEncoder(self.cell, dim, self.settings)

    def decoder(self, dim: int, source_size: int) -> RecurrentDecoder:
        return RecurrentDecoder(self.cell, dim, source_size, self.settings)


@register("gru", "gated recurrent units")
class Gru(Rnn):
    Settings = GatedSettings
    cell = nn.GRU


@register(
    "lstm",
    "long short-term memory",
    Published("Tai 2015", {"sst1": 49.1, "sst2": 87.5}, when={"pooling": "last"}),
    Published("Tai 2015", {"sst1": 46.4, "sst2": 84.9}, when={"pooling": "last", "directions": 1}),
)
class Lstm(Rnn):
    Settings = GatedSettings
    cell = nn.LSTM
    emits, reads_pairs = Rnn.emits, Rnn.reads_pairs

    def predict(self, examples: Examples) -> np.ndarray:
        # A subclass may have changed the network.
        if type(self) is Lstm and self.task.emits is Emits.TAGS and self.task.use_kernels and self.settings.layers == 1:
            return tag_quickly(self.network, self.network.encoder.cells, examples)
        return super().predict(examples)
