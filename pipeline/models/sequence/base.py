"""What the sequence models share. An encoder gives a state per position; pooling and the classifier come after it.

Adam trains the network, with its gradient's norm capped, and AdaGrad the word vectors.
"""

from abc import abstractmethod
from typing import Literal

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from sentlab.pipeline.models.examples import Examples
from sentlab.pipeline.models.neural import NeuralModel, NeuralSettings
from sentlab.pipeline.models.tensors import Dropout, real_positions

_GRADIENT_CAP = 5.0


class AdamSettings(NeuralSettings):
    epochs: int = Field(20, ge=1)
    patience: int = Field(3, ge=1)
    hidden: int = Field(128, ge=1, description="size of a state")
    dropout: float = Field(0.3, ge=0, lt=1, description="share of word-vector entries and pooled features dropped")
    rate: float = Field(1e-3, gt=0, description="Adam rate of all but the word vectors")
    word_rate: float = Field(0.01, gt=0, description="AdaGrad rate of the word vectors")


class SequenceSettings(AdamSettings):
    """The settings of a `SequenceModel`."""

    layers: int = Field(1, ge=1, description="layers of the encoder")
    pooling: Literal["max", "mean", "last"] = Field("max", description="how the states become one vector")


class AdamModel(NeuralModel):
    batches_by_length = True

    def build_optimisers(self) -> list[torch.optim.Optimizer]:
        parameters = self.above_embedding()
        adam = torch.optim.Adam(parameters, self.settings.rate, fused=self.task.device in ("cpu", "cuda"))
        adam.register_step_pre_hook(lambda *_: _cap(parameters))
        return [adam, *self.word_optimisers()]


def _cap(parameters: list[nn.Parameter]) -> None:
    nn.utils.clip_grad_norm_(parameters, _GRADIENT_CAP)


class Encoder(nn.Module):
    """Maps vectors (batch, position, dim) and lengths to states (batch, position, `size`).

    Lengths are at least 1 and stay on the CPU. Padding must not reach a real position's state.
    """

    size: int

    def last(self, states: Tensor, lengths: Tensor) -> Tensor:
        """Return the state that has read the whole sentence."""
        return states.take_along_dim((lengths - 1)[:, None, None], dim=1)[:, 0]


class Network(nn.Module):
    def __init__(self, embedding: nn.Embedding, encoder: Encoder, settings: SequenceSettings, classes: int) -> None:
        super().__init__()
        self.embedding, self.encoder, self.pooling = embedding, encoder, settings.pooling
        self.dropout = Dropout(settings.dropout)
        self.output = nn.Linear(encoder.size, classes)

    def forward(self, words: Tensor, lengths: Tensor) -> Tensor:
        states = self.encoder(self.dropout(self.embedding(words)), lengths)
        return self.output(self.dropout(self.pool(states, lengths.to(states.device, non_blocking=True))))

    def pool(self, states: Tensor, lengths: Tensor) -> Tensor:
        if self.pooling == "last":
            return self.encoder.last(states, lengths)
        padding = ~real_positions(lengths, states.shape[1])[..., None]
        if self.pooling == "max":
            return states.masked_fill(padding, -torch.inf).amax(dim=1)
        return states.masked_fill(padding, 0).sum(dim=1) / lengths[:, None]


class SequenceModel(AdamModel):
    """A model that pools the states of an `Encoder`, which is all that a subclass has to supply."""

    @abstractmethod
    def encoder(self, dim: int) -> Encoder:
        """Build the encoder, for word vectors of size `dim`."""

    def build(self) -> Network:
        embedding = self.embedding()
        return Network(embedding, self.encoder(embedding.embedding_dim), self.settings, self.task.classes)

    def logits(self, batch: Examples) -> Tensor:
        # An empty sentence is read as one unknown word.
        return self.network(self.tensor(batch.padded()), torch.tensor(batch.lengths.clip(min=1)))

    @torch.no_grad()
    def states(self, words: list[int]) -> np.ndarray:
        self.network.eval()
        vectors = self.network.embedding(self.tensor(np.array([words])))
        return self.network.encoder(vectors, torch.tensor([len(words)]))[0].cpu().numpy()
