"""Review answers that are made of classes: how each class fares and, where a row has one, how sure the model is."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from statistics import fmean
from typing import ClassVar

import numpy as np

from ..analysis.arms import TrainedArm
from ..analysis.assessment import ClassScore, Declining, Mistake, Threshold
from ..analysis.declining import is_answered, share_of
from ..analysis.intervals import Estimate
from ..corpora.corpus import DEV, TEST
from ..corpora.splits import fair_rows, one_of_each_set
from ..forms.predictions import Predictions
from ..metrics.calibration import calibration_error
from ..metrics.metric import METRICS
from ..metrics.scores import ratio
from ..storage import Json
from ..user_files.audit import few_for_a_class
from .assessing import Review, Reviewer, mean_by_row
from .declining import Decliner

_CONFIDENCES = (0.0, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99)
# A row is worth a look if the model is this sure of another label, and finds it so many times as likely as its own.
# By the odds alone, a weak model of many classes would blame a quarter of the labels for its own confusion.
_CONFIDENCE_OF_A_SUSPECT, _ODDS_OF_A_SUSPECT = 0.8, 10
_IF_NONE_IS_LEFT = 0.25  # texts, so that a class's only one counts as two doublings
_FEWEST_TO_LEARN_FROM = 5


class ClassReviewer(Reviewer):
    """For a task whose answers hold any number of classes."""

    baseline_model: ClassVar[str | None] = "majority"  # if the study has it, its score in the table is the baseline

    def baseline(self) -> float:
        arm = self._baseline_arm
        return Estimate.of(arm.by_seed(self.winner.metric)).mean if arm else self._chance()

    def facts(self) -> Json:
        tested, metric = self.expected.leading, METRICS[self.winner.metric]
        places, chance = np.arange(len(tested.rows)), self._chance()
        wholly_right = [ratio(places, self.form.rows_right(seed), len(places)) for seed in tested.seeds]
        chance_is_better = metric.merit(chance) > metric.merit(self.baseline()) and self.winner.metric != "accuracy"
        return {
            "accuracy": self.expected.scores.get("accuracy") or tested.interval(wholly_right, "accuracy"),
            "chance": chance if chance_is_better else None,
            "baseline_model": self.baseline_model if self._baseline_arm else None,
            "classes": sorted(self._class_scores(tested.seeds[0]), key=self._rank),
            "tiny_classes": self.tiny_classes,
        }

    @cached_property
    def tiny_classes(self) -> dict[str, int]:
        """Those with too few training cases to learn from, and far fewer than most cases' classes have."""
        rows = one_of_each_set(self.corpus, self.corpus.final_rows())
        targets, names = self.corpus.targets[rows], self.form.kinds
        true, _ = self.form.cases(Predictions(rows, targets, np.zeros((len(rows), 0)), targets))
        sizes = np.bincount(true.kinds, minlength=len(names))
        tiny = np.flatnonzero(sizes < few_for_a_class(sizes, _FEWEST_TO_LEARN_FROM))
        meant = (self.corpus.info.other, *self.corpus.info.only_named)
        return {names[kind]: int(sizes[kind]) for kind in tiny if names[kind] not in meant}

    def given_instead(self, found: Predictions, missed: np.ndarray) -> np.ndarray:
        """Return the classes that missed cases were taken for. Among several, a miss is no mix-up with another."""
        return np.zeros(0, np.int64)

    @cached_property
    def _baseline_arm(self) -> TrainedArm | None:
        if self.expected.leading.on in ("dev rows", "training rows", "latest rows"):  # which the table does not score
            return None
        trained = (arm for arm in self.expected.arms if isinstance(arm, TrainedArm))
        return next((arm for arm in trained if arm.row.model == self.baseline_model), None)

    def _rank(self, found: ClassScore) -> tuple[float, ...]:
        """Put the classes that cost most first. Macro-F1 counts each alike, and the other metrics count their cases."""
        hits = round(found.recall * found.rows)
        cost = 1 - found.f1 if self.winner.metric == "macro_f1" else found.rows - hits + (found.wrongly_given or 0)
        return found.label in self.tiny_classes, -cost, found.f1, -found.rows

    def _chance(self) -> float:
        return self.form.chance(self.expected.leading.seeds[0].labels, self.winner.metric)

    def _class_scores(self, found: Predictions) -> Iterator[ClassScore]:
        (true, said), names = self.form.cases(found), self.form.kinds
        for kind in np.unique(true.kinds):
            right, given = true.right[true.kinds == kind], int(np.count_nonzero(said.kinds == kind))
            hits = int(right.sum())
            others = np.bincount(self.given_instead(found, (true.kinds == kind) & ~true.right), minlength=1)
            yield ClassScore(
                label=names[kind],
                rows=len(right),
                recall=hits / len(right),
                precision=hits / given if given else None,
                f1=2 * hits / (len(right) + given),
                wrongly_given=given - hits,
                taken_for=names[others.argmax()] if others.any() else None,
                taken_for_rows=int(others.max()),
            )


class OneClassReviewer(ClassReviewer):
    """For a task that gives each row one class, and a probability for each."""

    baseline_model = None  # its answer is known without a trial

    def baseline(self) -> float:
        first = self.expected.leading.seeds[0]
        guesses = self.form.given(first.rows, first.labels, np.full(len(first.rows), self.same_answer()))
        return self.form.score(guesses, self.winner.metric).value

    def same_answer(self) -> int:
        """Return the class that is best to give to every text. A dev file may be unlike the rest, and has no say."""
        rows = fair_rows(self.corpus, np.setdiff1d(self.corpus.final_rows(), self.corpus.rows(DEV)))
        rows = one_of_each_set(self.corpus, rows)
        return int(self.form.counts(self.corpus.targets[rows]).argmax())

    def declining(self, precision: float | None) -> Declining | None:
        return self._decliner.assessed(precision)

    def severity(self, found: Predictions) -> np.ndarray:
        """Return what wrong answers are listed by, the highest first."""
        return found.confidence

    def suspicion(self, found: Predictions) -> tuple[np.ndarray, int]:
        """Return what doubtful labels are listed by, the highest first, and how many are worth a look."""
        return -_of_own_label(found), count_suspects(found)

    def given_instead(self, found: Predictions, missed: np.ndarray) -> np.ndarray:
        return found.predicted[missed]

    def log_of_more_rows(self, tested_with: int) -> float:
        saved = (sizes := self.class_sizes())[sizes > 0]
        # A class of a few texts loses more than its share when one is held out.
        tested = np.minimum(saved * tested_with / len(self.corpus.final_rows()), saved - 1).clip(min=_IF_NONE_IS_LEFT)
        return float(np.average(np.log(saved / tested), weights=None if self.winner.metric == "macro_f1" else saved))

    def review(self) -> Review:
        on_test_file = self.expected.own_answers
        answers = [on_test_file] if on_test_file else list(map(self._calibrated, self.winner.predictions))
        held = mean_by_row(self._calibrated(self.held_out))
        if (notes := self.coverage(len(held.rows))) and self.refits:
            held, notes = self._calibrated_on_themselves(self.refits.every_row()), []
        counted = list(map(self.counted, answers))
        tested, everything = counted[0] if self.tests_own_rows else answers[0], Predictions.joined(counted)
        is_of_dev = self._dev_is_the_better_guide(everything)
        guide = self._decliner.held_out if is_of_dev else everything
        return Review(
            self._wrong(tested, order_by=-self.severity(tested)),
            *self._doubtful(held),
            notes,
            fmean(calibration_error(seed.probabilities, seed.labels, given=seed.predicted) for seed in counted),
            [_threshold(guide, self.corpus.info.other_number, confidence) for confidence in _CONFIDENCES],
            self.growth(),
            is_of_dev,
        )

    def class_sizes(self) -> np.ndarray:
        return self.form.counts(self.corpus.targets[one_of_each_set(self.corpus, self.corpus.final_rows())])

    @cached_property
    def _decliner(self) -> Decliner:
        return Decliner(self.expected)

    def _dev_is_the_better_guide(self, tested: Predictions) -> bool:
        """Say whether the user's dev rows have out-of-scope texts, as real traffic does, and no test file has."""
        other = self.corpus.info.other_number
        if other is None or not self._decliner.has_dev_rows or (TEST in self.own.files and other in tested.labels):
            return False
        return other in self._decliner.held_out.labels

    def _doubtful(self, held: Predictions) -> tuple[list[Mistake], int]:
        """Return the wrongly answered rows, the most doubtful first, and how many are worth a look.

        A model finds any row of a tiny class or out of scope unlikely, however right its label. So those come last.
        """
        unlearnt = {*self.tiny_classes, self.corpus.info.other}
        is_learnt = np.array([name not in unlearnt for name in self.form.classes])[held.labels]
        learnt, others = held.take(is_learnt), held.take(~is_learnt)
        suspicion, suspects = self.suspicion(learnt)
        return self._wrong(learnt, -suspicion) + self._wrong(others, -self.suspicion(others)[0]), suspects

    def _wrong(self, found: Predictions, order_by: np.ndarray) -> list[Mistake]:
        order = np.argsort(order_by, kind="stable")
        wrong = found.take(order[~found.right[order]])
        labels = [self.own.rows[row].label for row in wrong.rows]
        return self.mistakes(wrong.rows, labels, self.form.named(wrong.predicted), wrong.confidence)

    def _calibrated(self, found: Predictions) -> Predictions:
        blend, outputs = self.winner.blend, found.probabilities
        if isinstance(self.winner, TrainedArm):  # an ensemble's outputs are weighted already
            outputs = blend.form.pool([outputs], blend.weights)
        return replace(found, probabilities=blend.form.calibrated(outputs, blend.rule_of_dev), decided=found.predicted)

    def _calibrated_on_themselves(self, found: Predictions) -> Predictions:
        outputs = self.form.pool([found.probabilities], self.form.fit_weights([found.probabilities], found.labels))
        rule = self.form.fit_rule(outputs, found.labels, self.winner.metric)
        return replace(found, probabilities=self.form.calibrated(outputs, rule))


def count_suspects(found: Predictions) -> int:
    """Return how many rows are worth a look."""
    needed = np.maximum(_CONFIDENCE_OF_A_SUSPECT, _ODDS_OF_A_SUSPECT * _of_own_label(found))
    return int(np.count_nonzero(found.probabilities.max(axis=1) >= needed))


def _of_own_label(found: Predictions) -> np.ndarray:
    return found.probabilities[np.arange(len(found.rows)), found.labels]


def _threshold(found: Predictions, other: int | None, confidence: float) -> Threshold:
    answered = is_answered(found, other, confidence)
    return Threshold(
        confidence=confidence,
        answered=float(answered.mean()),
        right=share_of(found.right[answered]),
        out_of_scope_declined=share_of(~answered[found.labels == other]),
    )
