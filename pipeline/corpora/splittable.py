"""Whether a user's corpus can be split for every trial, and if not, what would help."""

from dataclasses import replace
from itertools import product

import numpy as np

from ..forms.base import MULTI_LABEL, TAGS
from ..messages import SentlabError
from .corpus import DEV, POOL, TEST, TRAIN, Corpus
from .splits import split_rows

# On more rows than this, seeds differ so little that two will do.
_ROWS_FOR_TWO_SEEDS = 3000
_PLENTY = 500


def check_splits(corpus: Corpus, seeds: int) -> None:
    """Refuse a corpus on which some trial would have nothing to learn, to choose on or to be tested on."""
    form, name = corpus.info.task_form, corpus.info.name
    if not form.has_classes:
        return _require_every_split(corpus)
    unit, noun = ("word", "tag") if form.name == TAGS else ("row", "label")
    taught = np.flatnonzero(form.counts(corpus.targets[corpus.rows(TRAIN, POOL)]))
    if len(taught) < 2 and form.name == MULTI_LABEL:
        raise SentlabError(
            f"{name} has only one label, {corpus.info.classes[taught[0]]!r}; to ask whether it fits, give every "
            "other row a second label and leave out --task"
        )
    if len(taught) < 2:
        raise SentlabError(
            f"every training {unit} of {name} has the {noun} {corpus.info.classes[taught[0]]!r}; "
            + ("put a parser's trees in a `tree` column beside your labels" if corpus.info.has_trees else "add others")
        )
    if len(tested := form.mentions(corpus.targets[corpus.rows(TEST)])[1]) and not np.isin(tested, taught).any():
        raise SentlabError(
            f"no test row of {name} has a {noun} that a training row has, such as {corpus.info.classes[taught[0]]!r}; "
            f"they have {corpus.info.classes[tested[0]]!r} and the like, so spell the {noun}s the same in both"
        )
    groups = len(np.unique(corpus.sentences["group"].to_numpy()))
    if _is_plenty(corpus) or _can_be_split(corpus, seeds):
        return
    cure = "add rows"
    if groups < len(corpus.sentences):
        cure = "add other texts, or if --group is given, choose a column with more values"
    if folds := next(
        (folds for folds in _fewer_folds(corpus) if _can_be_split(_with_folds(corpus, folds), seeds)), None
    ):
        cure = f"give --folds {folds}, or {cure}"
    raise SentlabError(
        f"{name} is too small to split: {len(corpus.sentences):,} rows, in {groups:,} groups that must each stay "
        f"together, leave a fold with no rows or with one class to learn from; {cure}"
    )


def _require_every_split(corpus: Corpus) -> None:
    tested = np.unique(corpus.sentences["group"].to_numpy()[corpus.rows(TEST)])
    if not (len(corpus.rows(TRAIN)) and len(corpus.rows(DEV)) and len(tested) > 1):
        raise SentlabError(
            f"{corpus.info.name} is too small to split: it needs different texts to train on, to choose on and to "
            "test on; add other texts, or if --group is given, choose a column with more values"
        )


def _is_plenty(corpus: Corpus) -> bool:
    """Say whether so many groups lie outside any one class that no trial split is needed, which would be slow."""
    rows = corpus.rows(TRAIN, POOL)
    one_of_each = rows[np.unique(corpus.sentences["group"].to_numpy()[rows], return_index=True)[1]]
    by_class = corpus.info.task_form.counts(corpus.targets[one_of_each])
    return bool(min(len(one_of_each), by_class.sum() - by_class.max()) > _PLENTY)


def _can_be_split(corpus: Corpus, seeds: int) -> bool:
    counts = corpus.info.task_form.counts
    splits = (split_rows(corpus, seed, fold) for seed, fold in product(range(seeds), range(corpus.info.folds)))
    return all(all(map(len, split)) and np.count_nonzero(counts(corpus.targets[split.train])) > 1 for split in splits)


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
