"""The feature CRF's view of a word: itself, its shape, its first and last letters, and its neighbours."""

from collections.abc import Iterator
from itertools import groupby, pairwise

REACH = 2
# For each of `features_given_by`, where the giver stands, seen from the word that gets the feature.
STEPS = (0, -2, -1, 0, 1, 2, -1, 0, 1, 0, 0, 0, 0, 0, 0, 0, -1, -1, 1, 1)
_PLACE_OF_PAIRS = 6


def _shape(word: str) -> str:
    """Return "Xx-0" for "Covid-19"."""
    kinds = ("X" if c.isupper() else "x" if c.isalpha() else "0" if c.isdigit() else c for c in word)
    return "".join(kind for kind, _ in groupby(kinds))[:6]


def features_given_by(written: str) -> list[str]:
    """Return the features that a word gives to itself and its neighbours, with "" for any that it is too short for."""
    word, shape = written.lower(), _shape(written)
    return [
        "always",
        *[f"word{step} {word}" for step in range(-REACH, REACH + 1)],
        *[f"shape{step} {shape}" for step in (-1, 0, 1)],
        *[f"start {word[:size]}" if size < len(word) else "" for size in (1, 2, 3)],
        *[f"end {word[-size:]}" if size < len(word) else "" for size in (1, 2, 3, 4)],
        *[f"end{step} {word[-size:]}" for step in (-1, 1) for size in (2, 3)],
    ]


def with_edges(words: list[str]) -> list[str]:
    return [*[""] * REACH, *words, *[""] * REACH]


def pair_features(words: list[str]) -> list[tuple[str, str]]:
    """Return, for each word, its pair with the word before and with the word after."""
    pairs = map(" ".join, pairwise(["", *map(str.lower, words), ""]))
    return [(f"pair-1 {before}", f"pair0 {after}") for before, after in pairwise(pairs)]


def word_features(words: list[str]) -> Iterator[list[str]]:
    given = list(map(features_given_by, with_edges(words)))
    for here, pairs in enumerate(pair_features(words), REACH):
        features = [given[here + step][kind] for kind, step in enumerate(STEPS)]
        features[_PLACE_OF_PAIRS:_PLACE_OF_PAIRS] = pairs
        yield list(filter(None, features))
