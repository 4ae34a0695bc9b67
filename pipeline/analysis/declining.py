"""What comes of declining texts, for a model that gives each row one class."""

import numpy as np

from ..forms.predictions import Predictions
from ..metrics.scores import accuracy
from .assessment import Declines
from .intervals import Estimate
from .typed import Interval


def is_answered(found: Predictions, other: int | None, min_confidence: float) -> np.ndarray:
    """Say whether each row gets a label. `other` is the class that means "none of these", if there is one."""
    return (found.confidence >= min_confidence) & (found.predicted != other)


def declines(found: Predictions, other: int | None, min_confidence: float, groups: np.ndarray | None) -> Declines:
    answered, is_out = is_answered(found, other, min_confidence), found.labels == other
    precision = None
    if answered.any():
        score = accuracy(found.labels[answered], found.predicted[answered])
        precision = Interval(
            **Estimate.of([score.by_group(None if groups is None else groups[answered])]).as_fraction()
        )
    return Declines(
        min_confidence=min_confidence,
        rows=len(answered),
        answered=float(answered.mean()),
        precision=precision,
        out_of_scope_rows=int(is_out.sum()),
        out_of_scope_declined=share_of(~answered[is_out]),
        in_scope_declined=share_of(~answered[~is_out]),
    )


def share_of(flags: np.ndarray) -> float | None:
    return float(flags.mean()) if len(flags) else None
