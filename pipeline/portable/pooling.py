"""From scores to probabilities, and from several models' probabilities to one calibrated answer."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

# Trials store float32, so anything smaller must count alike in a served model.
_SMALLEST = float(np.finfo(np.float32).tiny)
# Nor can float32 tell larger odds apart.
MOST_LOG_ODDS = 16
_ROUNDING = 1e-5  # of the sum of a row of them


def softmax(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's softmax, and the log of what it was divided by."""
    highest = scores.max(axis=-1, keepdims=True)
    powers = np.exp(scores - highest)
    totals = powers.sum(axis=-1, keepdims=True)
    return powers / totals, (highest + np.log(totals))[..., 0]


def sigmoid(scores: Any) -> np.ndarray:
    with np.errstate(over="ignore"):
        return 1 / (1 + np.exp(-scores))


def as_values(scores: np.ndarray, unit: np.ndarray) -> np.ndarray:
    """Turn standardised scores into numbers, given the training targets' mean, sd, least and most."""
    centre, spread, least, most = unit.tolist()
    return (centre + spread * scores.astype(float)).clip(least, most)


def safe_logs(probabilities: np.ndarray) -> np.ndarray:
    return np.log(np.asarray(probabilities, float).clip(min=_SMALLEST))


def pooled(probabilities: Sequence[np.ndarray], weights: Sequence[float]) -> np.ndarray:
    """Return softmax(sum of weight * log p) over the models. One model's weight is the inverse of a temperature.

    What a model keeps back for a text that may fit no class stays kept back.
    """
    scores = [weight * safe_logs(rows) for rows, weight in zip(probabilities, weights, strict=True)]
    return softmax(np.sum(scores, axis=0))[0] * np.min(list(map(_in_scope, probabilities)), axis=0)


def _in_scope(probabilities: np.ndarray) -> np.ndarray:
    totals = np.sum(probabilities, axis=-1, keepdims=True, dtype=float)
    return np.where(totals > 1 - _ROUNDING, 1, totals)


def log_odds(probabilities: np.ndarray) -> np.ndarray:
    shares = np.asarray(probabilities, float).clip(sigmoid(-MOST_LOG_ODDS), sigmoid(MOST_LOG_ODDS))
    return np.log(shares / (1 - shares))


def pooled_odds(probabilities: Sequence[np.ndarray], weights: Sequence[float]) -> np.ndarray:
    """Return the probabilities whose log-odds are the models' weighted mean."""
    return sigmoid(np.average([log_odds(rows) for rows in probabilities], axis=0, weights=weights))


def by_rule(probabilities: np.ndarray, rule: Mapping[str, Any]) -> np.ndarray:
    """Calibrate each of several labels: bend its log-odds as all labels' are, and then scale and shift them."""
    bent = np.interp(log_odds(probabilities), rule["knots"], rule["heights"])
    return sigmoid(bent * rule["slopes"] + rule["offsets"])


def by_slope_and_shifts(probabilities: np.ndarray, rule: Mapping[str, Any]) -> np.ndarray:
    """Calibrate the classes of one label, if there is a rule, and share out among them whatever was kept back.

    Each gets the inverse of its offset, so that their order stays the same.
    """
    kept, offsets = _in_scope(probabilities), np.asarray(rule.get("offsets", np.zeros(probabilities.shape[1])))
    if "slope" in rule:
        probabilities = kept * softmax(rule["slope"] * safe_logs(probabilities) + rule["shifts"])[0]
    return probabilities + (1 - kept) * softmax(-offsets)[0] if (kept < 1).any() else probabilities


def standings(calibrated: np.ndarray, rule: Mapping[str, Any]) -> np.ndarray:
    """Return what the classes of one label are ranked by. The highest is the answer."""
    return safe_logs(calibrated) + rule["offsets"] if rule else calibrated
