"""An answer for a whole text or a pair: the encoder's states are pooled into one vector."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from ..examples import Examples
from ..neural import NeuralModel
from ..sequence.networks import Network, PairNetwork
from ..streams import Stream
from .base import EncoderStream, Role


class WholeTextRole(Role):
    """It trains and predicts as any `NeuralModel` does."""

    def network(self) -> Network:
        embedding, network = self.model.embedding(), PairNetwork if self.task.paired else Network
        return network(embedding, self.model.encoder(embedding.embedding_dim), self.settings, self.task.classes)

    def batches(self, examples: Examples, epoch: int) -> Iterator[Examples]:
        return NeuralModel.batches(self.model, examples, epoch)

    def loss(self, batch: Examples) -> Tensor:
        return NeuralModel.loss(self.model, batch)

    def predict(self, examples: Examples) -> np.ndarray:
        return NeuralModel.predict(self.model, examples)

    def stream(self) -> Stream:
        return _Pooling(self)


class _Pooling(EncoderStream):
    pooled: Tensor
    words = 0

    @torch.no_grad()
    def push(self, word: int, spelling: str) -> np.ndarray:
        newest, pooling = self.read(self.role.vectors([word]))[:, 0], self.network.pooling
        self.words += 1
        if self.words == 1 or pooling == "last":
            self.pooled = newest
        elif pooling == "max":
            self.pooled = self.pooled.maximum(newest)
        else:
            self.pooled = self.pooled.lerp(newest, 1 / self.words)
        return self.role.model.output_head.torch_outputs(self.network.output(self.pooled))[0]
