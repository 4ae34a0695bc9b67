"""What a model reads: spans of word numbers, with their trees or texts if it asked for them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np

from ..corpora.trees import Tree
from ..portable.text.letters import Letters
from ..portable.text.sparse import ranges


@dataclass(frozen=True)
class Trees:
    """The trees of some examples, as flat arrays over all their nodes.

    Example i's nodes start at `first_node[i]` and are numbered as in `corpora.trees.Tree`.
    """

    first_node: np.ndarray
    left: np.ndarray
    right: np.ndarray
    labels: np.ndarray

    @staticmethod
    def of(trees: Sequence[Tree]) -> "Trees":
        counts = np.array([len(tree.labels) for tree in trees], np.int64)
        parts = (chain.from_iterable(getattr(tree, part) for tree in trees) for part in ("left", "right", "labels"))
        return Trees(np.cumsum(counts) - counts, *(np.fromiter(part, np.int32) for part in parts))


@dataclass(frozen=True)
class Spellings:
    """Words as they were written, even those that a model reads as word 0. `numbers` index `distinct`."""

    distinct: Sequence[str]
    numbers: np.ndarray  # laid out like `Examples.words`

    @staticmethod
    def of(sentences: Sequence[Sequence[str]]) -> "Spellings":
        number_of: dict[str, int] = {}
        numbers = [number_of.setdefault(word, len(number_of)) for words in sentences for word in words]
        return Spellings(list(number_of), np.array(numbers, np.int32))

    @cached_property
    def letters(self) -> Letters:
        return Letters.of(self.distinct)


@dataclass(frozen=True)
class Examples:
    """Labelled sentences or phrases, as spans of one array of word numbers.

    Example i is `words[starts[i]:ends[i]]`, so phrases and batches share their sentences' memory.

    Attributes:
        words: The words' numbers, which are places in `Task.words`.
        starts: Where each example starts in `words`.
        ends: Where each ends.
        labels: For each example, a class's number, a row of booleans for several labels, or its words' tags.
        texts: The texts as they were written, if the model `reads` "text".
        trees: The examples' trees, if the model `reads` "trees".
        second: For pairs, the `Examples` of the second texts.
        cells: If the model `reads` "text" and its task has `inputs`, a row of strings for each example.
        groups: For training rows that belong together, a number that they share.
    """

    words: np.ndarray
    starts: np.ndarray
    ends: np.ndarray
    labels: np.ndarray
    trees: Trees | None = None
    texts: np.ndarray | None = None
    second: "Examples | None" = None
    spellings: Spellings | None = None  # for tags
    cells: np.ndarray | None = None
    groups: np.ndarray | None = None
    copies: np.ndarray | None = None  # likewise for copies of one text, which may be in several groups

    @staticmethod
    def of(sentences: list[list[int]], labels: list[int] | None = None) -> "Examples":
        bounds = np.cumsum([0, *map(len, sentences)])
        words = np.array([word for sentence in sentences for word in sentence], np.int32)
        return Examples(words, bounds[:-1], bounds[1:], np.array(labels or [0] * len(sentences), np.int64))

    def __len__(self) -> int:
        return len(self.starts)

    @property
    def lengths(self) -> np.ndarray:
        """The number of words in each example."""
        return self.ends - self.starts

    def take(self, rows: np.ndarray | slice) -> "Examples":
        """Return only the examples at these places."""
        trees = self.trees and replace(self.trees, first_node=self.trees.first_node[rows])
        second = None if self.second is None else self.second.take(rows)
        starts, ends, labels = self.starts[rows], self.ends[rows], self.labels[rows]
        optional = self.texts, self.cells, self.groups, self.copies
        texts, *others = (None if column is None else column[rows] for column in optional)
        return Examples(self.words, starts, ends, labels, trees, texts, second, self.spellings, *others)

    def seeing(self, side: str) -> "Examples":
        """Return pairs with "both" their texts, or with only the "first" or the "second"."""
        if self.second is None or side == "both":
            return self
        shared: Any = {"labels": self.labels, "cells": self.cells, "groups": self.groups, "copies": self.copies}
        return replace(self if side == "first" else self.second, second=None, **shared)

    def knowing(self, known: np.ndarray) -> "Examples":
        """Return the examples with word 0 for each word that is not `known`."""
        second = None if self.second is None else self.second.knowing(known)
        return replace(self, words=self.words * known[self.words], second=second)

    def spelt(self) -> "Examples":
        """Return the examples with each word as its number among the `spellings`."""
        assert self.spellings is not None
        return replace(self, words=self.spellings.numbers)

    def written(self) -> Iterator[list[str]]:
        """Yield each example's words as they were written."""
        assert self.spellings is not None
        for start, end in zip(self.starts.tolist(), self.ends.tolist(), strict=True):
            yield [self.spellings.distinct[number] for number in self.spellings.numbers[start:end].tolist()]

    def flat(self) -> np.ndarray:
        """Return every example's words, one example after another."""
        return self.words[ranges(self.starts, self.lengths)]

    def keys(self) -> Iterator[bytes]:
        """Return a key for each example, which is equal for examples with equal words."""
        bounds = zip(self.starts.tolist(), self.ends.tolist(), strict=True)
        keys = (self.words[start:end].tobytes() for start, end in bounds)
        # No word has the number -1, whose bytes these are.
        return (
            keys if self.second is None else map(b"\xff\xff\xff\xff".join, zip(keys, self.second.keys(), strict=True))
        )

    def distinct(self, by_label: bool = False) -> tuple["Examples", np.ndarray]:
        """Return the first of each set of equal examples, and which of those each example is."""
        first_of: dict[object, int] = {}
        keys = zip(self.keys() if self.texts is None else self.texts, (self.labels * by_label).tolist(), strict=True)
        rows, copy_of = np.unique([first_of.setdefault(key, row) for row, key in enumerate(keys)], return_inverse=True)
        return self.take(rows), copy_of

    def padded(self) -> np.ndarray:
        """Return the words as a matrix with a row per example, filled up with word 0 and at least one column wide."""
        lengths = self.lengths
        padded = np.zeros((len(self), lengths.max(initial=1)), np.int64)
        padded[np.arange(padded.shape[1]) < lengths[:, None]] = self.flat()
        return padded

    def chunks(self, words_per_chunk: int) -> list["Examples"]:
        """Split the examples into consecutive runs of about this many words, to bound the memory of prediction."""
        chunk_of_row = np.cumsum(self.lengths + 1) // words_per_chunk
        bounds = [0, *np.flatnonzero(np.diff(chunk_of_row)) + 1, len(self)]
        return [self.take(slice(bounds[i], bounds[i + 1])) for i in range(len(bounds) - 1)]
