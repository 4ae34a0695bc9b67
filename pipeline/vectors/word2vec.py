"""Train word2vec with gensim, repeatably."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..messages import SentlabError
from .sources import VectorSource
from .vector_file import UNREADABLE

SEED = 1
# gensim silently drops whatever follows in a sentence.
LONGEST_SENTENCE = 10_000

Tokenise = Callable[[str], list[str]]


@dataclass(frozen=True)
class TextFile:
    """A file's sentences, read afresh for each epoch so that its size does not matter."""

    path: Path
    tokenise: Tokenise

    def __iter__(self) -> Iterator[list[str]]:
        import smart_open  # slow to import

        try:
            with smart_open.open(self.path, encoding="utf-8-sig") as file:
                for line in file:
                    tokens = self.tokenise(line.rstrip("\r\n"))
                    for start in range(0, len(tokens), LONGEST_SENTENCE):
                        yield tokens[start : start + LONGEST_SENTENCE]
        except UnicodeDecodeError as error:
            raise SentlabError(f"{self.path} is not UTF-8 text; save it as UTF-8, one sentence a line") from error
        except UNREADABLE as error:
            raise SentlabError(f"cannot read {self.path}: {error}; check that it is a whole, readable copy") from error


def train_word2vec(sentences: Iterable[list[str]], source: VectorSource, wanted: set[str]) -> dict[str, np.ndarray]:
    from gensim.models import Word2Vec

    # With more workers the order of updates, and so the result, varies.
    model = Word2Vec(vector_size=source.dim, window=source.window, min_count=source.min_count, seed=SEED, workers=1)
    model.build_vocab(sentences)
    if not len(model.wv):
        raise SentlabError(
            f"vectors {source.source!r}: no word occurs {source.min_count} times in the text; "
            "lower min_count or train on more text"
        )
    model.train(sentences, total_examples=model.corpus_count, epochs=source.epochs)
    return {word: model.wv[word].copy() for word in wanted if word in model.wv}
