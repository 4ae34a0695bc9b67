"""Several labels as a two-class problem for each."""

from collections.abc import Callable

import numpy as np

from ...messages import SentlabError

_MOST_WEIGHTS = 100_000_000


def fit_each_label(
    fit: Callable[[np.ndarray], tuple[np.ndarray, float]], targets: np.ndarray, features: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return coefficients (labels, features) and intercepts. `fit` gives those of one label's log-odds."""
    if targets.shape[1] * features > _MOST_WEIGHTS:
        raise SentlabError(
            f"{targets.shape[1]:,} labels of {features:,} features each are over the limit of {_MOST_WEIGHTS:,} "
            "weights; use the model `tfidf`, which leaves out rare features"
        )
    coefficients, counts = np.zeros((targets.shape[1], features), np.float32), targets.sum(axis=0)
    intercepts = np.log((counts + 0.5) / (len(targets) - counts + 0.5))
    # A label that every row has, or none, keeps those odds for every text.
    for label in np.flatnonzero((counts > 0) & (counts < len(targets))):
        coefficients[label], intercepts[label] = fit(targets[:, label].astype(np.int64))
    return coefficients, intercepts
