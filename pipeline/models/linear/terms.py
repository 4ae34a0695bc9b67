"""Find the terms of tf-idf, and their idf, in the training texts."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from scipy import sparse

from ...portable.text.hashing import HashedTerms
from ...portable.text.terms import Numbering, Terms, character_ngrams, listed, spaced_words, weighted, word_ngrams
from ..counting.coefficients import from_scipy, to_scipy
from ..identifiers import FEWEST_TEXTS, IDENTIFIER, originals


def learn_terms(texts: Sequence[str], most: int, unknown_idf: float = 0) -> tuple[Terms, sparse.csr_array]:
    """Return the `most` terms that are in most texts, and the texts' features, as `Terms.features` would."""
    found = [Numbering(), Numbering()]
    counts = _counts(texts, found)
    spelt = [np.array(list(numbers), object) for numbers in found]
    frequencies = list(map(_rows_with_each, counts))
    for frequency, is_private in zip(frequencies, _of_rare_identifiers(texts, counts, found), strict=True):
        frequency[is_private] = 0
    ranks = np.split(np.argsort(np.argsort(-np.concatenate(frequencies), kind="stable")), [len(spelt[0])])
    kept = [np.flatnonzero((rank < most) & (frequency > 0)) for rank, frequency in zip(ranks, frequencies, strict=True)]
    terms = Terms(
        [HashedTerms.of(block[columns].tolist()) for block, columns in zip(spelt, kept, strict=True)],
        [
            (1 + np.log((1 + len(texts)) / (1 + frequency[columns]))).astype(np.float32)
            for frequency, columns in zip(frequencies, kept, strict=True)
        ],
    )
    blocks = []
    for block, columns, idf in zip(counts, kept, terms.idf, strict=True):
        unknown = np.setdiff1d(np.arange(block.shape[1]), columns) if unknown_idf else columns[:0]
        blocks.append(to_scipy(weighted(from_scipy(block[:, np.append(columns, unknown)]), idf, unknown_idf)))
    features = sparse.hstack(blocks, format="csr")
    terms, order = terms.sorted()
    return terms, features[:, order]


def _of_rare_identifiers(
    texts: Sequence[str], counts: list[sparse.csr_array], found: list[Numbering]
) -> Iterator[np.ndarray]:
    """Yield, for each block, which terms are rare and only ever come from an identifier."""
    rows = np.array(list({text: row for row, text in enumerate(texts)}.values()), np.int64)
    parts = [IDENTIFIER.split(texts[row]) for row in rows]
    is_plain = np.array([len(of_text) == 1 for of_text in parts], bool)
    around = _counts([part for of_text in parts if len(of_text) > 1 for part in of_text], found)
    counted = rows[~is_plain][originals([texts[row] for row in rows[~is_plain]])]
    for block, of_parts in zip(counts, around, strict=True):
        elsewhere = _rows_with_each(block[rows[is_plain]]) + _rows_with_each(of_parts)[: block.shape[1]]
        yield (elsewhere == 0) & (_rows_with_each(block[counted]) < FEWEST_TEXTS)


def _counts(texts: Sequence[str], found: list[Numbering]) -> list[sparse.csr_array]:
    """Return how often each text has each term, for each block. New terms are added to `found`."""
    words = Numbering()
    by_word = _count(map(spaced_words, texts), words)
    return [_count(map(word_ngrams, texts), found[0]), by_word @ _count(map(character_ngrams, words), found[1])]


def _count(items: Iterable[Sequence[str]], numbers: Numbering) -> sparse.csr_array:
    counts = to_scipy(listed(items, numbers))
    counts.sum_duplicates()
    return counts


def _rows_with_each(counts: sparse.csr_array) -> np.ndarray:
    return np.bincount(counts.indices, minlength=counts.shape[1])
