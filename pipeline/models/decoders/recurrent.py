"""A recurrent decoder, with attention (Luong et al. 2015) or with one summary of the source (Cho et al. 2014).

Both start from the summary, and are given it again with each word, so attention is all that sets them apart.
Departure: what it attended to is not fed into the next step, which lets training read a whole target at once.
"""

from typing import Any

import torch
from torch import Tensor, nn

from ..kernels.linear import Linear
from ..sequence.networks import State
from ..tensors import Dropout
from .base import Decoder, attend

# A recurrent state's entries are small, and would give every word much the same weight for a long time.
_SHARPNESS = 4

Cell = type[nn.RNN | nn.GRU | nn.LSTM]


def advance(cells: nn.RNNBase, vectors: Tensor, state: State) -> tuple[Tensor, State]:
    """Run torch's recurrent cells from a state whose first axis is the batch. Return their outputs and new state."""
    is_lstm, parts = isinstance(cells, nn.LSTM), tuple(part.transpose(0, 1).contiguous() for part in state)
    outputs, last = cells(vectors, (parts if is_lstm else parts[0]) if parts else None)
    return outputs, [part.transpose(0, 1) for part in (last if is_lstm else [last])]


class RecurrentDecoder(Decoder):
    def __init__(self, cell: Cell, dim: int, source_size: int, settings: Any) -> None:
        super().__init__()
        size = 2 * settings.hidden  # as large as an encoder's two directions
        self.cells = cell(dim, size, batch_first=True)
        self.start, self.reminder = Linear(source_size, size), Linear(source_size, dim)
        self.keys = Linear(source_size, size) if getattr(settings, "attention", True) else None
        self.features = nn.Sequential(
            nn.LayerNorm(size + source_size), Dropout(settings.dropout), Linear(size + source_size, dim)
        )

    def prepare(self, states: Tensor, vectors: Tensor, summary: Tensor) -> State:
        summary = summary[:, None]
        kept = [summary] if self.keys is None else [self.keys(states), states]
        return [self.start(summary).tanh(), self.reminder(summary), *kept]

    def forward(self, vectors: Tensor, source: State, state: State) -> tuple[Tensor, Tensor | None, State]:
        start, reminder, *kept = source
        first = [start, start] if isinstance(self.cells, nn.LSTM) else [start]
        outputs, state = advance(self.cells, vectors + reminder, state or first)
        if self.keys is None:
            context, weights = kept[0].expand(-1, outputs.shape[1], -1), None
        else:
            context, weights = attend(outputs * _SHARPNESS, *kept)
        return self.features(torch.cat([outputs, context], dim=2)), weights, state
