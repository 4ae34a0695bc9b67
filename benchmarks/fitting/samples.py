"""Training and test rows of real corpora, with the columns `text` and `label`. Every run draws the same."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd

import sentlab
from sentlab.pipeline.messages import SentlabError

Sample = tuple[pd.DataFrame, pd.DataFrame]

_ROWS = 1000


def mirrored(name: str) -> Path:
    """Return a file that the catalog lacks, and that sentlab so cannot download."""
    path = Path(os.environ.get("SENTLAB_MIRROR", ""), name).expanduser().absolute()
    if not path.is_file():
        raise SentlabError(f"this benchmark needs {name}; put it in a folder, and set SENTLAB_MIRROR to that")
    return path


def read(name: str, text: str = "text", label: str = "label") -> pd.DataFrame:
    rows = pd.read_csv(mirrored(name), sep="\t" if name.endswith(".tsv") else ",", dtype=str, keep_default_na=False)
    return shuffled(pd.DataFrame({"text": rows[text], "label": rows[label]}))


def published(name: str, split: str = "train") -> pd.DataFrame:
    return shuffled(sentlab.load_corpus(name, split))


def shuffled(rows: pd.DataFrame) -> pd.DataFrame:
    return rows[rows["text"].str.strip() != ""].sample(frac=1, random_state=0)


def _cut(rows: pd.DataFrame) -> Sample:
    return rows[:_ROWS], rows[_ROWS : 2 * _ROWS]


def _whole(name: str) -> Sample:
    return published(name), published(name, "test")


def _ten_a_class() -> Sample:
    train, test = _whole("banking77")
    return train.groupby("label").head(10), test[:_ROWS]


def _davidson() -> Sample:
    rows = read("davidson-tweets.csv", "tweet", "class")
    return _cut(rows.assign(label=rows["label"].map({"0": "hate", "1": "offensive", "2": "neither"})))


def _masakhanews() -> Sample:
    return read("masakhanews-eng-dev.tsv", label="category"), read("masakhanews-eng-test.tsv", label="category")


SAMPLES: dict[str, Callable[[], Sample]] = {
    "banking77-10": _ten_a_class,
    "mr": lambda: _cut(published("mr")),
    "trec": lambda: (published("trec")[:_ROWS], published("trec", "test")),
    "cr": lambda: _cut(published("cr")),
    "davidson": _davidson,
    "nusax": lambda: (read("nusax-indonesian-train.csv"), read("nusax-indonesian-test.csv")),
    "masakhanews": _masakhanews,
    "banking77": partial(_whole, "banking77"),
    "clinc150": partial(_whole, "clinc150"),
}
