"""Tf-idf of word 1-2-grams and of character 2-5-grams within words.

A count n becomes 1 + log n and is multiplied by the term's smoothed idf. Each of the two blocks has length 1.
"""

import json
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain, pairwise

import numpy as np
from scipy import sparse

from sentlab.pipeline.corpora.tokens import any_script_tokens
from sentlab.pipeline.models.base import Weights

_CHARACTER_NGRAMS = range(2, 6)


def _word_ngrams(text: str) -> Sequence[str]:
    tokens = any_script_tokens(text)
    return [*tokens, *map(" ".join, pairwise(tokens))]


@lru_cache(maxsize=20_000)
def _character_ngrams(word: str) -> Sequence[str]:
    spaced = f" {word} "
    return [spaced[start : start + n] for n in _CHARACTER_NGRAMS for start in range(len(spaced) - n + 1)]


class _Numbering(dict[str, int]):
    """Gives each new term the next number."""

    def __missing__(self, term: str) -> int:
        self[term] = number = len(self)
        return number


def _count(items: Iterable[str], terms_of: Callable[[str], Sequence[str]], numbers: dict[str, int]) -> sparse.csr_array:
    """Count each item's terms. Those that `numbers` does not know are left out, unless it numbers new ones."""
    if isinstance(numbers, _Numbering):
        rows = [list(map(numbers.__getitem__, terms_of(item))) for item in items]
    else:
        rows = [[numbers[term] for term in terms_of(item) if term in numbers] for item in items]
    columns, ends = np.fromiter(chain.from_iterable(rows), np.int32), np.cumsum([0, *map(len, rows)], dtype=np.int32)
    counts = sparse.csr_array((np.ones(len(columns), np.float32), columns, ends), (len(rows), len(numbers)))
    counts.sum_duplicates()
    return counts


def _count_words(texts: Sequence[str], numbers: dict[str, int]) -> sparse.csr_array:
    return _count(texts, _word_ngrams, numbers)


def _count_characters(texts: Sequence[str], numbers: dict[str, int]) -> sparse.csr_array:
    """Cut up each distinct word only once, which is many times quicker than going through every text."""
    words = _Numbering()
    by_word = _count(texts, lambda text: unicodedata.normalize("NFC", text.lower()).split(), words)
    return by_word @ _count(list(words), _character_ngrams, numbers)


_COUNTERS = (_count_words, _count_characters)


@dataclass(frozen=True)
class Terms:
    """The terms that training found, in a list for each block, and their idf."""

    terms: list[list[str]]
    idf: list[np.ndarray]

    @staticmethod
    def learn(texts: Sequence[str], most: int) -> tuple["Terms", sparse.csr_array]:
        """Return the `most` terms that are in most texts, and the texts' features."""
        found = [_Numbering() for _ in _COUNTERS]
        counts = [count(texts, numbers) for count, numbers in zip(_COUNTERS, found, strict=True)]
        frequencies = [np.bincount(block.indices, minlength=block.shape[1]) for block in counts]
        ranks = np.argsort(np.argsort(-np.concatenate(frequencies), kind="stable"))
        kept = [np.flatnonzero(block < most) for block in np.split(ranks, [len(found[0])])]
        terms = Terms(
            [np.array(list(numbers), object)[columns].tolist() for numbers, columns in zip(found, kept, strict=True)],
            [
                (1 + np.log((1 + len(texts)) / (1 + frequency[columns]))).astype(np.float32)
                for frequency, columns in zip(frequencies, kept, strict=True)
            ],
        )
        return terms, terms._weighted([block[:, columns] for block, columns in zip(counts, kept, strict=True)])

    def features(self, texts: Sequence[str]) -> sparse.csr_array:
        return self._weighted([count(texts, numbers) for count, numbers in zip(_COUNTERS, self._numbers, strict=True)])

    def _weighted(self, counts: list[sparse.csr_array]) -> sparse.csr_array:
        for block, idf in zip(counts, self.idf, strict=True):
            block.data = (1 + np.log(block.data)) * idf[block.indices]
            block.data /= np.repeat(np.sqrt(block.power(2).sum(axis=1)), np.diff(block.indptr))
        return sparse.hstack(counts, format="csr")

    @cached_property
    def _numbers(self) -> list[dict[str, int]]:
        return [{term: number for number, term in enumerate(block)} for block in self.terms]

    def as_weights(self) -> Weights:
        return {"terms.json": np.frombuffer(json.dumps(self.terms).encode(), np.uint8), "idf": np.concatenate(self.idf)}

    @staticmethod
    def from_weights(weights: Weights) -> "Terms":
        terms = json.loads(weights["terms.json"].tobytes())
        return Terms(terms, np.split(weights["idf"], [len(terms[0])]))
