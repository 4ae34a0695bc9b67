"""Which n-grams of numbered words each text has. A text is a span of one array of words."""

import numpy as np

from .sparse import Sparse, ranges


def bits_of_a_word(longest: int) -> int:
    return 63 // longest


def keys_of(ngrams: np.ndarray, longest: int) -> np.ndarray:
    """Pack the words along the last axis, none of them 0, into 63 bits."""
    return (ngrams.astype(np.int64) << bits_of_a_word(longest) * np.arange(ngrams.shape[-1])).sum(axis=-1)


def occurrences(
    words: np.ndarray, starts: np.ndarray, lengths: np.ndarray, longest: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the text and the key of every n-gram whose words are all known."""
    rows, keys = [], []
    for n in range(1, longest + 1):
        counts = np.maximum(lengths - n + 1, 0)
        ngrams = words[ranges(starts, counts)[:, None] + np.arange(n)]
        known = ngrams.all(axis=1)
        rows.append(np.repeat(np.arange(len(starts)), counts)[known])
        keys.append(keys_of(ngrams[known], longest))
    return np.concatenate(rows), np.concatenate(keys)


def presence(rows: np.ndarray, keys: np.ndarray, vocabulary: np.ndarray, texts: int) -> Sparse:
    """Return a 1 where a text has one of the n-grams whose sorted keys are `vocabulary`."""
    columns = np.searchsorted(vocabulary, keys).clip(max=len(vocabulary) - 1)
    known = vocabulary[columns] == keys
    counts = Sparse.counting(rows[known], columns[known], texts, len(vocabulary))
    return counts._replace(values=np.ones(len(counts.values)))
