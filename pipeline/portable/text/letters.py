"""How words look, as numbers: their first and last characters, and their shape. Any script will do."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

# Alphabets up to Arabic have a code for each character. Those of later scripts share them.
CODES = 2048
SHAPES = 4
_FROM_EACH_END = 6
CODES_OF_A_WORD = 2 * _FROM_EACH_END + 2
_PADDING, _START, _END, _FIRST_CODE = range(4)


class Letters(NamedTuple):
    """A row of each array for each word."""

    codes: np.ndarray
    shapes: np.ndarray

    @staticmethod
    def of(words: Sequence[str]) -> "Letters":
        codes = np.full((len(words), CODES_OF_A_WORD), _PADDING, np.int64)
        for row, word in zip(codes, words, strict=True):
            kept = word[:_FROM_EACH_END] + word[_FROM_EACH_END:][-_FROM_EACH_END:]
            row[: len(kept) + 2] = _START, *(_FIRST_CODE + ord(c) % (CODES - _FIRST_CODE) for c in kept), _END
        return Letters(codes, np.array(list(map(_shape, words)), np.float32).reshape(-1, SHAPES))


def _shape(word: str) -> tuple[bool, bool, bool, bool]:
    return word[:1].isupper(), word.isupper(), any(map(str.isdigit, word)), any(map(str.isalpha, word))
