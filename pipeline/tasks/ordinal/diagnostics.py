"""How far the answers of an arm of ordered classes miss."""

import numpy as np

from ...analysis.arms import ScoredArm
from ...analysis.diagnosing.classes import OneClassDiagnostics
from ...analysis.diagnosing.rates import rate
from ...forms.predictions import Predictions
from ...storage import Json
from .scale import positions_of


class OrdinalDiagnostics(OneClassDiagnostics, task="ordinal"):
    def of_arm(self, arm: ScoredArm, seeds: list[Predictions]) -> Json:
        offs = [(seed.rows, seed.predicted - seed.labels) for seed in seeds]
        return super().of_arm(arm, seeds) | {
            "exact": rate((rows, off == 0) for rows, off in offs),
            "near": rate((rows, np.abs(off) <= 1) for rows, off in offs),
            "too_low": rate((rows, off < 0) for rows, off in offs),
            "too_high": rate((rows, off > 0) for rows, off in offs),
        }

    def sizes_of_errors(self, labels: np.ndarray, given: np.ndarray) -> np.ndarray:
        positions = positions_of(self.form.classes)
        return np.abs(positions[labels] - positions[given])
