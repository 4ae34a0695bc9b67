"""For one label under macro-F1: calibrate each class, and give rare ones the head start that the score rewards."""

import numpy as np

from ..portable.pooling import safe_logs, softmax
from .calibration import LEAST_LEAD, MOST_LEAD, STRAY_SHARE, mean_lead

# Shifts are held near zero as by normal priors with this sd: one for their trend with rarity, and one for each class.
_SHIFT_SD = 0.5
_STRENGTHS = np.linspace(0, 1.5, 16)
# Answers are blurred by up to this many log-odds, so that a few rows near a boundary do not decide where it lies.
_MOST_BLUR, _BLURS_IN_AN_SD = 0.25, 5


def rarities(labels: np.ndarray, classes: int) -> np.ndarray:
    """Return minus the log of each class's share of the rows, around zero. Every class is given one row more."""
    logs = np.log(np.bincount(labels, minlength=classes) + 1)
    return logs.mean() - logs


def fit_slope_and_shifts(probabilities: np.ndarray, labels: np.ndarray) -> tuple[float, np.ndarray]:
    """Return what makes softmax(slope * log p + shifts) calibrated. Its loss is that of `fit_weights`.

    A slope alone cannot undo class weights, which make a model believe that rare classes are common.
    """
    from scipy.optimize import minimize  # slow to import

    (count, classes), lead = probabilities.shape, mean_lead(probabilities)
    logs, rarity, rows = safe_logs(probabilities) / lead, rarities(labels, classes), np.arange(count)
    runners_up = logs.argsort(kind="stable")[:, -2]

    def loss_and_gradient(values: np.ndarray) -> tuple[float, np.ndarray]:
        slope, held = values[0], values[1:]
        answers, log_totals = softmax(scores := slope * logs + held[0] * rarity + held[1:])
        explained = (1 - STRAY_SHARE) * answers[rows, labels]
        likelihood = explained + STRAY_SHARE / classes
        loss = -np.log(likelihood).sum() + (log_totals - scores[rows, runners_up]).mean()
        errors = answers * (explained / likelihood + 1 / count)[:, None]
        errors[rows, labels] -= explained / likelihood
        errors[rows, runners_up] -= 1 / count
        by_class = errors.sum(axis=0)
        of_shifts = np.append(by_class @ rarity, by_class) + held / _SHIFT_SD**2
        return loss + held @ held / (2 * _SHIFT_SD**2), np.append(np.vdot(errors, logs), of_shifts)

    start = np.append(min(lead, 1), np.zeros(1 + classes))
    bounds = [(LEAST_LEAD, MOST_LEAD)] + [(None, None)] * (1 + classes)
    found = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-6).x
    return float(found[0] / lead), found[1] * rarity + found[2:]


def best_offsets(calibrated: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return the multiple of the classes' rarities which, added to log-probabilities, has the best expected macro-F1.

    Trying offsets on the labels themselves would fit their noise. A step of its own for each class gains nothing.
    """
    logs, rarity = safe_logs(calibrated), rarities(labels, calibrated.shape[1])
    blur = min(_MOST_BLUR, (logs.std(axis=0).mean() + LEAST_LEAD) / _BLURS_IN_AN_SD)
    cases = calibrated.sum(axis=0) + np.finfo(float).tiny

    def expected_f1(strength: float) -> float:
        given = softmax((logs + strength * rarity) / blur)[0]
        return float(np.mean(2 * (given * calibrated).sum(axis=0) / (given.sum(axis=0) + cases)))

    return max(_STRENGTHS, key=expected_f1) * rarity
