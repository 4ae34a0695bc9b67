"""The feature CRF's view of a word: itself, its shape, its first and last letters, and its neighbours."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby

_REACH = 2


@lru_cache(maxsize=50_000)
def _shape(word: str) -> str:
    """Return "Xx-0" for "Covid-19"."""
    kinds = ("X" if c.isupper() else "x" if c.isalpha() else "0" if c.isdigit() else c for c in word)
    return "".join(kind for kind, _ in groupby(kinds))[:6]


def word_features(words: list[str]) -> Iterator[list[str]]:
    edge = [""] * _REACH
    lower, shapes = ([*edge, *map(change, words), *edge] for change in (str.lower, _shape))
    for here in range(_REACH, _REACH + len(words)):
        word = lower[here]
        yield [
            "always",
            *(f"word{step} {lower[here + step]}" for step in range(-_REACH, _REACH + 1)),
            *(f"pair{step} {lower[here + step]} {lower[here + step + 1]}" for step in (-1, 0)),
            *(f"shape{step} {shapes[here + step]}" for step in (-1, 0, 1)),
            *(f"start {word[:size]}" for size in (1, 2, 3) if size < len(word)),
            *(f"end {word[-size:]}" for size in (1, 2, 3, 4) if size < len(word)),
            *(f"end{step} {lower[here + step][-size:]}" for step in (-1, 1) for size in (2, 3)),
        ]
