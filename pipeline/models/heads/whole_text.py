"""What the heads share that turn a row of scores for a whole text, or a pair, into a row of outputs."""

from abc import abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..examples import Examples
from .base import Head

if TYPE_CHECKING:
    from torch import Tensor


class LinearProblem(NamedTuple):
    """A linear model's training rows, with its own ways to fit a classifier on them."""

    features: Any  # a row for each example, sparse or dense
    targets: np.ndarray
    c: float | None  # its setting, if it has one; smaller regularises more
    fit_classes: Callable[[np.ndarray], tuple[Any, np.ndarray]]  # gives what `fit_linear` returns
    fit_log_odds: Callable[[np.ndarray], tuple[np.ndarray, float]]  # of one label, which holds or does not


class WholeTextHead(Head):
    role = "whole_text_role"

    def count_labels(self, examples: Examples) -> int:
        return len(examples)

    @abstractmethod
    def loss(self, logits: "Tensor", targets: "Tensor", smoothing: float = 0) -> "Tensor":
        """Return a batch's mean loss."""

    @abstractmethod
    def outputs(self, scores: np.ndarray) -> np.ndarray:
        """Turn the scores of a model's last layer, (example, output), into what `predict` returns."""

    def torch_outputs(self, logits: "Tensor") -> np.ndarray:
        return self.outputs(logits.cpu().numpy())

    @abstractmethod
    def fit_linear(self, problem: LinearProblem) -> tuple[Any, np.ndarray]:
        """Return coefficients (output, feature), and an intercept for each output."""

    @abstractmethod
    def fit_baseline(self, targets: np.ndarray) -> np.ndarray:
        """Return the best row of outputs to give to every text."""

    def baseline_outputs(self, fitted: np.ndarray, examples: Examples) -> np.ndarray:
        return np.tile(fitted, (len(examples), 1))
