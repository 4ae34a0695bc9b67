"""95% intervals that count both the luck of the seeds and the luck of the test sample. See docs/guide/statistics.md."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import exp, hypot, log, sqrt

import numpy as np
from scipy.special import ndtri, stdtrit

from sentlab.pipeline.metrics.metric import METRICS
from sentlab.pipeline.metrics.scores import Score
from sentlab.pipeline.storage import Json

ALPHA = 0.05
SMALLEST_P = 1e-12


@dataclass(frozen=True)
class Estimate:
    """The mean of a score over seeds."""

    mean: float
    # The sd over seeds and the number of seeds, for each independent set of two or more.
    spreads: tuple[tuple[float, int], ...]
    sample_error: float
    cases: int

    @staticmethod
    def of(scores: list[Score]) -> "Estimate":
        values = [score.value for score in scores]
        influence = np.mean([score.influence for score in scores], axis=0)
        spreads = ((float(np.std(values, ddof=1)), len(values)),) if len(values) > 1 else ()
        return Estimate(float(np.mean(values)), spreads, float(influence.std()) / sqrt(len(influence)), len(influence))

    @property
    def sd(self) -> float | None:
        """Return the standard deviation over seeds, or None if there is only one seed."""
        return hypot(*(sd for sd, _ in self.spreads)) if self.spreads else None

    def half_width(self, alpha: float = ALPHA) -> float:
        return hypot(self.seed_margin(alpha), self.sample_margin(alpha))

    def seed_margin(self, alpha: float = ALPHA) -> float:
        return hypot(*(stdtrit(seeds - 1, alpha / 2) * sd / sqrt(seeds) for sd, seeds in self.spreads))

    def sample_margin(self, alpha: float = ALPHA) -> float:
        # The second term is Wilson's margin at a perfect score, where the plain one would be zero.
        z = -ndtri(alpha / 2)
        return float(z * hypot(self.sample_error, z / self.cases))

    def p_value(self) -> float:
        """Return the level at which the interval just reaches zero, so that p-value and interval never disagree."""
        from scipy.optimize import brentq  # slow to import

        def room(log_alpha: float) -> float:
            return self.half_width(exp(log_alpha)) - abs(self.mean)

        if room(0) >= 0:
            return 1.0
        return exp(brentq(room, log(SMALLEST_P), 0)) if room(log(SMALLEST_P)) > 0 else SMALLEST_P

    def p_within(self, margin: float) -> float:
        """Return the p-value against a true value of `margin` or more from zero, by two one-sided tests."""
        room = margin - abs(self.mean)
        return replace(self, mean=room).p_value() / 2 if room > 0 else 1.0

    def as_gap(self) -> Json:
        return {"mean": self.mean, "low": self.mean - self.half_width(), "high": self.mean + self.half_width()}

    def as_fraction(self) -> Json:
        return self.as_score("accuracy")

    def as_score(self, metric: str) -> Json:
        """Return the mean, the sd and the interval, which is cut where the metric's range ends."""
        half, (least, most) = self.half_width(), METRICS[metric].bounds
        return {
            "mean": self.mean,
            "sd": self.sd,
            "low": max(least, self.mean - half),
            "high": min(most, self.mean + half),
        }


def holm(p_values: Sequence[float]) -> list[float]:
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.take(p_values, order) * np.arange(len(order), 0, -1))
    return adjusted.clip(max=1).tolist()
