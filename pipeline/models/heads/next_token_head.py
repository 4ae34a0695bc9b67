"""A language model. An output is an array of natural log-probabilities: one for each word, and one for the end."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from ...forms.base import as_lists
from ...messages import SentlabError
from ...storage import Json, digest
from ...vectors.vocabulary import WordVectors
from ...vectors.written_words import END, MARKERS, PADDING, UNKNOWN, language_words
from ..counting.ngram_tables import NgramTables, windows
from ..examples import Examples
from .base import Head, Predict
from .known_words import CorpusWords, TrialWords, word_counts

_LONGEST_NGRAM = 5


class NextTokenHead(Head):
    role = "next_token_role"
    writes_words = True
    unknown_word, first_word = UNKNOWN, END + 1

    @staticmethod
    def check_model(kind: Any, settings: Any) -> None:
        if not kind.traits_with(settings).causal:
            raise SentlabError(
                "a language model must be causal, or it would read the very word that it is to predict; "
                + (f"set `{kind.causal_with}`" if kind.causal_with else "choose a model that is")
            )

    @staticmethod
    def trial_words(corpus: CorpusWords) -> TrialWords:
        counts, vectors = word_counts(corpus.sentences, len(corpus.words)), corpus.vectors
        words = language_words(Counter(dict(zip(corpus.words, counts.tolist(), strict=True))))
        number_of = {word: number for number, word in enumerate(words) if number > END}
        numbers = np.array([number_of.get(word, UNKNOWN) for word in corpus.words], np.int32)
        if vectors:
            places = np.zeros(len(words), np.int64)
            places[numbers] = np.arange(len(numbers))
            places[: len(MARKERS)] = 0
            vectors = WordVectors(vectors.matrix[places], vectors.found[places])
        return TrialWords(words, vectors, lambda examples: replace(examples, words=numbers[examples.words]))

    def count_labels(self, examples: Examples) -> int:
        return int(examples.lengths.sum())

    def supervision(self, examples: Examples) -> Json:
        return super().supervision(examples) | {"classes": len(self.task.words) - 1}

    def word_facts(self, train: Examples, held_out: Examples) -> dict[str, pa.Array]:
        """`times_seen` is 0 for an unknown word. `ngram_seen` is the longest run up to a word that training had."""
        counts, ngrams = word_counts(train, len(self.task.words)), self._windows(held_out)
        counts[UNKNOWN], counts[END] = 0, len(train)
        facts = {"times_seen": counts[ngrams[:, 0]], "ngram_seen": self._tables(train).longest_seen(ngrams)}
        return {name: as_lists(values, held_out.lengths + 1) for name, values in facts.items()}

    def trial_facts(self, train: Examples) -> Json:
        words, ngrams = self.task.words, self._tables(train).sizes()
        return {"vocabulary": {"words": len(words) - 1, "hash": digest(sorted(words)), "ngrams": ngrams}}

    def _windows(self, examples: Examples) -> np.ndarray:
        return windows(examples, _LONGEST_NGRAM, END, start=len(self.task.words))

    def _tables(self, train: Examples) -> NgramTables:
        return NgramTables.counted(self._windows(train), start=len(self.task.words))

    def newest_output(self, predict: Predict, words: list[int], spellings: list[str]) -> Any:
        before = words[1:]
        found = predict(Examples.of([[*before, word] for word in range(len(self.task.words))]))
        scores = np.array([tokens[len(before)] for tokens in found])
        scores[PADDING] = -np.inf
        return scores
