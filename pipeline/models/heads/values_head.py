"""A number: the one score of the last layer, in the targets' own unit. A target is a float.

A model learns standardised targets by least squares, so that its rates and penalties suit any unit. An output never
leaves the range of the training targets.
"""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse

from ...portable.pooling import as_values
from ..examples import Examples
from .whole_text import LinearProblem, WholeTextHead

if TYPE_CHECKING:
    from torch import Tensor

_PENALTIES = np.logspace(-2, 3, 11)


class ValuesHead(WholeTextHead):
    output_type = np.float64  # values may be large and still close together

    @staticmethod
    def output_count(classes: tuple[str, ...]) -> int:
        return 1

    def for_training(self, examples: Examples) -> Examples:
        targets = examples.labels
        centre, spread = targets.mean(), targets.std() or 1
        self.learnt = {"unit": np.array([centre, spread, targets.min(), targets.max()])}
        return replace(examples, labels=((targets - centre) / spread).astype(np.float32))

    def loss(self, logits: "Tensor", targets: "Tensor", smoothing: float = 0) -> "Tensor":
        return (logits[:, 0] - targets).square().mean() / 2

    def outputs(self, scores: np.ndarray) -> np.ndarray:
        return as_values(scores, self.learnt["unit"])

    def fit_linear(self, problem: LinearProblem) -> tuple[Any, np.ndarray]:
        features = problem.features if sparse.issparse(problem.features) else problem.features.astype(float)
        from sklearn.linear_model import Ridge, RidgeCV  # slow to import

        # Without `c`, the penalty is the one that does best when each training row is left out in turn.
        fitted = (Ridge(alpha=1 / problem.c) if problem.c else RidgeCV(alphas=_PENALTIES)).fit(
            features, problem.targets
        )
        return fitted.coef_[None], np.array([fitted.intercept_], float)

    def fit_baseline(self, targets: np.ndarray) -> np.ndarray:
        return np.array([np.median(targets)])
