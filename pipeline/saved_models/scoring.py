"""Score saved models on labelled rows, and test whether one is better than another."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..analysis.comparison import Judgement, Matchup, difference
from ..analysis.diagnosing.rates import per_class
from ..analysis.intervals import Estimate
from ..forms.base import Form
from ..forms.predictions import Predictions
from ..metrics.scores import Score
from ..portable.inputs import in_batches
from ..portable.predictor import Predictor
from ..storage import Json
from ..user_files.records import Record
from .classifier import Classifier
from .scorers import Scorer


def scorer_of(classifier: Classifier, other: str | None = None, min_confidence: float | None = None) -> Scorer:
    return Scorer.of(classifier.task)(classifier, other, min_confidence)


@dataclass(frozen=True)
class Marked:
    """One model's answers beside the true ones."""

    scorer: Scorer
    form: Form
    answers: Predictions  # before any threshold
    copies: np.ndarray | None  # each row's group, if any rows belong together

    @staticmethod
    def of(scorer: Scorer, rows: Sequence[Record], copies: np.ndarray | None) -> "Marked":
        form, targets = scorer.truth(rows)
        return Marked(scorer, form, _predictions(scorer, rows, targets, form, scorer.classifier), copies)

    @cached_property
    def served(self) -> Predictions:
        return self.scorer.as_served(self.form, self.answers)

    @cached_property
    def scores(self) -> dict[str, Score]:
        return self.form.scores(self.served)

    def as_json(self) -> Json:
        classes = list(per_class([self.served], self.form)) if self.form.classes else []
        found = {
            "metrics": self._metrics(self.scores),
            **self.scorer.facts(self.form, self.answers),
            "classes": classes,
        }
        declines = self.scorer.declines(self.form, self.answers, self.copies)
        if declines and (declines.answered < 1 or declines.out_of_scope_rows):
            found["declining"] = declines.as_json()
        if "declining" in found or self.scorer.threshold:
            found["without_threshold"] = self._metrics(self.form.scores(self.answers))
        return found

    def _metrics(self, scores: dict[str, Score]) -> Json:
        return {name: Estimate.of([score.by_group(self.copies)]).as_score(name) for name, score in scores.items()}


def predictions_of(
    classifier: Classifier, rows: Sequence[Record], targets: np.ndarray, form: Form, by: Predictor | None = None
) -> Predictions:
    """Return the answers to these rows of a model, or those `by` its bundle. The form's classes begin with its own."""
    return _predictions(scorer_of(classifier), rows, targets, form, by or classifier)


def _predictions(scorer: Scorer, rows: Sequence[Record], targets: np.ndarray, form: Form, by: Predictor) -> Predictions:
    found = []
    for places in in_batches(range(len(rows)), lambda place: len(rows[place].text) + len(rows[place].pair)):
        answers = by.answers_to([rows[place] for place in places])
        found.append(scorer.predictions(form, np.array(places), targets[places], answers))
    return Predictions.joined(found)


def judge(names: Sequence[str], first: Score, second: Score, metric: str, copies: np.ndarray | None) -> Judgement:
    """Return the first model's score minus the second's on the same rows, and the winner if there is one."""
    gap = difference([first.by_group(copies)], [second.by_group(copies)])
    return Matchup(names[0], names[1], metric, gap, seeds_known=True).judge()
