"""What every role provides."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..examples import Examples
from ..sequence.networks import State
from ..streams import Stream


class Role(ABC):
    """The part of a `SequenceModel` that depends on its task. It holds nothing of its own."""

    def __init__(self, model: Any) -> None:
        self.model, self.settings, self.task = model, model.settings, model.task

    @abstractmethod
    def network(self) -> Any:
        """Build the network. It has the attributes `embedding` and `encoder`."""

    def optimisers(self) -> list[torch.optim.Optimizer]:
        return [self.model.adam(self.model.above_embedding()), *self.model.word_optimisers()]

    @abstractmethod
    def batches(self, examples: Examples, epoch: int) -> Iterator[Examples]: ...

    @abstractmethod
    def loss(self, batch: Examples) -> Tensor: ...

    def loss_scale(self, batch: Examples) -> float:
        """Return the factor that turns `loss` into a mean over the batch's rows."""
        return 1

    @abstractmethod
    def predict(self, examples: Examples) -> np.ndarray: ...

    def vectors(self, words: list[int]) -> Tensor:
        """Return what the encoder reads of one sentence, as (1, position, dim)."""
        return self.model.network.embedding(self.model.tensor(np.array([words])))

    def stream(self) -> Stream:
        raise NotImplementedError


class EncoderStream(Stream):
    """A stream that carries its encoder's state from word to word."""

    def __init__(self, role: Role) -> None:
        self.role, self.network = role, role.model.network
        self.state: State = []

    def read(self, vectors: Tensor) -> Tensor:
        states, self.state = self.network.encoder.step(vectors, self.state)
        return states

    @property
    def held_bytes(self) -> int:
        return sum(part.numel() * part.element_size() for part in self.state)
