"""Features of a pair of texts, from those of each. They change when the texts change places."""

import numpy as np

from .sparse import Sparse

BLOCKS_PER_TERM = 3
_STEPS = np.linspace(0, 1, 11, dtype=np.float32)
_SHARED_SCALE, _STEP_SCALE = 0.3, 0.3


def of_terms(first: Sparse, second: Sparse) -> Sparse:
    """Return the terms that both texts have, those of each alone, and how much of each text is not in the other."""
    sides = first, second
    cells = [side.rows.astype(np.int64) * side.width + side.columns for side in sides]
    shared, *places = np.intersect1d(cells[0], cells[1], assume_unique=True, return_indices=True)
    least = _SHARED_SCALE * np.minimum(first.values[places[0]], second.values[places[1]])
    both = Sparse.of(least, shared // first.width, first.columns[places[0]], first.height, first.width)
    alone = [
        side.only(np.bincount(at, minlength=len(side.values)) == 0) for side, at in zip(sides, places, strict=True)
    ]
    amounts = [part.lengths() / side.lengths().clip(min=1e-9) for part, side in zip(alone, sides, strict=True)]
    steps = np.hstack(list(map(_steps, amounts)))
    rows, columns = steps.nonzero()
    return Sparse.beside([both, *alone, Sparse.of(steps[rows, columns], rows, columns, len(steps), steps.shape[1])])


def of_vectors(u: np.ndarray, v: np.ndarray) -> np.ndarray:
    """Return u, v, |u - v| and u v (Conneau et al. 2017), and the distance between the two."""
    distance = np.linalg.norm(u - v, axis=1) / 2**0.5
    return np.hstack(
        [_SHARED_SCALE * u, _SHARED_SCALE * v, np.abs(u - v), u * v * u.shape[1] ** 0.5 / 2, _steps(distance)]
    )


def _steps(shares: np.ndarray) -> np.ndarray:
    """Return how far a share is through each tenth of its range, so that a linear model can bend at each."""
    return _STEP_SCALE * ((shares[:, None] - _STEPS[:-1]) / _STEPS[1]).clip(0, 1).astype(np.float32)
