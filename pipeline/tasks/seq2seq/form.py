"""A text for a text, such as its translation. A target and an output are each a string."""

from collections import Counter

import numpy as np
import pyarrow as pa

from ...forms.base import Form, Scoring
from ...forms.predictions import Predictions
from ...metrics.scores import Score, accuracy
from ...metrics.translation import bleu, chrf, signatures


class SequenceToSequence(Form, task="seq2seq"):
    column_type = pa.string()

    @property
    def _scoring(self) -> Scoring:
        return self.scoring or Scoring()

    @property
    def metrics(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((self._scoring.metric, "bleu", "chrf", "exact_match")))

    @property
    def signatures(self) -> dict[str, str]:
        return signatures(self._scoring.words)

    def targets(self, column: pa.ChunkedArray) -> np.ndarray:
        return np.array(column.to_pylist(), object)

    def scores(self, found: Predictions) -> dict[str, Score]:
        return {metric: self.score(found, metric) for metric in self.metrics}

    def score(self, found: Predictions, metric: str) -> Score:
        outputs, references = found.predicted.tolist(), found.labels.tolist()
        if metric == "bleu":
            return bleu(outputs, references, self._scoring.words)
        if metric == "chrf":
            return chrf(outputs, references)
        return accuracy(found.labels, found.predicted)

    def chance(self, targets: np.ndarray, metric: str) -> float:
        """Return the score of always writing the commonest target."""
        guesses = np.full(len(targets), Counter(targets.tolist()).most_common(1)[0][0], object)
        return self.score(self.given(np.arange(len(targets)), targets, guesses), metric).value
