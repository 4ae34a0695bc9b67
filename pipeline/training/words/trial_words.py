"""The words that one trial's model knows, and the corpus's examples as that model reads them."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ...forms.base import LM, SEQ2SEQ, TAGS
from ...models.examples import Examples
from ...models.identifiers import FEWEST_TEXTS, IDENTIFIER, originals
from ...vectors import written_words
from ...vectors.matrix import WordVectors
from ...vectors.vocabulary import UNKNOWN
from ...vectors.written_words import Pieces
from ..dataset import Dataset


@dataclass(frozen=True)
class TrialWords:
    words: list[str]
    vectors: WordVectors | None
    as_served: Callable[[Examples], Examples] = lambda examples: examples
    target_words: tuple[str, ...] = ()


def trial_words(
    dataset: Dataset, reads: str, train: Examples, rows: np.ndarray, vectors: WordVectors | None
) -> TrialWords:
    """`train` is what the model learns from. A model that writes takes its words from all the training `rows`, so
    that no setting can change its vocabulary.
    """
    info, words = dataset.corpus.info, dataset.words(reads)
    if info.form == LM:
        return _of_a_language(words, dataset.sentences("tokens").take(rows), vectors)
    if info.form == SEQ2SEQ:
        return _in_pieces(dataset.sentences("text").take(rows))
    if not info.own and info.form != TAGS:
        return TrialWords(words, vectors)  # the papers give held-out words their vectors
    # A user's model must be scored as it will read new text. A tagger learns what to do with the unknown word, so
    # it is given no vector that is only random.
    known = word_counts(train, len(words)) > 0
    if info.own:
        known[_rare_identifiers(train, words)] = False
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


def _of_a_language(of_corpus: list[str], train: Examples, vectors: WordVectors | None) -> TrialWords:
    counts = Counter(dict(zip(of_corpus, word_counts(train, len(of_corpus)).tolist(), strict=True)))
    words = written_words.language_words(counts)
    number_of = {word: number for number, word in enumerate(words) if number > written_words.END}
    numbers = np.array([number_of.get(word, written_words.UNKNOWN) for word in of_corpus], np.int32)
    if vectors:
        places = np.zeros(len(words), np.int64)
        places[numbers] = np.arange(len(numbers))
        places[: len(written_words.MARKERS)] = 0
        vectors = WordVectors(vectors.matrix[places], vectors.found[places])
    return TrialWords(words, vectors, lambda examples: replace(examples, words=numbers[examples.words]))


def _in_pieces(train: Examples) -> TrialWords:
    assert train.texts is not None
    source, target = Pieces.learnt_from(train.texts.tolist()), Pieces.learnt_from(train.labels.tolist())

    def as_served(examples: Examples) -> Examples:
        assert examples.texts is not None
        cut = Examples.of([source.cut(text) for text in examples.texts])
        return replace(cut, labels=examples.labels, texts=examples.texts)

    return TrialWords(list(source.names), None, as_served, tuple(target.names))
