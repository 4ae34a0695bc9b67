"""What a task says of scoring a saved model on a labelled file."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa

from ..analysis.assessment import Declines
from ..analysis.declining import declines
from ..forms.base import Form, form_named
from ..forms.predictions import Predictions
from ..metrics.calibration import calibration_error
from ..portable.answers import Narrowing
from ..portable.tasks import TaskPart
from ..report.wording import points
from ..storage import Json
from ..user_files.labelled import LabelledFile
from ..user_files.records import Record


@dataclass(frozen=True)
class Scorer(TaskPart):
    """Sets a saved model's answers beside the true ones. A task writes `truth` and `predictions`."""

    classifier: Any
    # These replace the model's own.
    other: str | None = None
    min_confidence: float | None = None

    file = "scorer"
    lacking = "cannot be scored on a file, since its task has no `Scorer`"
    cases: ClassVar[str] = "rows"  # what the table of classes counts

    def truth(self, rows: Sequence[Record]) -> tuple[Form, np.ndarray]:
        """Return the form to score these rows by, and their targets."""
        raise NotImplementedError

    def predictions(self, form: Form, places: np.ndarray, targets: np.ndarray, answers: list[Any]) -> Predictions:
        raise NotImplementedError

    @property
    def threshold(self) -> float:
        return self.classifier.answerer.threshold(Narrowing(self.min_confidence)) or 0.0

    def as_served(self, form: Form, found: Predictions) -> Predictions:
        """Return `predictions` as the `threshold` leaves them, if the task's metrics can score that."""
        return found

    def declines(self, form: Form, found: Predictions, groups: np.ndarray | None) -> Declines | None:
        """Return what is declined of `predictions`, if whole rows can be."""
        return None

    def facts(self, form: Form, found: Predictions) -> Json:
        """Return what is reported beside the metrics. No threshold has changed these answers."""
        return {}

    def facts_of_texts(self, rows: Sequence[Record]) -> Json:
        """Return what is also reported of a model that is scored alone."""
        return {}

    def lines(self, facts: Json) -> Iterator[str]:
        yield from ()

    def as_read(self, path: Path, file: LabelledFile) -> LabelledFile:
        """Return a file as this model reads it, or refuse it."""
        return file

    def unknown(self, file: LabelledFile, known: set[str]) -> set[str]:
        """Return the file's labels that a model with these could never give."""
        return set()

    def refused(self, file: LabelledFile, known: set[str]) -> set[str]:
        """Return those that show the file to be for another model. Any others are scored as missed."""
        return self.unknown(file, known) if known.isdisjoint(file.labels) else set()

    def require_comparable(self, other: Any, names: Sequence[str]) -> None:
        """Refuse another model of this task, if their scores do not mean the same."""


class LabelsScorer(Scorer):
    """Each row has a list of labels. The form has the model's classes, and then any others that the rows have."""

    def truth(self, rows: Sequence[Record]) -> tuple[Form, np.ndarray]:
        classes = dict.fromkeys([*self.possible_answers(), *(label for row in rows for label in row.labels)])
        form = form_named(self.task, list(classes))
        return form, self.numbered(form, [row.labels for row in rows])

    def possible_answers(self) -> list[str]:
        """Return all that an answer may be scored as, the model's labels first."""
        return self.classifier.labels

    def numbered(self, form: Form, names: Sequence[Sequence[str]]) -> np.ndarray:
        number = {name: place for place, name in enumerate(form.classes)}
        return self.targets(form, [[number[name] for name in row] for row in names])

    def targets(self, form: Form, numbers: list[Any]) -> np.ndarray:
        return form.targets(pa.chunked_array([numbers], form.column_type))

    def probabilities(self, form: Form, answers: list[Any]) -> np.ndarray:
        rows = np.array([list(answer.probabilities.values()) for answer in answers])
        return np.pad(rows, [(0, 0), (0, len(form.classes) - rows.shape[1])])

    def unknown(self, file: LabelledFile, known: set[str]) -> set[str]:
        return file.labels - known


class OneClassScorer(LabelsScorer):
    """A text that the model takes to be out of scope is scored as given the `out_of_scope` label."""

    @property
    def out_of_scope(self) -> str | None:
        return self.classifier.other if self.other is None else self.other

    def possible_answers(self) -> list[str]:
        return [*self.classifier.labels, *filter(None, [self.out_of_scope])]

    def truth(self, rows: Sequence[Record]) -> tuple[Form, np.ndarray]:
        form, targets = super().truth(rows)
        return replace(form, other=self.out_of_scope), targets

    def other_class(self, form: Form) -> int | None:
        return None if self.out_of_scope is None else form.classes.index(self.out_of_scope)

    def targets(self, form: Form, numbers: list[Any]) -> np.ndarray:
        return super().targets(form, [only for (only,) in numbers])

    def predictions(self, form: Form, places: np.ndarray, targets: np.ndarray, answers: list[Any]) -> Predictions:
        labels: list[Any] = [self.out_of_scope if answer.label is None else answer.label for answer in answers]
        given = self.numbered(form, [[label] for label in labels])
        probabilities = self.probabilities(form, answers)
        if self.classifier.other is not None:
            probabilities[:, self.other_class(form)] += (1 - probabilities.sum(axis=1)).clip(min=0)
        return Predictions(places, targets, probabilities, given)

    def declines(self, form: Form, found: Predictions, groups: np.ndarray | None) -> Declines | None:
        return declines(found, self.other_class(form), self.threshold, groups)

    def facts(self, form: Form, found: Predictions) -> Json:
        return {"calibration_error": calibration_error(found.probabilities, found.labels, given=found.predicted)}

    def lines(self, facts: Json) -> Iterator[str]:
        if (error := facts["calibration_error"]) is not None:
            yield f"calibration error: {points(error)} between how sure it is and how often it is right"
