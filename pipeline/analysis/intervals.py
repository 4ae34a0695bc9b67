"""95% intervals that count both the luck of the seeds and the luck of the test sample. See docs/statistics.md."""

from dataclasses import dataclass
from math import hypot, sqrt

import numpy as np
from scipy.special import ndtri, stdtrit

from pipeline.storage import Json
from pipeline.training.scores import Score

ALPHA = 0.05


@dataclass(frozen=True)
class Estimate:
    """The mean of a score over seeds. With one seed, `sd` is unknown and only the test sample counts."""

    mean: float
    sd: float | None
    seeds: int
    sample_error: float
    cases: int

    @staticmethod
    def of(scores: list[Score]) -> "Estimate":
        values = [score.value for score in scores]
        influence = np.mean([score.influence for score in scores], axis=0)
        sd = float(np.std(values, ddof=1)) if len(values) > 1 else None
        return Estimate(
            float(np.mean(values)), sd, len(values), float(influence.std()) / sqrt(len(influence)), len(influence)
        )

    def half_width(self, alpha: float = ALPHA) -> float:
        return hypot(self.seed_margin(alpha), self.sample_margin(alpha))

    def seed_margin(self, alpha: float = ALPHA) -> float:
        return -stdtrit(self.seeds - 1, alpha / 2) * self.sd / sqrt(self.seeds) if self.sd else 0.0

    def sample_margin(self, alpha: float = ALPHA) -> float:
        # The second term is Wilson's margin at a perfect score, where the plain one would be zero.
        z = -ndtri(alpha / 2)
        return z * hypot(self.sample_error, z / self.cases)

    def as_fraction(self) -> Json:
        half = self.half_width()
        return {"mean": self.mean, "sd": self.sd, "low": max(0.0, self.mean - half), "high": min(1.0, self.mean + half)}
