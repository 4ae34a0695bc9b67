"""An n-gram language model, with interpolated modified Kneser-Ney smoothing; `ngram_tables.py` has the equation.

Every order is smoothed the same way, so that the arms differ only in how many words they look back.
"""

import numpy as np
from pydantic import Field

from ...forms.predictions import ragged
from ...portable.tasks import Emits
from ...vectors.written_words import END, PADDING
from ..base import CountingModel, Settings, Traits
from ..examples import Examples
from ..registry import Published, preset, register
from ..streams import Stream
from ..task import Weights
from .ngram_tables import NOTHING, NgramTables, windows


class KneserNeySettings(Settings):
    order: int = Field(5, ge=1, le=20, description="longest n-gram")


@register("kneser-ney", "counts of n-grams, with modified Kneser-Ney smoothing")
class KneserNey(CountingModel):
    Settings = KneserNeySettings
    emits = (Emits.NEXT_TOKEN,)
    uses_torch = False

    @property
    def keeps_rows(self) -> bool:
        return self.settings.order > 1

    @classmethod
    def traits_with(cls, settings: KneserNeySettings) -> Traits:
        return Traits(order_sensitive=settings.order > 1, causal=True)

    def train_epoch(self, examples: Examples, epoch: int) -> None:
        self.load_weights(NgramTables.counted(self._windows(examples), len(self.task.words)).weights(""))

    def load_weights(self, weights: Weights) -> None:
        self.learnt = weights
        self.tables = NgramTables.stored_in(weights, "", self.settings.order, len(self.task.words))
        self.discounts = self.tables.modified_discounts()

    def predict(self, examples: Examples) -> np.ndarray:
        return ragged(self.log_probabilities(self._windows(examples)), examples.lengths + 1)

    def log_probabilities(self, windows: np.ndarray) -> np.ndarray:
        words = len(self.task.words) - 1  # all but padding
        return np.log(self.tables.probabilities(windows, self.discounts, words)).astype(np.float32)

    def _windows(self, examples: Examples) -> np.ndarray:
        return windows(examples, self.settings.order, END, len(self.task.words))

    def states(self, words: list[int]) -> np.ndarray:
        return self.predict(Examples.of([words]))[0][:-1]

    def stream(self) -> Stream:
        return _LastWords(self)

    def fitted_numbers(self) -> int:
        return sum(self.tables.sizes())


class _LastWords(Stream):
    def __init__(self, model: KneserNey) -> None:
        self.model = model
        self.before = np.full(model.settings.order - 1, NOTHING)  # nearest first

    def push(self, word: int, spelling: str) -> np.ndarray:
        self.before = np.append(self.model.tables.start if word == END else word, self.before)[:-1]
        words = np.arange(len(self.model.task.words))
        scores = self.model.log_probabilities(np.column_stack([words, np.tile(self.before, (len(words), 1))]))
        scores[PADDING] = -np.inf
        return scores

    @property
    def held_bytes(self) -> int:
        return self.before.nbytes


preset("unigram", "each word's frequency, with no context", "kneser-ney", {"order": 1})
preset("bigram", "counts of pairs of words", "kneser-ney", {"order": 2})
preset("trigram", "counts of three words", "kneser-ney", {"order": 3})
preset(
    "kn5", "counts of five words", "kneser-ney", {"order": 5}, Published("Mikolov 2011", {}, perplexity={"ptb": 141.2})
)
