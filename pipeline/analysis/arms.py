"""An arm's test predictions and scores for every seed, whether sentlab trained it or they were imported."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sentlab.pipeline.analysis.imported import imported_arms
from sentlab.pipeline.errors import SentlabError, unknown
from sentlab.pipeline.metrics.scores import Score
from sentlab.pipeline.studies.results import Choice, Results
from sentlab.pipeline.studies.study import Row
from sentlab.pipeline.training.outcome import Predictions
from sentlab.pipeline.training.scores import label_scores, pooled_predictions, scores_on_test


@dataclass(frozen=True, eq=False)
class Arm:
    name: str
    corpus: str
    results: Results

    # An arm with no randomness has no seed noise, even if it was run once.
    fixed = False

    @property
    def predictions(self) -> list[Predictions]:
        raise NotImplementedError

    @cached_property
    def scores(self) -> list[dict[str, Score]]:
        return [self.grouped(label_scores(seed)) for seed in self.predictions]

    def grouped(self, scores: dict[str, Score]) -> dict[str, Score]:
        return {metric: score.by_group(self.results.test_groups(self.corpus)) for metric, score in scores.items()}

    def draws(self, rows: np.ndarray) -> np.ndarray:
        """Return the unit that each of these corpus rows is resampled in: its group, or the row if there are none."""
        groups = self.results.test_groups(self.corpus)
        return rows if groups is None else groups[np.searchsorted(self.predictions[0].rows, rows)]

    def by_seed(self, metric: str) -> list[Score]:
        if metric not in self.scores[0]:
            raise SentlabError(f"arm {self.name!r} on {self.corpus}: {unknown('metric', metric, self.scores[0])}")
        return [seed[metric] for seed in self.scores]


@dataclass(frozen=True, eq=False)
class TrainedArm(Arm):
    row: Row

    @cached_property
    def choice(self) -> Choice:
        return self.results.choice(self.row)

    @cached_property
    def predictions(self) -> list[Predictions]:
        return list(map(pooled_predictions, self.choice.by_seed))

    @cached_property
    def scores(self) -> list[dict[str, Score]]:
        return [self.grouped(scores_on_test(folds)) for folds in self.choice.by_seed]


@dataclass(frozen=True, eq=False)
class ImportedArm(Arm):
    answers: list[Predictions]
    fixed: bool = False

    @property
    def predictions(self) -> list[Predictions]:
        return self.answers


def arms_on(results: Results, corpus: str) -> list[Arm]:
    trained = [TrainedArm(row.arm, corpus, results, row) for row in results.study.rows if row.corpus == corpus]
    imported = [ImportedArm(name, corpus, results, *found) for name, found in imported_arms(results, corpus).items()]
    if twice := {arm.name for arm in trained} & {arm.name for arm in imported}:
        raise SentlabError(
            f"{min(twice)!r} is both trained and imported; rename its folder in {results.folder}/imported"
        )
    return [*trained, *imported]


def find_arm(results: Results, corpus: str, name: str) -> Arm:
    arms = {arm.name: arm for arm in arms_on(results, corpus)}
    for failure in results.study.failures:
        if (failure.corpus, failure.arm) == (corpus, name):
            raise SentlabError(f"arm {name!r} has no scores, since {failure.trial} failed: {failure.reason}")
    if name not in arms:
        raise SentlabError(f"{results.folder}, {corpus}: {unknown('arm', name, arms)}")
    return arms[name]
