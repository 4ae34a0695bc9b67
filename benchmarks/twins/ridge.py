"""Ridge regression that is really fitted again without each group, in double precision."""

import numpy as np

from sentlab.pipeline.models.ridge.solving import CONSTANT


def fitted(features: np.ndarray, targets: np.ndarray, strength: float) -> tuple[np.ndarray, np.ndarray]:
    """Return the coefficients and the intercepts."""
    features = np.column_stack([features, np.full(len(features), CONSTANT)]).astype(float)
    weights = np.linalg.solve(features.T @ features + strength * np.eye(features.shape[1]), features.T @ targets)
    return weights[:-1], CONSTANT * weights[-1]


def held_out(
    features: np.ndarray, targets: np.ndarray, strength: float, groups: np.ndarray, copies: np.ndarray
) -> np.ndarray:
    """Answer each group's rows by a fit to the rows that are neither in it nor copies of its own."""
    answers = np.empty(targets.shape)
    for own in (groups == group for group in np.unique(groups)):
        others = ~own & ~np.isin(copies, copies[own])
        coefficients, intercepts = fitted(features[others], targets[others], strength)
        answers[own] = features[own] @ coefficients + intercepts
    return answers
