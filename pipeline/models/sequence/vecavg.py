"""VecAvg (Socher et al. 2013): softmax(W mean(word vectors) + b). It cannot see word order.

Departure: the paper's vectors have 25 to 35 dimensions; these have the CNN's 300, so that the two differ
in architecture alone.
"""

import torch
from pydantic import Field
from torch import Tensor, nn

from ...portable.tasks import Emits
from ..base import Traits
from ..embedding import RANDOM
from ..neural import NeuralModel, NeuralSettings
from ..registry import Published, register


class VecAvgSettings(NeuralSettings):
    vectors: str = RANDOM
    rate: float = Field(0.03, gt=0, description="AdaGrad rate of the classifier")
    word_rate: float = Field(0.03, gt=0, description="AdaGrad rate of the word vectors")


class Averager(nn.Module):
    def __init__(self, embedding: nn.Embedding, classes: int) -> None:
        super().__init__()
        self.embedding = embedding
        self.output = nn.Linear(embedding.embedding_dim, classes)

    def forward(self, words: Tensor, lengths: Tensor) -> Tensor:
        # Padding is word 0, whose vector stays zero.
        return self.output(self.embedding(words).sum(1) / lengths.clamp(min=1)[:, None])


@register("vecavg", "softmax over the mean word vector", Published("Socher 2013", {"sst1": 32.7, "sst2": 80.1}))
class VecAvg(NeuralModel):
    Settings = VecAvgSettings
    emits = (Emits.CLASSES, Emits.FLAGS, Emits.VALUES)
    slowness = 2
    traits = Traits(order_sensitive=False)

    def build(self) -> Averager:
        return Averager(self.embedding(), self.task.classes)

    def build_optimisers(self) -> list[torch.optim.Optimizer]:
        return [torch.optim.Adagrad(self.above_embedding(), self.settings.rate), *self.word_optimisers()]
