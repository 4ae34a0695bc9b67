"""The words that one trial's model knows, and the corpus's examples as that model reads them."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ...vectors.vocabulary import UNKNOWN, WordVectors
from ..examples import Examples
from ..identifiers import FEWEST_TEXTS, IDENTIFIER, originals


@dataclass(frozen=True)
class CorpusWords:
    words: list[str]
    vectors: WordVectors | None
    train: Examples  # what the model learns from
    sentences: Examples  # all the training rows, which no setting changes
    is_own: bool  # a user's corpus


@dataclass(frozen=True)
class TrialWords:
    words: list[str]
    vectors: WordVectors | None
    as_served: Callable[[Examples], Examples] = lambda examples: examples
    target_words: tuple[str, ...] = ()


def seen_in_training(corpus: CorpusWords) -> TrialWords:
    """Keep the words that training has. A published corpus also keeps those with a pretrained vector."""
    words, vectors = corpus.words, corpus.vectors
    known = word_counts(corpus.train, len(words)) > 0
    if corpus.is_own:
        known[_rare_identifiers(corpus.train, words)] = False
    elif vectors:
        known |= vectors.found[: len(words)]
    # Blanked, not removed: the other words keep the numbers that the corpus and its vectors give them.
    blanked = [word if is_known else UNKNOWN for word, is_known in zip(words, known, strict=True)]
    return TrialWords(blanked, vectors, lambda examples: examples.knowing(known))


def word_counts(examples: Examples, words: int) -> np.ndarray:
    sides = [examples] if examples.second is None else [examples, examples.second]
    return np.bincount(np.concatenate([side.flat() for side in sides]), minlength=words)


def _rare_identifiers(train: Examples, words: list[str]) -> np.ndarray:
    is_one = np.array([bool(IDENTIFIER.search(word)) for word in words])
    texts = set[bytes]()
    for side in filter(None, (replace(train, second=None), train.second)):
        texts.update(side.take(np.unique(np.repeat(range(len(side)), side.lengths)[is_one[side.flat()]])).keys())
    counts = np.zeros(len(words), np.int64)
    numbers = [np.frombuffer(text, train.words.dtype) for text in sorted(texts)]
    for place in originals([" ".join(words[number] for number in text.tolist()) for text in numbers]):
        counts[numbers[place]] += 1  # once, however often a word occurs
    return is_one & (counts < FEWEST_TEXTS)
