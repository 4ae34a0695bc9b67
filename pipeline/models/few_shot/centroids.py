"""A centroid for each class, which starts from its name or its rows and then moves towards the unlabelled texts."""

from typing import NamedTuple

import numpy as np

from ...portable.pooling import softmax

_ROUNDS, _SHARPNESS = 6, 24
_UNLABELLED_AS_ROWS = 12  # together they count as so many rows of each class
# A name counts as so many rows, and its direction is shortened to the usual length of a class's mean.
_NAME_AS_ROWS, _USUAL_LENGTH = 6, 0.3
_ANCHOR = 0.8


class Linear(NamedTuple):
    coefficients: np.ndarray  # (feature, class)
    intercepts: np.ndarray

    def __call__(self, features: np.ndarray) -> np.ndarray:
        return features @ self.coefficients + self.intercepts


def from_rows(points: np.ndarray, targets: np.ndarray, unlabelled: np.ndarray) -> Linear:
    return _moved(targets.T @ points, targets.sum(axis=0), unlabelled, np.zeros(targets.shape[1], np.float32))


def from_names(names: np.ndarray, centre: np.ndarray, unlabelled: np.ndarray) -> Linear:
    """`centre` is what was taken off the texts' vectors, on the scale of their directions.

    To judge texts from their own centre would assume that the classes are equally common, so most of it is put back.
    """
    rows = np.full(len(names), _NAME_AS_ROWS, np.float32)
    return _moved(_NAME_AS_ROWS * _USUAL_LENGTH * names, rows, unlabelled, _ANCHOR * names @ centre)


def _moved(sums: np.ndarray, counts: np.ndarray, unlabelled: np.ndarray, offsets: np.ndarray) -> Linear:
    """Run soft k-means, in which each centroid keeps the rows that it started with."""
    found = _nearest(sums, counts, offsets)
    for _ in range(_ROUNDS if len(unlabelled) else 0):
        shares = softmax(_SHARPNESS * found(unlabelled))[0] * (_UNLABELLED_AS_ROWS * len(sums) / len(unlabelled))
        found = _nearest(sums + shares.T @ unlabelled, counts + shares.sum(axis=0), offsets)
    return found


def _nearest(sums: np.ndarray, counts: np.ndarray, offsets: np.ndarray) -> Linear:
    """Return scores that rank the centroids by distance. They are about as large as cosines, and sum to 0."""
    means = sums / counts[:, None].clip(min=1e-6)
    scale = np.linalg.norm(means, axis=1).mean().clip(min=1e-6)
    coefficients, intercepts = means.T / scale, offsets - np.square(means).sum(axis=1) / (2 * scale)
    return Linear(coefficients - coefficients.mean(axis=1, keepdims=True), intercepts - intercepts.mean())
