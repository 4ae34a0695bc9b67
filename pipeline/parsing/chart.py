"""Sums and maxima over all binary trees of a sentence. `scores[i, j]` belongs to the span of words i to j - 1."""

import numpy as np
from numpy import ndarray

from ..models.kernels.compiled import kernel


@kernel
def span_probabilities(scores: ndarray) -> ndarray:
    """Return how likely each span is to be a node, if a tree is as likely as exp of its spans' summed scores."""
    words = len(scores) - 1
    inside, likely = np.zeros(scores.shape), np.zeros(scores.shape)
    for width in range(2, words + 1):
        for start in range(words - width + 1):
            end = start + width
            top, total = -np.inf, 0.0
            for cut in range(start + 1, end):
                top = max(top, inside[start, cut] + inside[cut, end])
            for cut in range(start + 1, end):
                total += np.exp(inside[start, cut] + inside[cut, end] - top)
            inside[start, end] = scores[start, end] + top + np.log(total)
    likely[0, words] = 1
    for width in range(words, 1, -1):
        for start in range(words - width + 1):
            end = start + width
            below = inside[start, end] - scores[start, end]
            for cut in range(start + 1, end):
                share = likely[start, end] * np.exp(inside[start, cut] + inside[cut, end] - below)
                likely[start, cut] += share
                likely[cut, end] += share
    return likely


@kernel
def best_cuts(scores: ndarray) -> ndarray:
    """Return where the best tree of each span divides it, by the CKY algorithm."""
    words = len(scores) - 1
    best, cuts = np.zeros(scores.shape), np.zeros(scores.shape, np.int64)
    for width in range(2, words + 1):
        for start in range(words - width + 1):
            end = start + width
            top, cuts[start, end] = -np.inf, start + 1
            for cut in range(start + 1, end):
                if best[start, cut] + best[cut, end] > top:
                    top, cuts[start, end] = best[start, cut] + best[cut, end], cut
            best[start, end] = scores[start, end] + top
    return cuts
