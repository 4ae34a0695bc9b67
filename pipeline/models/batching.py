"""Which examples a neural model takes together, in training and in prediction."""

from collections.abc import Iterator

import numpy as np

from ..randomness import stream
from .examples import Examples

_PADDED_WORDS_PER_PREDICTION = 4096
_BATCHES_SORTED_TOGETHER = 100


def batches(examples: Examples, size: int, seed: int, epoch: int, by_length: bool) -> Iterator[Examples]:
    random = stream(seed, "batch order", epoch)
    order, starts = random.permutation(len(examples)), np.arange(0, len(examples), size)
    if by_length:
        pool = np.arange(len(order)) // (size * _BATCHES_SORTED_TOGETHER)
        order, starts = order[np.lexsort((examples.lengths[order], pool))], random.permutation(starts)
    return (examples.take(order[start : start + size]) for start in starts)


def batches_of_one_length(
    examples: Examples, size: int, seed: int, epoch: int, then_by: np.ndarray | None = None
) -> list[Examples]:
    """Return batches that need no padding. Those of a rare length are smaller."""
    random = stream(seed, "batch order", epoch)
    groups = _by_length(examples, random.permutation(len(examples)) if then_by is None else np.argsort(then_by))
    parts = [part for rows in groups for part in np.array_split(rows, -(-len(rows) // size))]
    return [examples.take(parts[number]) for number in random.permutation(len(parts))]


def chunks_of_one_length(examples: Examples) -> Iterator[np.ndarray]:
    for rows in _by_length(examples, np.arange(len(examples))):
        size = 1 + _PADDED_WORDS_PER_PREDICTION // (1 + examples.ends[rows[0]] - examples.starts[rows[0]])
        yield from np.array_split(rows, -(-len(rows) // size))


def _by_length(examples: Examples, rows: np.ndarray) -> list[np.ndarray]:
    rows = rows[np.argsort(examples.lengths[rows], kind="stable")]
    return np.split(rows, np.flatnonzero(np.diff(examples.lengths[rows])) + 1) if len(rows) else []


def chunks_by_length(examples: Examples) -> Iterator[np.ndarray]:
    """Yield the rows to predict together, chosen so that little is padding and memory is bounded."""
    lengths = examples.lengths + (0 if examples.second is None else examples.second.lengths)
    longest_first = np.argsort(-lengths, kind="stable")
    while len(longest_first):
        size = 1 + _PADDED_WORDS_PER_PREDICTION // (1 + lengths[longest_first[0]])
        yield longest_first[:size]
        longest_first = longest_first[size:]
