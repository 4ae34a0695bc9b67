"""Draw the rows of a small synthetic corpus, with a fixed seed."""

import random
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from ..corpora.corpus import DEV, TEST, TRAIN
from ..corpora.sentences import Sentence

T = TypeVar("T")

SIZES = {TRAIN: 600, DEV: 150, TEST: 250}


class Draws(random.Random):
    def pick(self, choices: Sequence[T]) -> T:
        # Only random() is promised to repeat across Python versions.
        return choices[int(self.random() * len(choices))]


def distinct_rows(draw: Callable[[Draws], Sentence]) -> Iterator[Sentence]:
    """Yield each split's rows. No row occurs twice."""
    draws, seen = Draws(2017), set()
    for split in (split for split, size in SIZES.items() for _ in range(size)):
        sentence = draw(draws)
        while (sentence.text, sentence.pair) in seen:
            sentence = draw(draws)
        seen.add((sentence.text, sentence.pair))
        yield sentence._replace(split=split)
