"""Go through a model's answers for what `fit` reports of them. Each form of task has its own way."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean

import numpy as np

from ..analysis.arms import OwnArm, TrainedArm
from ..analysis.assessment import SUSPECTS, Growth, Mistake, Threshold
from ..forms.base import Form
from ..forms.predictions import Predictions
from ..metrics.calibration import calibration_error
from ..models.registry import entry_for
from ..studies.preparing.datasets import Datasets
from ..tasks.multi_label.form import SeveralLabels
from ..tasks.tags.form import Span, Tags
from ..user_files.reading import OwnCorpus
from .refitting import Refits
from .suspects import as_mistakes, count_suspects, errors, mean_by_row, suspects

_CONFIDENCES = (0.0, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99)
_CONFIDENCE_OF_A_SUSPECT, _TAGGERS_TO_AGREE = 0.9, 3


@dataclass(frozen=True)
class Review:
    errors: list[Mistake]
    doubtful: list[Mistake]  # rows whose labels may be wrong, the likeliest first
    likely: int  # of those, how many are worth a look
    notes: list[str]
    calibration_error: float | None = None
    thresholds: list[Threshold] = field(default_factory=list)
    growth: Growth | None = None


@dataclass(frozen=True)
class Reviewer:
    arms: list[OwnArm]
    winner: OwnArm
    own: OwnCorpus
    datasets: Datasets

    def review(self, on_test_file: Predictions | None) -> Review:
        """Review the saved model's answers to a test file or, if there is none, the winner's held-out ones."""
        if isinstance(form := self.winner.form, Tags):
            return self._of_tags(form, on_test_file or self._counted(self.winner.predictions[0]))
        if isinstance(form, SeveralLabels):
            return self._of_several_labels(form, on_test_file)
        return self._of_one_label(
            [on_test_file] if on_test_file else list(map(self._calibrated, self.winner.predictions))
        )

    def _held_out(self, arm: OwnArm) -> list[Predictions]:
        """Return an arm's answers to rows that the saved model trained on."""
        return [*arm.held_out.dev, *(arm.held_out.test if self._tests_own_rows else [])]

    @property
    def _tests_own_rows(self) -> bool:
        return self.own.corpus.info.folds > 1 or self.own.corpus.info.test_is_drawn

    def _counted(self, tested: Predictions) -> Predictions:
        """Keep the rows that the score counts, so that other figures agree with it."""
        places = self.winner.results.counted_places(self.winner.corpus)
        return tested if places is None else tested.take(places)

    def _coverage(self, covered: int) -> list[str]:
        if covered == (rows := len(self.own.corpus.final_rows())):
            return []
        return [f"{SUSPECTS} covers only the {covered:,} of {rows:,} rows that were held out of training."]

    def _of_one_label(self, answers: list[Predictions]) -> Review:
        quick = self._quick_arm()
        refits = Refits(quick, self.datasets) if quick else None
        held = mean_by_row(self._calibrated(Predictions.joined(self._held_out(self.winner))))
        if (notes := self._coverage(len(held.rows))) and refits:
            held, notes = refits.every_row(), []
            held = _calibrated_on_themselves(held, self.winner.form, self.winner.metric)
        counted = list(map(self._counted, answers))
        everything = Predictions.joined(counted)
        return Review(
            errors(counted[0] if self._tests_own_rows else answers[0], self.own),
            suspects(held, self.own),
            count_suspects(held),
            notes,
            fmean(calibration_error(seed.probabilities, seed.labels, given=seed.predicted) for seed in counted),
            [_threshold(everything, confidence) for confidence in _CONFIDENCES],
            refits.growth(self.winner.metric) if refits else None,
        )

    def _calibrated(self, found: Predictions) -> Predictions:
        blend, outputs = self.winner.blend, found.probabilities
        if isinstance(self.winner, TrainedArm):  # an ensemble's outputs are weighted already
            outputs = blend.form.pool([outputs], blend.weights)
        return replace(found, probabilities=blend.form.calibrated(outputs, blend.rule_of_dev), decided=found.predicted)

    def _quick_arm(self) -> TrainedArm | None:
        """Return the winner or, if it trains in epochs or is an ensemble, the best arm that trains in one pass."""

        def is_quick(arm: TrainedArm) -> bool:
            kind = entry_for(arm.row.model).model
            settings = kind.Settings(**arm.choice.commonest_settings)
            return not hasattr(settings, "epochs") and not settings.longest and kind.traits_with(settings).reads_input

        quick = [arm for arm in self.arms if isinstance(arm, TrainedArm) and is_quick(arm)]
        return max(quick, key=lambda arm: (arm is self.winner, arm.dev_score), default=None)

    def _of_several_labels(self, form: SeveralLabels, on_test_file: Predictions | None) -> Review:
        rule, first = self.winner.blend.rule, self._counted(self.winner.predictions[0])

        def listed(found: Predictions) -> list[Mistake]:
            wrong = found.take(~found.right)
            sureness = (wrong.probabilities * ~wrong.labels).max(axis=1)
            wrong = wrong.take(order := np.argsort(-sureness, kind="stable"))
            labels, answers = (list(map(", ".join, form.named(sets))) for sets in (wrong.labels, wrong.predicted))
            return as_mistakes(self.own, wrong.rows, labels, answers, sureness[order])

        def calibrated(found: Predictions) -> Predictions:
            return replace(found, probabilities=form.calibrated(found.probabilities, rule))

        held = mean_by_row(Predictions.joined(self._held_out(self.winner)))
        doubtful = listed(calibrated(form.answers(held.rows, held.labels, held.probabilities, rule)))
        likely = sum(row.confidence >= _CONFIDENCE_OF_A_SUSPECT for row in doubtful)
        return Review(listed(on_test_file or calibrated(first)), doubtful, likely, self._coverage(len(held.rows)))

    def _of_tags(self, form: Tags, tested: Predictions) -> Review:
        taggers = [
            arm for arm in self.arms if arm is self.winner or (isinstance(arm, TrainedArm) and _reads_context(arm))
        ]
        trials = [trial for arm in taggers for trial in (*arm.held_out.dev, *arm.held_out.test)]
        votes, voters = (
            Counter(key for trial in trials for key in _keys(trial)),
            Counter(row for trial in trials for row in trial.rows.tolist()),
        )

        def listed(found: Predictions, fewest_voters: int = 1) -> list[Mistake]:
            wrong = found.take(~form.rows_right(found))
            agreement = np.array([votes[key] / max(fewest_voters, voters[key[0]]) for key in _keys(wrong)])
            wrong = wrong.take(order := np.argsort(-agreement, kind="stable"))
            differing = list(
                zip(
                    self.own.corpus.sentences["tokens"].take(wrong.rows).to_pylist(), form.differing(wrong), strict=True
                )
            )
            labels, answers = ([_in_words(spans[side], words) for words, spans in differing] for side in (0, 1))
            return as_mistakes(self.own, wrong.rows, labels, answers, agreement[order])

        held = Predictions.joined(self._held_out(self.winner))
        held = held.take(np.unique(held.rows, return_index=True)[1])
        doubtful = listed(held, _TAGGERS_TO_AGREE)
        # Models of one kind share their blind spots, so their agreeing says little about a label.
        likely = sum(row.confidence == 1 for row in doubtful) if len(taggers) > 1 else 0
        return Review(listed(tested), doubtful, likely, self._coverage(len(held.rows)))


def _calibrated_on_themselves(found: Predictions, form: Form, metric: str) -> Predictions:
    outputs = form.pool([found.probabilities], form.fit_weights([found.probabilities], found.labels))
    return replace(found, probabilities=form.calibrated(outputs, form.fit_rule(outputs, found.labels, metric)))


def _reads_context(arm: TrainedArm) -> bool:
    kind = entry_for(arm.row.model).model
    return kind.traits_with(kind.Settings(**arm.choice.commonest_settings)).order_sensitive


def _keys(found: Predictions) -> Iterable[tuple[int, bytes]]:
    return zip(found.rows.tolist(), (tags.tobytes() for tags in found.predicted), strict=True)


def _in_words(spans: Sequence[Span], words: list[str]) -> str:
    return "; ".join(f"{kind}: {' '.join(words[start:end])}" for start, end, kind in spans)


def _threshold(found: Predictions, confidence: float) -> Threshold:
    answered = found.confidence >= confidence
    right = float(found.right[answered].mean()) if answered.any() else None
    return Threshold(confidence=confidence, answered=float(answered.mean()), right=right)
