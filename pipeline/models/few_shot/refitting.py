"""Fit a block that has no closed form for its held-out answers, by fitting it again on parts of the rows."""

from collections.abc import Callable

import numpy as np
from scipy import linalg

from ..ridge.leaving_out import LeavingOut
from ..ridge.solving import Solution
from .centroids import Linear

STRENGTH = 0.3  # of the penalty, where rows are too few to choose it
_PARTS = 10


class Ridge:
    """Ridge regression on fixed features, for one set of targets after another."""

    def __init__(self, features: np.ndarray) -> None:
        self.features, self._by_rows = features, len(features) <= features.shape[1]
        gram = features @ features.T if self._by_rows else features.T @ features
        gram[np.diag_indices(len(gram))] += STRENGTH
        self._factor = linalg.cho_factor(gram.T, overwrite_a=True, check_finite=False)

    def fit(self, targets: np.ndarray) -> np.ndarray:
        targets = targets.astype(np.float32)
        if self._by_rows:
            return self.features.T @ linalg.cho_solve(self._factor, targets, check_finite=False)
        return linalg.cho_solve(self._factor, self.features.T @ targets, check_finite=False)


def by_refitting(
    fit: Callable[[np.ndarray, np.ndarray], Linear], features: np.ndarray, targets: np.ndarray, leaving: LeavingOut
) -> Solution:
    """`fit` takes the numbers of the rows to learn from, and their targets."""
    every_row, held_out = np.arange(len(targets)), np.zeros_like(targets)
    for rows, answered in leaving.in_parts(_PARTS).sets():
        if len(others := np.setdiff1d(every_row, rows)):
            held_out[rows[answered]] = fit(others, targets[others])(features[rows[answered]])
    return Solution(*fit(every_row, targets), held_out, STRENGTH)
