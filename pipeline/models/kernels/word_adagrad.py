"""AdaGrad on just the rows of a table that a batch used. An unused row has no gradient, so AdaGrad leaves it alone."""

from typing import Any

import torch
from numpy import ndarray
from torch import Tensor

from .compiled import kernel
from .lanes import LANES, load, padded_zeros, splat, sqrt, store


class WordAdagrad(torch.optim.Optimizer):
    """`torch.optim.Adagrad` for one sparse embedding on a CPU, without its sorting and masking."""

    def __init__(self, table: Tensor, rate: float, epsilon: float) -> None:
        super().__init__([table], {"lr": rate, "eps": epsilon})
        self.table = table
        self.state[table]["sum"] = torch.from_numpy(padded_zeros(*table.shape))
        self.scratch = padded_zeros(*table.shape)

    def step(self, closure: Any = None) -> Any:
        gradient, group = self.table.grad, self.param_groups[0]
        assert gradient is not None
        words, errors = gradient._indices()[0].numpy(), gradient._values().contiguous().numpy()
        squares = self.state[self.table]["sum"].numpy()
        update_words(self.table.detach().numpy(), squares, self.scratch, words, errors, group["lr"], group["eps"])


@kernel
def update_words(
    table: ndarray, squares: ndarray, scratch: ndarray, words: ndarray, errors: ndarray, rate: float, epsilon: float
) -> None:
    """Take an AdaGrad step on the rows of `table` that `words` names.

    `errors[n]` is part of the gradient of `words[n]`. `scratch` is zero before and after. Word 0 never moves.
    """
    for n, word in enumerate(words):
        for i in range(0, table.shape[1] if word else 0, LANES):
            store(scratch, word, i, load(scratch, word, i) + load(errors, n, i))
    # A repeated word finds its gradient already cleared, and so does not move again.
    for word in words:
        for i in range(0, table.shape[1], LANES):
            gradient = load(scratch, word, i)
            square = load(squares, word, i) + gradient * gradient
            store(squares, word, i, square)
            store(table, word, i, load(table, word, i) - rate * gradient / (sqrt(square) + epsilon))
            store(scratch, word, i, splat(0))
