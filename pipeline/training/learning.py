"""Read a trial's dev scores: has its model begun to learn, and had it finished?"""

import math
from dataclasses import dataclass

import numpy as np

from ..forms.base import Form
from ..metrics.metric import METRICS


@dataclass(frozen=True)
class Chance:
    """The dev score that a model can expect without reading its input, and the number of dev rows."""

    score: float
    rows: int
    metric: str

    @staticmethod
    def of(form: Form, targets: np.ndarray, metric: str) -> "Chance":
        return Chance(form.chance(targets, metric), len(targets), metric)

    def is_beaten_by(self, score: float, standard_errors: float) -> bool:
        return math.isinf(self.score) or is_clear_gain(self.score, score, self.rows, standard_errors, self.metric)


def is_clear_gain(before: float, after: float, rows: int, standard_errors: float, metric: str) -> bool:
    """Say whether a score has improved by more than so many standard errors.

    A score between two bounds is taken for a share of the rows, which also suits a correlation: at 0, its error is
    1 / sqrt(rows). Any other is taken to vary from row to row by its own size. A few rows can prove nothing, so
    getting over half of the way to a perfect score always counts.
    """
    facts = METRICS[metric]
    (least, most), to_perfect = facts.bounds, abs(facts.best(facts.bounds) - before)
    if math.isinf(most - least):
        noise = standard_errors * abs(before) / math.sqrt(rows)
    else:
        noise = standard_errors * math.sqrt(max(0, (before - least) * (most - before)) / rows)
        noise += (most - least) / 2 / rows
    return facts.merit(after - before) > min(noise, to_perfect / 2)


def is_still_rising(scores: list[float], rows: int, metric: str) -> bool:
    """Say whether the last epoch is the best, and clearly better than any before the last quarter of the epochs."""
    earlier = scores[: len(scores) - math.ceil(len(scores) / 4)]
    facts = METRICS[metric]
    if not earlier or facts.merit(scores[-1] - facts.best(scores[:-1])) <= 0:
        return False
    return is_clear_gain(facts.best(earlier), scores[-1], rows, 1, metric)
