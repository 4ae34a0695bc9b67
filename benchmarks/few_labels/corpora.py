"""The corpora, and the rows that each sample draws from them. Every run draws the same."""

from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks.fitting.samples import Sample, published, read
from sentlab.pipeline.randomness import stream

ENGLISH = ("trec", "mr", "cr", "emotions", "news", "intents")
OTHER_LANGUAGES = ("nusax", "masakhanews-fra")
BANKING = ("banking77-5", "banking77-10")

_TEST_ROWS, _INTENTS = 500, 12
_EMOTIONS = ("anger", "fear", "joy", "optimism", "sadness", "surprise")
_TREC = {
    "ABBR": "abbreviation",
    "DESC": "description",
    "ENTY": "entity",
    "HUM": "person",
    "LOC": "location",
    "NUM": "number",
}


class Drawn(NamedTuple):
    labelled: pd.DataFrame
    unlabelled: pd.DataFrame  # has no labels
    test: pd.DataFrame  # shuffled, and the same in every sample
    descriptions: Mapping[str, str]

    @property
    def names(self) -> dict[str, str]:
        """Each label in plain words."""
        labels = sorted(set(self.labelled["label"]))
        return {label: self.descriptions.get(label, label.replace("_", " ")) for label in labels}


class _Corpus(NamedTuple):
    read: Callable[[], Sample]  # the rows to draw from, and the test rows
    rows_per_class: int = 8
    most_unlabelled: int | None = 1000
    descriptions: Mapping[str, str] = {}


def _own_split(name: str) -> Sample:
    return published(name), published(name, "test")


def _cut(rows: pd.DataFrame) -> Sample:
    return rows[_TEST_ROWS:], rows[:_TEST_ROWS]


def _emotions() -> Sample:
    def single(rows: pd.DataFrame) -> pd.DataFrame:
        rows = rows[rows["labels"].map(len) == 1]
        rows = pd.DataFrame({"text": rows["text"], "label": rows["labels"].str[0]})
        return rows[rows["label"].isin(_EMOTIONS)]

    train, test = map(single, _own_split("goemotions"))
    return train, test[:_TEST_ROWS]


def _intents() -> Sample:
    train, test = _own_split("clinc150")
    classes = stream(0, "intents").choice(sorted(set(train["label"])), _INTENTS, replace=False)
    return train[train["label"].isin(classes)], test[test["label"].isin(classes)]


def _headlines(file: str) -> pd.DataFrame:
    return read(f"masakhanews-{file}.tsv", "headline", "category")


_CORPORA = {
    "trec": _Corpus(partial(_own_split, "trec"), descriptions=_TREC),
    "mr": _Corpus(lambda: _cut(published("mr"))),
    "cr": _Corpus(lambda: _cut(published("cr"))),
    "emotions": _Corpus(_emotions),
    # The dev file is left for tuning.
    "news": _Corpus(lambda: _cut(_headlines("eng-test"))),
    "intents": _Corpus(_intents),
    "nusax": _Corpus(lambda: (read("nusax-indonesian-train.csv"), read("nusax-indonesian-test.csv"))),
    "masakhanews-fra": _Corpus(lambda: (_headlines("fra-dev"), _headlines("fra-test"))),
    "banking77-5": _Corpus(partial(_own_split, "banking77"), 5, None),
    "banking77-10": _Corpus(partial(_own_split, "banking77"), 10, None),
}


def draw(name: str, sample: int) -> Drawn:
    corpus, (pool, test) = _CORPORA[name], _rows(name)
    labelled, others = few_of_each(pool, corpus.rows_per_class, stream(sample, f"few labels of {name}"))
    return Drawn(labelled, others[: corpus.most_unlabelled][["text"]], test, corpus.descriptions)


def few_of_each(rows: pd.DataFrame, count: int, random: np.random.Generator) -> Sample:
    """Return so many rows of each class, and the others. Both are shuffled."""
    rows = rows.sample(frac=1, random_state=random)
    is_taken = rows.groupby("label").cumcount().to_numpy() < count
    # The first rows of a shuffle are short of the rare classes' rows that were taken, so the rest are shuffled again.
    return rows[is_taken].sample(frac=1, random_state=random), rows[~is_taken].sample(frac=1, random_state=random)


def without_copies(pool: pd.DataFrame, test: pd.DataFrame) -> pd.DataFrame:
    """Drop the rows that have the words of a test row, or of an earlier row."""
    mine, tested = (rows["text"].str.casefold().str.replace(r"[\s!?.,]+", "", regex=True) for rows in (pool, test))
    return pool[~mine.isin(tested) & ~mine.duplicated()]


@cache
def _rows(name: str) -> Sample:
    pool, test = _CORPORA[name].read()
    return without_copies(pool, test), test
