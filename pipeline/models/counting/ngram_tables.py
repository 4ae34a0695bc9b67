"""The counts of a Kneser-Ney language model, in sorted arrays (Chen and Goodman 1999).

    P(w | context) = (count - D(count) + the context's sum of D x P(w | shorter context)) / its total count

Below the highest order, an n-gram's count is the number of distinct words seen before it, unless it opens a sentence.
It all works on windows: rows of a word, then the words before it, nearest first.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...portable.text.sparse import ranges
from ..examples import Examples

# For texts too small to estimate discounts from.
_USUAL_DISCOUNTS = (0, 0.5, 1.0, 1.5)
NOTHING = -1


def windows(examples: Examples, order: int, end: int, start: int, earlier: int = NOTHING) -> np.ndarray:
    """Return a window for each word and each sentence's end.

    `start`, the highest number, stands before a sentence, and `earlier` before that. No n-gram holds NOTHING.
    """
    lengths = examples.lengths
    ends = np.cumsum(order + lengths + 1) - 1
    text = np.full(ends[-1] + 1, earlier)
    text[ends - lengths - 1], text[ends] = start, end
    text[ranges(ends - lengths, lengths)] = examples.flat()
    return text[ranges(ends - lengths, lengths + 1)[:, None] - np.arange(order)]


class Level(NamedTuple):
    """The n-grams of one length. A context is numbered by its place, which keeps any order within 64 bits."""

    contexts: np.ndarray
    grams: np.ndarray
    counts: np.ndarray
    totals: np.ndarray  # for each context
    followers: np.ndarray


class Discounts(NamedTuple):
    by_count: np.ndarray  # what is taken from a count of 0, 1, 2, and 3 or more
    by_context: np.ndarray  # their sum


@dataclass(frozen=True)
class NgramTables:
    levels: Sequence[Level]
    start: int

    @staticmethod
    def counted(windows: np.ndarray, start: int) -> "NgramTables":
        levels, base, context = [], start + 1, np.zeros(len(windows), np.int64)
        for n in range(windows.shape[1]):
            windows, context = windows[windows[:, n] != NOTHING], context[windows[:, n] != NOTHING]
            contexts, context = np.unique(context * base + windows[:, n] if n else context, return_inverse=True)
            grams, gram, counts = np.unique(context * base + windows[:, 0], return_inverse=True, return_counts=True)
            if n + 1 < windows.shape[1]:
                preceded = np.bincount(np.unique(gram * base + windows[:, n + 1].clip(min=0)) // base)
                opens_sentence = np.bincount(gram, windows[:, n] == start) > 0
                counts = np.where(opens_sentence, counts, preceded)
            levels.append(
                Level(contexts, grams, counts, np.bincount(grams // base, counts), np.bincount(grams // base))
            )
        return NgramTables(levels, start)

    @staticmethod
    def stored_in(weights: dict[str, np.ndarray], prefix: str, order: int, start: int) -> "NgramTables":
        levels = [Level(*(weights[f"{prefix}{n}.{name}"] for name in Level._fields)) for n in range(order)]
        return NgramTables(levels, start)

    def weights(self, prefix: str) -> dict[str, np.ndarray]:
        return {
            f"{prefix}{n}.{name}": table
            for n, level in enumerate(self.levels)
            for name, table in level._asdict().items()
        }

    def sizes(self) -> list[int]:
        return [len(level.grams) for level in self.levels]

    def one_discount(self, discount: float) -> list[Discounts]:
        return [Discounts(np.array([0, *[discount] * 3]), discount * level.followers) for level in self.levels]

    def modified_discounts(self) -> list[Discounts]:
        """Estimate three discounts for each length, from how many n-grams have a count of 1, 2, 3 and 4."""
        found = []
        for level in self.levels:
            having, counts = np.bincount(level.counts.clip(max=5), minlength=6)[1:5], np.arange(1, 4)
            by_count = np.array(_USUAL_DISCOUNTS)
            if having.all():
                estimates = counts - (counts + 1) * having[0] / (having[0] + 2 * having[1]) * having[1:] / having[:3]
                by_count[1:] = estimates if (estimates > 0).all() else by_count[1:]
            taken = by_count[level.counts.clip(max=3)]
            found.append(Discounts(by_count, np.bincount(level.grams // (self.start + 1), taken)))
        return found

    def probabilities(self, windows: np.ndarray, discounts: Sequence[Discounts], outcomes: int) -> np.ndarray:
        """Return the probability of each window's first word. Below unigrams, all the `outcomes` are equally likely."""
        found = np.full(len(windows), 1 / outcomes)
        for level, taken, (context, gram) in zip(self.levels, discounts, self._places(windows), strict=True):
            if not len(level.grams):
                break
            counts = np.where(gram < 0, 0, level.counts[gram])
            own = counts - taken.by_count[counts.clip(max=3)]
            found = np.where(context < 0, found, (own + taken.by_context[context] * found) / level.totals[context])
        return found

    def longest_seen(self, windows: np.ndarray) -> np.ndarray:
        """Return the largest n whose n-gram is in the tables. Early in a sentence, the words so far count as any n."""
        seen = np.sum([gram >= 0 for _, gram in self._places(windows)], axis=0)
        return np.where(seen == (windows != NOTHING).sum(axis=1), windows.shape[1], seen)

    def _places(self, windows: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
        """Return, for each length, where each window's context and n-gram are in the tables, or -1."""
        places, base, context = [], self.start + 1, np.zeros(len(windows), np.int64)
        for n, level in enumerate(self.levels):
            # The keys of an unseen context are negative, so all longer contexts are unseen too.
            context = _find(level.contexts, context * base + windows[:, n] if n else context)
            context[windows[:, n] == NOTHING] = -1
            places.append((context, _find(level.grams, context * base + windows[:, 0])))
        return places


def _find(keys: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    if not len(keys):
        return np.full(len(wanted), -1)
    places = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
    return np.where(keys[places] == wanted, places, -1)
