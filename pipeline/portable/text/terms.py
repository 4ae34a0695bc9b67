"""Tf-idf of word 1-2-grams and of character 2-5-grams within words.

A count n becomes 1 + log n and is multiplied by the term's smoothed idf. Each of the two blocks has length 1.
"""

import json
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, pairwise

import numpy as np

from .hashing import UNKNOWN, HashedTerms
from .sparse import Sparse, ranges
from .tokens import any_script_tokens

_CHARACTER_NGRAMS = range(2, 6)
_BLOCKS = ("word_ngrams", "character_ngrams")
SPELT = "terms.json"  # in weights that were saved before terms were hashed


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

    number = dict.__getitem__

    def __missing__(self, term: str) -> int:
        self[term] = number = len(self)
        return number


class _WithUnknown:
    """Gives each unknown term a number beyond those of the known ones."""

    def __init__(self, known: HashedTerms) -> None:
        self._known, self._size, self._others = known.number, len(known), Numbering()

    def number(self, term: str) -> int:
        number = self._known(term)
        return self._size + self._others[term] if number == UNKNOWN else number

    def __len__(self) -> int:
        return self._size + len(self._others)


def listed(items: Iterable[Iterable[str]], terms: Numbering | HashedTerms | _WithUnknown) -> Sparse:
    """Return a 1 for each time that an item has a term. Unknown terms are left out."""
    rows = [list(map(terms.number, item)) for item in items]
    columns, ends = np.fromiter(chain.from_iterable(rows), np.int32), np.cumsum([0, *map(len, rows)])
    known = np.flatnonzero(columns != UNKNOWN)
    return Sparse(
        np.ones(len(known), np.float32), columns[known], known.searchsorted(ends).astype(np.int32), len(terms)
    )


def weighted(counts: Sparse, idf: np.ndarray, unknown_idf: float = 0) -> Sparse:
    """Columns beyond those of `idf` are unknown terms. They count towards a row's length, and are then left out."""
    is_known = counts.columns < len(idf)
    idfs = np.full(len(is_known), unknown_idf, np.float32)
    idfs[is_known] = idf[counts.columns[is_known]]
    block = counts._replace(values=(1 + np.log(counts.values)) * idfs)
    block = block._replace(values=block.values / np.repeat(block.lengths(), np.diff(block.bounds)))
    return block if counts.width == len(idf) else block.only(is_known)._replace(width=len(idf))


@dataclass(frozen=True)
class Terms:
    """The terms that training found, in a list for each block, and their idf."""

    terms: list[HashedTerms]
    idf: list[np.ndarray]

    def features(self, texts: Sequence[str], unknown_idf: float = 0) -> Sparse:
        """With `unknown_idf`, terms that it does not know count towards a block's length, and so weaken the rest."""
        of_words, of_characters = (_WithUnknown(block) if unknown_idf else block for block in self.terms)
        ngrams, distinct = listed(map(word_ngrams, texts), of_words), Numbering()
        # Each distinct word is cut up only once, which is many times quicker than going through every text.
        words = listed(map(spaced_words, texts), distinct)
        pieces = listed(map(character_ngrams, distinct), of_characters)
        sizes = np.diff(pieces.bounds)[words.columns]
        columns = pieces.columns[ranges(pieces.bounds[words.columns], sizes)]
        counts = (
            Sparse.counting(ngrams.rows, ngrams.columns, len(texts), ngrams.width),
            Sparse.counting(np.repeat(words.rows, sizes), columns, len(texts), pieces.width),
        )
        return Sparse.beside([weighted(block, idf, unknown_idf) for block, idf in zip(counts, self.idf, strict=True)])

    def sorted(self) -> tuple["Terms", np.ndarray]:
        """Return the terms with each block in the order of its hashes, and the former place of each feature."""
        (words, first), (pieces, second) = (block.sorted() for block in self.terms)
        return Terms([words, pieces], [self.idf[0][first], self.idf[1][second]]), np.append(first, len(first) + second)

    def as_weights(self) -> dict[str, np.ndarray]:
        words, pieces = (block.as_weights(name) for block, name in zip(self.terms, _BLOCKS, strict=True))
        return words | pieces | {"idf": np.concatenate(self.idf)}

    @staticmethod
    def from_weights(weights: Mapping[str, np.ndarray]) -> "Terms":
        if SPELT in weights:
            terms = list(map(HashedTerms.of, json.loads(weights[SPELT].tobytes())))
        else:
            terms = [HashedTerms.from_weights(weights, name) for name in _BLOCKS]
        return Terms(terms, np.split(weights["idf"], [len(terms[0])]))
