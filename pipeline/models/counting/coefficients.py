"""The coefficients of a linear model with many classes, in a small part of the room that their table would take."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ...portable.text.sparse import Sparse
from ..task import Weights

# A table of up to 40 MB is kept whole. So is one of few classes, where little would be saved.
MOST_DENSE = 5_000_000
_FEWEST_CLASSES = 10
# The sparse part may take 36 MB, or more for a large corpus. Beyond that, its smallest entries are dropped.
_ENTRIES, ENTRIES_PER_OCCURRENCE = 4_500_000, 10


def to_scipy(rows: Sparse) -> sparse.csr_array:
    return sparse.csr_array((rows.values, rows.columns, rows.bounds), (rows.height, rows.width))


def from_scipy(rows: sparse.csr_array) -> Sparse:
    return Sparse(rows.data, rows.indices, rows.indptr, rows.shape[1])


def is_large(classes: int, features: int) -> bool:
    return classes >= _FEWEST_CLASSES and classes * features > MOST_DENSE


@dataclass(frozen=True)
class Compact:
    """A table of coefficients, a row per feature and a column per class, as `by_feature @ by_class + rest`."""

    by_feature: np.ndarray  # (features, rank)
    by_class: np.ndarray  # (rank, classes)
    rest: sparse.csr_array  # (features, classes)

    @staticmethod
    def of(
        by_feature: np.ndarray, by_class: np.ndarray, rest: sparse.sparray | np.ndarray, occurrences: int
    ) -> "Compact":
        """Make one, for training rows that hold this many n-grams in all."""
        rest = sparse.csr_array(rest, dtype=np.float32)
        if (excess := rest.nnz - max(_ENTRIES, ENTRIES_PER_OCCURRENCE * occurrences)) > 0:
            rest.data[np.argpartition(np.abs(rest.data), excess)[:excess]] = 0
        rest.eliminate_zeros()
        return Compact(by_feature, by_class, rest)

    def with_absent_classes(self, seen: np.ndarray, classes: int) -> "Compact":
        """Return the table with its columns at the places `seen`, and zeros for all other classes."""
        by_class = np.zeros((len(self.by_class), classes))
        by_class[:, seen] = self.by_class
        parts = (self.rest.data, seen[self.rest.indices].astype(np.int32), self.rest.indptr.astype(np.int32))
        return Compact(self.by_feature, by_class, sparse.csr_array(parts, shape=(len(self.by_feature), classes)))

    def scores(self, features: sparse.csr_array) -> np.ndarray:
        # In the type of `rest`, which scipy would otherwise copy on each call.
        return features @ self.by_feature @ self.by_class + (features.astype(np.float32) @ self.rest).toarray()

    def row(self, feature: int) -> np.ndarray:
        return self.by_feature[feature] @ self.by_class + self.rest[feature : feature + 1].toarray()[0]

    def as_weights(self) -> Weights:
        return {
            "by_feature": np.ascontiguousarray(self.by_feature),
            "by_class": self.by_class,
            "rest.values": self.rest.data,
            "rest.classes": self.rest.indices,
            "rest.bounds": self.rest.indptr,
        }

    @staticmethod
    def from_weights(weights: Weights) -> "Compact":
        by_feature, by_class = weights["by_feature"], weights["by_class"]
        parts = (weights["rest.values"], weights["rest.classes"], weights["rest.bounds"])
        return Compact(by_feature, by_class, sparse.csr_array(parts, shape=(len(by_feature), by_class.shape[1])))


Coefficients = np.ndarray | Compact
