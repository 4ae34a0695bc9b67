"""Work out what score to expect of the model that `fit` saves. See docs/guide/splits.md."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..analysis.arms import OwnArm, TrainedArm
from ..analysis.assessment import LatestRows, OtherGrouping, TestedOn
from ..analysis.choosing.procedure import chosen_without_its_rows
from ..analysis.intervals import Estimate
from ..analysis.typed import Interval
from ..corpora.corpus import DEV, POOL, TEST, TRAIN, Corpus
from ..corpora.splits import NO_ROWS, Split, fair_rows, hold_out, new_rows, new_test_rows, with_groups
from ..forms.predictions import Predictions
from ..metrics.metric import METRICS
from ..metrics.scores import Score
from ..randomness import stream
from ..saved_models.classifier import Classifier
from ..saved_models.scoring import predictions_of
from ..storage import Json
from ..studies.preparing.datasets import Datasets
from ..user_files.reading import OwnCorpus
from ..user_files.together.dates import UnclearDates
from .retraining import can_learn_from, fitting, is_quick, job_of

log = logging.getLogger(__name__)

_SHARE_WORTH_A_FIGURE = 0.02
_PARTS = 5  # one in so many of a set's copies is held out, and of the rows by date
_FEWEST_LATEST_ROWS, _ENOUGH_ROWS, _ROWS_BESIDE_COPIES = 10, 1000, 2000


class Tested(NamedTuple):
    """Each seed's answers to the same rows, and the unit that each row is sampled in."""

    on: TestedOn
    seeds: list[Predictions]
    units: np.ndarray

    @property
    def rows(self) -> np.ndarray:
        return self.seeds[0].rows

    def interval(self, by_seed: Sequence[Score], metric: str) -> Interval:
        return Interval(**Estimate.of([score.by_group(self.units) for score in by_seed]).as_score(metric))


@dataclass(frozen=True)
class Expectation:
    arms: list[OwnArm]
    winner: OwnArm
    model: Classifier
    own: OwnCorpus
    datasets: Datasets
    is_retrained: bool  # whether the model learnt from every row but a test file's

    @cached_property
    def leading(self) -> Tested:
        """The rows behind the one figure that every page and card gives."""
        return self._on_latest_rows if self._on_latest_rows and self._latest_is_lower else self._on_new_rows

    @cached_property
    def scores(self) -> dict[str, Interval]:
        by_seed = list(map(self.winner.form.scores, self.leading.seeds))
        return {metric: self.leading.interval([seed[metric] for seed in by_seed], metric) for metric in by_seed[0]}

    @cached_property
    def own_answers(self) -> Predictions | None:
        """The saved model's answers to every test row, unless it learnt from them."""
        if TEST not in self.own.files and self.is_retrained:
            return None
        rows = self._corpus.rows(TEST)
        records = [self.own.rows[row] for row in rows]
        records = [row._replace(text=row.text.strip(), pair=row.pair.strip()) for row in records]
        return replace(predictions_of(self.model, records, self._corpus.targets[rows], self.winner.form), rows=rows)

    @cached_property
    def repeats(self) -> float:
        """The share of rows that repeat an earlier one: of the user's test rows, or else of the whole file."""
        copies, has_test = self.own.together.copies, TEST in self.own.files
        rows, earlier = (self._corpus.rows(TEST), self._corpus.final_rows()) if has_test else (slice(None), NO_ROWS)
        return 1 - len(np.setdiff1d(copies[rows], copies[earlier])) / len(copies[rows])

    @property
    def with_repeats(self) -> Interval | None:
        if self.repeats < _SHARE_WORTH_A_FIGURE:
            return None
        return self.on_every_test_row if TEST in self.own.files else self._score(self._as_they_repeat())

    @cached_property
    def on_every_test_row(self) -> Interval | None:
        """The plain score on the user's test rows, if the leading figure leaves any out."""
        if TEST not in self.own.files or not self.own_answers:
            return None
        if np.array_equal(rows := self.own_answers.rows, self.leading.rows):
            return None
        # A copy of a training row is answered from memory, so only its own label can make it wrong.
        copies = self.own.together.copies
        units = np.where(np.isin(copies[rows], copies[self._corpus.final_rows()]), -1 - rows, self._corpus.groups[rows])
        return self._score(Tested("test file", [self.own_answers], units))

    @property
    def latest(self) -> LatestRows | None:
        if not (tested := self._on_latest_rows) or not (dates := self.own.dates):
            return None
        return LatestRows(
            column=dates.column.name,
            since=dates.column.cells[tested.rows[dates.times[tested.rows].argmin()]],
            rows=len(tested.rows),
            score=self._score(tested),
            whatever_the_date=self._score(self._on_new_rows),
        )

    @property
    def other_grouping(self) -> OtherGrouping | None:
        """The score with the opposite decision on a column that may or may not group the rows."""
        if not (doubted := self.own.together.in_doubt):
            return None
        other = self.own.together.the_other_way(doubted)
        log.info("scoring the other way too, since %r may or may not group the rows", doubted.column)
        if not (found := self._cross_validated(with_groups(self._corpus, other.groups, other.copies))):
            return None
        score = self._score(Tested("cross-validation", [found], other.groups[found.rows]))
        return OtherGrouping(column=doubted.column, groups_rows=not doubted.groups_rows, score=score)

    @property
    def rule_of_more_rows(self) -> Json:
        """A rule from cross-validation, if the study held out only dev rows and those are too few. Otherwise none."""
        dev_rows = np.unique(Predictions.joined(self.winner.held_out.dev).rows)
        holds_all_out = self._corpus.info.folds > 1 or (self._corpus.info.leave_one_out and DEV not in self.own.files)
        if holds_all_out or len(dev_rows) >= self.winner.form.rows_for_a_rule:
            return {}
        found = self.is_retrained and all(map(is_quick, self._weights)) and self._cross_validated(self._corpus)
        return self.winner.blend.rule_of(found) if found else {}

    @property
    def _weights(self) -> dict[TrainedArm, float]:
        members = [self.winner] if isinstance(self.winner, TrainedArm) else self.winner.members
        return {arm: weight for arm, weight in zip(members, self.winner.blend.weights, strict=True) if weight}

    @property
    def _corpus(self) -> Corpus:
        return self.own.corpus

    def _score(self, tested: Tested) -> Interval:
        metric = self.winner.metric
        return tested.interval([self.winner.form.score(seed, metric) for seed in tested.seeds], metric)

    @cached_property
    def _on_test(self) -> list[Predictions]:
        """Each seed's answers to every tested row. Under cross-validation they are the whole procedure's."""
        if self._corpus.info.folds > 1:
            return chosen_without_its_rows([arm.held_out for arm in self.arms], self.winner.metric)
        return [self.own_answers] if self.own_answers else self.winner.predictions

    @cached_property
    def _on_new_rows(self) -> Tested:
        corpus = self._corpus
        if (rows := new_test_rows(corpus)) is not None:
            on: TestedOn = "held-out rows" if corpus.info.test_is_drawn else "test file"
            seeds = [seed.at(rows) for seed in self._on_test]
            return Tested(
                "cross-validation" if corpus.info.is_cross_validated else on, seeds, self._corpus.groups[rows]
            )
        dev = Predictions.joined(self.winner.held_out.dev)
        rows = new_rows(corpus, np.unique(dev.rows), corpus.rows(TRAIN) if len(corpus.rows(DEV)) else NO_ROWS)
        if rows is None:
            log.info("cross-validating too, since the dev and test rows share their texts or groups with training rows")
            if found := self._cross_validated(corpus):
                return Tested("training rows", [found], self._corpus.groups[found.rows])
            rows = np.unique(dev.rows)
        return Tested("dev rows", [dev.in_order().at(rows)], self._corpus.groups[rows])

    def _cross_validated(self, corpus: Corpus) -> Predictions | None:
        """Answer the saved model's own rows, each by the winner trained without that row's group."""
        parts: list[Predictions] = []
        for part in range(_PARTS):
            train, held = hold_out(corpus, corpus.final_rows(), _PARTS, part, stream(0, "folds"))
            if sum(len(found.rows) for found in parts) < _ENOUGH_ROWS and (
                found := self._answers(train, new_rows(corpus, held, train))
            ):
                parts.append(found)
        return Predictions.joined(parts).in_order() if parts else None

    def _as_they_repeat(self) -> Tested:
        """Answer a row that has copies by a model that learnt from those, and any other as it was when held out."""
        repeated, tested = self.own.together.repeated, fair_rows(self._corpus, self._corpus.rows(TEST, POOL))
        single, every = tested[~repeated[tested]], fair_rows(self._corpus, np.arange(len(repeated)))
        stand_ins = _held_out_copies(self.own.together.copies, every[repeated[every]])
        # If only a part of the file was tested, the copies must weigh no more than they do in all of it.
        share = len(single) / np.count_nonzero(~repeated[every]) if len(single) else len(tested) / len(every)
        stand_ins = stand_ins[: int(np.ceil(share * len(stand_ins)))]
        if len(held := np.unique(stand_ins)):
            log.info("scoring with repeats too, since %.0f%% of the rows repeat another", 100 * self.repeats)
        train = np.setdiff1d(self._corpus.final_rows(), held)
        if (
            self._corpus.info.leave_one_out
        ):  # a row's copies decide its answer, so many other rows are not worth their time
            train = np.union1d(
                train[repeated[train]], stream(0, "rows beside copies").permutation(train)[:_ROWS_BESIDE_COPIES]
            )
        answers = self._answers(train, held)
        parts = [[seed.at(single), *([answers.at(stand_ins)] if answers else [])] for seed in self._on_test]
        units = np.concatenate([self._corpus.groups[single], -1 - stand_ins if answers else NO_ROWS])
        return Tested(self._on_new_rows.on, list(map(Predictions.joined, parts)), units)

    @cached_property
    def _on_latest_rows(self) -> Tested | None:
        dates = None
        with suppress(UnclearDates):  # `fit` has said so
            dates = self.own.dates
        rows = self._corpus.final_rows()
        if not dates or not len(rows := rows[~np.isnan(dates.times[rows])]):
            return None
        # Rows of one date stay on one side, so the cut is at the date that comes nearest to leaving a fifth.
        times, counts = np.unique(dates.times[rows], return_counts=True)
        from_then_on = counts[::-1].cumsum()[::-1]
        is_late = dates.times[rows] >= times[np.abs(from_then_on - len(rows) / _PARTS).argmin()]
        train, late = rows[~is_late], rows[is_late]
        if (held := new_rows(self._corpus, late, train)) is None:
            # The same authors go on writing, so the rows of the latest groups are not learnt from.
            train = train[~np.isin(self._corpus.groups[train], self._corpus.groups[late])]
            held = new_rows(self._corpus, late, train)
        if held is None or len(held) < _FEWEST_LATEST_ROWS or 2 * len(train) < len(rows):
            log.warning("the column %r leaves too few later rows, or earlier ones, to test on", dates.column.name)
            return None
        log.info("testing on the latest %s rows too, by the column %r", f"{len(held):,}", dates.column.name)
        found = self._answers(train, held)
        return Tested("latest rows", [found], self._corpus.groups[held]) if found else None

    @cached_property
    def _latest_is_lower(self) -> bool:
        """A test split of the user's own leads, whatever the dates say."""
        assert self._on_latest_rows
        latest, merit = self._score(self._on_latest_rows), METRICS[self.winner.metric].merit
        at_best = max(merit(latest.low), merit(latest.high))
        return TEST not in self.own.files and at_best < merit(self._score(self._on_new_rows).mean)

    def _answers(self, train: np.ndarray, held: np.ndarray | None) -> Predictions | None:
        """Train the winner again on some rows, and return its answers to others. Return None if either are too few."""
        form, weights, targets = self.winner.form, self._weights, self._corpus.targets
        if held is None or not len(held) or not can_learn_from(targets[train], form):
            return None
        outputs = form.pool([self._outputs(arm, train, held) for arm in weights], list(weights.values()))
        return form.answers(held, targets[held], outputs, self.winner.blend.rule)

    def _outputs(self, arm: TrainedArm, train: np.ndarray, held: np.ndarray) -> np.ndarray:
        with fitting(job_of(arm, self.datasets), self.datasets, Split(train, NO_ROWS, NO_ROWS)) as fit:
            for epoch in range(1, arm.choice.usual_epoch + 1):
                fit.model.train_epoch(fit.weighted, epoch)
            return fit.model.predict(fit.sentences.take(held))


def _held_out_copies(copies: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Return a stand-in for each of these rows, shuffled: a copy of it, from the fifth of its set that is held out."""
    random = stream(0, "copies to hold out")
    rows = random.permutation(rows)
    rows = rows[np.argsort(copies[rows], kind="stable")]
    _, starts, sets, sizes = np.unique(copies[rows], return_index=True, return_inverse=True, return_counts=True)
    held = np.ceil(sizes / _PARTS).astype(int)
    return random.permutation(rows[starts[sets] + (np.arange(len(rows)) - starts[sets]) % held[sets]])
