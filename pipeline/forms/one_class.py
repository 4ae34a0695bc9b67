"""What the forms with one class a row share. A target is a class's number, and an output a row of probabilities."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from ..metrics.calibration import fit_weights, mean_lead
from ..metrics.scores import Cases
from ..portable.pooling import pooled
from ..storage import Json
from .base import Form
from .predictions import Predictions


class OneClass(Form):
    """Without a rule, the answer is the likeliest class."""

    column_type = pa.int32()
    pools = True

    def targets(self, column: pa.ChunkedArray) -> np.ndarray:
        # A writable int64 copy: numba would compile its kernels again for any other kind of array.
        return column.to_numpy().astype(np.int64)

    def mentions(self, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return np.arange(len(targets)), targets

    def strata(self, targets: np.ndarray) -> np.ndarray:
        return targets

    def answers(self, rows: np.ndarray, targets: np.ndarray, outputs: np.ndarray, rule: Json) -> Predictions:
        return Predictions(rows, targets, outputs, self.decide(outputs, rule) if rule else None)

    def decide(self, outputs: np.ndarray, rule: Json) -> np.ndarray:
        """Return the class that a rule gives each row."""
        return outputs.argmax(axis=1)

    def given(self, rows: np.ndarray, targets: np.ndarray, answers: np.ndarray) -> Predictions:
        return Predictions(rows, targets, np.eye(len(self.classes), dtype=np.float32)[answers])

    def cases(self, found: Predictions) -> tuple[Cases, Cases]:
        places = np.arange(len(found.rows))
        return Cases(places, found.labels, found.right), Cases(places, found.predicted, found.right)

    def chance(self, targets: np.ndarray, metric: str) -> float:
        """Return the accuracy of always giving the commonest class. A subclass adds its other metrics."""
        return float(np.unique(targets, return_counts=True)[1].max() / len(targets))

    def named(self, targets: np.ndarray) -> list[str]:
        return [self.classes[number] for number in targets.tolist()]

    def pool(self, outputs: Sequence[np.ndarray], weights: Sequence[float]) -> np.ndarray:
        return pooled(outputs, weights)

    def fit_weights(self, outputs: Sequence[np.ndarray], targets: np.ndarray) -> list[float]:
        return fit_weights(outputs, targets)

    def strength(self, outputs: np.ndarray) -> float:
        return mean_lead(outputs)
