"""For several labels a text: weigh models' log-odds, calibrate each label, and find its threshold."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from ..portable.pooling import MOST_LOG_ODDS, log_odds

# A label's own slope and offset are held near the common ones, as by a normal prior with these sds.
_SLOPE_SD, _OFFSET_SD = 0.25, 1.0
# The slopes between the bends are held together in the same way, and all values weakly near zero.
_BEND_SD, _WEAK = 2.0, 0.04
_LEAST_WEIGHT, _LEAST_SLOPE = 1e-3, 0.05
_BINS_PER_UNIT = 100
# Macro-F1 would gain a little from giving a hopeless label to every text, which no user wants.
LOWEST_THRESHOLD = 0.1


def spread(probabilities: np.ndarray) -> float:
    """Return how far a model's log-odds vary from text to text."""
    return max(_LEAST_WEIGHT, float(np.sqrt(log_odds(probabilities).var(axis=0).mean())))


def fit_odds_weights(probabilities: Sequence[np.ndarray], targets: np.ndarray) -> list[float]:
    """Return the models' weights with the least log loss, when each label also has an offset. All are above 0."""
    from scipy.optimize import minimize  # slow to import

    models = len(probabilities)
    if models == 1 or not len(targets):
        return [1 / models] * models
    spreads = np.array([spread(rows) for rows in probabilities])
    scores = np.stack([log_odds(rows) for rows in probabilities])
    scores = (scores - scores.mean(axis=1, keepdims=True)) / spreads[:, None, None]

    def loss_and_gradient(values: np.ndarray) -> tuple[float, np.ndarray]:
        weights, offsets = values[:models], values[models:]
        loss, errors = _log_loss(np.tensordot(weights, scores, 1) + offsets, targets)
        loss += (weights @ weights + 0.01 * offsets @ offsets) / 2
        return loss, np.hstack([np.tensordot(scores, errors, 2) + weights, errors.sum(axis=0) + 0.01 * offsets])

    start = np.hstack([np.full(models, 1 / models), log_odds((targets.sum(axis=0) + 0.5) / (len(targets) + 1))])
    bounds = [(_LEAST_WEIGHT, None)] * models + [(None, None)] * targets.shape[1]
    found = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-6).x
    return (found[:models] / spreads).tolist()


def fit_bends(scores: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the corners of a rising line with three bends, which turns all labels' scores into log-odds.

    A straight one will not do: past some margin an SVM is no more often right, and that would flatten the whole line.
    """
    from scipy.optimize import minimize  # slow to import

    inner = np.quantile(scores[targets], (0.25, 0.5, 0.75)) if targets.any() else np.zeros(0)
    knots = np.unique([-MOST_LOG_ODDS, *inner, MOST_LOG_ODDS])
    # Scores that are nearly equal are counted together, which makes the fit quick on any number of rows.
    bins = np.round((scores.ravel() + MOST_LOG_ODDS) * _BINS_PER_UNIT).astype(np.int64)
    cases, hits = np.bincount(bins), np.bincount(bins, targets.ravel())
    middles = np.arange(len(cases)) / _BINS_PER_UNIT - MOST_LOG_ODDS

    def parts(at: np.ndarray) -> np.ndarray:
        return at[:, None].clip(knots[:-1], knots[1:]) - np.clip(0, knots[:-1], knots[1:])

    features = parts(middles)

    def loss_and_gradient(values: np.ndarray) -> tuple[float, np.ndarray]:
        slopes, offset = values[:-1], values[-1]
        odds, apart = features @ slopes + offset, (slopes - slopes.mean()) / _BEND_SD**2
        errors = cases * expit(odds) - hits
        loss = cases @ np.logaddexp(0, odds) - hits @ odds + (apart @ slopes + _WEAK * values @ values) / 2
        return loss, np.append(errors @ features + apart, errors.sum()) + _WEAK * values

    start, bounds = np.append(np.ones(len(knots) - 1), 0), [(_LEAST_SLOPE, None)] * (len(knots) - 1) + [(None, None)]
    found = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", bounds=bounds).x
    return knots, parts(knots) @ found[:-1] + found[-1]


def fit_lines(scores: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return a slope and an offset for each label that turn its log-odds into calibrated ones (Platt 1999).

    One line is fitted to all labels first. A label leaves it only as far as its own rows show reason to.
    """
    common = _newton(scores.reshape(-1, 1), targets.reshape(-1, 1), np.array([1.0, 0.0]), np.array([5.0, 5.0]))[0]
    common[0] = max(common[0], _LEAST_WEIGHT)
    # A slope turns about the typical score of a right label, near which the threshold will lie.
    pivot = float(scores[targets].mean()) if targets.any() else 0.0
    prior, sds = np.array([common[0], common[1] + common[0] * pivot]), np.array([_SLOPE_SD * common[0], _OFFSET_SD])
    slopes, offsets = _newton(scores - pivot, targets, prior, sds).T
    return slopes, offsets - slopes * pivot


def _newton(scores: np.ndarray, targets: np.ndarray, prior: np.ndarray, sds: np.ndarray) -> np.ndarray:
    """Return the likeliest (slope, offset) of each column's logistic regression, under a normal prior."""
    lines, precision = np.tile(prior, (scores.shape[1], 1)), sds**-2.0
    for _ in range(50):
        answers = expit(scores * lines[:, 0] + lines[:, 1])
        errors, bends = answers - targets, answers * (1 - answers)
        gradient = np.stack([(errors * scores).sum(axis=0), errors.sum(axis=0)], axis=1) + (lines - prior) * precision
        moments = [(bends * scores**power).sum(axis=0) for power in (2, 1, 1, 0)]
        hessian = np.stack(moments, axis=1).reshape(-1, 2, 2) + np.diag(precision)
        step = np.linalg.solve(hessian, gradient[..., None])[..., 0]
        # Far from the answer a whole step may overshoot, so none moves the typical log-odds by more than 1.
        moves = np.sqrt(np.square(scores * step[:, 0] + step[:, 1]).sum(axis=0) / max(1, len(scores)))
        lines -= step / moves.clip(min=1)[:, None]
        if moves.max() < 1e-3:
            break
    return lines


def _log_loss(scores: np.ndarray, targets: np.ndarray) -> tuple[float, np.ndarray]:
    return float(np.logaddexp(0, scores).sum() - scores[targets].sum()), expit(scores) - targets


def best_thresholds(probabilities: np.ndarray) -> np.ndarray:
    """Return the threshold with the best expected F1 for each column of calibrated probabilities.

    It is half that F1 (Lipton et al. 2014). Trying thresholds on the labels themselves would fit their noise.
    """
    found = np.cumsum(-np.sort(-probabilities, axis=0), axis=0)
    given = np.arange(1, len(probabilities) + 1)[:, None]
    return (found / (given + probabilities.sum(axis=0))).max(axis=0, initial=LOWEST_THRESHOLD)
