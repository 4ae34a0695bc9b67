"""What `fit` tries for a number, and how it reviews the winner's answers."""

import numpy as np

from ...analysis.assessment import Mistake
from ...corpora.splits import one_of_each_set
from ...fitting.assessing import Review, Reviewer, mean_by_row
from ...fitting.plans.whole_texts import WholeTextShortlist
from ...forms.predictions import Predictions
from ...storage import Json
from .answer import in_digits
from .diagnostics import points
from .form import best_constant
from .ranges import ranges, share_in_range

# A label is worth a look if it lies outside its range by this share of the range's width.
_ROOM_FOR_A_SUSPECT = 0.5


class NumberReviewer(Reviewer):
    ranked_by = "error"

    def baseline(self) -> float:
        tested, metric = self.expected.leading.seeds[0], self.winner.metric
        guess = best_constant(self.corpus.targets[one_of_each_set(self.corpus, self.corpus.final_rows())], metric)
        guesses = self.form.given(tested.rows, tested.labels, np.full(len(tested.rows), guess))
        return self.form.score(guesses, metric).value

    def facts(self) -> Json:
        tested, rule = self.expected.leading, self.expected.model.rule
        first = tested.seeds[0]
        low, high = ranges(first.predicted, rule)
        # On the rows that gave the ranges, those hold 90% whatever the model.
        are_new = tested.on in ("test file", "held-out rows", "latest rows")
        found = {
            "scores": {metric: score.mean for metric, score in self.expected.scores.items()},
            "width": float(np.mean(high - low)),
            "in_range": share_in_range(first.predicted, first.labels, rule) if are_new else None,
            "points": points(first),
        }
        return {"findings": found}

    def review(self) -> Review:
        held = mean_by_row(self.held_out)
        if (notes := self.coverage(len(held.rows))) and self.refits:
            held, notes = self.refits.every_row(), []
        held = self.form.answers(held.rows, held.labels, held.probabilities, {})
        tested = self.expected.own_answers or self.winner.predictions[0]
        return Review(
            self._outside(self.counted(tested) if self.tests_own_rows else tested, 0),
            suspects := self._outside(held, _ROOM_FOR_A_SUSPECT),
            len(suspects),
            notes,
            growth=self.growth(),
        )

    def _outside(self, found: Predictions, room: float) -> list[Mistake]:
        """Return the rows whose labels are outside their ranges by `room` times the width, the largest error first."""
        low, high = ranges(found.predicted, self.expected.model.rule)
        is_outside = np.abs(found.labels - found.labels.clip(low, high)) > room * (high - low)
        order = np.argsort(-np.abs(found.labels - found.predicted), kind="stable")
        far = found.take(order[is_outside[order]])
        labels, values = [in_digits(label, 15) for label in far.labels], [in_digits(v, 3) for v in far.predicted]
        return self.mistakes(far.rows, labels, values, np.abs(far.labels - far.predicted))


class NumberShortlist(WholeTextShortlist, task="number"):
    reviewer = NumberReviewer
    cost_of_no_encoder = "With few rows, word counts alone seldom follow a value closely."

    def without_an_encoder(self) -> list[str]:
        return ["tfidf"]

    @staticmethod
    def record_fields(target: float) -> Json:
        return {"value": target}
