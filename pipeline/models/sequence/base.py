"""What the sequence models share. An encoder gives a state per position, and the task's `Role` does the rest.

Adam trains the network, with its gradient's norm capped, and AdaGrad the word vectors.
"""

from abc import abstractmethod
from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from ...forms.base import LABEL, LM, MULTI_LABEL, PAIRS, SEQ2SEQ, TAGS
from ...messages import SentlabError
from ..decoders.base import Decoder
from ..decoders.recurrent import RecurrentDecoder
from ..embedding import RANDOM
from ..examples import Examples
from ..neural import NeuralModel
from ..roles.base import Role
from ..roles.next_token_role import NextTokenRole
from ..roles.tag_role import TagRole
from ..roles.text_role import TextRole
from ..roles.whole_text_role import WholeTextRole
from ..streams import Stream
from .networks import Encoder as Encoder
from .settings import AdamSettings as AdamSettings
from .settings import Pooling as Pooling
from .settings import SequenceSettings as SequenceSettings

GRADIENT_CAP = 5.0
_ROLES: dict[str, type[Role]] = {
    LABEL: WholeTextRole,
    MULTI_LABEL: WholeTextRole,
    TAGS: TagRole,
    LM: NextTokenRole,
    SEQ2SEQ: TextRole,
}


class AdamModel(NeuralModel):
    batches_by_length = True

    def build_optimisers(self) -> list[torch.optim.Optimizer]:
        return [self.adam(self.above_embedding()), *self.word_optimisers()]

    def adam(self, parameters: list[nn.Parameter], weight_decay: float = 0) -> torch.optim.Optimizer:
        fused = self.task.device in ("cpu", "cuda")
        adam = torch.optim.AdamW(parameters, self.settings.rate, weight_decay=weight_decay, fused=fused)
        adam.register_step_pre_hook(lambda *_: _cap(parameters))
        return adam


def _cap(parameters: list[nn.Parameter]) -> None:
    nn.utils.clip_grad_norm_(parameters, GRADIENT_CAP)


class SequenceModel(AdamModel):
    """A model that reads the states of an `Encoder`, which is all that a subclass has to supply.

    sentlab adds the word vectors, the last layer, the loss and the optimisers for each task, so it serves them all.
    It is a language model only if it is causal.
    """

    serves: ClassVar[tuple[str, ...]] = (LABEL, MULTI_LABEL, TAGS, PAIRS, LM, SEQ2SEQ)

    @abstractmethod
    def encoder(self, dim: int) -> Encoder:
        """Build the encoder, for word vectors of size `dim`."""

    def decoder(self, dim: int, source_size: int) -> Decoder:
        """Build the decoder for sequence-to-sequence. By default it is an LSTM with attention."""
        return RecurrentDecoder(nn.LSTM, dim, source_size, self.settings)

    @classmethod
    def check_settings(cls, settings: Any, task: str) -> None:
        super().check_settings(settings, task)
        if task == SEQ2SEQ and settings.vectors != RANDOM:
            raise SentlabError(
                "sequence-to-sequence reads pieces of words, which have no pretrained vectors; set `vectors: random`"
            )

    @property
    def role(self) -> Role:
        return _ROLES[self.task.form](self)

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
