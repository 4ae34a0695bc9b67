"""What `fit` tries for several labels, and which rows it lists."""

from dataclasses import replace

import numpy as np

from ...analysis.assessment import Mistake
from ...fitting.assessing import Review, mean_by_row
from ...fitting.class_review import ClassReviewer
from ...fitting.plans.shortlist import CNN_ON_VECTORS, CNN_RANDOM
from ...fitting.plans.whole_texts import WholeTextShortlist
from ...forms.predictions import Predictions
from ...storage import Json

_CONFIDENCE_OF_A_SUSPECT = 0.9


class MultiLabelReviewer(ClassReviewer):
    """A mistake's confidence is the probability of the likeliest label that the row lacks."""

    def review(self) -> Review:
        held, rule = mean_by_row(self.held_out), self.winner.blend.rule
        doubtful = self._wrong(self._calibrated(self.form.answers(held.rows, held.labels, held.probabilities, rule)))
        likely = sum((row.confidence or 0) >= _CONFIDENCE_OF_A_SUSPECT for row in doubtful)
        tested = self.expected.own_answers or self._calibrated(self.counted(self.winner.predictions[0]))
        return Review(self._wrong(tested), doubtful, likely, self.coverage(len(held.rows)))

    def _calibrated(self, found: Predictions) -> Predictions:
        return replace(found, probabilities=self.form.calibrated(found.probabilities, self.winner.blend.rule))

    def _wrong(self, found: Predictions) -> list[Mistake]:
        wrong = found.take(~found.right)
        sureness = (wrong.probabilities * ~wrong.labels).max(axis=1)
        wrong = wrong.take(order := np.argsort(-sureness, kind="stable"))
        labels, answers = (list(map(", ".join, self.form.named(sets))) for sets in (wrong.labels, wrong.predicted))
        return self.mistakes(wrong.rows, labels, answers, sureness[order])


class MultiLabelShortlist(WholeTextShortlist, task="multi-label"):
    reviewer = MultiLabelReviewer
    takes_dev_in_turn = False  # which needs a seed for each part, and these models are slow

    def without_an_encoder(self) -> list[str]:
        cnn = CNN_ON_VECTORS if self.vectors else CNN_RANDOM
        # A CNN that is behind on its own still adds to the ensemble, and on one split it costs few trials.
        self.may_drop = {cnn} if self.corpus.info.folds > 1 else set()
        return ["tfidf", cnn]

    def beside_ridge(self) -> list[str]:
        return [CNN_ON_VECTORS] if self.choices.overrides.vectors else []

    @staticmethod
    def record_fields(target: list[str]) -> Json:
        return {"listed": tuple(target)}
