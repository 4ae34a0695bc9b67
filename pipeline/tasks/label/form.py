"""One label for a text or a pair of texts. Under macro-F1, its rule calibrates each class and gives it an offset."""

import numpy as np

from ...forms.one_class import OneClass
from ...forms.predictions import Predictions
from ...metrics.offsets import best_offsets, fit_slope_and_shifts
from ...metrics.scores import LABEL_METRICS, Cases, Score, accuracy, f1_by_kind
from ...portable.pooling import by_slope_and_shifts, safe_logs, softmax, standings
from ...storage import Json

# The last class, where `score` has rows that were declined as unsure. No label is empty, so it is always a miss.
NO_ANSWER = ""


class OneLabel(OneClass, task="label"):
    rule_takes_every_row = True
    metrics = tuple(LABEL_METRICS)

    def fit_rule(self, outputs: np.ndarray, targets: np.ndarray, metric: str) -> Json:
        # A model that says the same of every text, as the baseline does, gains nothing from offsets.
        if metric != "macro_f1" or (outputs == outputs[:1]).all():
            return {}
        # As the rarest of all, a class that lacks rows would be all but ruled out, and get the largest head start.
        shifts, offsets = np.zeros((2, outputs.shape[1]))
        kept = ~np.isin(np.arange(outputs.shape[1]), self.lacking_rows(targets))
        outputs, targets = outputs[:, kept], np.cumsum(kept)[targets] - 1
        if kept.sum() < 2 or (outputs == outputs[:1]).all():
            return {}
        slope, shifts[kept] = fit_slope_and_shifts(outputs, targets)
        rule, in_scope = {"slope": slope, "shifts": shifts[kept]}, softmax(safe_logs(outputs))[0]
        offsets[kept] = best_offsets(self.calibrated(in_scope, rule), targets)
        return {"slope": slope, "shifts": shifts.tolist(), "offsets": offsets.tolist()}

    def calibrated(self, outputs: np.ndarray, rule: Json) -> np.ndarray:
        return by_slope_and_shifts(outputs, rule)

    def decide(self, outputs: np.ndarray, rule: Json) -> np.ndarray:
        return standings(self.calibrated(outputs, rule), rule).argmax(axis=1)

    def held_out_answers(self, rows: np.ndarray, targets: np.ndarray, outputs: np.ndarray, metric: str) -> Predictions:
        if metric != "macro_f1":
            return Predictions(rows, targets, outputs)
        return self.by_rules_of_other_rows(rows, targets, outputs, metric)

    @property
    def kinds(self) -> tuple[str, ...]:
        return self.classes[:-1] if self.classes[-1:] == (NO_ANSWER,) else self.classes

    def cases(self, found: Predictions) -> tuple[Cases, Cases]:
        true, said = super().cases(found)
        is_a_class = (said.kinds < len(self.kinds)) & ~np.isin(said.kinds, self.lacking_rows(found.labels))
        return true, Cases(*(column[is_a_class] for column in said))

    def scores(self, found: Predictions) -> dict[str, Score]:
        macro_f1 = f1_by_kind(*self.cases(found), len(found.rows), len(self.kinds))
        return {"accuracy": accuracy(found.labels, found.predicted), "macro_f1": macro_f1}

    def chance(self, targets: np.ndarray, metric: str) -> float:
        # By macro-F1, guessing each class as often as it occurs does better than always giving the commonest.
        return 1 / len(np.unique(targets)) if metric == "macro_f1" else super().chance(targets, metric)
