"""Train a quick arm on parts of the rows, to see what more labels would bring and to hold every row out once."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..analysis.arms import TrainedArm
from ..analysis.assessment import Growth, GrowthPoint
from ..corpora.corpus import Corpus
from ..corpora.splits import NO_ROWS, Split, counted_rows, hold_out, one_of_each_set, split_rows, unrelated
from ..forms.predictions import Predictions
from ..metrics.metric import METRICS
from ..models.ridge.leaving_out import LeavingOut
from ..randomness import stream
from ..studies.plan import Job
from ..studies.preparing.datasets import Datasets
from .retraining import can_learn_from, fitting, job_of

_SHARES = (1 / 8, 1 / 4, 1 / 2)
# Of many rows, a half would take nearly as long as the whole.
_MANY_ROWS, _SHARES_OF_MANY = 3000, (1 / 16, 1 / 4)
_FEWEST_ROWS, _ROWS_TO_SCORE, _MOST_TRIALS, _FOLDS = 16, 1000, 5, 5
# What the next doubling of the rows gains, as a share of what the last ones did. See docs/guide/fit.md.
_SHRINKS_BY, _LEAST, _MOST = 0.7, 0.2, 1.0


@dataclass(frozen=True)
class Refits:
    """An arm that trains in one pass, and so needs no dev rows to stop by."""

    arm: TrainedArm
    datasets: Datasets

    def growth(self, metric: str) -> Growth | None:
        """Return the score against the number of rows, or None if they are too few. No test file is read."""
        leaves_one_out = self._corpus.info.leave_one_out
        shares = _SHARES_OF_MANY if leaves_one_out and len(self._corpus.final_rows()) > _MANY_ROWS else _SHARES
        answers: dict[float, list[Predictions]] = {share: [] for share in (*shares, 1)}
        sizes: dict[float, list[int]] = {share: [] for share in answers}
        held = self.arm.held_out
        for trial, outcome in enumerate(self.arm.choice.outcomes[:_MOST_TRIALS]):
            spec = outcome.record["spec"]
            train = split_rows(self._corpus, spec["seed"], spec["fold"]).train
            whole = held.test[trial] if held.folds > 1 else held.dev[trial]
            if not self._corpus.info.is_cross_validated:
                whole = whole.at(one_of_each_set(self._corpus, whole.rows))
            dev = held.dev[trial].rows
            if leaves_one_out:
                dev = np.sort(stream(0, "rows for the curve").permutation(dev)[: 2 * _ROWS_TO_SCORE])
                whole = whole.at(dev)
            answers[1].append(self._counted(whole))
            sizes[1].append(self._rows_behind_an_answer(train))
            order = self._in_stratified_order(train, trial)
            for share in shares:
                part = np.sort(order[: round(share * len(order))])
                if len(part) >= _FEWEST_ROWS and can_learn_from(self._corpus.targets[part], self.arm.form):
                    answers[share].append(self._counted(self._as_a_trial_would(part, dev, whole.rows, metric)))
                    sizes[share].append(len(part))
            if sum(len(part.rows) for part in answers[1]) >= _ROWS_TO_SCORE:
                break
        pooled = {share: Predictions.joined(parts) for share, parts in answers.items() if len(parts) == len(answers[1])}
        if len(pooled) < 3 or not all(len(of.rows) for of in pooled.values()):
            return None
        points = [
            GrowthPoint(rows=round(np.mean(sizes[share])), score=self.arm.form.score(of, metric).value)
            for share, of in pooled.items()
        ]
        scores = [point.score for point in points]
        if shares == _SHARES_OF_MANY:  # the half lies between the last two, where gains that shrink would put it
            scores = [scores[1], scores[1] + (scores[2] - scores[1]) / (1 + _SHRINKS_BY), scores[2]]
        low, high = gain_from_doubling(scores, metric)
        return Growth(arm=self.arm.name, points=points, low=low, high=high)

    def every_row(self) -> Predictions:
        """Return an answer to each row but a test file's, from a model that did not train on it."""
        rows, parts = self._corpus.final_rows(), []
        for fold in range(_FOLDS):
            train, held = hold_out(self._corpus, rows, _FOLDS, fold, stream(0, "suspects"))
            if len(held) and can_learn_from(self._corpus.targets[train], self.arm.form):
                parts.append(self._answers(train, held))
        return Predictions.joined(parts)

    @cached_property
    def _job(self) -> Job:
        return job_of(self.arm, self.datasets)

    @cached_property
    def _corpus(self) -> Corpus:
        return self.datasets.of(self._job).corpus

    def _counted(self, answers: Predictions) -> Predictions:
        """Keep the rows that the score counts: each text once, and none that `suggest` picked."""
        if not self._corpus.info.is_cross_validated:
            return answers
        return answers.take(np.flatnonzero(np.isin(answers.rows, counted_rows(self._corpus))))

    def _rows_behind_an_answer(self, train: np.ndarray) -> int:
        if not self._corpus.info.leave_one_out:
            return len(train)
        rows = self.datasets.of(self._job).sentences("text").take(train)
        sets = [
            (len(left_out), own.sum()) for left_out, own in LeavingOut.of(len(rows), rows.groups, rows.copies).sets()
        ]
        sizes, answered = zip(*sets, strict=True)
        return len(train) - int(np.average(sizes, weights=answered))

    def _in_stratified_order(self, rows: np.ndarray, seed: int) -> np.ndarray:
        """Shuffle the groups so that each start of the list has about its share of every stratum."""
        _, first, group = np.unique(self._corpus.groups[rows], return_index=True, return_inverse=True)
        random, places = stream(seed, "fewer rows"), np.empty(len(first))
        strata = self.arm.form.strata(self._corpus.targets[rows[first]])
        for stratum in np.unique(strata):
            count = np.count_nonzero(inside := strata == stratum)
            places[inside] = (random.permutation(count) + random.random()) / count
        return rows[np.argsort(places[group], kind="stable")]

    def _as_a_trial_would(self, train: np.ndarray, dev: np.ndarray, held: np.ndarray, metric: str) -> Predictions:
        """Answer the `held` rows, which may be the dev rows, by rules that are fitted on other dev rows."""
        if self._corpus.info.leave_one_out:  # a row outside `train` may have its group or a copy inside
            dev = held = np.union1d(np.intersect1d(held, train), unrelated(self._corpus, held, train))
        form, found = self.arm.form, self._answers(train, np.union1d(dev, held))
        on_dev, on_held = found.at(dev), found.at(held)
        if np.array_equal(dev, held):
            return form.held_out_answers(held, on_held.labels, on_held.probabilities, metric)
        rule = form.fit_rule(on_dev.probabilities, on_dev.labels, metric)
        return form.answers(held, on_held.labels, on_held.probabilities, rule)

    def _answers(self, train: np.ndarray, held: np.ndarray) -> Predictions:
        with fitting(self._job, self.datasets, Split(train, NO_ROWS, NO_ROWS)) as fit:
            fit.model.train_epoch(fit.weighted, 1)
            return Predictions(held, self._corpus.targets[held], fit.outputs(held))


def gain_from_doubling(scores: list[float], metric: str) -> tuple[float, float]:
    """Return a range for the gain from twice the rows, given the scores at sizes that each double the one before.

    A gain is positive even where lower scores are better.
    """
    kind = METRICS[metric]
    earlier, last = map(kind.merit, np.diff(scores[-3:]))
    usual = max(0.0, float(last + _SHRINKS_BY * earlier) / 2)
    high = min(_MOST * usual, abs(kind.best(kind.bounds) - scores[-1]) / 2)
    return min(_LEAST * usual, high), high
