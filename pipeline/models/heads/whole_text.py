"""What the heads share that turn a row of scores for a whole text, or a pair, into a row of outputs."""

from abc import abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..examples import Examples
from .base import Head

if TYPE_CHECKING:
    from torch import Tensor

_LEAST_WEIGHT = 0.01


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

    def ridge_targets(self, targets: np.ndarray) -> np.ndarray:
        """Return what least squares is to fit, as (example, output)."""
        return targets.reshape(len(targets), -1)

    def fit_blend(self, scores: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Weigh several held-out fits of `ridge_targets`, as (fit, example, output), to make a last layer's scores.

        Return a weight for each fit, none negative, and an intercept for each output.
        """
        from scipy.optimize import nnls  # slow to import

        means = (wanted := self.ridge_targets(targets)).mean(axis=0)
        weights = nnls((scores - means).reshape(len(scores), -1).T, (wanted - means).ravel())[0]
        # If none does better than the mean, the answers must still keep their order.
        weights = weights if weights.any() else np.full(len(scores), _LEAST_WEIGHT)
        return weights, means * (1 - weights.sum())

    def unsupervised_intercept(self, scores: np.ndarray) -> float:
        """Return what to add to a last layer's scores when there are no targets, given those of some texts."""
        return 0

    @abstractmethod
    def fit_baseline(self, targets: np.ndarray) -> np.ndarray:
        """Return the best row of outputs to give to every text."""

    def baseline_outputs(self, fitted: np.ndarray, examples: Examples) -> np.ndarray:
        return np.tile(fitted, (len(examples), 1))
