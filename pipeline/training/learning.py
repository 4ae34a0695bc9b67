"""Read a trial's dev scores: has its model begun to learn, and had it finished?"""

import math
from dataclasses import dataclass

import numpy as np

from ..forms.base import Form
from ..metrics.metric import METRICS
from ..tasks.label.form import OneLabel


@dataclass(frozen=True)
class Chance:
    """The dev score that a model can expect without reading its input, and the number of dev rows."""

    score: float
    rows: int
    metric: str = "accuracy"

    @staticmethod
    def of(labels: np.ndarray, metric: str, form: Form | None = None) -> "Chance":
        return Chance((form or OneLabel()).chance(labels, metric), len(labels), metric)

    def is_beaten_by(self, score: float, standard_errors: float) -> bool:
        return math.isinf(self.score) or is_clear_gain(self.score, score, self.rows, standard_errors, self.metric)


def is_clear_gain(before: float, after: float, rows: int, standard_errors: float, metric: str = "accuracy") -> bool:
    """Say whether a score has improved by more than so many standard errors.

    A fraction is taken for a share of the rows. A few rows can prove nothing, so getting over half of the way to a
    perfect score always counts. Any other score is taken to vary from row to row by its own size.
    """
    if not METRICS[metric].is_fraction:
        return METRICS[metric].merit(after - before) > standard_errors * abs(before) / math.sqrt(rows)
    if not METRICS[metric].higher_is_better:
        before, after = 1 - before, 1 - after
    noise = standard_errors * math.sqrt(before * (1 - before) / rows) + 0.5 / rows
    return after - before > min(noise, (1 - before) / 2)


def is_still_rising(scores: list[float], rows: int, metric: str = "accuracy") -> bool:
    """Say whether the last epoch is the best, and clearly better than any before the last quarter of the epochs."""
    earlier = scores[: len(scores) - math.ceil(len(scores) / 4)]
    facts = METRICS[metric]
    if not earlier or facts.merit(scores[-1] - facts.best(scores[:-1])) <= 0:
        return False
    return is_clear_gain(facts.best(earlier), scores[-1], rows, 1, metric)
