"""Probabilities that mean what they say: the weights that pool models' answers, fitted on held-out rows."""

from collections.abc import Sequence

import numpy as np

from ..portable.pooling import safe_logs, softmax

# The share of labels that are taken to be drawn at random. It bounds the pull of a row that no model could get right.
STRAY_SHARE = 0.01
# Bounds on the mean lead of a model's answer over its runner-up, in log-odds, once it is weighted.
LEAST_LEAD, MOST_LEAD = 1e-3, 100.0


def fit_weights(probabilities: Sequence[np.ndarray], labels: np.ndarray) -> list[float]:
    """Return the weights for `pooled` with the least log loss on held-out rows. None is negative, and one is above 0.

    One imagined row is added, an average of the others whose runner-up is right. Without it, a model that gets
    every row right would claim to be certain.
    """
    from scipy.optimize import minimize  # slow to import

    logs, count = np.stack([safe_logs(rows) for rows in probabilities]), len(labels)
    models, classes = len(logs), logs.shape[2]
    if not count or classes < 2:
        return [1 / models] * models
    # Naive Bayes and an SVM differ a hundredfold in scale, so the search is in units of each model's mean lead.
    leads = np.array([mean_lead(rows) for rows in probabilities])
    logs /= leads[:, None, None]
    rows, runners_up = np.arange(count), logs.sum(axis=0).argsort(kind="stable")[:, -2]
    of_label, of_runner_up = logs[:, rows, labels], logs[:, rows, runners_up]

    def loss_and_gradient(weights: np.ndarray) -> tuple[float, np.ndarray]:
        answers, log_totals = softmax(np.einsum("m,mrc->rc", weights, logs))
        expected = np.einsum("rc,mrc->mr", answers, logs)
        explained = (1 - STRAY_SHARE) * answers[rows, labels]
        likelihood = explained + STRAY_SHARE / classes
        loss = -np.log(likelihood).sum() + (log_totals - weights @ of_runner_up).mean()
        gradient = (expected - of_label) @ (explained / likelihood) + (expected - of_runner_up).mean(axis=1)
        return loss / count, gradient / count

    # It starts unsure, where every row still pulls.
    start, bounds = leads.clip(max=1) / models, [(0, MOST_LEAD)] * models
    found = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", bounds=bounds).x
    if found.sum() < LEAST_LEAD:  # no better than chance, but the answers must keep their order
        found = LEAST_LEAD * start
    return [float(weight) for weight in found / leads]


def mean_lead(probabilities: np.ndarray) -> float:
    """Return the mean log-odds of a model's answer against its runner-up."""
    return max(LEAST_LEAD, float(np.diff(safe_logs(np.partition(probabilities, -2)[:, -2:])).mean()))


def calibration_error(
    probabilities: np.ndarray, labels: np.ndarray, bins: int = 10, given: np.ndarray | None = None
) -> float:
    """Return the mean gap between an answer's probability and the share that are right, in bins of equal width.

    The answers are the classes that were `given`, or else the likeliest.
    """
    given = probabilities.argmax(axis=1) if given is None else given
    confidence, right = probabilities[np.arange(len(labels)), given].astype(float), given == labels
    places = (np.ceil(confidence * bins).astype(int) - 1).clip(0, bins - 1)
    return float(np.abs(np.bincount(places, confidence - right)).sum() / max(1, len(labels)))
