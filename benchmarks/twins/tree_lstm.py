"""The Tree-LSTM, node by node."""

import torch
from torch import Tensor, nn

from benchmarks.twins.recursion import PlainRecursion
from sentlab.pipeline.models.recursive.tree_lstm import EPSILON, TreeLstm

State = tuple[Tensor, Tensor]


class PlainTreeLstm(PlainRecursion):
    """The Tree-LSTM in plain PyTorch, starting from a copy of `model`'s weights."""

    def __init__(self, model: TreeLstm) -> None:
        super().__init__(model)
        settings, (words, dim) = model.settings, model.network.embedding.weight.shape
        self.embedding = nn.Embedding(words, dim, padding_idx=0, sparse=True).requires_grad_(not settings.frozen)
        self.from_word = nn.Linear(dim, 3 * settings.hidden)
        self.from_children = nn.Linear(2 * settings.hidden, 5 * settings.hidden)
        self.output = nn.Sequential(nn.Dropout(settings.dropout), nn.Linear(settings.hidden, model.outputs))
        self.load_state_dict({name: torch.tensor(array) for name, array in model.weights().items()})
        words_table, *rest = self.parameters()
        self.optimisers = [
            torch.optim.Adagrad(rest, settings.rate, weight_decay=settings.l2, eps=EPSILON),
            torch.optim.SGD([words_table], settings.word_rate),
        ]

    def look_up(self, words: Tensor) -> list[State]:
        i, o, u = self.from_word(self.embedding(words)).chunk(3, dim=1)
        c = i.sigmoid() * u.tanh()
        return list(zip((o.sigmoid() * c.tanh()).unbind(), c.unbind(), strict=True))

    def compose(self, left: State, right: State) -> State:
        i, o, left_f, right_f, u = self.from_children(torch.cat([left[0], right[0]])).chunk(5)
        c = i.sigmoid() * u.tanh() + left_f.sigmoid() * left[1] + right_f.sigmoid() * right[1]
        return o.sigmoid() * c.tanh(), c

    def classify(self, states: list[State]) -> Tensor:
        return self.output(torch.stack([h for h, _ in states]))
