"""Each label's own probability: the sigmoid of its score. A target is a row of booleans."""

from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.special import expit

from ...messages import SentlabError
from ..examples import Examples
from .whole_text import LinearProblem, WholeTextHead

if TYPE_CHECKING:
    from torch import Tensor

_MOST_WEIGHTS = 100_000_000
_SLOPE = 8  # from a fit of 0 and 1 to rough log-odds, which a rule then calibrates
_USUAL_LABELS = 1.2  # of a text, where no row says how many


class FlagsHead(WholeTextHead):
    has_compiled_loss = True

    def count_labels(self, examples: Examples) -> int:
        return int(examples.labels.sum())

    def loss(self, logits: "Tensor", targets: "Tensor", smoothing: float = 0) -> "Tensor":
        from torch.nn.functional import binary_cross_entropy_with_logits

        smoothed = targets * (1 - smoothing) + smoothing / logits.shape[1]
        # Summed over the labels, so that the same rates suit any number of them.
        return binary_cross_entropy_with_logits(logits, smoothed, reduction="sum") / len(logits)

    def outputs(self, scores: np.ndarray) -> np.ndarray:
        return expit(scores)

    def torch_outputs(self, logits: "Tensor") -> np.ndarray:
        return logits.sigmoid().cpu().numpy()

    def fit_linear(self, problem: LinearProblem) -> tuple[Any, np.ndarray]:
        """Fit each label as a problem of two classes."""
        targets, features = problem.targets, problem.features.shape[1]
        if targets.shape[1] * features > _MOST_WEIGHTS:
            raise SentlabError(
                f"{targets.shape[1]:,} labels of {features:,} features each are over the limit of {_MOST_WEIGHTS:,} "
                "weights; use the model `tfidf`, which leaves out rare features"
            )
        coefficients, counts = np.zeros((targets.shape[1], features), np.float32), targets.sum(axis=0)
        intercepts = np.log((counts + 0.5) / (len(targets) - counts + 0.5))
        # A label that every row has, or none, keeps those odds for every text.
        for label in np.flatnonzero((counts > 0) & (counts < len(targets))):
            coefficients[label], intercepts[label] = problem.fit_log_odds(targets[:, label].astype(np.int64))
        return coefficients, intercepts

    def fit_blend(self, scores: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        weights, intercepts = super().fit_blend(scores, targets)
        return _SLOPE * weights, _SLOPE * (intercepts - 0.5)

    def unsupervised_intercept(self, scores: np.ndarray) -> float:
        return -float(np.quantile(scores, 1 - _USUAL_LABELS / max(2, scores.shape[1])))

    def fit_baseline(self, targets: np.ndarray) -> np.ndarray:
        return targets.sum(axis=0) / len(targets)
