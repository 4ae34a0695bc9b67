"""What the tree models share: a loss at every labelled node, and a level-by-level sweep in PyTorch."""

from collections.abc import Callable
from typing import Any, Literal

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from ...corpora.corpus import UNLABELLED
from ...portable.text.sparse import ranges
from ...storage import Json
from ..base import Traits
from ..examples import Examples
from ..kernels.levels import Levels, by_level
from ..neural import NeuralModel, StepSettings
from ..tensors import shared

_LEAVES_PER_PREDICTION = 1000


class TreeSettings(StepSettings):
    batch_size: int = Field(27, ge=1, description="trees per step")
    trees: Literal["gold", "parsed", "balanced", "right-branching"] | None = Field(
        None, description="by default the corpus's own ('gold') where it has them, and else the parser's"
    )
    labels: Literal["fine", "task"] = Field(
        "fine", description="learn the treebank's fine-grained node labels, or only the task's classes"
    )


class TreeModel(NeuralModel):
    """The base of models that compose a state for each node of a given tree, and label every node.

    The network has `leaf(words)` and `compose(left, right)`, which give states. Its `output` layer reads their
    `features(states)`.
    """

    reads = "trees"
    traits = Traits(order_sensitive=True)

    @property
    def outputs(self) -> int:
        return len(self.task.class_of_node_label) if self.settings.labels == "fine" else self.task.classes

    def targets(self, node_labels: np.ndarray) -> np.ndarray:
        if self.settings.labels == "fine":
            return node_labels
        return np.array([*self.task.class_of_node_label, UNLABELLED])[node_labels]

    def supervision(self, examples: Examples) -> Json:
        assert examples.trees is not None
        labels = self.targets(examples.trees.labels[ranges(examples.trees.first_node, 2 * examples.lengths - 1)])
        return {"rows": len(examples), "labels": int((labels != UNLABELLED).sum()), "classes": self.outputs}

    def loss(self, batch: Examples) -> Tensor:
        levels = by_level(batch)
        logits, targets = self.node_logits(levels), self.tensor(self.targets(levels.labels))
        return nn.functional.cross_entropy(logits, targets, ignore_index=UNLABELLED, reduction="sum") / len(batch)

    def node_logits(self, levels: Levels) -> Tensor:
        return self.network.output(self.features(levels))

    def features(self, levels: Levels) -> Tensor:
        return sweep(self.network, levels, self.tensor)

    def predict(self, examples: Examples) -> np.ndarray:
        return self.predict_nodes(examples)[np.cumsum(2 * examples.lengths - 1) - 1]

    @torch.no_grad()
    def logits_by_node(self, examples: Examples) -> Tensor:
        """Return every node's logits, tree after tree, over the labels that the model learnt."""
        self.network.eval()
        levels = map(by_level, examples.chunks(_LEAVES_PER_PREDICTION))
        return torch.cat([self.inference_logits(batch).cpu()[batch.place] for batch in levels])

    def predict_nodes(self, examples: Examples) -> np.ndarray:
        """Return the class probabilities of every node."""
        logits = self.logits_by_node(examples)
        if self.settings.labels == "fine":
            # A class is as likely as its fine-grained labels together; those of no class (neutral) drop out.
            class_of = torch.tensor(self.task.class_of_node_label)
            logits = torch.stack([logits[:, class_of == c].logsumexp(1) for c in range(self.task.classes)], dim=1)
        return logits.softmax(1).numpy()

    def inference_logits(self, levels: Levels) -> Tensor:
        return self.node_logits(levels)


def sweep(network: Any, levels: Levels, tensor: Callable[[np.ndarray], Tensor]) -> Tensor:
    """Compose the trees level by level from the leaves up, and return the features of every node's state."""
    # Only nodes that still lack a parent are carried up, so a level does not copy the whole batch.
    waiting, waiting_states = np.arange(levels.bounds[1]), network.leaf(tensor(levels.words))
    features = [network.features(waiting_states)]
    for start, end in zip(levels.bounds[1:-1], levels.bounds[2:], strict=True):
        children = np.searchsorted(waiting, levels.children[start:end].T.ravel())
        others = np.delete(np.arange(len(waiting)), children)
        ordered = waiting_states.index_select(0, tensor(np.concatenate([children, others])))
        left, right, rest = ordered.split([end - start, end - start, len(others)])
        parents = network.compose(left, right)
        features.append(network.features(parents))
        waiting = np.concatenate([waiting[others], np.arange(start, end)])
        waiting_states = torch.cat([rest, parents])
    return torch.cat(features)


class CompiledSweep(torch.autograd.Function):
    """A whole sweep as one step of autograd. `kind(levels, *arrays)` has `features` and `gradients(errors)`."""

    @staticmethod
    def forward(context: Any, kind: Callable[..., Any], levels: Levels, *tensors: Tensor) -> Tensor:
        context.sweep = kind(levels, *map(shared, tensors))
        return torch.from_numpy(context.sweep.features)

    @staticmethod
    def backward(context: Any, *errors: Tensor) -> Any:
        return None, None, *map(torch.from_numpy, context.sweep.gradients(errors[0].numpy().copy()))


def near_the_mean(dim: int) -> nn.Linear:
    """Build a layer that starts by roughly averaging two children, so that words reach the root from the start."""
    layer = nn.Linear(2 * dim, dim)
    layer.weight.data = 0.6 * torch.eye(dim).repeat(1, 2) + 0.02 * torch.randn(dim, 2 * dim)
    nn.init.zeros_(layer.bias)
    return layer
