"""What `dcnn` and `max-tdnn` share: a convolution that treats each dimension of the word vectors as its own row."""

import torch
from pydantic import Field
from torch import Tensor, nn

from ..embedding import RANDOM, small_vectors
from ..examples import Examples
from ..neural import NeuralModel, StepSettings


class RowwiseSettings(StepSettings):
    vectors: str = RANDOM
    dim: int = Field(48, ge=1, description="size of the word vectors; pretrained ones are projected to it")
    patience: int = Field(3, ge=1)
    dropout: float = Field(0.5, ge=0, lt=1, description="share of pooled features dropped in training")
    rate: float = Field(0.03, gt=0, description="AdaGrad rate of the filters and the classifier")
    word_rate: float = Field(0.03, gt=0, description="AdaGrad rate of the word vectors")
    l2: float = Field(1e-4, ge=0, description="weight decay on all but the word vectors")
    word_l2: float = Field(0, ge=0, description="weight decay on the word vectors, even those that a batch lacks")
    word_sd: float = Field(0.1, gt=0, description="sd that random word vectors start with")
    restart: int | None = Field(None, ge=1, description="clear AdaGrad's sums after every so many epochs")


class RowwiseConvolution(nn.Module):
    """A narrow convolution with separate filters for each row, on tensors of (row, batch, position, map).

    As a batch of matrix products it is far quicker than torch's convolution with `groups`.
    """

    def __init__(self, rows: int, maps_in: int, maps_out: int, width: int) -> None:
        super().__init__()
        self.width = width
        self.weight = nn.Parameter(torch.randn(rows, maps_in * width, maps_out) / (maps_in * width) ** 0.5)

    def forward(self, x: Tensor) -> Tensor:
        windows = x.unfold(2, self.width, 1).flatten(3)
        return (windows.flatten(1, 2) @ self.weight).unflatten(1, windows.shape[1:3])


class RowwiseModel(NeuralModel):
    batches_by_length = True

    def words(self) -> nn.Embedding:
        start = small_vectors(self.settings, self.task, self.settings.dim, self.settings.word_sd)
        return self.embedding(start, sparse=not self.settings.word_l2)

    def train_epoch(self, examples: Examples, epoch: int) -> float:
        if self.settings.restart and (epoch - 1) % self.settings.restart == 0:
            self.optimisers = self.build_optimisers()
        return super().train_epoch(examples, epoch)

    def build_optimisers(self) -> list[torch.optim.Optimizer]:
        rest = torch.optim.Adagrad(self.above_embedding(), self.settings.rate, weight_decay=self.settings.l2, eps=1e-6)
        if not self.settings.word_l2 or self.settings.frozen:
            return [rest, *self.word_optimisers()]
        # 1e-3 is about 1e-6 under the root. With much less, the decay alone would move a rare word at the full rate.
        table, options = self.network.embedding.weight, {"weight_decay": self.settings.word_l2, "eps": 1e-3}
        return [rest, torch.optim.Adagrad([table], self.settings.word_rate, fused=self.task.use_kernels, **options)]
