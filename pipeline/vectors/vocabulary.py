"""The words of a corpus, numbered.

As in Kim 2014 it covers every split with no frequency cut; no label is involved.
"""

from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from ..corpora.corpus import Corpus
from ..storage import read_table, write_table

# Word 0. No token is empty, so it stands for padding and for words first met after training.
UNKNOWN = ""


@dataclass(frozen=True)
class Vocabulary:
    """The distinct words of a corpus, in the order that numbers them.

    Tokens come first, then words that occur only as tree leaves, which sentence models never need.
    """

    words: pa.Array
    token_count: int

    @staticmethod
    def of(corpus: Corpus) -> "Vocabulary":
        tokens = _distinct(corpus, "tokens")
        if corpus.info.paired:
            tokens |= _distinct(corpus, "pair_tokens")
        leaves = _distinct(corpus, "leaves") - tokens if corpus.info.has_trees else set()
        return Vocabulary(pa.array([UNKNOWN, *sorted(tokens), *sorted(leaves)]), 1 + len(tokens))

    def save(self, path: Path) -> None:
        is_token = [index < self.token_count for index in range(len(self.words))]
        path.parent.mkdir(parents=True, exist_ok=True)
        write_table(path, pa.table({"word": self.words, "is_token": is_token}))

    @staticmethod
    def load(path: Path) -> "Vocabulary":
        table = read_table(path)
        return Vocabulary(table["word"].chunk(0), pc.sum(table["is_token"]).as_py())


def _distinct(corpus: Corpus, column: str) -> set[str]:
    return set(pc.unique(pc.list_flatten(corpus.sentences[column])).to_pylist())
