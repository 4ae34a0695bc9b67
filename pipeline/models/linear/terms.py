"""Find the terms of tf-idf, and their idf, in the training texts."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
from scipy import sparse

from sentlab.pipeline.models.counting.coefficients import from_scipy, to_scipy
from sentlab.pipeline.portable.text.terms import (
    Numbering,
    Terms,
    character_ngrams,
    listed,
    spaced_words,
    weighted,
    word_ngrams,
)


def learn_terms(texts: Sequence[str], most: int) -> tuple[Terms, sparse.csr_array]:
    """Return the `most` terms that are in most texts, and the texts' features."""
    found, words = [Numbering(), Numbering()], Numbering()
    by_word = _count(texts, spaced_words, words)
    counts = [_count(texts, word_ngrams, found[0]), by_word @ _count(list(words), character_ngrams, found[1])]
    frequencies = [np.bincount(block.indices, minlength=block.shape[1]) for block in counts]
    ranks = np.argsort(np.argsort(-np.concatenate(frequencies), kind="stable"))
    kept = [np.flatnonzero(block < most) for block in np.split(ranks, [len(found[0])])]
    terms = Terms(
        [np.array(list(numbers), object)[columns].tolist() for numbers, columns in zip(found, kept, strict=True)],
        [
            (1 + np.log((1 + len(texts)) / (1 + frequency[columns]))).astype(np.float32)
            for frequency, columns in zip(frequencies, kept, strict=True)
        ],
    )
    blocks = (from_scipy(block[:, columns]) for block, columns in zip(counts, kept, strict=True))
    return terms, sparse.hstack(list(map(to_scipy, map(weighted, blocks, terms.idf))), format="csr")


def _count(items: Iterable[str], terms_of: Callable[[str], Sequence[str]], numbers: Numbering) -> sparse.csr_array:
    counts = to_scipy(listed(items, terms_of, numbers))
    counts.sum_duplicates()
    return counts
