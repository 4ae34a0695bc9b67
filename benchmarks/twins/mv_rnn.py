"""The MV-RNN, node by node: p = tanh(W [Cb; Bc] + bias) and P = W_M [B; C]."""

import torch
from torch import Tensor, nn

from benchmarks.twins.recursion import PlainRecursion
from sentlab.pipeline.models.recursive.mv_rnn import MvRnn

State = tuple[Tensor, Tensor]


class PlainMvRnn(PlainRecursion):
    """The MV-RNN in plain PyTorch, starting from a copy of `model`'s weights."""

    def __init__(self, model: MvRnn) -> None:
        super().__init__(model)
        settings, dim, words = model.settings, model.settings.dim, len(model.task.words)
        self.embedding = nn.Embedding(words, dim, padding_idx=0, sparse=True).requires_grad_(not settings.frozen)
        self.operators = nn.Embedding(words, dim * dim, padding_idx=0, sparse=True)
        self.matrix = nn.Linear(2 * dim, dim)
        self.mixer = nn.Parameter(torch.empty(dim, 2 * dim))
        self.output = nn.Linear(dim, model.outputs)
        self.load_state_dict({name: torch.tensor(array) for name, array in model.weights().items()})
        groups = [
            {"params": self.embedding.parameters(), "lr": settings.word_rate},
            {"params": self.operators.parameters(), "lr": settings.matrix_rate},
            {"params": [self.matrix.weight], "lr": settings.rate, "weight_decay": settings.l2},
            {"params": [self.matrix.bias], "lr": settings.rate},
            {"params": [self.mixer], "lr": settings.matrix_rate, "weight_decay": settings.l2},
            {"params": self.output.parameters(), "lr": settings.output_rate},
        ]
        self.optimisers = [torch.optim.Adagrad(groups, eps=1e-3)]

    def look_up(self, words: Tensor) -> list[State]:
        dim = self.embedding.embedding_dim
        matrices = self.operators(words).view(-1, dim, dim) + torch.eye(dim)
        return list(zip(self.embedding(words).tanh().unbind(), matrices.unbind(), strict=True))

    def compose(self, left: State, right: State) -> State:
        (b, B), (c, C) = left, right
        return torch.tanh(self.matrix(torch.cat([C @ b, B @ c]))), self.mixer @ torch.cat([B, C])

    def classify(self, states: list[State]) -> Tensor:
        return self.output(torch.stack([vector for vector, _ in states]))
