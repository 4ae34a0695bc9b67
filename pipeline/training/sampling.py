"""Draw so many training rows of each class. The sample depends on the seed and the fold, never on the model."""

from typing import NamedTuple

import numpy as np

from ..corpora.corpus import Corpus
from ..randomness import stream


class Sample(NamedTuple):
    rows: np.ndarray  # in the corpus's order
    unlabelled: tuple[str, ...]  # the other rows' texts, shuffled


def sample_rows(corpus: Corpus, rows: np.ndarray, per_class: int | None, seed: int, fold: int) -> Sample:
    """Take each class's first rows in one shuffle, so that a smaller sample lies inside a larger one.

    A row with several classes counts for each, so a common class can end with more.
    """
    if per_class is None:
        return Sample(rows, ())
    # The whole corpus is shuffled, so that retraining on more rows keeps most of the sample.
    order = stream(seed, "rows per class", fold).permutation(len(corpus.sentences))
    order = order[np.isin(order, rows)]
    places, classes = corpus.info.task_form.mentions(corpus.targets[order])
    classes, places = np.unique([classes, places], axis=1)  # by class and then by place, each pair once
    rank = np.arange(len(classes)) - np.searchsorted(classes, classes)
    taken = np.unique(order[places[rank < per_class]])
    if corpus.info.paired:  # one text would be only half of a row
        return Sample(taken, ())
    # Shuffled anew, since the start of `order` has lost its rare classes to the sample.
    others = stream(seed, "unlabelled rows", fold).permutation(np.setdiff1d(rows, taken))
    return Sample(taken, tuple(corpus.sentences["text"].take(others).to_pylist()))
