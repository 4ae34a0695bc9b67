"""What the sequence models share. An encoder gives a state per position, and the task's `Role` does the rest.

Adam trains the network, with its gradient's norm capped, and AdaGrad the word vectors.
"""

from abc import abstractmethod
from collections.abc import Iterator
from importlib.util import resolve_name
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from ...messages import SentlabError
from ...portable.tasks import Emits
from ..decoders.base import Decoder
from ..decoders.recurrent import RecurrentDecoder
from ..embedding import RANDOM
from ..examples import Examples
from ..heads.base import class_in, head_of
from ..neural import NeuralModel
from ..roles.base import Role
from ..streams import Stream
from .networks import Encoder as Encoder
from .settings import AdamSettings as AdamSettings
from .settings import Pooling as Pooling
from .settings import SequenceSettings as SequenceSettings

GRADIENT_CAP = 5.0


class AdamModel(NeuralModel):
    batches_by_length = True

    def build_optimisers(self) -> list[torch.optim.Optimizer]:
        return [self.adam(self.above_embedding()), *self.word_optimisers()]

    def adam(self, parameters: list[nn.Parameter], weight_decay: float = 0) -> torch.optim.Optimizer:
        fused = self.task.device in ("cpu", "cuda")
        adam = torch.optim.AdamW(parameters, self.settings.rate, weight_decay=weight_decay, fused=fused)
        adam.register_step_pre_hook(lambda *_: _cap(parameters))
        return adam


def _role_module(task: str) -> str:
    return resolve_name(f"..roles.{head_of(task).role}", __package__)


def _cap(parameters: list[nn.Parameter]) -> None:
    nn.utils.clip_grad_norm_(parameters, GRADIENT_CAP)


class SequenceModel(AdamModel):
    """A model that reads the states of an `Encoder`, which is all that a subclass has to supply.

    sentlab adds the word vectors, the last layer, the loss and the optimisers for each task, so it serves them all.
    It is a language model only if it is causal.
    """

    emits: ClassVar[tuple[Emits, ...]] = tuple(Emits)
    reads_pairs = True

    @abstractmethod
    def encoder(self, dim: int) -> Encoder:
        """Build the encoder, for word vectors of size `dim`."""

    def decoder(self, dim: int, source_size: int) -> Decoder:
        """Build the decoder for sequence-to-sequence. By default it is an LSTM with attention."""
        return RecurrentDecoder(nn.LSTM, dim, source_size, self.settings)

    @classmethod
    def check_settings(cls, settings: Any, task: str) -> None:
        super().check_settings(settings, task)
        if head_of(task).reads_pieces and settings.vectors != RANDOM:
            raise SentlabError(
                "sequence-to-sequence reads pieces of words, which have no pretrained vectors; set `vectors: random`"
            )

    @classmethod
    def modules_for(cls, task: str) -> list[str]:
        return [*super().modules_for(task), _role_module(task)]

    @property
    def role(self) -> Role:
        return class_in(_role_module(self.task.form))(self)

    def build(self) -> Any:
        self.check_settings(self.settings, self.task.name)
        return self.role.network()

    def build_optimisers(self) -> list[torch.optim.Optimizer]:
        return self.role.optimisers()

    def inputs(self, batch: Examples) -> tuple[Tensor, Tensor]:
        # An empty sentence is read as one unknown word.
        return self.tensor(batch.padded()), torch.tensor(batch.lengths.clip(min=1))

    def logits(self, batch: Examples) -> Tensor:
        if batch.second is None:
            return self.network(*self.inputs(batch))
        return self.network.of_pair(*(self.network.vector(*self.inputs(side)) for side in (batch, batch.second)))

    def batches(self, examples: Examples, epoch: int) -> Iterator[Examples]:
        return self.role.batches(examples, epoch)

    def loss(self, batch: Examples) -> Tensor:
        return self.role.loss(batch)

    def step(self, batch: Examples) -> Tensor | float:
        return super().step(batch) * self.role.loss_scale(batch)

    @torch.no_grad()
    def predict(self, examples: Examples) -> np.ndarray:
        self.network.eval()
        return self.role.predict(examples)

    @torch.no_grad()
    def states(self, words: list[int]) -> np.ndarray:
        self.network.eval()
        return self.network.encoder(self.role.vectors(words), torch.tensor([len(words)]))[0].cpu().numpy()

    def stream(self) -> Stream:
        # A subclass may have changed the network, and only `predict` then knows how to read it.
        if (type(self).build, type(self).logits) != (SequenceModel.build, SequenceModel.logits):
            return super().stream()
        self.network.eval()
        return self.role.stream()
