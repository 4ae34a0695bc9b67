"""One label for a text or a pair of texts. A target is a class's number, and an output a row of probabilities.

Under macro-F1, its rule calibrates each class and gives it an offset.
"""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from ...forms.base import Form
from ...forms.predictions import Predictions
from ...metrics.calibration import fit_weights, mean_lead
from ...metrics.offsets import best_offsets, fit_slope_and_shifts
from ...metrics.scores import LABEL_METRICS, Cases, Score, accuracy, macro_f1
from ...portable.pooling import by_slope_and_shifts, pooled, standings
from ...storage import Json


class OneLabel(Form, task="label"):
    column_type = pa.int32()
    rule_takes_every_row = True

    @property
    def metrics(self) -> tuple[str, ...]:
        return tuple(LABEL_METRICS)

    def targets(self, column: pa.ChunkedArray) -> np.ndarray:
        # A writable int64 copy: numba would compile its kernels again for any other kind of array.
        return column.to_numpy().astype(np.int64)

    def column(self, targets: np.ndarray) -> pa.Array:
        return pa.array(targets.astype(np.int32))

    def mentions(self, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return np.arange(len(targets)), targets

    def strata(self, targets: np.ndarray) -> np.ndarray:
        return targets

    def fit_rule(self, outputs: np.ndarray, targets: np.ndarray, metric: str) -> Json:
        # A model that says the same of every text, as the baseline does, gains nothing from offsets.
        if metric != "macro_f1" or (outputs == outputs[:1]).all():
            return {}
        slope, shifts = fit_slope_and_shifts(outputs, targets)
        rule = {"slope": slope, "shifts": shifts.tolist()}
        return rule | {"offsets": best_offsets(self.calibrated(outputs, rule), targets).tolist()}

    def calibrated(self, outputs: np.ndarray, rule: Json) -> np.ndarray:
        return by_slope_and_shifts(outputs, rule)

    def answers(self, rows: np.ndarray, targets: np.ndarray, outputs: np.ndarray, rule: Json) -> Predictions:
        decided = standings(self.calibrated(outputs, rule), rule).argmax(axis=1) if rule else None
        return Predictions(rows, targets, outputs, decided)

    def held_out_answers(self, rows: np.ndarray, targets: np.ndarray, outputs: np.ndarray, metric: str) -> Predictions:
        if metric != "macro_f1":
            return Predictions(rows, targets, outputs)
        return self._by_rules_of_other_rows(rows, targets, outputs, metric)

    def given(self, rows: np.ndarray, targets: np.ndarray, answers: np.ndarray) -> Predictions:
        return Predictions(rows, targets, np.eye(len(self.classes), dtype=np.float32)[answers])

    def cases(self, found: Predictions) -> tuple[Cases, Cases]:
        places = np.arange(len(found.rows))
        return Cases(places, found.labels, found.right), Cases(places, found.predicted, found.right)

    def scores(self, found: Predictions) -> dict[str, Score]:
        both = found.labels, found.predicted
        return {"accuracy": accuracy(*both), "macro_f1": macro_f1(*both, len(self.classes))}

    def chance(self, targets: np.ndarray, metric: str) -> float:
        counts = np.unique(targets, return_counts=True)[1]
        # By macro-F1, guessing each class as often as it occurs does better than always giving the commonest.
        return 1 / len(counts) if metric == "macro_f1" else float(counts.max() / len(targets))

    def named(self, targets: np.ndarray) -> list[str]:
        return [self.classes[number] for number in targets.tolist()]

    def pool(self, outputs: Sequence[np.ndarray], weights: Sequence[float]) -> np.ndarray:
        return pooled(outputs, weights)

    def fit_weights(self, outputs: Sequence[np.ndarray], targets: np.ndarray) -> list[float]:
        return fit_weights(outputs, targets)

    def strength(self, outputs: np.ndarray) -> float:
        return mean_lead(outputs)
