"""One label. Under a rule, each class is calibrated, and has an offset that gives a rare one a head start."""

import numpy as np

from ...portable.classes import OneClassAnswerer, Prediction
from ...portable.explanations import Rivals, Shares
from ...portable.pooling import by_slope_and_shifts, standings


class LabelAnswerer(OneClassAnswerer, task="label"):
    def calibrated(self, outputs: np.ndarray) -> np.ndarray:
        return by_slope_and_shifts(outputs, self.rule)

    def standings(self, estimates: np.ndarray) -> np.ndarray:
        # An answer's probabilities lack the out-of-scope class, which is the last.
        return standings(estimates, self.rule and {"offsets": self.rule["offsets"][: estimates.shape[1]]})

    def rivals(self, answer: Prediction) -> Rivals:
        rivals = super().rivals(answer)
        if self.rule:
            rivals.named["lead_needed"] = self.rule["offsets"][rivals.second] - self.rule["offsets"][rivals.first]
        return rivals

    def calibrated_shares(self, shares: Shares, rivals: Rivals) -> Shares:
        if not self.rule:
            return shares
        scaled, shifts = shares.times(self.rule["slope"]), self.rule["shifts"]
        return scaled._replace(bias=scaled.bias + shifts[rivals.first] - shifts[rivals.second])
