"""A model's answers to some rows, beside the right ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np


@dataclass(frozen=True)
class Predictions:
    """A model's answers to some rows. Every array has an entry for each row, and the form says what an entry is.

    Attributes:
        labels: The true targets.
        probabilities: The model's outputs.
        predicted: Its answers, shaped like the targets.
    """

    rows: np.ndarray
    labels: np.ndarray
    probabilities: np.ndarray
    decided: np.ndarray | None = None  # the answers, if they are not simply the likeliest classes

    @cached_property
    def predicted(self) -> np.ndarray:
        return self.probabilities.argmax(axis=1) if self.decided is None else self.decided

    @cached_property
    def right(self) -> np.ndarray:
        """Whether each row's whole answer is right."""
        if self.predicted.ndim == 1 and self.predicted.dtype != object:
            return self.predicted == self.labels
        return np.fromiter(map(np.array_equal, self.labels, self.predicted), bool, len(self.rows))

    @cached_property
    def confidence(self) -> np.ndarray:
        """Where each row has one label, the probability of the one that was given. It need not be the likeliest."""
        return self.probabilities[np.arange(len(self.rows)), self.predicted]

    def take(self, places: np.ndarray) -> "Predictions":
        decided = None if self.decided is None else self.decided[places]
        return Predictions(self.rows[places], self.labels[places], self.probabilities[places], decided)

    def at(self, rows: np.ndarray) -> "Predictions":
        """Return the answers to these rows. Its own must be in order."""
        return self.take(np.searchsorted(self.rows, rows))

    def in_order(self) -> "Predictions":
        return self.take(np.argsort(self.rows))

    @staticmethod
    def joined(parts: Sequence["Predictions"]) -> "Predictions":
        columns = zip(*((part.rows, part.labels, part.probabilities) for part in parts), strict=True)
        rows, labels, probabilities = map(np.concatenate, columns)
        is_decided = any(part.decided is not None for part in parts)
        decided = np.concatenate([part.predicted for part in parts]) if is_decided else None
        return Predictions(rows, labels, probabilities, decided)


def ragged(flat: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Cut an array into pieces of these lengths, and return an array of the pieces."""
    ends = np.cumsum(lengths).tolist()
    pieces = (flat[end - length : end] for length, end in zip(lengths.tolist(), ends, strict=True))
    return np.fromiter(pieces, object, len(lengths))


def end_to_end(pieces: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Undo `ragged`, for pieces of whole numbers."""
    return np.concatenate([np.zeros(0, np.int64), *pieces]), np.fromiter(map(len, pieces), np.int64, len(pieces))
