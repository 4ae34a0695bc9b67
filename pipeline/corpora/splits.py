"""Which rows a trial trains, chooses and is tested on. It depends on the seed and the fold, never on the model."""

from typing import NamedTuple

import numpy as np

from pipeline.corpora.corpus import DEV, POOL, TEST, TRAIN, Corpus
from pipeline.randomness import stream

DEV_SHARE = 10  # one training row in ten, where the corpus has no dev split


class Split(NamedTuple):
    train: np.ndarray
    dev: np.ndarray
    test: np.ndarray


def split_rows(corpus: Corpus, seed: int, fold: int) -> Split:
    labels = corpus.sentences["label"].to_numpy()
    train, dev, test = corpus.rows(TRAIN), corpus.rows(DEV), corpus.rows(TEST)
    if corpus.info.folds > 1:
        train, test = _hold_out(corpus.rows(POOL), labels, corpus.info.folds, fold, stream(seed, "folds"))
    if not len(dev):
        train, dev = _hold_out(train, labels, DEV_SHARE, 0, stream(seed, "dev rows", fold))
    return Split(train, dev, test)


def _hold_out(
    rows: np.ndarray, labels: np.ndarray, parts: int, part: int, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Deal the rows out class by class, which stratifies the parts, and set one part aside."""
    shuffled = random.permutation(rows)
    held = np.sort(shuffled[np.argsort(labels[shuffled], kind="stable")][part::parts])
    return np.setdiff1d(rows, held), held
