"""Synthetic tests of memory: which of four keys came last?

A row has every key once, in random order, among random filler. Its label is the last key, which stands a given
distance from the end: the last word's distance is 1. Which words a row holds therefore says nothing.

`memory` mixes the distances, so what a model learns on short rows can serve it on long ones, and its test split has
longer rows too. `memory-512` and the like have one distance, across which a model must find the key unaided.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from ..corpora.corpus import DEV, TEST, TRAIN
from ..corpora.sentences import Sentence
from .drawing import Draws

MIXED = "memory"
SINGLE = {f"{MIXED}-{distance}": distance for distance in (2, 8, 32, 128, 512)}
KEYS = ("A", "B", "C", "D")
TRAINED_DISTANCES = (2, 4, 8, 16, 32, 64, 128, 256, 512)
LONGER_DISTANCES = (1024, 2048)

_FILLER = ("x", "y")
# The earlier keys stand at these places or up to two later: too far from each other, from the last key and from
# the start for a 5-gram to tell their order.
_EARLIER_PLACES, _LAST_PLACE = (5, 13, 21), 30


def distance_of(lengths: np.ndarray) -> np.ndarray:
    return lengths - _LAST_PLACE


def mixed() -> Iterator[Sentence]:
    draws = Draws(1997)
    yield from _rows(draws, TRAIN, TRAINED_DISTANCES, 300)
    yield from _rows(draws, DEV, TRAINED_DISTANCES, 48)
    yield from _rows(draws, TEST, TRAINED_DISTANCES + LONGER_DISTANCES, 200)


def single(distance: int) -> Iterator[Sentence]:
    draws = Draws(distance)
    for split, count in {TRAIN: 1000, DEV: 100, TEST: 400}.items():
        yield from _rows(draws, split, [distance], count)


def _rows(draws: Draws, split: str, distances: Sequence[int], count: int) -> Iterator[Sentence]:
    for distance in distances:
        for label in (row % len(KEYS) for row in range(count)):
            words = [draws.pick(_FILLER) for _ in range(_LAST_PLACE + distance)]
            earlier = sorted((key for key in KEYS if key != KEYS[label]), key=lambda _: draws.random())
            for key, place in zip(earlier, _EARLIER_PLACES, strict=True):
                words[place + draws.pick(range(3))] = key
            words[_LAST_PLACE] = KEYS[label]
            yield Sentence(split, " ".join(words), label)
