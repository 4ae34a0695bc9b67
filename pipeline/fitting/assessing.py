"""Find out how good the saved model is, where it fails, and what would improve it."""

import csv
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from io import StringIO

import numpy as np

from ..analysis.arms import TrainedArm
from ..analysis.assessment import (
    ERRORS,
    SUSPECTS,
    Assessment,
    Declining,
    Growth,
    Mistake,
    Reading,
    Sample,
    Threshold,
    trials_hash,
)
from ..analysis.typed import Interval
from ..corpora.corpus import DEV, TEST, TRAIN
from ..forms.predictions import Predictions
from ..metrics.metric import METRICS
from ..models.few_shot.lesson import are_beyond_testing
from ..storage import Json, write_text
from ..user_files.files import title_of
from ..user_files.reading import OwnCorpus
from ..user_files.spreadsheet import as_plain_cell
from .expecting import Expectation, Tested
from .refitting import Refits
from .retraining import is_quick
from .sources import block_shares, column_gains, count_lone_rows, notes_on_few_labels

_SHOWN = 10


@dataclass(frozen=True)
class Review:
    errors: list[Mistake]
    doubtful: list[Mistake]  # rows whose labels may be wrong, the likeliest first
    likely: int  # of those, how many are worth a look
    notes: list[str]
    calibration_error: float | None = None
    thresholds: list[Threshold] = field(default_factory=list)
    growth: Growth | None = None
    thresholds_are_of_dev: bool = False


class Reviewer(ABC):
    """Goes through the winner's answers, for what `fit` reports of them. A task's `Planner` names its own."""

    ranked_by = "confidence"  # what errors.csv and suspect-labels.csv call a mistake's `confidence`

    def __init__(self, expected: Expectation, is_brief: bool = False) -> None:
        self.is_brief = is_brief  # then nothing is trained again merely for advice
        self.expected, self.winner, self.form = expected, expected.winner, expected.winner.form
        self.own, self.corpus = expected.own, expected.own.corpus

    @abstractmethod
    def review(self) -> Review: ...

    @abstractmethod
    def baseline(self) -> float | None:
        """Return the score that can be had without learning, on the rows of `expected.leading`."""

    def facts(self) -> Json:
        """Return the fields of `Assessment` that only some tasks have. What only this one has goes in `findings`."""
        return {}

    def declining(self, precision: float | None) -> Declining | None:
        """Return what the saved model declines, with the threshold for this precision if its task can have one."""
        return None

    def log_of_more_rows(self, tested_with: int) -> float:
        """Return the logarithm of how many times as much the saved model learns from as a model of so many rows."""
        return float(np.log(len(self.corpus.final_rows()) / tested_with))

    @property
    def tests_own_rows(self) -> bool:
        return self.corpus.info.is_cross_validated or self.corpus.info.test_is_drawn

    @cached_property
    def held_out(self) -> Predictions:
        """The winner's answers to rows that the saved model trained on. A row may come several times."""
        held = self.winner.held_out
        if self.corpus.info.leave_one_out:
            found = Predictions.joined([held.like_saved[0].predictions(split) for split in (DEV, TEST, TRAIN)])
            return found.take(np.unique(found.rows, return_index=True)[1]).at(self.corpus.final_rows())
        return Predictions.joined([*held.dev, *(held.test if self.tests_own_rows else [])])

    def counted(self, tested: Predictions) -> Predictions:
        """Keep the rows that the score counts, so that other figures agree with it."""
        places = self.winner.results.counted_places(self.winner.corpus)
        return tested if places is None else tested.take(places)

    def coverage(self, covered: int) -> list[str]:
        if covered == (rows := len(self.corpus.final_rows())):
            return []
        return [f"{SUSPECTS} covers only the {covered:,} of {rows:,} rows that were held out of training."]

    @cached_property
    def refits(self) -> Refits | None:
        """Of the winner or, if it trains in epochs or is an ensemble, of the best arm that trains in one pass."""
        quick, merit = filter(is_quick, self.expected.arms), METRICS[self.winner.metric].merit
        best = max(quick, key=lambda arm: (arm is self.winner, merit(arm.dev_score)), default=None)
        return Refits(best, self.expected.datasets) if isinstance(best, TrainedArm) else None

    def growth(self) -> Growth | None:
        return self.refits.growth(self.winner.metric) if self.refits and not self.is_brief else None

    def mistakes(
        self, rows: np.ndarray, labels: Sequence[str], answers: Sequence[str], confidences: np.ndarray | None
    ) -> list[Mistake]:
        own = self.own
        files = [file.path for file in own.every_file for _ in file.rows]
        figures = [None] * len(rows) if confidences is None else list(map(_rounded, confidences.tolist()))
        return [
            Mistake(
                file=title_of(files[row]),
                line=own.rows[row].number,
                text=own.rows[row].text,
                label=label,
                prediction=answer,
                confidence=confidence,
                **({"pair": own.rows[row].pair} if own.corpus.info.paired else {}),
            )
            for row, label, answer, confidence in zip(rows, labels, answers, figures, strict=True)
        ]

    def write(self, name: str, mistakes: Sequence[Mistake]) -> None:
        fields = ["line", "text", *["pair"] * self.corpus.info.paired, "label", "prediction", "confidence", "file"]
        writer = csv.writer(content := StringIO())
        writer.writerow([self.ranked_by if field == "confidence" else field for field in fields])
        writer.writerows([as_plain_cell(getattr(mistake, field)) for field in fields] for mistake in mistakes)
        write_text(self.winner.results.folder / name, content.getvalue())


def _rounded(figure: float) -> float:
    return round(figure, 4) if figure > 0.01 else float(f"{figure:.3g}")


def mean_by_row(found: Predictions) -> Predictions:
    """Average the predictions of each row that was held out more than once."""
    rows, first, place, counts = np.unique(found.rows, return_index=True, return_inverse=True, return_counts=True)
    totals = np.zeros((len(rows), found.probabilities.shape[1]))
    np.add.at(totals, place, found.probabilities)
    return Predictions(rows, found.labels[first], totals / counts[:, None])


def assess(reviewer: Reviewer, notes: list[str], precision: float | None) -> Assessment:
    """Write winner.json, errors.csv and suspect-labels.csv into the study's folder."""
    expected, review = reviewer.expected, reviewer.review()
    winner, own, tested = expected.winner, expected.own, expected.leading
    review = replace(review, doubtful=_with_answers_of(review.errors, review.doubtful))
    if tested.on in ("dev rows", "training rows", "latest rows"):
        # These figures are of the study's test rows, which are easier than those of the leading score.
        review = replace(review, thresholds=[], calibration_error=None)
    if tested.on == "training rows":  # the curve is of the dev rows, which are as easy
        review = replace(review, growth=None)
    score = expected.scores[winner.metric]
    if review.growth and tested.on != "test file":
        score = _with_room_to_grow(score, review.growth, reviewer)
    facts: Json = {"accuracy": None, "classes": []} | reviewer.facts()
    lone_rows, rows = count_lone_rows(winner), len(own.corpus.final_rows())
    if lone_rows := lone_rows * (tested.on == "cross-validation"):
        score = score.model_copy(update={"high": min(1.0, score.high + lone_rows / rows)})
    if not (has_score := not are_beyond_testing(lone_rows, rows)):
        review, facts = Review([], [], 0, []), facts | {"classes": [], "tiny_classes": {}}
    assessment = Assessment(
        trials=trials_hash(winner.results),
        corpus=winner.corpus,
        task=own.corpus.info.form,
        arm=winner.name,
        members={} if isinstance(winner, TrainedArm) else winner.shares,
        blocks=block_shares(winner),
        column_gains=[] if reviewer.is_brief else list(column_gains(winner, expected.datasets)),
        is_its_trial=bool(own.corpus.info.leave_one_out),
        trained_rows=expected.model.about["provenance"]["training"]["rows"],
        tested_on=tested.on,
        tested_rows=len(tested.rows),
        sample=_sample(own, tested),
        lone_rows=lone_rows,
        has_score=has_score,
        metric=winner.metric,
        score=score,
        repeats=expected.repeats,
        with_repeats=expected.with_repeats,
        on_every_test_row=expected.on_every_test_row,
        latest=expected.latest,
        other_grouping=expected.other_grouping,
        reading=_reading(own),
        baseline=reviewer.baseline(),
        calibration_error=review.calibration_error,
        thresholds=review.thresholds,
        thresholds_are_of_dev=review.thresholds_are_of_dev,
        declining=reviewer.declining(precision),
        errors=len(review.errors),
        first_errors=review.errors[:_SHOWN],
        suspects=review.likely,
        first_suspects=review.doubtful[: min(review.likely, _SHOWN)],
        growth=review.growth,
        notes=[*notes_on_few_labels(winner, expected.arms, own.corpus), *notes, *review.notes],
        **facts | ({"accuracy": score} if winner.metric == "accuracy" else {}),
    )
    reviewer.write(ERRORS, review.errors)
    reviewer.write(SUSPECTS, review.doubtful)
    assessment.save(winner.results)
    return assessment


def _with_answers_of(errors: list[Mistake], doubtful: list[Mistake]) -> list[Mistake]:
    """Give a row that is in both lists one answer, the one that was scored. Labels are doubted by several trials'."""
    scored = {(row.file, row.line, row.text): row for row in errors}
    return [scored.get((row.file, row.line, row.text), row) for row in doubtful]


def _with_room_to_grow(score: Interval, growth: Growth, reviewer: Reviewer) -> Interval:
    """Widen the interval by what the saved model may gain from having more rows than the tested models had."""
    (first, _, last), metric = growth.points[-3:], METRICS[reviewer.winner.metric]
    gain = (last.score - first.score) * reviewer.log_of_more_rows(last.rows) / np.log(last.rows / first.rows)
    if metric.merit(gain) <= 0:
        return score
    end = "high" if metric.higher_is_better else "low"
    return score.model_copy(update={end: float(np.clip(getattr(score, end) + gain, *metric.bounds))})


def _sample(own: OwnCorpus, tested: Tested) -> Sample | None:
    if not own.corpus.picked.any() or tested.on == "test file":
        return None
    return "biased" if own.corpus.picked[tested.rows].any() else "random"


def _reading(own: OwnCorpus) -> Reading:
    left_out = Counter[str]()
    for file in own.every_file:
        left_out.update({reason: len(places) for reason, places in file.source.account.left_out.items()})
    return Reading(
        roles=own.roles,
        columns_left_out=own.columns_left_out,
        rows=len(own.rows),
        unlabelled_rows=len(own.corpus.unlabelled_texts),
        picked_rows=int(own.corpus.picked.sum()),
        rows_left_out=left_out,
        merged_labels=own.merged,
        templates=own.together.templates,
    )
