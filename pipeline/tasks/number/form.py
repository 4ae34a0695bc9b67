"""A number for a text or a pair. A target is a float, and an output a row with one value.

The rule gives a value its range. It holds the 5% and 95% points of the held-out rows' errors (split conformal
prediction), found apart for low and for high values where there are rows enough, since errors often grow with a value.
"""

import sys
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from ...forms.base import Form
from ...forms.predictions import Predictions
from ...metrics.scores import Score
from ...storage import Json
from .ranges import FEWEST_ERRORS, usual_errors
from .scores import SCORES

_STRATA = 10
_ROWS_PER_BAND, _MOST_BANDS = 200, 5


class Number(Form, task="number"):
    column_type = pa.float64()
    pools, output_type = True, np.float64
    rule_takes_every_row = True
    rows_for_a_rule = 1000  # then the share that a range holds is within two points of its aim
    metrics = tuple(SCORES)

    def targets(self, column: pa.ChunkedArray) -> np.ndarray:
        return column.to_numpy().astype(float)

    def strata(self, targets: np.ndarray) -> np.ndarray:
        return bands(targets, _STRATA)

    def fit_rule(self, outputs: np.ndarray, targets: np.ndarray, metric: str) -> Json:
        if not len(targets):
            return {}
        values = outputs[:, 0].astype(float)
        band = bands(values, min(_MOST_BANDS, len(values) // _ROWS_PER_BAND))
        # Many equal values can leave a band too few rows.
        band *= np.bincount(band).min() >= _ROWS_PER_BAND / 2
        inside = [band == number for number in np.unique(band)]
        below, above = zip(*(usual_errors(np.sort((targets - values)[rows])) for rows in inside), strict=True)
        least, most = float(targets.min()), float(targets.max())
        if len(targets) < FEWEST_ERRORS:  # a new value is then too often beyond those seen
            least, most = -sys.float_info.max, sys.float_info.max
        ends = {"below": list(below), "above": list(above), "least": least, "most": most}
        return {"values": [float(np.median(values[rows])) for rows in inside], **ends}

    def answers(self, rows: np.ndarray, targets: np.ndarray, outputs: np.ndarray, rule: Json) -> Predictions:
        return Predictions(rows, targets, outputs, outputs[:, 0].astype(float))

    def given(self, rows: np.ndarray, targets: np.ndarray, answers: np.ndarray) -> Predictions:
        return self.answers(rows, targets, answers[:, None], {})

    def scores(self, found: Predictions) -> dict[str, Score]:
        return {metric: self.score(found, metric) for metric in SCORES}

    def score(self, found: Predictions, metric: str) -> Score:
        return SCORES[metric](found.labels, found.predicted)

    def chance(self, targets: np.ndarray, metric: str) -> float:
        return SCORES[metric](targets, np.full(len(targets), best_constant(targets, metric))).value

    def pool(self, outputs: Sequence[np.ndarray], weights: Sequence[float]) -> np.ndarray:
        return np.average(outputs, axis=0, weights=weights)

    def fit_weights(self, outputs: Sequence[np.ndarray], targets: np.ndarray) -> list[float]:
        """Return the weighted mean with the least squared error."""
        from scipy.optimize import nnls  # slow to import

        errors = np.hstack(outputs) - targets[:, None]
        # The last row asks that the weights sum to 1. What it leaves them short only scales them all.
        system = np.vstack([errors / (np.linalg.norm(errors) or 1), np.ones(len(outputs))])
        weights = nnls(system, np.append(np.zeros(len(errors)), 1))[0]
        return (weights / weights.sum()).tolist()


def best_constant(targets: np.ndarray, metric: str) -> float:
    return float(np.mean(targets) if metric == "rmse" else np.median(targets))


def bands(numbers: np.ndarray, most: int) -> np.ndarray:
    """Sort numbers into bands of about equal size, counted from 0. Equal numbers share one."""
    edges = np.quantile(numbers, np.arange(1, most) / most) if len(numbers) else []
    return np.unique(np.searchsorted(edges, numbers), return_inverse=True)[1]
