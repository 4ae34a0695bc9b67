"""The RNTN, node by node: p = tanh(x'Vx + Wx + b)."""

import numpy as np
import torch
from torch import Tensor, nn

from benchmarks.twins.recursion import PlainRecursion
from sentlab.pipeline.models.recursive.rntn import Rntn


class PlainRntn(PlainRecursion):
    """The RNTN in plain PyTorch, starting from a copy of `model`'s weights."""

    def __init__(self, model: Rntn) -> None:
        super().__init__(model)
        settings, dim = model.settings, model.settings.dim
        self.embedding = nn.Embedding(len(model.task.words), dim, padding_idx=0, sparse=True)
        self.embedding.requires_grad_(not settings.frozen)
        self.matrix = nn.Linear(2 * dim, dim)
        self.tensor = nn.Parameter(torch.zeros(dim, 2 * dim, 2 * dim), requires_grad=settings.tensor)
        self.output = nn.Linear(dim, model.outputs)
        self.load_state_dict(as_plain(model, model.weights()))
        groups = [
            {"params": self.embedding.parameters(), "lr": settings.word_rate},
            {"params": [self.matrix.weight], "lr": settings.rate, "weight_decay": settings.l2},
            {"params": [self.matrix.bias], "lr": settings.rate},
            {"params": [self.tensor], "lr": settings.tensor_rate, "weight_decay": settings.l2},
            {"params": self.output.parameters(), "lr": settings.output_rate},
        ]
        self.optimisers = [torch.optim.Adagrad(groups, eps=1e-3)]

    def look_up(self, words: Tensor) -> list[Tensor]:
        return list(self.embedding(words).tanh().unbind())

    def compose(self, left: Tensor, right: Tensor) -> Tensor:
        x = torch.cat([left, right])
        return torch.tanh(self.tensor @ x @ x + self.matrix(x))

    def classify(self, states: list[Tensor]) -> Tensor:
        return self.output(torch.stack(states))


def as_plain(model: Rntn, arrays: dict[str, np.ndarray]) -> dict[str, Tensor]:
    """Rearrange `model`'s weights, or anything of their shapes, into the twin's shapes."""
    dim = model.settings.dim
    tensor = np.zeros((dim, 2 * dim, 2 * dim), np.float32)
    if model.settings.tensor:
        tensor[:, *model.network.pairs.cpu().numpy()] = arrays["tensor"]
    return {name: torch.tensor(array) for name, array in (arrays | {"tensor": tensor}).items()}
