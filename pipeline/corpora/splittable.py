"""Whether a user's corpus can be split for every trial, and if not, what would help."""

from dataclasses import replace
from itertools import product
from typing import ClassVar

import numpy as np

from ..messages import SentlabError, counted, option
from ..portable.tasks import TaskPart
from ..storage import Json
from .corpus import POOL, TEST, TRAIN, Corpus
from .splits import leaving_one_out, split_rows

# On more rows than this, seeds differ so little that two will do.
_ROWS_FOR_TWO_SEEDS = 3000


class CorpusRules(TaskPart):
    """What a task needs of a corpus's rows. It is the part of a `Reader` that needs no file."""

    file = "reader"
    lacking = "cannot read a file, since its task has no `Reader`"
    too_little: ClassVar[str] = "one answer"  # to learn from
    learns_from_few: ClassVar[bool] = False  # whether rows that are too few for folds may each be left out in turn

    def check_targets(self, corpus: Corpus) -> None:
        """Refuse a corpus whose targets no split could mend."""

    def can_learn_from(self, corpus: Corpus, rows: np.ndarray) -> bool:
        return bool(np.any(corpus.targets[rows] != corpus.targets[rows[0]]))

    def is_plenty(self, corpus: Corpus) -> bool:
        """Say whether every split is sure to do, so that none need be tried, which is slow."""
        return False

    def oddities(self, corpus: Corpus) -> Json:
        """Return what a study notes of the targets, beside the rows that repeat."""
        return {}

    def check_splits(self, corpus: Corpus, seeds: int) -> None:
        self.check_targets(corpus)
        if self.is_plenty(corpus) or self._can_be_split(corpus, seeds):
            return
        groups = len(np.unique(corpus.groups))
        cure = add_other_texts() if groups < len(corpus.sentences) else "add rows"
        enough = (folds for folds in _fewer_folds(corpus) if self._can_be_split(_with_folds(corpus, folds), seeds))
        if folds := next(enough, None):
            cure = f"give {option('folds', folds)}, or {cure}"
        raise SentlabError(
            f"{corpus.info.name} is too small to split: {counted(len(corpus.sentences), 'row')}, in "
            f"{counted(groups, 'group')} that must each stay together, leave a fold with no rows or with "
            f"{self.too_little} to learn from; {cure}"
        )

    def _can_be_split(self, corpus: Corpus, seeds: int) -> bool:
        if corpus.info.leave_one_out == TEST and len(np.unique(corpus.groups)) < 2:
            return False
        splits = (split_rows(corpus, seed, fold) for seed, fold in product(range(seeds), range(corpus.info.folds)))
        return all(all(map(len, split)) and self.can_learn_from(corpus, split.train) for split in splits)


def check_splits(corpus: Corpus, seeds: int) -> None:
    """Refuse a corpus on which some trial would have nothing to learn, to choose on or to be tested on."""
    CorpusRules.of(corpus.info.form)().check_splits(corpus, seeds)


def check_some_split(corpus: Corpus, seeds: int) -> None:
    """Refuse only a corpus that would not do for a model that leaves one out either."""
    may_leave_out = CorpusRules.of(corpus.info.form).learns_from_few and not corpus.info.has_trees
    check_splits(leaving_one_out(corpus) if may_leave_out and not corpus.info.leave_one_out else corpus, seeds)


def add_other_texts() -> str:
    return f"add other texts, or if {option('group')} is given, choose a column with more values"


def _fewer_folds(corpus: Corpus) -> range:
    return range(max(corpus.info.folds, corpus.info.dev_parts) - 1, 1, -1)


def _with_folds(corpus: Corpus, folds: int) -> Corpus:
    return replace(
        corpus, info=corpus.info.model_copy(update={"dev_parts" if corpus.info.dev_parts else "folds": folds})
    )


def usual_seeds(corpus: Corpus) -> int:
    """Return the seeds that `fit` runs unless it is told."""
    if corpus.info.dev_parts:
        return corpus.info.dev_parts  # so that every training row is a dev row once
    return 2 if len(corpus.rows(TRAIN, POOL)) > _ROWS_FOR_TWO_SEEDS else 3
