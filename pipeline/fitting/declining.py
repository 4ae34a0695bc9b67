"""Pick the threshold that gives the precision that was asked for, and find out what the saved model then declines."""

from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real

import numpy as np

from ..analysis.assessment import Declines, Declining
from ..analysis.declining import declines, is_answered
from ..corpora.corpus import DEV, POOL, TEST, TRAIN, Corpus
from ..corpora.splits import NO_ROWS, new_rows, one_of_each_set
from ..forms.one_class import OneClass
from ..forms.predictions import Predictions
from ..messages import SentlabError, option
from ..metrics.precision import Evidence
from ..portable.inputs import is_number
from ..portable.tasks import task_named
from .expecting import Expectation


def check_precision(precision: float | None, corpus: Corpus) -> None:
    if precision is None:
        return
    if not (is_number(precision, Real) and 0 < precision < 1):
        raise SentlabError(
            f"{option('precision')} is {precision!r}; give a share above 0 and below 1, such as 0.95, since no rows "
            "can show that every answer will be right"
        )
    if not isinstance(corpus.info.task_form, OneClass):
        task = task_named(corpus.info.form).title
        raise SentlabError(f"{option('precision')} is for one class a row, and the task is {task}; leave it out")


@dataclass(frozen=True)
class Decliner:
    """For a winner that gives each row one class."""

    expected: Expectation

    def assessed(self, precision: float | None) -> Declining | None:
        """Return what the saved model declines, or None if it was asked to decline nothing."""
        if precision is None and self._other is None:
            return None
        threshold, best = None, None
        if precision is not None and (evidence := self._evidence()):
            threshold = evidence.threshold_for(precision)
            best = evidence.best_below(precision) if threshold is None else None
        return Declining(
            other=self._corpus.info.other,
            precision=precision,
            min_confidence=threshold,
            checked_on="dev rows" if self.has_dev_rows else "held-out rows",
            checked=self._declines(self.held_out, threshold or 0),
            checked_by_unaware_models=self._only_dev_teaches_other(),
            reachable_precision=best[0] if best else None,
            reachable=self._declines(self.held_out, best[1]) if best else None,
            on_test_file=self._declines(tested, threshold or 0) if (tested := self._on_test_file()) else None,
        )

    @property
    def has_dev_rows(self) -> bool:
        return len(self._corpus.rows(DEV)) > 0

    @cached_property
    def held_out(self) -> Predictions:
        """Answers to the user's dev rows or else to held-out training rows, calibrated as the saved model's are.

        Each text is answered once, by one trial. A mean of several trials would be better than any saved model.
        """
        corpus, blend, rule = self._corpus, self.expected.winner.blend, self.expected.model.rule
        members = [
            (member.like_saved[0].predictions(DEV) if self.has_dev_rows else member.every_row())
            for member in blend.members
        ]
        outputs = blend.form.pool([member.probabilities for member in members], blend.weights)
        found = blend.form.answers(members[0].rows, members[0].labels, outputs, rule)
        found = replace(found, probabilities=blend.form.calibrated(outputs, rule)).in_order()
        rows = new_rows(corpus, found.rows, corpus.rows(TRAIN, POOL) if self.has_dev_rows else NO_ROWS)
        return found.at(one_of_each_set(corpus, found.rows) if rows is None else rows)

    @property
    def _corpus(self) -> Corpus:
        return self.expected.own.corpus

    @property
    def _other(self) -> int | None:
        return self._corpus.info.other_number

    def _evidence(self) -> Evidence | None:
        found = self.held_out.take(np.flatnonzero(is_answered(self.held_out, self._other, 0)))
        return Evidence.of(found.confidence, found.right, self._corpus.groups[found.rows]) if len(found.rows) else None

    def _only_dev_teaches_other(self) -> bool:
        corpus, other = self._corpus, self._other
        in_dev, in_training = (other in corpus.targets[rows] for rows in (corpus.rows(DEV), corpus.rows(TRAIN, POOL)))
        return in_dev and not in_training and not corpus.info.leave_one_out

    def _on_test_file(self) -> Predictions | None:
        tested = self.expected.leading
        return tested.seeds[0] if TEST in self.expected.own.files and tested.on == "test file" else None

    def _declines(self, found: Predictions, threshold: float) -> Declines:
        return declines(found, self._other, threshold, self._corpus.groups[found.rows])
