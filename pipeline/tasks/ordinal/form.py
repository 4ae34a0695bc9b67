"""Ordered classes. A model gives their probabilities, and the rule uses the order to make an answer of those."""

from functools import cached_property

import numpy as np

from ...forms.one_class import OneClass
from ...forms.predictions import Predictions
from ...metrics.offsets import fit_slope_and_shifts
from ...metrics.scores import Score, accuracy
from ...portable.pooling import by_slope_and_shifts
from ...storage import Json
from .scale import given_class, positions_of
from .scores import mean_absolute_error, quadratic_kappa


class Ordinal(OneClass, task="ordinal"):
    rule_takes_every_row = True
    metrics = ("kappa", "mae", "accuracy")

    @cached_property
    def positions(self) -> np.ndarray:
        return positions_of(self.classes)

    def fit_rule(self, outputs: np.ndarray, targets: np.ndarray, metric: str) -> Json:
        if metric == "accuracy":
            return {}
        if (outputs == outputs[:1]).all():  # the baseline, or too few rows: it gives its median as it is
            return {"slope": 1.0, "shifts": [0.0] * len(self.classes)}
        slope, shifts = fit_slope_and_shifts(outputs, targets)
        rule: Json = {"slope": slope, "shifts": shifts.tolist()}
        if metric == "kappa":
            rule["cuts"] = cuts_for_kappa(self.calibrated(outputs, rule), self.positions).tolist()
        return rule

    def calibrated(self, outputs: np.ndarray, rule: Json) -> np.ndarray:
        return by_slope_and_shifts(outputs, rule)

    def decide(self, outputs: np.ndarray, rule: Json) -> np.ndarray:
        return given_class(self.calibrated(outputs, rule), self.positions, rule)

    def held_out_answers(self, rows: np.ndarray, targets: np.ndarray, outputs: np.ndarray, metric: str) -> Predictions:
        if metric == "accuracy":
            return Predictions(rows, targets, outputs)
        return self.by_rules_of_other_rows(rows, targets, outputs, metric)

    def scores(self, found: Predictions) -> dict[str, Score]:
        on_the_scale = self.positions[found.labels], self.positions[found.predicted], self.positions
        return {
            "kappa": quadratic_kappa(*on_the_scale),
            "mae": mean_absolute_error(*on_the_scale),
            "accuracy": accuracy(found.labels, found.predicted),
        }

    def chance(self, targets: np.ndarray, metric: str) -> float:
        if metric == "mae":
            return float(np.abs(self.positions[targets] - np.median(self.positions[targets])).mean())
        return 0.0 if metric == "kappa" else super().chance(targets, metric)


def cuts_for_kappa(calibrated: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """Return the points at which the expected position is cut into classes.

    Expected positions huddle around their mean, and kappa is highest if they are stretched to the labels' own spread
    before they are rounded. Trying cut points on the labels themselves would fit their noise.
    """
    expected = calibrated @ positions
    centre = expected.mean()
    spread = np.sqrt((calibrated @ (positions - centre) ** 2).mean())
    halfway = (positions[1:] + positions[:-1]) / 2
    return centre + (halfway - centre) * (expected.std() / spread if spread else 1)
