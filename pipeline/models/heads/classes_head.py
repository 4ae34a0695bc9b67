"""A probability for each class: the softmax of the scores. A target is a class's number."""

from typing import TYPE_CHECKING, Any

import numpy as np

from ...metrics.calibration import fit_weights
from ...portable.pooling import softmax
from .whole_text import LinearProblem, WholeTextHead

if TYPE_CHECKING:
    from torch import Tensor


class ClassesHead(WholeTextHead):
    has_compiled_loss = True

    def loss(self, logits: "Tensor", targets: "Tensor", smoothing: float = 0) -> "Tensor":
        from torch.nn.functional import cross_entropy

        return cross_entropy(logits, targets, label_smoothing=smoothing)

    def outputs(self, scores: np.ndarray) -> np.ndarray:
        return softmax(scores)[0]

    def torch_outputs(self, logits: "Tensor") -> np.ndarray:
        return logits.softmax(1).cpu().numpy()

    def fit_linear(self, problem: LinearProblem) -> tuple[Any, np.ndarray]:
        return problem.fit_classes(problem.targets)

    def ridge_targets(self, targets: np.ndarray) -> np.ndarray:
        return targets[:, None] == np.arange(self.task.classes)

    def fit_blend(self, scores: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The weights have the least log loss, so they calibrate too."""
        return np.array(fit_weights(list(softmax(scores)[0]), targets)), np.zeros(self.task.classes)

    def fit_baseline(self, targets: np.ndarray) -> np.ndarray:
        return np.bincount(targets, minlength=self.task.classes) / len(targets)
