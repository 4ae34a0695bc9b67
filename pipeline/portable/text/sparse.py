"""Rows that are mostly zeros. A bundle does without scipy, which would be a third of its size."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np


def ranges(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Return `arange(start, start + length)` for each pair, joined into one array."""
    return np.repeat(starts - (np.cumsum(lengths) - lengths), lengths) + np.arange(lengths.sum())


class Sparse(NamedTuple):
    """Row i has `values[bounds[i]:bounds[i + 1]]` in the same stretch of `columns`."""

    values: np.ndarray
    columns: np.ndarray
    bounds: np.ndarray
    width: int

    @staticmethod
    def of(values: np.ndarray, rows: np.ndarray, columns: np.ndarray, height: int, width: int) -> "Sparse":
        """Make one of cells that are in the order of their rows."""
        bounds = np.searchsorted(rows, np.arange(height + 1))
        return Sparse(values, columns.astype(np.int32), bounds.astype(np.int32), width)

    @staticmethod
    def counting(rows: np.ndarray, columns: np.ndarray, height: int, width: int) -> "Sparse":
        """Return how often each cell is named."""
        cells, counts = np.unique(rows.astype(np.int64) * width + columns, return_counts=True)
        found_rows, found_columns = np.divmod(cells, max(1, width))
        return Sparse.of(counts.astype(np.float32), found_rows, found_columns, height, width)

    @staticmethod
    def beside(blocks: Sequence["Sparse"]) -> "Sparse":
        starts = np.cumsum([0, *(block.width for block in blocks)]).tolist()
        rows, values = np.concatenate([b.rows for b in blocks]), np.concatenate([b.values for b in blocks])
        columns = np.concatenate([block.columns + start for block, start in zip(blocks, starts, strict=False)])
        order = np.argsort(rows, kind="stable")
        return Sparse.of(values[order], rows[order], columns[order], blocks[0].height, starts[-1])

    @property
    def height(self) -> int:
        return len(self.bounds) - 1

    @property
    def rows(self) -> np.ndarray:
        return np.repeat(np.arange(self.height, dtype=np.int32), np.diff(self.bounds))

    def halves(self) -> tuple["Sparse", "Sparse"]:
        """Return the first half of the rows, and the second."""
        cut = self.bounds[middle := self.height // 2]
        first = Sparse(self.values[:cut], self.columns[:cut], self.bounds[: middle + 1], self.width)
        return first, Sparse(self.values[cut:], self.columns[cut:], self.bounds[middle:] - cut, self.width)

    def only(self, kept: np.ndarray) -> "Sparse":
        return Sparse.of(self.values[kept], self.rows[kept], self.columns[kept], self.height, self.width)

    def lengths(self) -> np.ndarray:
        """Return each row's Euclidean length."""
        return np.sqrt(np.bincount(self.rows, np.square(self.values), self.height)).astype(np.float32)

    def times(self, matrix: "np.ndarray | Sparse") -> np.ndarray:
        if isinstance(matrix, Sparse):
            counts = np.diff(matrix.bounds)[self.columns]
            found = ranges(matrix.bounds[self.columns], counts)
            cells = np.repeat(self.rows.astype(np.int64), counts) * matrix.width + matrix.columns[found]
            products = np.repeat(self.values, counts) * matrix.values[found]
            return np.bincount(cells, products, self.height * matrix.width).reshape(self.height, matrix.width)
        product = np.empty((self.height, matrix.shape[1]))
        for row, (start, end) in enumerate(pairwise(self.bounds.tolist())):
            product[row] = self.values[start:end] @ matrix[self.columns[start:end]]
        return product
