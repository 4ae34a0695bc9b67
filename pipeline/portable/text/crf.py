"""A trained CRF on the features of `word_features`, which it knows by their hashes."""

import struct
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain, pairwise

import numpy as np

from .hashing import UNKNOWN, HashedTerms
from .sparse import Sparse
from .word_features import REACH, STEPS, features_given_by, pair_features, with_edges

_WORDS_REMEMBERED = 50_000
# CRFsuite's file, as in its crf1d_model.c and cqdb.c.
_WHERE_PARTS_START, _TRANSITION = 28, 1
_WEIGHT = np.dtype([("kind", "<u4"), ("source", "<u4"), ("tag", "<u4"), ("value", "<f8")])


@dataclass(frozen=True)
class Crf:
    """`states` has a row for each feature. Its columns, and both sides of `moves`, stand for `tags`."""

    features: HashedTerms
    states: Sparse
    moves: np.ndarray
    tags: np.ndarray

    def tag(self, words: list[str]) -> np.ndarray:
        if not words:
            return np.zeros(0, np.int64)
        return self.tags[best_path(self._features_of(words).times(self.states), self.moves)]

    def _features_of(self, words: list[str]) -> Sparse:
        """Return what `word_features` gives, as numbers. Each distinct word's features are hashed only once."""
        given = np.array(list(map(self._given_by, with_edges(words))))
        of_words = given[np.add.outer(np.arange(len(words)) + REACH, STEPS), np.arange(len(STEPS))]
        of_pairs = list(map(self.features.number, chain.from_iterable(pair_features(words))))
        numbers = np.hstack([of_words, np.reshape(of_pairs, (-1, 2))])
        rows, kinds = np.nonzero(numbers != UNKNOWN)
        return Sparse.of(np.ones(len(rows)), rows, numbers[rows, kinds], len(words), len(self.features))

    @cached_property
    def _given_by(self) -> Callable[[str], np.ndarray]:
        number = self.features.number
        return lru_cache(_WORDS_REMEMBERED)(lambda word: np.array(list(map(number, features_given_by(word)))))

    def as_weights(self) -> dict[str, np.ndarray]:
        states = {f"states.{name}": getattr(self.states, name) for name in ("values", "columns", "bounds")}
        return self.features.as_weights("features") | states | {"moves": self.moves, "tags": self.tags}

    @staticmethod
    def from_weights(weights: Mapping[str, np.ndarray]) -> "Crf":
        if "crfsuite" in weights:  # saved before features were hashed
            return Crf.from_crfsuite(weights["crfsuite"].tobytes())
        values, columns, bounds = (weights[f"states.{name}"] for name in ("values", "columns", "bounds"))
        states = Sparse(values, columns, bounds, len(weights["tags"]))
        return Crf(HashedTerms.from_weights(weights, "features"), states, weights["moves"], weights["tags"])

    @staticmethod
    def from_crfsuite(file: bytes, keeps: Callable[[str], bool] = bool) -> "Crf":
        """Read CRFsuite's file, which spells its features in order of appearance. Its own dump rounds the weights."""
        weights_at, tags_at, features_at = struct.unpack_from("<3I", file, _WHERE_PARTS_START)
        found = np.frombuffer(file, _WEIGHT, struct.unpack_from("<I", file, weights_at + 8)[0], weights_at + 12)
        tags, names = np.array(_names(file, tags_at), np.int64), _names(file, features_at)
        moves, between = np.zeros((len(tags) + 1, len(tags) + 1)), found[found["kind"] == _TRANSITION]
        moves[between["source"], between["tag"]] = between["value"]
        kept = np.flatnonzero(list(map(keeps, names)))
        features, order = HashedTerms.of([names[number] for number in kept]).sorted()
        places = np.full(len(names), -1)
        places[kept[order]] = np.arange(len(kept))
        found = found[found["kind"] != _TRANSITION]
        found = found[places[found["source"]] >= 0]
        found = found[np.lexsort((found["tag"], places[found["source"]]))]
        states = Sparse.of(found["value"].copy(), places[found["source"]], found["tag"], len(kept), len(tags))
        return Crf(features, states, moves, tags)


def _names(file: bytes, start: int) -> list[str]:
    """Return the strings of one of CRFsuite's tables, in the order of their numbers."""
    count, index_at = struct.unpack_from("<2I", file, start + 16)
    records = (start + at for at in struct.unpack_from(f"<{count}I", file, start + index_at))
    return [file[at + 8 : file.index(0, at + 8)].decode() for at in records]


def best_path(scores: np.ndarray, moves: np.ndarray) -> np.ndarray:
    """Return the best sequence of tags, by the Viterbi algorithm. The last row and column of `moves` are the edge."""
    inside, best = moves[:-1, :-1], scores.astype(float)
    best[0] += moves[-1, :-1]
    for before, here in pairwise(best):
        here += np.maximum.reduce(before[:, None] + inside)
    into, path = moves[:-1].T, [-1]
    for so_far in best[::-1]:
        path.append((so_far + into[path[-1]]).argmax())
    return np.array(path[:0:-1])
