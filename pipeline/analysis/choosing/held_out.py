"""An arm's answers on rows that it did not train on."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from sentlab.pipeline.corpora.corpus import DEV, TEST
from sentlab.pipeline.metrics.scores import LABEL_METRICS
from sentlab.pipeline.studies.results import Choice
from sentlab.pipeline.training.outcome import Predictions

NO_ROWS = np.array([], np.int64)


@dataclass(frozen=True)
class HeldOut:
    """The dev and test predictions of each trial, by seed and then by fold. All arms of a study have the same rows."""

    dev: list[Predictions]
    test: list[Predictions]
    folds: int
    # What its trials gain on dev merely by each keeping its own best epoch.
    flattery: float = 0.0

    @staticmethod
    def of(choice: Choice) -> "HeldOut":
        dev, test = ([outcome.predictions(split) for outcome in choice.outcomes] for split in (DEV, TEST))
        flattery = fmean(outcome.dev_score for outcome in choice.outcomes) - choice.dev_score
        return HeldOut(dev, test, len(choice.by_seed[0]), flattery)

    def dev_score(self, metric: str, without: np.ndarray = NO_ROWS) -> float:
        """Return the trials' mean dev score, leaving out some rows of the corpus."""
        kept = ((trial, ~np.isin(trial.rows, without)) for trial in self.dev)
        scores = [LABEL_METRICS[metric](t.labels[rows], t.predicted[rows]).value for t, rows in kept if rows.any()]
        return fmean(scores or [0]) - self.flattery

    def by_seed(self) -> list[Predictions]:
        """Return each seed's test predictions, with its folds joined in the corpus's order."""
        seeds = (joined(self.test[start : start + self.folds]) for start in range(0, len(self.test), self.folds))
        return [taken(seed, np.argsort(seed.rows)) for seed in seeds]


def joined(parts: Sequence[Predictions]) -> Predictions:
    columns = zip(*((part.rows, part.labels, part.probabilities) for part in parts), strict=True)
    return Predictions(*map(np.concatenate, columns))


def taken(found: Predictions, places: np.ndarray) -> Predictions:
    return Predictions(found.rows[places], found.labels[places], found.probabilities[places])
