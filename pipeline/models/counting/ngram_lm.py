"""A language model per class: P(class | sentence) is proportional to P(class) P(sentence | class).

Each is an interpolated Kneser-Ney model with one discount D (Chen and Goodman 1999):

    P(w | context) = (max(count - D, 0) + D x distinct followers x P(w | shorter context)) / total count

Below the highest order, an n-gram's count is the number of distinct words seen before it, unless it opens a sentence.
Below unigrams is the uniform distribution over the vocabulary and the end of a sentence.
"""

import numpy as np
from pydantic import Field
from scipy.special import softmax

from sentlab.pipeline.models.base import CountingModel, Settings, Traits, Weights
from sentlab.pipeline.models.examples import Examples, ranges
from sentlab.pipeline.models.registry import register

_WORDS_PER_PREDICTION = 1_000_000
_TABLES = ("contexts", "grams", "counts", "totals", "followers")


class LanguageModelSettings(Settings):
    order: int = Field(3, ge=1, description="longest n-gram")
    discount: float = Field(0.75, gt=0, le=1, description="taken from every count, for the shorter context to share")


@register("ngram-lm", "a Kneser-Ney language model per class")
class NgramLanguageModel(CountingModel):
    """A language model for each class. It works on windows: rows of a word, then the words before it, nearest first."""

    Settings = LanguageModelSettings
    uses_torch = False

    @classmethod
    def traits_with(cls, settings: LanguageModelSettings) -> Traits:
        return Traits(order_sensitive=settings.order > 1, causal=True)

    @property
    def end(self) -> int:
        return len(self.task.words)

    @property
    def start(self) -> int:
        return self.end + 1

    def train_epoch(self, examples: Examples, epoch: int) -> None:
        self.learnt = {"shares": np.bincount(examples.labels, minlength=self.task.classes) / len(examples)}
        for label in np.flatnonzero(self.learnt["shares"]):
            tables = self._count(self.windows(examples.take(examples.labels == label)))
            self.learnt |= {f"{label}.{name}": table for name, table in tables.items()}

    def predict(self, examples: Examples) -> np.ndarray:
        scores = [
            np.add.reduceat(
                self.log_probabilities(self.windows(chunk)), np.cumsum(chunk.lengths + 1) - chunk.lengths - 1
            )
            for chunk in examples.chunks(_WORDS_PER_PREDICTION)
        ]
        with np.errstate(divide="ignore"):
            return softmax(np.concatenate(scores) + np.log(self.learnt["shares"]), axis=1)

    def states(self, words: list[int]) -> np.ndarray:
        return self.log_probabilities(self.windows(Examples.of([words])))[:-1]

    def windows(self, examples: Examples) -> np.ndarray:
        """Return a window for each word and each sentence's end."""
        before, lengths = self.settings.order - 1, examples.lengths
        ends = np.cumsum(before + lengths + 1) - 1
        text = np.full(ends[-1] + 1, self.start)
        text[ends], text[ranges(ends - lengths, lengths)] = self.end, examples.flat()
        return text[ranges(ends - lengths, lengths + 1)[:, None] - np.arange(before + 1)]

    def log_probabilities(self, windows: np.ndarray) -> np.ndarray:
        """Return a row for each window and a column for each class."""
        probabilities = np.full((len(windows), self.task.classes), 1 / (self.end + 1))
        discount = self.settings.discount
        for label in np.flatnonzero(self.learnt["shares"]):
            context = np.zeros(len(windows), np.int64)
            for n in range(self.settings.order):
                contexts, grams, counts, totals, followers = (self.learnt[f"{label}.{n}.{name}"] for name in _TABLES)
                # An unseen context is -1, so its keys are negative and all longer contexts are unseen too.
                context = _find(contexts, self._key(context, windows[:, n]) if n else context)
                gram = _find(grams, self._key(context, windows[:, 0]))
                own = np.where(gram < 0, 0, counts[gram] - discount)
                shorter = probabilities[:, label]
                mixed = (own + discount * followers[context] * shorter) / totals[context]
                probabilities[:, label] = np.where(context < 0, shorter, mixed)
        return np.log(probabilities)

    def _count(self, windows: np.ndarray) -> Weights:
        """A context is numbered by its place among the keys of its length, which keeps any order within 64 bits."""
        tables: Weights = {}
        context = np.zeros(len(windows), np.int64)
        for n in range(self.settings.order):
            contexts, context = np.unique(self._key(context, windows[:, n]) if n else context, return_inverse=True)
            grams, gram, counts = np.unique(self._key(context, windows[:, 0]), return_inverse=True, return_counts=True)
            if n + 1 < self.settings.order:
                preceded = np.bincount(np.unique(self._key(gram, windows[:, n + 1])) // (self.start + 1))
                opens_sentence = np.bincount(gram, windows[:, n] == self.start) > 0
                counts = np.where(opens_sentence, counts, preceded)
            context_of_gram = grams // (self.start + 1)
            found = (contexts, grams, counts, np.bincount(context_of_gram, counts), np.bincount(context_of_gram))
            tables |= {f"{n}.{name}": table for name, table in zip(_TABLES, found, strict=True)}
        return tables

    def _key(self, number: np.ndarray, word: np.ndarray) -> np.ndarray:
        return number * (self.start + 1) + word

    def fitted_numbers(self) -> int:
        return sum(table.size for name, table in self.learnt.items() if name.endswith(("counts", "shares")))


def _find(keys: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    places = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
    return np.where(keys[places] == wanted, places, -1)
