"""The Stanford Sentiment Treebank and its synthetic likeness, for any task that makes classes of their five labels."""

import zipfile
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from ..corpora.corpus import DEV, TEST, TRAIN, Corpus, CorpusInfo
from ..corpora.treebank import build_treebank
from ..portable.text.tokens import TREEBANK
from .recipe import Recipe, Source
from .sample import sample_trees
from .shorthand import GENERATED

SENTIMENTS = ("very negative", "negative", "neutral", "positive", "very positive")
_TREES: dict[str, Any] = {"tokeniser": TREEBANK, "node_classes": SENTIMENTS, "class_of_node_label": (0, 1, 2, 3, 4)}
_SST_ZIP = "trainDevTestTrees_PTB.zip"
_SST = Source(
    _SST_ZIP,
    (
        f"https://nlp.stanford.edu/sentiment/{_SST_ZIP}",
        "https://raw.githubusercontent.com/Shawn1993/cnn-text-classification-pytorch/"
        f"555a0d9d2cf74b0322a3366da927cc0d61dda171/{_SST_ZIP}",
    ),
    "5c613a4f673fc74097d523a2c83f38e0cc462984d847b82c7aaf36b01cbbbfcc",
)


def sst(**info: Any) -> Recipe:
    """Return a recipe with these fields of `CorpusInfo`. By default each of the five labels is a class."""
    return Recipe(CorpusInfo(credit="Socher et al. 2013", **_TREES | info), (_SST,), _read_sst)


def sample_treebank(**info: Any) -> Recipe:
    about = CorpusInfo(**GENERATED | _TREES | info)
    built = cache(lambda: build_treebank(about, sample_trees()))
    return Recipe(about, (), lambda *_: built())


def _read_sst(recipe: Recipe, files: Sequence[Path]) -> Corpus:
    with zipfile.ZipFile(files[0]) as archive:
        lines = {split: archive.read(f"trees/{split}.txt").decode().split("\n") for split in (TRAIN, DEV, TEST)}
    return build_treebank(recipe.info, lines)
