"""Weigh the blocks of kernel ridge regression by their held-out scores."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...randomness import stream
from ..heads.whole_text import WholeTextHead
from .leaving_out import LeavingOut

_ENOUGH_ROWS, _PARTS = 3000, 5
_USUAL_WEIGHTS_AS_ROWS = 100  # so many rows have as much say as the usual weights


@dataclass(frozen=True)
class Blend:
    head: WholeTextHead
    by_block: dict[str, np.ndarray]
    labels: np.ndarray
    leaving: LeavingOut
    usual: np.ndarray | None = None  # weights to start from, on any scale

    @cached_property
    def of_all_rows(self) -> tuple[np.ndarray, np.ndarray]:
        """A weight for each block, and an intercept for each output."""
        return self._fitted_on(np.arange(len(self.labels)))

    @cached_property
    def scores(self) -> np.ndarray:
        return self._scores(slice(None), *self.of_all_rows)

    @cached_property
    def cross_fitted(self) -> np.ndarray:
        """The scores, by weights that each row's group had no say in. Among many rows, a group has none worth that."""
        parts, scores = self.leaving.in_parts(_PARTS).units, self.scores.copy()
        if len(parts) <= _ENOUGH_ROWS and parts.any():
            for held in (parts == part for part in np.unique(parts)):
                scores[held] = self._scores(held, *self._fitted_on(np.flatnonzero(~held)))
        return scores

    @cached_property
    def errors(self) -> np.ndarray:
        """Each row's squared error."""
        return np.square(self.head.outputs(self.scores) - self.head.ridge_targets(self.labels)).sum(axis=1)

    @property
    def shares(self) -> dict[str, float]:
        """Each block's part in how the scores vary from row to row."""
        says = self.of_all_rows[0] * [np.sqrt(scores.var(axis=0).sum()) for scores in self.by_block.values()]
        return dict(zip(self.by_block, (says / (says.sum() or 1)).tolist(), strict=True))

    def _fitted_on(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        rows = stream(0, "rows for weights").permutation(rows)[:_ENOUGH_ROWS]
        scores, labels = np.array([of[rows] for of in self.by_block.values()], float), self.labels[rows]
        if self.usual is None:
            return self.head.fit_blend(scores, labels)
        # Log loss would favour blocks that rank the unlikely classes well, which among many classes costs accuracy.
        weights = WholeTextHead.fit_blend(self.head, scores, labels)[0]
        mixed = _USUAL_WEIGHTS_AS_ROWS * self.usual / self.usual.sum() + len(rows) * weights / weights.sum()
        mixed /= mixed.sum()
        scale, intercepts = self.head.fit_blend(np.tensordot(mixed, scores, 1)[None], labels)
        return scale * mixed, intercepts

    def _scores(self, rows: np.ndarray | slice, weights: np.ndarray, intercepts: np.ndarray) -> np.ndarray:
        return intercepts + sum(weight * of[rows] for weight, of in zip(weights, self.by_block.values(), strict=True))
