"""One label for a text or a pair of texts. Under macro-F1, its rule calibrates each class and gives it an offset."""

from dataclasses import replace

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
        if self._lacks_other(targets):
            # As the rarest class of all it would get the largest head start, and the model would decline far too much.
            rule = replace(self, classes=self.classes[:-1], other=None).fit_rule(outputs[:, :-1], targets, metric)
            return rule and rule | {name: [*rule[name], 0.0] for name in ("shifts", "offsets")}
        slope, shifts = fit_slope_and_shifts(outputs, targets)
        rule, in_scope = {"slope": slope, "shifts": shifts.tolist()}, softmax(safe_logs(outputs))[0]
        return rule | {"offsets": best_offsets(self.calibrated(in_scope, rule), targets).tolist()}

    def _lacks_other(self, targets: np.ndarray) -> bool:
        return self.other in self.classes and self.classes.index(self.other) not in targets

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
        is_a_class = said.kinds < len(self.kinds)
        if self._lacks_other(found.labels):  # a decline is then only a miss
            is_a_class &= said.kinds != self.classes.index(self.other)
        return true, Cases(*(column[is_a_class] for column in said))

    def scores(self, found: Predictions) -> dict[str, Score]:
        macro_f1 = f1_by_kind(*self.cases(found), len(found.rows), len(self.kinds))
        return {"accuracy": accuracy(found.labels, found.predicted), "macro_f1": macro_f1}

    def chance(self, targets: np.ndarray, metric: str) -> float:
        # By macro-F1, guessing each class as often as it occurs does better than always giving the commonest.
        return 1 / len(np.unique(targets)) if metric == "macro_f1" else super().chance(targets, metric)
