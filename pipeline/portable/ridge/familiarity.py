"""How like the training texts a text is, and so how likely it is to belong to any class.

Three signs are added, each in standard deviations of held-out rows: the best class's score, how near the text's
direction is to that class's mean, and how near the text is to the centre of all. None needs a training row.
"""

import numpy as np

from ..pooling import sigmoid
from .features import Arrays

_STEEPNESS = 3.0


def signs(scores: np.ndarray, likeness: np.ndarray, distances: np.ndarray) -> np.ndarray:
    """Return the three signs of each row. `likeness` is to its best class, or NaN if that class has no mean."""
    return np.column_stack([scores.max(axis=1), likeness, -distances])


def cosines(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return the cosine of each two rows, or NaN where one is zeros."""
    lengths = np.linalg.norm(first, axis=1) * np.linalg.norm(second, axis=1)
    return np.einsum("ij,ij->i", first, second) / np.where(lengths > 1e-4, lengths, np.nan)


def familiarity(found: np.ndarray, arrays: Arrays) -> np.ndarray:
    return np.nansum((found - arrays["signs.means"]) * arrays["signs.scales"], axis=1)


def in_scope(probabilities: np.ndarray, found: np.ndarray, arrays: Arrays, other: int | None) -> np.ndarray:
    """Take from each row's probabilities the chance that it fits no class. The class `other` gets that, if any."""
    kept = sigmoid(_STEEPNESS * (familiarity(found, arrays) - arrays["signs.edge"]))
    # Some is always kept, so that the classes stay in order.
    probabilities = probabilities * kept.clip(min=1e-3)[:, None]
    if other is not None:
        probabilities[:, other] += 1 - probabilities.sum(axis=1)
    return probabilities
