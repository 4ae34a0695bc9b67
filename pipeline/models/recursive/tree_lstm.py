"""The binary constituency Tree-LSTM (Tai et al. 2015), with a loss at every node.

    leaf:    i, o, u from the word;            c = i u
    parent:  i, o, u, f_l, f_r from [h_l; h_r];  c = i u + f_l c_l + f_r c_r;      h = o tanh(c)

Gates are sigmoids and u is a tanh. AdaGrad with L2, and plain SGD for the word vectors.
Departures: pretrained vectors are rescaled to GloVe's spread, which the paper's rates were chosen for. The words'
rate is 1, not 0.1, on a loss that is divided by the trees in the batch; it was chosen on SST-1's dev set.

The network here runs on any device. On a CPU, `kernels/tree_lstm_kernels.py` computes the same from the same weights.
"""

import torch
from pydantic import Field
from torch import Tensor, nn

from ..embedding import starting_vectors
from ..kernels.levels import Levels
from ..kernels.tree_lstm_kernels import CellPass
from ..registry import Published, register
from ..tensors import Dropout
from .base import CompiledSweep, TreeModel, TreeSettings

EPSILON = 1e-3


class TreeLstmSettings(TreeSettings):
    epochs: int = Field(10, ge=1)
    patience: int = Field(3, ge=1)
    batch_size: int = Field(25, ge=1)
    rescale: float | None = Field(0.4, gt=0)
    random_dim: int = Field(300, ge=1, description="size of the word vectors when they are random")
    hidden: int = Field(150, ge=1, description="size of the memory")
    dropout: float = Field(0.5, ge=0, lt=1, description="share of the classifier's input dropped in training")
    rate: float = Field(0.05, gt=0, description="AdaGrad rate of all but the word vectors")
    word_rate: float = Field(1.0, gt=0, description="SGD rate of the word vectors")
    l2: float = Field(1e-4, ge=0, description="weight decay on all but the word vectors")


class Network(nn.Module):
    """The Tree-LSTM's layers. A node's state is [h; c]."""

    def __init__(self, embedding: nn.Embedding, settings: TreeLstmSettings, outputs: int) -> None:
        super().__init__()
        self.embedding, self.hidden = embedding, settings.hidden
        self.from_word = nn.Linear(embedding.embedding_dim, 3 * self.hidden)
        self.from_children = nn.Linear(2 * self.hidden, 5 * self.hidden)
        self.output = nn.Sequential(Dropout(settings.dropout), nn.Linear(self.hidden, outputs))

    def leaf(self, words: Tensor) -> Tensor:
        i, o, u = self.from_word(self.embedding(words)).chunk(3, dim=1)
        return _state(o.sigmoid(), i.sigmoid() * u.tanh())

    def compose(self, left: Tensor, right: Tensor) -> Tensor:
        (left_h, left_c), (right_h, right_c) = left.chunk(2, dim=1), right.chunk(2, dim=1)
        gates, u = self.from_children(torch.cat([left_h, right_h], dim=1)).split(4 * self.hidden, dim=1)
        i, o, left_f, right_f = gates.sigmoid().chunk(4, dim=1)
        return _state(o, i * u.tanh() + left_f * left_c + right_f * right_c)

    def features(self, states: Tensor) -> Tensor:
        return states[:, : self.hidden]


def _state(output_gate: Tensor, memory: Tensor) -> Tensor:
    return torch.cat([output_gate * memory.tanh(), memory], dim=1)


@register("tree-lstm", "LSTM over the parse tree", Published("Tai 2015", {"sst1": 51.0, "sst2": 88.0}))
class TreeLstm(TreeModel):
    Settings = TreeLstmSettings

    def build(self) -> Network:
        words = starting_vectors(self.settings, self.task, self.settings.random_dim)
        return Network(self.embedding(words), self.settings, self.outputs)

    def features(self, levels: Levels) -> Tensor:
        if not self.task.use_kernels:
            return super().features(levels)
        layers = (*self.network.from_word.parameters(), *self.network.from_children.parameters())
        return CompiledSweep.apply(CellPass, levels, self.network.embedding(self.tensor(levels.words)), *layers)

    def build_optimisers(self) -> list[torch.optim.Optimizer]:
        settings = self.settings
        options = {"weight_decay": settings.l2, "eps": EPSILON, "fused": self.task.use_kernels}
        rest = torch.optim.Adagrad(self.above_embedding(), settings.rate, **options)
        return [rest, torch.optim.SGD(self.network.embedding.parameters(), settings.word_rate)]
