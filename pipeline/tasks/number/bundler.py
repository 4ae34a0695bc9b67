"""Check and describe a bundle of a number. Differences are measured in half a range's width, to suit any unit."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ...bundling.base import Bundler
from ...forms.base import Form
from ...forms.predictions import Predictions
from .answer import NumberAnswerer

_AS_GOOD_AS_THE_SAME = 0.1


class NumberBundler(Bundler, task="number"):
    models = "tfidf, encoder, hybrid, pretrained or a cnn"
    tolerance = 1e-3

    def does(self) -> str:
        asked = "a pair of texts" if self.classifier.paired else "a text"
        return f"It gives {asked} a `value`, and a range from `low` to `high` that holds nine true values in ten."

    def limits(self) -> Iterator[str]:
        yield "It gives a value to any text, and never one outside those that it was trained on."
        yield "Its ranges hold for texts like those that it was trained on, and on average, not for each kind of text."

    def difference(self, ours: list[Any], theirs: list[Any]) -> float:
        values = (np.array([answer.value or 0 for answer in found]) for found in (ours, theirs))
        return float(np.abs(np.subtract(*values)).max() / self._usual_miss)

    def matched(self, difference: float) -> str:
        return f"its values were within {max(difference * self._usual_miss, 1e-9):.0e} of the saved model's"

    def mismatch(self, difference: float) -> str:
        return f"its values differ from the model's by up to {difference * self._usual_miss:.2g}"

    def same(self, form: Form, before: Predictions, after: Predictions) -> np.ndarray:
        return np.abs(after.predicted - before.predicted) < _AS_GOOD_AS_THE_SAME * self._usual_miss

    @property
    def _usual_miss(self) -> float:
        assert isinstance(self.classifier.answerer, NumberAnswerer)
        return self.classifier.answerer.usual_miss
