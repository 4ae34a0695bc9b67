"""The words of a corpus, numbered, and word vectors lined up with them.

As in Kim 2014 a vocabulary covers every split with no frequency cut; no label is involved.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..corpora.corpus import Corpus
from ..storage import Json, atomic_folder, file_sha256, read_table, write_json, write_table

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


@dataclass(frozen=True)
class WordVectors:
    """A vector for each word of a vocabulary, and whether the source had that word.

    Row i is word i's vector, as the source has it. Rows that the source lacks are zero.
    """

    matrix: np.ndarray
    found: np.ndarray

    def save(self, folder: Path, about: Json) -> None:
        rows = pa.FixedSizeListArray.from_arrays(self.matrix.reshape(-1), self.matrix.shape[1])
        with atomic_folder(folder) as scratch:
            write_table(scratch / "vectors.arrow", pa.table({"vector": rows, "found": self.found}))
            write_json(scratch / "vectors.json", {**about, "hash": file_sha256(scratch / "vectors.arrow")[:16]})

    @staticmethod
    def load(folder: Path) -> "WordVectors":
        table = read_table(folder / "vectors.arrow", mapped=True)
        matrix = table["vector"].chunk(0).flatten().to_numpy().reshape(len(table), -1)
        return WordVectors(matrix, table["found"].to_numpy())
