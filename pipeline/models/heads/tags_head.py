"""A class for each word. A target and an output are each an array of tags' numbers, as long as the sentence."""

from typing import Any

import numpy as np
import pyarrow as pa

from ...forms.predictions import end_to_end, ragged
from ..examples import Examples
from .base import Head, Predict
from .known_words import CorpusWords, TrialWords, seen_in_training, word_counts


class TagsHead(Head):
    role = "tag_role"
    reads_spellings = True

    @staticmethod
    def trial_words(corpus: CorpusWords) -> TrialWords:
        # A tagger learns what to do with the unknown word, so it is given no vector that is only random.
        return seen_in_training(corpus)

    def count_labels(self, examples: Examples) -> int:
        return sum(map(len, examples.labels))

    def fit_baseline(self, targets: np.ndarray) -> np.ndarray:
        tags = end_to_end(targets)[0]
        return np.bincount(tags, minlength=self.task.classes) / len(tags)

    def baseline_outputs(self, fitted: np.ndarray, examples: Examples) -> np.ndarray:
        return ragged(np.full(examples.lengths.sum(), fitted.argmax()), examples.lengths)

    def word_facts(self, train: Examples, held_out: Examples) -> dict[str, pa.Array]:
        known = word_counts(train, len(self.task.words))[held_out.spelt().flat()] > 0
        return {"known": pa.ListArray.from_arrays(np.append(0, np.cumsum(held_out.lengths)), known)}

    def newest_output(self, predict: Predict, words: list[int], spellings: list[str]) -> Any:
        return super().newest_output(predict, words, spellings)[-1]
