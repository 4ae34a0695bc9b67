"""Find the texts that are near-copies: retweets, forwards, filled-in templates and augmented rows.

MinHash proposes pairs in linear time, and the longest run of words that a pair shares, gaps allowed, decides.
See "Copies and near-copies" in docs/guide/splits.md.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import inf
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from rapidfuzz.distance import LCSseq
from rapidfuzz.process import cpdist
from scipy import sparse

from ...randomness import stream

_HEAD, _TAIL = 900, 600  # the characters of a long text that are read
# What changes when a text is passed on: links, addresses, handles, closing hashtags, and marks such as "RT" and "Fwd:".
_WRAPPING = "|".join(
    (
        r"(?:https?://|www\.)\S+",
        r"(?:\bvia +|[\w.+-]*)@[\w.-]+",
        r"(?: #\w+)+ *$",
        r'^"?(?:(?:(?:rt|mt|fwd?)\b|re:)[ :]*)+',
    )
)
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
# MinHash's rounds read pairs of words, but for a few that read single ones, which is all that short texts share.
_ROUNDS, _ROUNDS_OF_SINGLE_WORDS, _ROUNDS_TO_AGREE = 32, 8, 3
_OF_THE_LONGER = 0.4  # the least that any near-copies share
# Where this share of a file's texts are clearly near-copies, someone made them, and the doubtful pairs are too.
_SHARE_OF_A_COPIED_FILE = 0.2
_SHORT = 6  # words; up to this, the same words with another label are no copy
_OF_THE_FIRST = 0.5  # what two sets' leading texts must share for the sets to be joined
# A signature or a form's headings: so many words in a row, of which each three are in this share of the texts.
_BOILERPLATE_WORDS, _BOILERPLATE_SHARE, _BOILERPLATE_TEXTS = 4, 0.02, 12
_WORDS_OF_ITS_OWN = 5  # in a row; with fewer, a text is a template with its blanks filled in
_MIX = np.uint64(0x9E3779B97F4A7C15)


class _Likeness(NamedTuple):
    """One way to be near-copies. People write the same few common words by chance, so those must be many or rare."""

    share: float  # of the shorter text's words
    words: int = 4
    rarity: float = 0  # of the shared words, where 1 is too rare for any two of the file's texts to share by chance
    up_to: float = inf  # words in the shorter text
    any_labels: bool = False  # rows with different labels may differ in the word that matters


_CLEAR = (
    _Likeness(0.7, words=10),
    _Likeness(0.8, rarity=1),
    _Likeness(0.85, words=12, rarity=1, any_labels=True),
)
_DOUBTFUL = (_Likeness(0.6, rarity=0.8), _Likeness(0.8, rarity=0.5))
_DOUBTFUL_WITH_LABELS = (_Likeness(0.6, words=1, rarity=0.3, up_to=4),)


def near_copies(texts: Sequence[str], labels: np.ndarray | None = None) -> np.ndarray:
    """Return a number for each text, which near-copies share. Equal `labels` are equal numbers."""
    plain, rows = _plain(texts), np.arange(len(texts))
    has_words = pc.match_substring_regex(plain, r"\pL").to_numpy(False)
    kinds = rows if labels is None else np.where(has_words, labels, labels.max() + 1 + rows)
    # "Rated 1 of 5" and "rated 5 of 5" have the same plain words, and so have sums that are to be solved.
    apart = np.where(has_words & (pc.count_substring(plain, " ").to_numpy() >= _SHORT), 0, kinds)
    keys = pc.dictionary_encode(plain).indices.to_numpy() * np.int64(apart.max() + 1) + apart
    _, first, distinct = np.unique(keys, return_index=True, return_inverse=True)
    words = _Words.of(plain.take(first)).without_boilerplate()
    return _joined(words, _alike(words, None if labels is None else kinds[first]))[distinct]


def _plain(texts: Sequence[str]) -> pa.Array:
    """Return each text as its words, in lower case, with any word that has a digit as 0."""
    ends = (text if len(text) <= _HEAD + _TAIL else f"{text[:_HEAD]} {text[-_TAIL:]}" for text in texts)
    plain = pc.utf8_lower(pc.utf8_normalize(pa.array(ends, pa.large_string(), size=len(texts)), "NFKC"))
    for pattern, replacement in (
        (_WRAPPING, " "),
        (_UNSPACED, r" \0 "),
        (r"[\pL\pN]*\pN[\pL\pN]*", "0"),
        (r"[^\pL\pM0]+", " "),
    ):
        plain = pc.replace_substring_regex(plain, pattern, replacement)
    return pc.utf8_trim_whitespace(plain)


@dataclass(frozen=True)
class _Words:
    """Texts as the numbers of their words, end to end. No text has none: an empty one has the empty word."""

    numbers: np.ndarray
    lengths: np.ndarray

    @staticmethod
    def of(plain: pa.Array) -> "_Words":
        words = pc.split_pattern(plain, " ")
        numbers = pc.dictionary_encode(pc.list_flatten(words)).indices.to_numpy()
        return _Words(numbers, pc.list_value_length(words).to_numpy().astype(np.int64))

    @cached_property
    def starts(self) -> np.ndarray:
        return np.cumsum(self.lengths) - self.lengths

    @cached_property
    def owners(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.lengths), dtype=np.int32), self.lengths)

    @cached_property
    def spelt(self) -> np.ndarray:
        """Each text with a character for each word, which RapidFuzz compares far faster than lists."""
        whole = (self.numbers % 0x110000).astype("<u4").tobytes().decode("utf-32-le", "surrogatepass")
        spans = zip(self.starts.tolist(), self.lengths.tolist(), strict=True)
        return np.fromiter((whole[start : start + length] for start, length in spans), object, len(self.lengths))

    def runs(self, width: int) -> np.ndarray:
        """Return a hash of the words that start at each place, as far as the text goes."""
        later = self.numbers.astype(np.uint64) + np.uint64(1)
        hashes, last = later * _MIX, (self.starts + self.lengths - 1)[self.lengths > 0]
        for _ in range(1, width):
            later = np.roll(later, -1)
            later[last] = 0
            hashes = (hashes ^ hashes >> np.uint64(29) ^ later) * _MIX
        return hashes

    def without_boilerplate(self) -> "_Words":
        """Drop what many texts have in common from those that also say something of their own."""
        runs = pc.dictionary_encode(pa.array(self.runs(3))).indices.to_numpy()
        is_common = np.bincount(runs)[runs] >= max(_BOILERPLATE_TEXTS, _BOILERPLATE_SHARE * len(self.lengths))
        is_common &= np.roll(self.owners, -2) == self.owners
        covered = is_common | np.roll(is_common, 1) | np.roll(is_common, 2)
        is_boilerplate = covered & (self._stretches(covered) >= _BOILERPLATE_WORDS)
        own = np.maximum.reduceat(self._stretches(is_boilerplate) * ~is_boilerplate, self.starts)
        bare = self._only(~is_boilerplate)
        # What is left of a forward is another text whole, however short.
        is_forward = pc.is_in(pa.array(bare.hashes), pa.array(self.hashes)).to_numpy(False) & (bare.lengths > 0)
        return self._only(~is_boilerplate | ((own < _WORDS_OF_ITS_OWN) & ~is_forward)[self.owners])

    @property
    def hashes(self) -> np.ndarray:
        sums = np.append(np.uint64(0), np.cumsum(self.runs(2)))
        return sums[self.starts + self.lengths] - sums[self.starts]

    def _only(self, kept: np.ndarray) -> "_Words":
        return _Words(self.numbers[kept], np.bincount(self.owners[kept], minlength=len(self.lengths)))

    def _stretches(self, marks: np.ndarray) -> np.ndarray:
        """Return, for each word, the length of the stretch of equal marks in its text that it lies in."""
        stretch = np.cumsum((marks != np.roll(marks, 1)) | (self.owners != np.roll(self.owners, 1)))
        return np.bincount(stretch)[stretch]

    def rarity_shared(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Return how unlikely a text is to have all the words that each pair shares, as `_Likeness` counts it."""
        has = sparse.csr_array((np.ones(len(self.numbers), bool), (self.owners, self.numbers)))
        count = len(self.lengths)
        surprise = has[first].multiply(has[second]) @ np.log(count / has.sum(axis=0).clip(min=1))
        # There are count squared pairs, and words on one subject come together, so the bar rises faster still.
        return surprise / max(8, 4.5 * np.log(count) - 13)


def _proposed(words: _Words) -> tuple[np.ndarray, np.ndarray]:
    """Return pairs of texts that share several words or pairs. A round adds a pair a text, so time is linear."""
    singles, doubles, count = words.runs(1), words.runs(2), len(words.lengths)
    factors = stream(0, "near-copies").integers(2**63, size=_ROUNDS, dtype=np.uint64) * np.uint64(2) + np.uint64(1)
    runs = (singles if number < _ROUNDS_OF_SINGLE_WORDS else doubles for number in range(_ROUNDS))
    least = np.array([np.minimum.reduceat(of * factor, words.starts) for of, factor in zip(runs, factors, strict=True)])
    found = []
    for this, following in zip(least, np.roll(least, 1, axis=0), strict=True):
        order = np.lexsort((following, this))
        agree = np.flatnonzero(this[order[:-1]] == this[order[1:]])
        found.append(np.minimum(order[agree], order[agree + 1]) * count + np.maximum(order[agree], order[agree + 1]))
    first, second = np.divmod(np.unique(np.concatenate(found)), count)
    kept = sum(row[first] == row[second] for row in least) >= _ROUNDS_TO_AGREE
    return first[kept], second[kept]


def _alike(words: _Words, labels: np.ndarray | None) -> list[tuple[int, int]]:
    """Return pairs of near-copies, the closest first."""
    first, second = _proposed(words)
    shared = cpdist(words.spelt[first], words.spelt[second], scorer=LCSseq.similarity).astype(np.int64)
    shorter, longer = np.sort([words.lengths[first], words.lengths[second]], axis=0)
    close = np.flatnonzero((shared >= _OF_THE_LONGER * longer) & (2 * shared > shorter))
    rarity, agree = np.zeros(len(first)), labels is None or labels[first] == labels[second]
    rarity[close] = words.rarity_shared(first[close], second[close])

    def pairs(ways: Sequence[_Likeness]) -> np.ndarray:
        fits = [
            (shared >= np.maximum(way.share * shorter, way.words))
            & (shorter <= way.up_to)
            & (rarity >= way.rarity)
            & (agree | way.any_labels)
            for way in ways
        ]
        return close[np.any(fits, axis=0)[close]]

    found = pairs(_CLEAR)
    # A forward has become its original by now, whatever its length.
    found = np.union1d(found, close[((shared == longer) & agree & (labels is not None))[close]])
    if len(np.union1d(first[found], second[found])) >= _SHARE_OF_A_COPIED_FILE * len(words.lengths):
        found = np.union1d(found, pairs(_DOUBTFUL + (() if labels is None else _DOUBTFUL_WITH_LABELS)))
    order = found[np.argsort(-(shared / longer)[found], kind="stable")]
    return list(zip(first[order].tolist(), second[order].tolist(), strict=True))


def _joined(words: _Words, pairs: list[tuple[int, int]]) -> np.ndarray:
    """Return each text's set. Two sets join only if their leading texts are alike too, which ends any chain."""
    from scipy.cluster.hierarchy import DisjointSet  # slow to import

    sets, spelt = DisjointSet(sorted({text for pair in pairs for text in pair})), words.spelt
    for first, second in pairs:
        a, b = sets[first], sets[second]
        if a != b and LCSseq.similarity(spelt[a], spelt[b]) >= _OF_THE_FIRST * min(len(spelt[a]), len(spelt[b])):
            sets.merge(a, b)
    numbers = np.arange(len(spelt))
    numbers[list(sets)] = [sets[text] for text in sets]
    return numbers
