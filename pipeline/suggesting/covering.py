"""Pick rows so that every row has a picked one near it: greedy facility location.

    value(picked) = sum over rows of weight(row) * max(0, highest cosine between the row and a picked or covered one)

A row's weight is how unsure a model is of it. So a pick stands for many unsure rows, where the least sure rows
themselves are mostly oddities. Greedy picks reach at least 63% of the best value (Nemhauser et al. 1978).
"""

import heapq
from collections.abc import Iterator

import numpy as np


def covering_order(cosines: np.ndarray, covered: np.ndarray, weights: np.ndarray) -> Iterator[int]:
    """Yield every row, each time the one that adds most. `covered` is each row's cosine with its nearest done row."""
    nearest = covered.clip(min=0)

    def gain(row: int) -> float:
        return float((cosines[row] - nearest).clip(min=0) @ weights)

    # Gains only fall, so one that was worked out earlier is a bound, and most need no second look.
    bounds = sorted((-gain(row), row) for row in range(len(cosines)))
    while bounds:
        _, row = heapq.heappop(bounds)
        if (found := (-gain(row), row)) <= (bounds[0] if bounds else found):
            nearest = np.maximum(nearest, cosines[row])
            yield row
        else:
            heapq.heappush(bounds, found)


def weights_of(margins: np.ndarray) -> np.ndarray:
    """Return near 1 for the least sure row, and near 0 for the surest. Ranks need no calibrated probabilities."""
    ordered = np.sort(margins)
    ranks = (np.searchsorted(ordered, margins, "left") + np.searchsorted(ordered, margins, "right")) / 2
    return np.square(1 - ranks / len(margins)).astype(np.float32)
