"""95% intervals that count both the luck of the seeds and the luck of the test sample. See docs/guide/statistics.md."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from math import exp, hypot, inf, log, sqrt

import numpy as np
from scipy.special import ndtri, stdtrit

from ..metrics.metric import METRICS
from ..metrics.scores import Score
from ..storage import Json

ALPHA = 0.05
SMALLEST_P = 1e-12
BELOW, ABOVE = 0, 1
_Z = -ndtri(ALPHA / 2)
_LARGEST_LOG = 20  # two sentences can give a margin that would overflow
_AS_GOOD_AS_ZERO = 1e-6  # of the largest of some scores


def is_error(metric: str) -> bool:
    """Say whether a metric is an error in the label's own unit, so that only its scores tell what is large."""
    return METRICS[metric].bounds == (0, inf)


def goes_by_ratios(metric: str) -> bool:
    """Say whether a metric is like perplexity, whose log is the mean that is nearly normal."""
    least, most = METRICS[metric].bounds
    return least > 0 and most == inf


def size_of(scores: Iterable[float]) -> float:
    """Return the smallest of some errors that is not zero, or zero if all are. Their gaps are measured by it."""
    ordered = sorted(scores)
    return next((score for score in ordered if score > _AS_GOOD_AS_ZERO * ordered[-1]), 0.0)


@dataclass(frozen=True)
class Estimate:
    """The mean of a score over seeds. `Score` explains `effective_units`, `shortfalls` and `doubt`."""

    mean: float
    # The sd over seeds and the number of seeds, for each independent set of two or more.
    spreads: tuple[tuple[float, int], ...]
    sample_error: float
    cases: int
    effective_units: float = inf
    shortfalls: tuple[float, float] = (0.0, 0.0)
    doubt: tuple[float, float] = (0.0, 0.0)
    size: float = 1.0  # of the scores that it is made of
    row_worth: float = 1.0  # what one more wrong row adds to the sum of the rows' scores

    @staticmethod
    def of(scores: list[Score]) -> "Estimate":
        # Simulations and automatic seeds call this very often, and numpy's `std` is slow on small arrays.
        mean, seeds = Score.mean_of(scores) if scores[1:] else scores[0], len(scores)
        squares = sum((score.value - mean.value) ** 2 for score in scores)
        spreads = ((sqrt(squares / (seeds - 1)), seeds),) if seeds > 1 else ()
        cases = len(mean.influence)
        centred = mean.influence - mean.influence.sum() / cases
        error, value = sqrt(np.square(centred).sum() / cases) / sqrt(cases), float(mean.value)
        return Estimate(value, spreads, error, cases, mean.effective_units, mean.shortfalls, mean.doubt, value)

    def by(self, metric: str) -> "Estimate":
        """Return this estimate as one of a metric. Without this, its intervals are those of a share."""
        return replace(self, row_worth=self.size) if is_error(metric) else self

    @property
    def sd(self) -> float | None:
        """Return the standard deviation over seeds, or None if there is only one seed."""
        return hypot(*(sd for sd, _ in self.spreads)) if self.spreads else None

    @property
    def side_of_zero(self) -> int:
        return BELOW if self.mean > 0 else ABOVE

    def reach(self, side: int, alpha: float = ALPHA) -> float:
        """Return how far the interval goes from the mean on one side."""
        margin = hypot(self.seed_margin(alpha), self.sample_margin(side, alpha))
        # A shortfall is only a guess, so it may take no more than half of a side.
        return max(margin + (max(self.shortfalls) if side == ABOVE else -min(self.shortfalls)), margin / 2)

    def half_width(self, alpha: float = ALPHA) -> float:
        return (self.reach(BELOW, alpha) + self.reach(ABOVE, alpha)) / 2

    def seed_margin(self, alpha: float = ALPHA) -> float:
        return hypot(*(stdtrit(seeds - 1, alpha / 2) * sd / sqrt(seeds) for sd, seeds in self.spreads))

    def sample_margin(self, side: int, alpha: float = ALPHA) -> float:
        z, freedom = -ndtri(alpha / 2), max(1, min(self.cases - 1, self.effective_units + 1))
        # z / cases gives Wilson's margin at a perfect score, where the plain one would be zero.
        normal = z * hypot(self.sample_error, max(z * self.row_worth / self.cases, self.doubt[side] / _Z))
        students = -stdtrit(freedom, alpha / 2) * self.sample_error * sqrt(1 + 1 / max(1, self.cases - 1))
        return float(max(normal, students))

    def p_value(self) -> float:
        """Return the level at which the interval just reaches zero, so that p-value and interval never disagree."""
        return self._level(self.side_of_zero, abs(self.mean))

    def p_within(self, margin: float) -> float:
        """Return the p-value against a true value of `margin` or more from zero, by two one-sided tests."""
        if abs(self.mean) >= margin:
            return 1.0
        return max(self._level(BELOW, margin + self.mean), self._level(ABOVE, margin - self.mean)) / 2

    def _level(self, side: int, distance: float) -> float:
        from scipy.optimize import brentq  # slow to import

        def room(log_alpha: float) -> float:
            return self.reach(side, exp(log_alpha)) - distance

        if room(0) >= 0:
            return 1.0
        return exp(brentq(room, log(SMALLEST_P), 0)) if room(log(SMALLEST_P)) > 0 else SMALLEST_P

    def as_gap(self) -> Json:
        return {"mean": self.mean, "low": self.mean - self.reach(BELOW), "high": self.mean + self.reach(ABOVE)}

    def as_fraction(self) -> Json:
        return self.as_score("accuracy")

    def as_score(self, metric: str) -> Json:
        """Return the mean, the sd and the interval, which is cut where the metric's range ends."""
        (least, most), (below, above) = METRICS[metric].bounds, map(self.by(metric).reach, (BELOW, ABOVE))
        low, high = self.mean - below, self.mean + above
        if goes_by_ratios(metric):
            low, high = self.mean * exp(-below / self.mean), self.mean * exp(min(above / self.mean, _LARGEST_LOG))
        return {"mean": self.mean, "sd": self.sd, "low": max(least, low), "high": min(most, high)}


def holm(p_values: Sequence[float]) -> list[float]:
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.take(p_values, order) * np.arange(len(order), 0, -1))
    return adjusted.clip(max=1).tolist()
