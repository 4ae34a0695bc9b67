"""Learn how familiar held-out rows are, so that a text which is less so can be doubted."""

import warnings

import numpy as np

from ...portable.ridge.blocks import Placed
from ...portable.ridge.familiarity import cosines, familiarity, signs
from ..identifiers import FEWEST_TEXTS
from ..task import Weights

# A text is as likely in scope as not if only this share of held-out rows are less familiar.
_EDGE = 0.02
_LEAST_DISTANCE = 2.0  # of the edge from the mean, in standard deviations, since few rows have no tail to measure


def learn_scope(
    scores: np.ndarray, placed: Placed, labels: np.ndarray, units: np.ndarray
) -> tuple[Weights, np.ndarray]:
    """Return what `in_scope` needs, and the held-out rows' signs. `scores` are held-out ones."""
    classes, best = scores.shape[1], scores.argmax(axis=1)
    parts, part_of = np.unique(units * classes + labels, return_inverse=True)
    of_parts, sums = (np.zeros((count, placed.directions.shape[1]), np.float32) for count in (len(parts), classes))
    np.add.at(of_parts, part_of, placed.directions)
    np.add.at(sums, parts % classes, of_parts)
    # The mean of a text or two would be their own vectors.
    has_mean = np.bincount(parts % classes, minlength=classes) >= FEWEST_TEXTS
    own = np.searchsorted(parts, wanted := units * classes + best).clip(max=len(parts) - 1)
    without = (sums[best] - of_parts[own] * (parts[own] == wanted)[:, None]) * has_mean[best, None]
    found = signs(scores, cosines(placed.directions, without), placed.distances)
    with warnings.catch_warnings(action="ignore"):  # no class may have a mean
        means, spreads = np.nan_to_num([np.nanmean(found, axis=0), np.nanstd(found, axis=0)])
    arrays = {"signs.means": means, "signs.scales": (spreads > 1e-4) / spreads.clip(min=1e-4)}
    arrays["signs.scales"] /= familiarity(found, arrays).std() or 1
    edge = min(np.quantile(familiarity(found, arrays), _EDGE), -_LEAST_DISTANCE)
    directions = has_mean[:, None] * sums / np.linalg.norm(sums, axis=1, keepdims=True).clip(min=1e-6)
    return arrays | {"signs.edge": np.array([edge]), "class_means": directions.astype(np.float16)}, found
