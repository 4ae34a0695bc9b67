"""Tree models as they are usually written: one recursive call per node, with autograd."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from sentlab.pipeline.models.examples import Examples
from sentlab.pipeline.models.recursive.base import TreeModel


class PlainRecursion(nn.Module):
    """The base of the plain tree models, to which a subclass adds its paper's equations.

    Words are looked up, and nodes classified, once for the whole batch.
    """

    optimisers: list[torch.optim.Optimizer]

    def __init__(self, model: TreeModel) -> None:
        super().__init__()
        self.targets = model.targets

    def look_up(self, words: Tensor) -> list[Any]:
        """Return a state for each leaf."""
        raise NotImplementedError

    def compose(self, left: Any, right: Any) -> Any:
        raise NotImplementedError

    def classify(self, states: list[Any]) -> Tensor:
        raise NotImplementedError

    def forward(self, batch: Examples) -> tuple[Tensor, np.ndarray]:
        """Return the logits and labels of every node, tree after tree."""
        assert batch.trees is not None
        leaves = iter(self.look_up(torch.from_numpy(batch.flat()).long()))
        states, labels = [], []
        for first, length in zip(batch.trees.first_node, batch.lengths, strict=True):
            nodes = slice(first, first + 2 * length - 1)
            tree = [next(leaves) for _ in range(length)] + [None] * (length - 1)
            self._visit(len(tree) - 1, tree, batch.trees.left[nodes].tolist(), batch.trees.right[nodes].tolist())
            states += tree
            labels.append(batch.trees.labels[nodes])
        return self.classify(states), self.targets(np.concatenate(labels))

    def _visit(self, node: int, tree: list[Any], left: list[int], right: list[int]) -> Any:
        if tree[node] is None:
            tree[node] = self.compose(*(self._visit(side[node], tree, left, right) for side in (left, right)))
        return tree[node]

    def step(self, batch: Examples) -> float:
        self.zero_grad()
        logits, labels = self(batch)
        loss = nn.functional.cross_entropy(logits, torch.tensor(labels).long(), ignore_index=-1, reduction="sum")
        loss = loss / len(batch)
        loss.backward()
        with torch.sparse.check_sparse_tensor_invariants(False):
            for optimiser in self.optimisers:
                optimiser.step()
        return loss.item()
