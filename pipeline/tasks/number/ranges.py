"""The range around a value that holds nine true values in ten."""

from collections.abc import Mapping
from typing import Any

import numpy as np

HELD = 0.9
FEWEST_ERRORS = 19  # the span of fewer holds a new one less often than that


def usual_errors(errors: np.ndarray) -> tuple[float, float]:
    """Return the two of these sorted errors between which a new one falls, as nearly as can be, nine times in ten."""
    if (count := len(errors)) < FEWEST_ERRORS:
        from scipy.special import stdtrit  # which a bundle lacks, and never needs

        half = float(stdtrit(count, (1 + HELD) / 2) * np.sqrt(np.mean(errors**2)))
        return min(-half, float(errors[0])), max(half, float(errors[-1]))
    outside = max(2, round((len(errors) + 1) * (1 - HELD)))
    return float(errors[outside // 2 - 1]), float(errors[outside // 2 - outside])


def ranges(values: np.ndarray, rule: Mapping[str, Any]) -> list[np.ndarray]:
    """Return the low and the high end of each value's range. `form.py` says how a rule is fitted."""
    low, high = (values + np.interp(values, rule["values"], rule[side]) for side in ("below", "above"))
    return [np.minimum(values, low.clip(min=rule["least"])), np.maximum(values, high.clip(max=rule["most"]))]


def share_in_range(values: np.ndarray, truth: np.ndarray, rule: Mapping[str, Any]) -> float:
    low, high = ranges(values, rule)
    return float(np.mean((low <= truth) & (truth <= high)))
