"""Score saved models on labelled rows, and test whether one is better than another."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sentlab.pipeline.analysis.comparison import Judgement, Matchup
from sentlab.pipeline.analysis.diagnostics import per_class
from sentlab.pipeline.analysis.intervals import Estimate
from sentlab.pipeline.corpora.own.records import Record
from sentlab.pipeline.corpora.tokens import ANY_SCRIPT, TOKENISERS
from sentlab.pipeline.metrics.calibration import calibration_error
from sentlab.pipeline.metrics.scores import Score
from sentlab.pipeline.serving.classifier import Classifier, in_batches
from sentlab.pipeline.storage import Json
from sentlab.pipeline.training.outcome import Predictions
from sentlab.pipeline.training.scores import label_scores


@dataclass(frozen=True)
class Marked:
    """One model's answers beside the true labels. `classes` are its own, and then any others that the rows have."""

    classes: list[str]
    answers: Predictions
    copies: np.ndarray | None  # see `copies_among`

    @staticmethod
    def of(classifier: Classifier, rows: Sequence[Record], copies: np.ndarray | None) -> "Marked":
        classes = list(dict.fromkeys([*classifier.labels, *(row.label for row in rows)]))
        number = {label: n for n, label in enumerate(classes)}
        batches = [
            classifier.probabilities([row.text for row in batch], [row.tree for row in batch])
            for batch in in_batches(rows, lambda row: len(row.text))
        ]
        probabilities = np.pad(np.vstack(batches), [(0, 0), (0, len(classes) - len(classifier.labels))])
        labels = np.array([number[row.label] for row in rows])
        return Marked(classes, Predictions(np.arange(len(rows)), labels, probabilities), copies)

    @cached_property
    def scores(self) -> dict[str, Score]:
        return label_scores(self.answers)

    def as_json(self) -> Json:
        return {
            "metrics": {name: Estimate.of([s.by_group(self.copies)]).as_fraction() for name, s in self.scores.items()},
            "calibration_error": calibration_error(self.answers.probabilities, self.answers.labels),
            "classes": list(per_class([self.answers], self.classes)),
        }


def copies_among(texts: Sequence[str]) -> np.ndarray | None:
    """Give texts that have the same tokens the same number. Return None if all differ."""
    numbers: dict[str, int] = {}
    found = [numbers.setdefault(" ".join(TOKENISERS[ANY_SCRIPT](text)), len(numbers)) for text in texts]
    return np.array(found) if len(numbers) < len(texts) else None


def judge(names: Sequence[str], first: Score, second: Score, metric: str, copies: np.ndarray | None) -> Judgement:
    """Return the first model's score minus the second's on the same rows, and the winner if there is one."""
    gap = first.value - second.value
    # Each row keeps its share of the gap, or a text with many copies would seem typical of the gap that it made.
    shares = Score(gap, first.influence - second.influence + gap).by_group(copies)
    return Matchup(names[0], names[1], metric, Estimate.of([shares]), seeds_known=True).judge()
