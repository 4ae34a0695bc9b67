"""Tf-idf of word 1-2-grams and of character 2-5-grams within words.

A count n becomes 1 + log n and is multiplied by the term's smoothed idf. Each of the two blocks has length 1.
"""

import json
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain, pairwise

import numpy as np

from .sparse import Sparse, ranges
from .tokens import any_script_tokens

_CHARACTER_NGRAMS = range(2, 6)


def word_ngrams(text: str) -> Sequence[str]:
    tokens = any_script_tokens(text)
    return [*tokens, *map(" ".join, pairwise(tokens))]


def spaced_words(text: str) -> Sequence[str]:
    return unicodedata.normalize("NFC", text.lower()).split()


@lru_cache(maxsize=5000)
def character_ngrams(word: str) -> Sequence[str]:
    spaced = f" {word} "
    return [spaced[start : start + n] for n in _CHARACTER_NGRAMS for start in range(len(spaced) - n + 1)]


class Numbering(dict[str, int]):
    """Gives each new term the next number."""

    def __missing__(self, term: str) -> int:
        self[term] = number = len(self)
        return number


def listed(items: Iterable[str], terms_of: Callable[[str], Sequence[str]], numbers: dict[str, int]) -> Sparse:
    """Return a 1 for each time that an item has a term. Unknown terms are left out, unless `numbers` numbers them."""
    if isinstance(numbers, Numbering):
        rows = [list(map(numbers.__getitem__, terms_of(item))) for item in items]
    else:
        rows = [[numbers[term] for term in terms_of(item) if term in numbers] for item in items]
    columns, ends = np.fromiter(chain.from_iterable(rows), np.int32), np.cumsum([0, *map(len, rows)], dtype=np.int32)
    return Sparse(np.ones(len(columns), np.float32), columns, ends, len(numbers))


def weighted(counts: Sparse, idf: np.ndarray) -> Sparse:
    block = counts._replace(values=(1 + np.log(counts.values)) * idf[counts.columns])
    return block._replace(values=block.values / np.repeat(block.lengths(), np.diff(block.bounds)))


@dataclass(frozen=True)
class Terms:
    """The terms that training found, in a list for each block, and their idf."""

    terms: list[list[str]]
    idf: list[np.ndarray]

    def features(self, texts: Sequence[str]) -> Sparse:
        of_words, of_characters = self._numbers
        ngrams, distinct = listed(texts, word_ngrams, of_words), Numbering()
        # Each distinct word is cut up only once, which is many times quicker than going through every text.
        words = listed(texts, spaced_words, distinct)
        pieces = listed(list(distinct), character_ngrams, of_characters)
        sizes = np.diff(pieces.bounds)[words.columns]
        columns = pieces.columns[ranges(pieces.bounds[words.columns], sizes)]
        counts = (
            Sparse.counting(ngrams.rows, ngrams.columns, len(texts), ngrams.width),
            Sparse.counting(np.repeat(words.rows, sizes), columns, len(texts), pieces.width),
        )
        return Sparse.beside(list(map(weighted, counts, self.idf)))

    @cached_property
    def _numbers(self) -> list[dict[str, int]]:
        return [{term: number for number, term in enumerate(block)} for block in self.terms]

    def as_weights(self) -> dict[str, np.ndarray]:
        return {"terms.json": np.frombuffer(json.dumps(self.terms).encode(), np.uint8), "idf": np.concatenate(self.idf)}

    @staticmethod
    def from_weights(weights: Mapping[str, np.ndarray]) -> "Terms":
        terms = json.loads(weights["terms.json"].tobytes())
        return Terms(terms, np.split(weights["idf"], [len(terms[0])]))
