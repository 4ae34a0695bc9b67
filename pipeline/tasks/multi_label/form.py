"""Any number of labels for a text. A target is a row of booleans, and an output is each label's own probability.

Its rule calibrates each label and gives it a threshold.
"""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from ...forms.base import ClassLists, as_lists, flat_lists
from ...forms.predictions import Predictions
from ...metrics.scores import Cases, Score, f1_by_kind, f1_of_all
from ...metrics.thresholds import best_thresholds, fit_bends, fit_lines, fit_odds_weights, spread
from ...portable.pooling import MOST_LOG_ODDS, by_rule, log_odds, pooled_odds
from ...storage import Json


class SeveralLabels(ClassLists, task="multi-label"):
    pools = True
    rows_to_fit_on = 12_000
    metrics = ("macro_f1", "micro_f1")

    def targets(self, column: pa.ChunkedArray) -> np.ndarray:
        labels, lengths = flat_lists(column)
        targets = np.zeros((len(lengths), len(self.classes)), bool)
        targets[np.repeat(np.arange(len(lengths)), lengths), labels] = True
        return targets

    def column(self, targets: np.ndarray) -> pa.Array:
        return as_lists(targets.nonzero()[1], targets.sum(axis=1))

    def mentions(self, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        rows, labels = targets.nonzero()
        return rows, labels

    def fit_rule(self, outputs: np.ndarray, targets: np.ndarray, metric: str) -> Json:
        scores = log_odds(outputs)
        knots, heights = fit_bends(scores, targets)
        slopes, offsets = fit_lines(np.interp(scores, knots, heights), targets)
        parts = {"knots": knots, "heights": heights, "slopes": slopes, "offsets": offsets}
        rule = {name: values.tolist() for name, values in parts.items()}
        calibrated = self.calibrated(outputs, rule)
        # Micro-F1 counts all labels together, and so is best served by one threshold.
        thresholds = best_thresholds(calibrated.reshape(-1, 1) if metric == "micro_f1" else calibrated)
        return rule | {"thresholds": np.broadcast_to(thresholds, len(self.classes)).tolist()}

    def rule_without_rows(self) -> Json:
        ends, count = [-MOST_LOG_ODDS, MOST_LOG_ODDS], len(self.classes)
        return {
            "knots": ends,
            "heights": ends,
            "slopes": [1] * count,
            "offsets": [0] * count,
            "thresholds": [0.5] * count,
        }

    def calibrated(self, outputs: np.ndarray, rule: Json) -> np.ndarray:
        return by_rule(outputs, rule)

    def answers(self, rows: np.ndarray, targets: np.ndarray, outputs: np.ndarray, rule: Json) -> Predictions:
        return Predictions(rows, targets, outputs, self.calibrated(outputs, rule) >= rule["thresholds"])

    def held_out_answers(self, rows: np.ndarray, targets: np.ndarray, outputs: np.ndarray, metric: str) -> Predictions:
        return self.by_rules_of_other_rows(rows, targets, outputs, metric)

    def given(self, rows: np.ndarray, targets: np.ndarray, answers: np.ndarray) -> Predictions:
        return Predictions(rows, targets, answers.astype(np.float32), answers)

    def cases(self, found: Predictions) -> tuple[Cases, Cases]:
        true, said = found.labels, found.predicted.copy()
        said[:, self.lacking_rows(true)] = False
        return Cases(*self.mentions(true), said[true]), Cases(*self.mentions(said), true[said])

    def scores(self, found: Predictions) -> dict[str, Score]:
        cases, rows = self.cases(found), len(found.rows)
        return {"macro_f1": f1_by_kind(*cases, rows, len(self.classes)), "micro_f1": f1_of_all(*cases, rows)}

    def chance(self, targets: np.ndarray, metric: str) -> float:
        """Return the score of the best set of labels to give to every text."""
        counts, rows = -np.sort(-targets.sum(axis=0)), len(targets)
        if not counts.any():
            return 0.0
        if metric == "macro_f1":
            return float(np.mean(2 * counts[counts > 0] / (rows + counts[counts > 0])))
        return float(np.max(2 * np.cumsum(counts) / (rows * np.arange(1, len(counts) + 1) + counts.sum())))

    def pool(self, outputs: Sequence[np.ndarray], weights: Sequence[float]) -> np.ndarray:
        return pooled_odds(outputs, weights)

    def fit_weights(self, outputs: Sequence[np.ndarray], targets: np.ndarray) -> list[float]:
        return fit_odds_weights(outputs, targets)

    def strength(self, outputs: np.ndarray) -> float:
        return spread(outputs)
