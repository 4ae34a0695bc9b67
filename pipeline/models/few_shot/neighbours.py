"""Label the unlabelled texts, let each one's neighbours correct it, and learn from the result (Zhou et al. 2004)."""

import numpy as np
from scipy import sparse

from ...portable.pooling import softmax
from ...portable.ridge.blocks import Dense
from .centroids import Linear
from .refitting import Ridge

_NEIGHBOURS, _KEPT, _STEPS = 10, 0.75, 12  # that share of a text's label comes from its neighbours, at each step
_ROUNDS = 2
_SHARPNESS = 1.5  # of the first guesses, whose scores have a standard deviation of 1
_ROWS_AT_ONCE = 1000


class Neighbours:
    """All that needs no label is worked out once, so it is quick to train on one part of the rows after another."""

    def __init__(self, labelled: Dense, unlabelled: Dense, names: Linear | None) -> None:
        self.features, self.of_unlabelled = labelled.features(slice(None)), Ridge(unlabelled.features(slice(None)))
        self._graph = _graph(unlabelled.points)
        self._by_name = (names(labelled.points), names(unlabelled.points)) if names else None

    def fit(self, rows: np.ndarray, targets: np.ndarray) -> Linear:
        """Learn from these labelled rows, whose `targets` are given. The scores have a mean of about 0."""
        features, mean = self.features[rows], targets.mean() if len(rows) else 1 / targets.shape[1]
        ridge = Ridge(features)
        on_labelled, on_unlabelled = (self._by_name[0][rows], self._by_name[1]) if self._by_name else (0, 0)
        scores = on_unlabelled + self.of_unlabelled.features @ ridge.fit(targets - mean - on_labelled)
        for _ in range(_ROUNDS if len(rows) else 1):  # with no row to hold them, guesses would drift
            coefficients = self.of_unlabelled.fit(self._spread(scores) * mean * targets.shape[1] - mean)
            # The labelled rows have the last word.
            coefficients += ridge.fit(targets - mean - features @ coefficients)
            scores = self.of_unlabelled.features @ coefficients
        return Linear(coefficients, np.zeros(targets.shape[1], np.float32))

    def _spread(self, scores: np.ndarray) -> np.ndarray:
        """Return each text's share in each class. Squares undo the blur that averaging brings."""
        scores = scores - scores.mean(axis=1, keepdims=True)
        spread = guesses = softmax(_SHARPNESS * scores / scores.std().clip(min=1e-6))[0]
        for _ in range(_STEPS):
            spread = guesses + _KEPT * (self._graph @ spread)
        return np.square(spread) / np.square(spread).sum(axis=1, keepdims=True)


def _graph(points: np.ndarray) -> sparse.csr_array:
    """Link each point with its nearest, both ways. The weights are scaled so that no hub takes over."""
    count, nearest, cosines = min(_NEIGHBOURS, len(points) - 1), [], []
    for start in range(0, len(points), _ROWS_AT_ONCE):
        alike = points[start : start + _ROWS_AT_ONCE] @ points.T
        np.fill_diagonal(alike[:, start:], -1)
        nearest.append(np.argpartition(alike, -count, axis=1)[:, -count:].copy())
        cosines.append(np.take_along_axis(alike, nearest[-1], axis=1))
    weights, bounds = np.concatenate(cosines).clip(min=0.01) ** 3, count * np.arange(len(points) + 1)
    links = sparse.csr_array((weights.ravel(), np.concatenate(nearest).ravel(), bounds), shape=(len(points),) * 2)
    links = links + links.T
    scales = links.sum(axis=1) ** -0.5
    return (links * scales[:, None] * scales).tocsr()
