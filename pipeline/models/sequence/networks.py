"""An encoder, and the networks around it: for a whole text, for a pair of texts, and for each word."""

from typing import Any

import torch
from torch import Tensor, nn

from ..examples import Examples
from ..heads.characters import Characters
from ..heads.tags import tag_head
from ..task import Task
from ..tensors import Dropout, real_positions

# What a network carries from one position to the next. The first axis of each tensor is the batch.
State = list[Tensor]


def delayed(state: State, layer: int, newest: Tensor, reach: int) -> Tensor:
    """Return a layer's last `reach` inputs and then the newest, with zeros for those before the first word."""
    before = state[layer][:, 1:] if state else newest.new_zeros(len(newest), reach, newest.shape[2])
    return torch.cat([before, newest], dim=1)


class Encoder(nn.Module):
    """A network that gives a state for each word. A subclass sets `size`, and writes `forward(vectors, lengths)`.

    That takes word vectors (batch, position, dim), and returns states (batch, position, size). Lengths are at least 1
    and stay on the CPU. Padding must not reach a real position's state.

    Attributes:
        size: The number of entries in a state.
    """

    size: int

    def step(self, vectors: Tensor, state: State) -> tuple[Tensor, State]:
        """Read one more position, (batch, 1, dim), if the encoder is causal. Return its state, and what to carry on.

        `state` is empty at first. This keeps every vector and reads them all again; override it to do better.
        """
        so_far = torch.cat([*state, vectors], dim=1)
        return self(so_far, torch.full((len(so_far),), so_far.shape[1]))[:, -1:], [so_far]

    def last(self, states: Tensor, lengths: Tensor) -> Tensor:
        """Return the state that has read the whole sentence."""
        return states.take_along_dim((lengths - 1)[:, None, None], dim=1)[:, 0]


class Network(nn.Module):
    def __init__(self, embedding: nn.Embedding, encoder: Encoder, settings: Any, classes: int) -> None:
        super().__init__()
        self.embedding, self.encoder, self.pooling = embedding, encoder, settings.pooling
        self.dropout = Dropout(settings.dropout)
        self.output = nn.Linear(encoder.size, classes)

    def forward(self, words: Tensor, lengths: Tensor) -> Tensor:
        return self.output(self.dropout(self.vector(words, lengths)))

    def vector(self, words: Tensor, lengths: Tensor) -> Tensor:
        states = self.encoder(self.dropout(self.embedding(words)), lengths)
        return self.pool(states, lengths.to(states.device, non_blocking=True))

    def pool(self, states: Tensor, lengths: Tensor) -> Tensor:
        if self.pooling == "last":
            return self.encoder.last(states, lengths)
        padding = ~real_positions(lengths, states.shape[1])[..., None]
        if self.pooling == "max":
            return states.masked_fill(padding, -torch.inf).amax(dim=1)
        return states.masked_fill(padding, 0).sum(dim=1) / lengths[:, None]


class PairNetwork(Network):
    """One encoder gives both texts a vector. A hidden layer reads u, v, |u - v| and u v (Conneau et al. 2017)."""

    def __init__(self, embedding: nn.Embedding, encoder: Encoder, settings: Any, classes: int) -> None:
        super().__init__(embedding, encoder, settings, classes)
        self.compare = nn.Linear(4 * encoder.size, encoder.size)

    def of_pair(self, u: Tensor, v: Tensor) -> Tensor:
        return self.output(self.dropout(self.compare(torch.cat([u, v, (u - v).abs(), u * v], dim=1)).relu()))


class TagNetwork(nn.Module):
    def __init__(self, embedding: nn.Embedding, encoder: Encoder, settings: Any, task: Task) -> None:
        super().__init__()
        self.embedding, self.encoder = embedding, encoder
        self.dropout = Dropout(settings.dropout)
        self.head = tag_head(encoder.size, settings, task)
        self.characters = Characters() if settings.characters else None

    def forward(self, words: Tensor, lengths: Tensor, batch: Examples) -> Tensor:
        """Return the states that the head reads."""
        return self.dropout(self.encoder(self.dropout(self.vectors(words, batch)), lengths))

    def vectors(self, words: Tensor, batch: Examples) -> Tensor:
        if self.characters is None:
            return self.embedding(words)
        return torch.cat([self.embedding(words), self.characters(batch)], dim=2)
