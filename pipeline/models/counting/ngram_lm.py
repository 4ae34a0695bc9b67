"""A language model per class: P(class | sentence) is proportional to P(class) P(sentence | class).

Each is an interpolated Kneser-Ney model with one discount; `ngram_tables.py` has the equation.
"""

import numpy as np
from pydantic import Field
from scipy.special import softmax

from ..base import CountingModel, Settings, Traits
from ..examples import Examples
from ..registry import register
from .ngram_tables import NgramTables, windows

_WORDS_PER_PREDICTION = 1_000_000


class LanguageModelSettings(Settings):
    order: int = Field(3, ge=1, description="longest n-gram")
    discount: float = Field(0.75, gt=0, le=1, description="taken from every count, for the shorter context to share")


@register("ngram-lm", "a Kneser-Ney language model per class")
class NgramLanguageModel(CountingModel):
    Settings = LanguageModelSettings
    uses_torch = False

    @classmethod
    def traits_with(cls, settings: LanguageModelSettings) -> Traits:
        return Traits(order_sensitive=settings.order > 1, causal=True)

    @classmethod
    def reach(cls, settings: LanguageModelSettings) -> int:
        return settings.order - 1  # before the end of the sentence

    @property
    def end(self) -> int:
        return len(self.task.words)

    @property
    def start(self) -> int:
        return self.end + 1

    def train_epoch(self, examples: Examples, epoch: int) -> None:
        self.learnt = {"shares": np.bincount(examples.labels, minlength=self.task.classes) / len(examples)}
        for label in np.flatnonzero(self.learnt["shares"]):
            tables = NgramTables.counted(self.windows(examples.take(examples.labels == label)), self.start)
            self.learnt |= tables.weights(f"{label}.")

    def predict(self, examples: Examples) -> np.ndarray:
        scores = []
        for chunk in examples.chunks(_WORDS_PER_PREDICTION):
            starts = np.cumsum(chunk.lengths + 1) - chunk.lengths - 1
            scores.append(np.add.reduceat(self.log_probabilities(self.windows(chunk)), starts))
        with np.errstate(divide="ignore"):
            return softmax(np.concatenate(scores) + np.log(self.learnt["shares"]), axis=1)

    def states(self, words: list[int]) -> np.ndarray:
        return self.log_probabilities(self.windows(Examples.of([words])))[:-1]

    def windows(self, examples: Examples) -> np.ndarray:
        return windows(examples, self.settings.order, self.end, self.start, earlier=self.start)

    def log_probabilities(self, windows: np.ndarray) -> np.ndarray:
        """Return a row for each window and a column for each class."""
        probabilities = np.full((len(windows), self.task.classes), 1 / (self.end + 1))
        for label in np.flatnonzero(self.learnt["shares"]):
            tables = NgramTables.stored_in(self.learnt, f"{label}.", self.settings.order, self.start)
            discounts = tables.one_discount(self.settings.discount)
            probabilities[:, label] = tables.probabilities(windows, discounts, self.end + 1)
        return np.log(probabilities)

    def fitted_numbers(self) -> int:
        return sum(table.size for name, table in self.learnt.items() if name.endswith(("counts", "shares")))
