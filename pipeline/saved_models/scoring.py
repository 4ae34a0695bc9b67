"""Score saved models on labelled rows, and test whether one is better than another."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from ..analysis.comparison import Judgement, Matchup, difference
from ..analysis.diagnosing.rates import per_class
from ..analysis.intervals import Estimate
from ..forms.base import LABEL, SEQ2SEQ, TAGS, Form
from ..forms.known import form_named
from ..forms.predictions import Predictions
from ..metrics.calibration import calibration_error
from ..metrics.scores import Score
from ..portable.inputs import in_batches
from ..storage import Json
from ..tasks.seq2seq.form import SequenceToSequence
from ..user_files.records import Record
from .classifier import Classifier, size_of_record


@dataclass(frozen=True)
class Marked:
    """One model's answers beside the true labels. The form has its classes, then any others that the rows have."""

    form: Form
    answers: Predictions
    copies: np.ndarray | None  # each row's group, if any rows belong together

    @staticmethod
    def of(classifier: Classifier, rows: Sequence[Record], copies: np.ndarray | None) -> "Marked":
        if not classifier.form.has_classes:
            targets = np.array([row.target for row in rows], object)
            return Marked(classifier.form, predictions_of(classifier, rows, targets, classifier.form), copies)
        classes = dict.fromkeys([*classifier.labels, *(label for row in rows for label in row.labels)])
        form = form_named(classifier.form.name, list(classes))
        labels = _numbered(form, [row.label if form.name == LABEL else row.labels for row in rows])
        return Marked(form, predictions_of(classifier, rows, labels, form), copies)

    @cached_property
    def scores(self) -> dict[str, Score]:
        return self.form.scores(self.answers)

    def as_json(self) -> Json:
        found: Json = {
            "metrics": {name: Estimate.of([s.by_group(self.copies)]).as_score(name) for name, s in self.scores.items()}
        }
        if self.form.name == LABEL:
            answers = self.answers
            found["calibration_error"] = calibration_error(
                answers.probabilities, answers.labels, given=answers.predicted
            )
        if isinstance(self.form, SequenceToSequence):
            found["signatures"] = self.form.signatures
        return found | {"classes": list(per_class([self.answers], self.form))}


def predictions_of(classifier: Classifier, rows: Sequence[Record], labels: np.ndarray, form: Form) -> Predictions:
    """Return a model's answers to these rows. The form's classes begin with the model's own."""
    if not form.has_classes:
        return _written(classifier, rows, labels, form)
    probabilities, given = [], []
    for batch in in_batches(rows, size_of_record):
        answers = classifier.answers_to(batch)
        if form.pools:
            probabilities.append(np.array([list(answer.probabilities.values()) for answer in answers]))
        if form.name == LABEL:
            given += [answer.label for answer in answers]
        else:
            given += [answer.tags if form.name == TAGS else answer.labels for answer in answers]
    places, unknown = np.arange(len(rows)), len(form.classes) - len(classifier.labels)
    if not form.pools:
        return form.given(places, labels, _numbered(form, given))
    padded = np.pad(np.vstack(probabilities), [(0, 0), (0, unknown)])
    return Predictions(places, labels, padded, _numbered(form, given))


def _written(classifier: Classifier, rows: Sequence[Record], targets: np.ndarray, form: Form) -> Predictions:
    answers = [answer for batch in in_batches(rows, size_of_record) for answer in classifier.answers_to(batch)]
    if form.name == SEQ2SEQ:
        return form.given(np.arange(len(rows)), targets, np.array([answer.output for answer in answers], object))
    scores = np.fromiter((np.array(answer.log_probabilities) for answer in answers), object, len(rows))
    return form.given(np.arange(len(rows)), np.array(list(map(len, scores))), scores)


def _numbered(form: Form, names: Sequence[str | Sequence[str]]) -> np.ndarray:
    number = {name: place for place, name in enumerate(form.classes)}
    rows = [number[row] if isinstance(row, str) else [number[name] for name in row] for row in names]
    return form.targets(pa.chunked_array([rows], form.column_type))


def judge(names: Sequence[str], first: Score, second: Score, metric: str, copies: np.ndarray | None) -> Judgement:
    """Return the first model's score minus the second's on the same rows, and the winner if there is one."""
    gap = difference([first.by_group(copies)], [second.by_group(copies)])
    return Matchup(names[0], names[1], metric, gap, seeds_known=True).judge()
