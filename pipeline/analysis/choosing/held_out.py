"""An arm's answers on rows that it did not train on."""

from dataclasses import dataclass, field
from functools import cached_property
from statistics import fmean

import numpy as np

from ...corpora.corpus import DEV, TEST
from ...corpora.splits import NO_ROWS
from ...forms.base import Form
from ...forms.predictions import Predictions
from ...metrics.metric import METRICS
from ...studies.stored.results import Choice
from ...training.outcome import Outcome


@dataclass(frozen=True)
class HeldOut:
    """The dev and test predictions of each trial, by seed and then by fold. All arms of a study have the same rows."""

    dev: list[Predictions]
    test: list[Predictions]
    folds: int
    form: Form
    # What its trials gain on dev merely by each keeping its own best epoch.
    flattery: float = 0.0
    voters: int | None = None  # how many of the first trials have a say in choices
    # Those trials again, but all with the settings of a saved model. Class weights would change what offsets suit.
    like_saved: list[Outcome] = field(default_factory=list)

    @staticmethod
    def of(choice: Choice) -> "HeldOut":
        dev, test = ([outcome.predictions(split) for outcome in choice.outcomes] for split in (DEV, TEST))
        flattery = fmean(outcome.dev_score for outcome in choice.voters) - choice.dev_score
        first, voters = choice.outcomes[0], len(choice.voters)
        saved = next(found for found in choice.candidates if found.settings == choice.commonest_settings)
        like_saved = [Outcome(first.folder.with_name(trial)) for trial in saved.trials[:voters]]
        return HeldOut(dev, test, len(choice.by_seed[0]), first.form, flattery, voters, like_saved)

    def every_row(self) -> Predictions:
        """Return `like_saved`'s outputs for each row that a saved model trains on, if it was ever held out.

        A row comes once, or a few rows of a rare class would seem to be much evidence.
        """
        trials, split = (self.like_saved[: self.folds], TEST) if self.folds > 1 else (self.like_saved, DEV)
        found = Predictions.joined([trial.predictions(split) for trial in trials])
        return found.take(np.unique(found.rows, return_index=True)[1])

    def dev_score(self, metric: str, without: np.ndarray = NO_ROWS) -> float:
        """Return the trials' mean dev score, leaving out some rows of the corpus."""
        is_left_out = np.bincount(without, minlength=self._corpus_rows) > 0
        kept = ((trial, np.flatnonzero(~is_left_out[trial.rows])) for trial in self.dev[: self.voters])
        scores = [self.form.score(trial.take(rows), metric).value for trial, rows in kept if len(rows)]
        return fmean(scores or [METRICS[metric].worst]) - self.flattery

    @cached_property
    def _corpus_rows(self) -> int:
        return 1 + max(int(trial.rows.max(initial=0)) for trial in self.dev)

    def by_seed(self) -> list[Predictions]:
        """Return each seed's test predictions, with its folds joined in the corpus's order."""
        starts = range(0, len(self.test), self.folds)
        return [Predictions.joined(self.test[start : start + self.folds]).in_order() for start in starts]
