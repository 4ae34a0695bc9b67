"""The recursive neural tensor network (Socher et al. 2013): parent = tanh(x'Vx + Wx + b), x = [left; right].

Without V it is that paper's plain recursive net, `tree-rnn`. One softmax labels every node; AdaGrad.
Departures: each group of parameters has its own rate, since one rate for all stays far below the paper's
figures; W starts near the mean of the two children; leaves pass through tanh; L2 applies to W and V only.

The network here runs on any device. On a CPU, `kernels/rntn_kernels.py` computes the same from the same weights.
"""

from functools import cached_property

import torch
from pydantic import Field
from torch import Tensor, nn

from ..embedding import RANDOM, small_vectors
from ..examples import Examples
from ..kernels import rntn_kernels as kernels
from ..kernels.levels import Levels, by_level
from ..neural import CompiledModel
from ..registry import Published, preset, register
from ..tensors import shared
from .base import TreeModel, TreeSettings, near_the_mean


class RntnSettings(TreeSettings):
    vectors: str = RANDOM
    dim: int = Field(25, ge=1, description="size of word and phrase vectors")
    tensor: bool = Field(True, description="compose with the tensor V as well as the matrix W")
    rate: float = Field(0.01, gt=0, description="AdaGrad rate of W and its bias")
    word_rate: float = Field(0.05, gt=0, description="AdaGrad rate of the word vectors")
    tensor_rate: float = Field(0.002, gt=0, description="AdaGrad rate of V")
    output_rate: float = Field(0.1, gt=0, description="AdaGrad rate of the classifier")
    l2: float = Field(1e-3, ge=0, description="weight decay on W and V")


class Network(nn.Module):
    """The RNTN's layers. `tensor[k]` is V's slice for output k, flattened in the order of `kernels.pairs`."""

    def __init__(self, embedding: nn.Embedding, with_tensor: bool, outputs: int) -> None:
        super().__init__()
        dim = embedding.embedding_dim
        self.embedding = embedding
        self.matrix = near_the_mean(dim)
        self.output = nn.Linear(dim, outputs)
        # Drawn last, so that with and without it everything else starts the same.
        self.tensor = nn.Parameter(torch.empty(dim, 4 * dim * dim if with_tensor else 0).uniform_(-0.001, 0.001))
        self.pairs: Tensor
        self.register_buffer("pairs", torch.from_numpy(kernels.pairs(dim)), persistent=False)

    def leaf(self, words: Tensor) -> Tensor:
        return self.embedding(words).tanh()

    def compose(self, left: Tensor, right: Tensor) -> Tensor:
        x = torch.cat([left, right], dim=1)
        total = self.matrix(x)
        if self.tensor.numel():
            total = total + (x[:, self.pairs[0]] * x[:, self.pairs[1]]) @ self.tensor.T
        return total.tanh()

    def features(self, states: Tensor) -> Tensor:
        return states


@register(
    "rntn",
    "recursive neural tensor network, with a loss at every node",
    Published("Socher 2013", {"sst1": 45.7, "sst2": 85.4}, node_accuracy={"sst1": 80.7, "sst2": 87.6}),
)
class Rntn(TreeModel, CompiledModel):
    Settings = RntnSettings
    slowness = 3

    def build(self) -> Network:
        words = small_vectors(self.settings, self.task, self.settings.dim, 0.01)
        return Network(self.embedding(words), self.settings.tensor, self.outputs)

    def build_optimisers(self) -> list[torch.optim.Optimizer]:
        network, settings = self.network, self.settings
        groups = [
            {"params": [network.embedding.weight], "lr": settings.word_rate},
            {"params": [network.matrix.weight], "lr": settings.rate, "weight_decay": settings.l2},
            {"params": [network.matrix.bias], "lr": settings.rate},
            {"params": [network.tensor], "lr": settings.tensor_rate, "weight_decay": settings.l2},
            {"params": network.output.parameters(), "lr": settings.output_rate},
        ]
        return [torch.optim.Adagrad(groups, eps=kernels.EPSILON)]

    def step(self, batch: Examples) -> Tensor | float:
        if not self.task.use_kernels:
            return super().step(batch)
        levels = by_level(batch)
        return self.trainer.step(levels, self.targets(levels.labels))

    def inference_logits(self, levels: Levels) -> Tensor:
        if not self.task.use_kernels:
            return super().inference_logits(levels)
        return torch.from_numpy(kernels.logits(self.arrays, levels))

    @cached_property
    def trainer(self) -> kernels.Trainer:
        settings = self.settings
        word_rate = 0.0 if settings.frozen else settings.word_rate
        rates = kernels.Rates(word_rate, settings.rate, settings.tensor_rate, settings.output_rate, settings.l2)
        return kernels.Trainer(self.arrays, rates)

    @cached_property
    def arrays(self) -> kernels.Parameters:
        network = self.network
        layers = (*network.matrix.parameters(), network.tensor, *network.output.parameters())
        return kernels.Parameters(shared(network.embedding.weight), *map(shared, layers))


preset(
    "tree-rnn",
    "recursive net: the RNTN without its tensor",
    "rntn",
    {"tensor": False},
    Published("Socher 2013", {"sst1": 43.2, "sst2": 82.4}),
)
