"""Small training files drawn from real corpora, each with the rows that its model should be judged on."""

from collections.abc import Callable
from functools import cache

import numpy as np
import pandas as pd

import sentlab
from benchmarks.few_labels.corpora import few_of_each

Drawn = tuple[pd.DataFrame, pd.DataFrame]

CORPORA = ("mr", "subj", "cr", "mpqa", "trec", "sst1", "banking77", "clinc150")
_MOST_CLASSES = 20
_ROWS_OF_AN_AUTHOR, _SHARE_OF_ONE_MIND = 10, 0.7
_IMBALANCE = 9
_MOST_OTHER_ROWS, _POOL, _UNLABELLED_ROWS = 600, 1500, 500


@cache
def corpus(name: str) -> pd.DataFrame:
    """Return a corpus's rows. Of many classes it keeps 20, so that a small file has some rows of each."""
    rows = sentlab.load_corpus(name)[["text", "label"]]
    classes = np.random.default_rng(0).permutation(rows["label"].unique())[:_MOST_CLASSES]
    return rows[rows["label"].isin(classes) & (rows["text"].str.strip() != "")]


def plain(rows: pd.DataFrame, size: int, random: np.random.Generator) -> Drawn:
    rows = rows.sample(frac=1, random_state=random)
    return rows[:size], rows[size:]


def near_copies(rows: pd.DataFrame, size: int, random: np.random.Generator) -> Drawn:
    """Each text comes 1 to 4 times: retweeted, forwarded, or with a tenth of its words changed."""
    train, others = plain(rows, size, random)
    words = " ".join(train["text"]).split()
    train = train.iloc[np.repeat(np.arange(len(train)), random.integers(1, 5, len(train)))]
    texts = [
        altered(text, words, random) if is_a_copy else text
        for text, is_a_copy in zip(train["text"], train.index.duplicated(), strict=True)
    ]
    return train.assign(text=texts).sample(frac=1, random_state=random), others


def altered(text: str, words: list[str], random: np.random.Generator) -> str:
    if (way := random.integers(3)) == 0:
        return f"RT @user{random.integers(10_000)}: {text}"
    if way == 1:
        return f"Fwd: have a look at this. {text} Sent from my phone"
    own = text.split()
    for _ in range(max(1, len(own) // 10)):
        place, kept = int(random.integers(len(own))), int(random.integers(2))
        own[place : place + 1 - kept] = [words[random.integers(len(words))]]
    return " ".join(own)


def groups(rows: pd.DataFrame, size: int, random: np.random.Generator) -> Drawn:
    """Synthetic authors each favour one label, and end their texts with two words of their own."""
    rows = rows.sample(frac=1, random_state=random)
    labels, words = pd.factorize(rows["label"])[0], list(dict.fromkeys(" ".join(rows["text"]).split()))
    favoured = np.where(random.random(len(rows)) < _SHARE_OF_ONE_MIND, labels, random.permutation(labels))
    authors = random.permutation(len(rows) // _ROWS_OF_AN_AUTHOR + 1)
    authors = authors[favoured.argsort(kind="stable").argsort() // _ROWS_OF_AN_AUTHOR]
    habits = np.array([" ".join(pair) for pair in random.choice(words, (authors.max() + 1, 2))])
    rows = rows.assign(text=rows["text"] + " " + habits[authors], author=[f"user{number}" for number in authors])
    is_in_the_file = authors < size // _ROWS_OF_AN_AUTHOR
    return rows[is_in_the_file], rows[~is_in_the_file]


def imbalanced(rows: pd.DataFrame, size: int, random: np.random.Generator) -> Drawn:
    """The rarest class keeps a ninth of its rows, and the others more and more."""
    classes = rows["label"].value_counts().index
    kept = dict(zip(classes, np.geomspace(1, 1 / _IMBALANCE, len(classes)), strict=True))
    return plain(rows[random.random(len(rows)) < rows["label"].map(kept).to_numpy()], size, random)


def few_rows(
    rows: pd.DataFrame, per_class: int, random: np.random.Generator
) -> tuple[pd.DataFrame, pd.DataFrame, pd.Series]:
    """Return a file with so many rows of each class, other rows with its shares of the classes, and unlabelled texts.

    The others are the same in every file, so that they are encoded once. A rare class gives at most half of its rows.
    """
    rows = rows[~rows["text"].duplicated()].sample(frac=1, random_state=0)
    counts = rows["label"].value_counts()
    is_other = rows.groupby("label").cumcount() < min(_MOST_OTHER_ROWS // len(counts), counts.min() // 2)
    pool = rows[~is_other]
    # A pool of bounded size keeps the classes' natural shares, and a rare class may top it up.
    is_near = (np.arange(len(pool)) < _POOL) | (pool.groupby("label").cumcount() < 2 * per_class)
    train, rest = few_of_each(pool[is_near], per_class, random)
    return train, rows[is_other], rest["text"][:_UNLABELLED_ROWS]


KINDS: dict[str, Callable[[pd.DataFrame, int, np.random.Generator], Drawn]] = {
    "plain": plain,
    "near-copies": near_copies,
    "groups": groups,
    "imbalanced": imbalanced,
}
