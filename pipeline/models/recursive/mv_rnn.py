"""The matrix-vector recursive net (Socher et al. 2012). Children (b, B) and (c, C) give

    p = tanh(W [Cb; Bc] + bias)        P = W_M [B; C]

Word matrices are full, as in Socher et al. 2013, and start near the identity. One softmax labels every node; AdaGrad.
Departures, as for the RNTN: a rate for each group of parameters, W and W_M start near the mean of the two children,
and leaves pass through tanh.

The network here runs on any device. On a CPU, `mv_rnn_kernels` computes the same from the same parameters.
"""

import torch
from pydantic import Field
from torch import Tensor, nn

from ..embedding import RANDOM, small_vectors
from ..kernels.levels import Levels
from ..kernels.mv_rnn_kernels import MatrixPass
from ..registry import Published, register
from ..task import DataSize
from .base import CompiledSweep, TreeModel, TreeSettings, near_the_mean


class MvRnnSettings(TreeSettings):
    vectors: str = RANDOM
    dim: int = Field(25, ge=1, description="size of word and phrase vectors; matrices are its square")
    rate: float = Field(0.01, gt=0, description="AdaGrad rate of W and its bias")
    word_rate: float = Field(0.05, gt=0, description="AdaGrad rate of the word vectors")
    matrix_rate: float = Field(0.005, gt=0, description="AdaGrad rate of the word matrices and W_M")
    output_rate: float = Field(0.1, gt=0, description="AdaGrad rate of the classifier")
    l2: float = Field(1e-3, ge=0, description="weight decay on W and W_M")


class Network(nn.Module):
    """The MV-RNN. A state is (1 + d, d): the vector, then the matrix. `operators` holds words' matrices less I."""

    def __init__(self, embedding: nn.Embedding, outputs: int) -> None:
        super().__init__()
        words, dim = embedding.weight.shape
        self.embedding = embedding
        self.operators = nn.Embedding(words, dim * dim, padding_idx=0, sparse=embedding.sparse)
        self.operators.weight.data *= 0.001
        self.matrix = near_the_mean(dim)
        self.mixer = nn.Parameter(0.5 * torch.eye(dim).repeat(1, 2))
        self.output = nn.Linear(dim, outputs)

    def leaf(self, words: Tensor) -> Tensor:
        vectors = self.embedding(words).tanh()
        dim = vectors.shape[1]
        matrices = self.operators(words).unflatten(1, (dim, dim)) + torch.eye(dim, device=words.device)
        return torch.cat([vectors[:, None], matrices], dim=1)

    def compose(self, left: Tensor, right: Tensor) -> Tensor:
        (b, left_matrix), (c, right_matrix) = (child.split([1, child.shape[2]], dim=1) for child in (left, right))
        vector = self.matrix(torch.cat([b @ right_matrix.mT, c @ left_matrix.mT], dim=2)).tanh()
        stacked = torch.cat([left_matrix, right_matrix], dim=1)
        return torch.cat([vector, torch.bmm(self.mixer.expand(len(left), -1, -1), stacked)], dim=1)

    def features(self, states: Tensor) -> Tensor:
        return states[:, 0]


@register(
    "mv-rnn",
    "recursive net with a vector and a matrix for every word and phrase",
    Published("Socher 2013", {"sst1": 44.4, "sst2": 82.9}),
    Published("Socher 2012", {"mr": 79.0}),
)
class MvRnn(TreeModel):
    Settings = MvRnnSettings

    @classmethod
    def memory_needed(cls, settings: MvRnnSettings, data: DataSize) -> int:
        return super().memory_needed(settings, data) * (1 + settings.dim)

    def build(self) -> Network:
        return Network(self.embedding(small_vectors(self.settings, self.task, self.settings.dim, 0.01)), self.outputs)

    def features(self, levels: Levels) -> Tensor:
        if not self.task.use_kernels:
            return super().features(levels)
        network, words = self.network, self.tensor(levels.words)
        leaves = network.embedding(words).tanh(), network.operators(words)
        return CompiledSweep.apply(MatrixPass, levels, *leaves, *network.matrix.parameters(), network.mixer)

    def build_optimisers(self) -> list[torch.optim.Optimizer]:
        network, settings = self.network, self.settings
        groups = [
            {"params": [network.matrix.weight], "lr": settings.rate, "weight_decay": settings.l2},
            {"params": [network.matrix.bias], "lr": settings.rate},
            {"params": [network.mixer], "lr": settings.matrix_rate, "weight_decay": settings.l2},
            {"params": network.output.parameters(), "lr": settings.output_rate},
        ]
        tables = self.word_optimisers(1e-3) + self.table_optimisers(network.operators, settings.matrix_rate, 1e-3)
        return [torch.optim.Adagrad(groups, eps=1e-3), *tables]
