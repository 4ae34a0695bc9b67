"""A linear SVM on the tf-idf of word and character n-grams, one class against the rest.

A trial's probabilities are a softmax of the margins. They are calibrated when the model is saved.
"""

from typing import Any, ClassVar

import numpy as np
from pydantic import Field
from scipy import sparse

from ...portable.text import pairs
from ...portable.text.terms import SPELT, Terms
from ..base import Settings
from ..counting.coefficients import from_scipy, to_scipy
from ..registry import register
from ..task import Weights
from .base import LinearModel, linear_svm
from .terms import learn_terms


class TfidfSettings(Settings):
    c: float = Field(0.5, gt=0, description="cost of a margin error; smaller regularises more")


@register("tfidf", "linear SVM, or ridge regression, on the tf-idf of word and character n-grams")
class Tfidf(LinearModel):
    Settings: ClassVar[type[Settings]] = TfidfSettings
    slowness = 15

    def learn_features(self, texts: list[str]) -> sparse.csr_array:
        self.terms, features = learn_terms(texts, self.most_terms)
        self.learnt |= self.terms.as_weights()
        return features

    def features(self, texts: list[str]) -> sparse.csr_array:
        return to_scipy(self.terms.features(texts))

    def pair_features(self, first: Any, second: Any) -> Any:
        return to_scipy(pairs.of_terms(from_scipy(first), from_scipy(second)))

    def solver(self, classes: int) -> Any:
        return linear_svm(self.settings.c, self.task.seed)

    def load_weights(self, weights: Weights) -> None:
        super().load_weights(self._hashed(weights) if SPELT in weights else weights)
        if weights:
            self.terms = Terms.from_weights(self.learnt)

    def _hashed(self, spelt: Weights) -> Weights:
        """Return weights that spell their terms, in order of appearance, as they are stored today."""
        terms, order = Terms.from_weights(spelt).sorted()
        blocks = range(pairs.BLOCKS_PER_TERM if self.task.paired else 1)
        rows, coefficients = np.concatenate([order + block * len(order) for block in blocks]), spelt["coefficients"]
        moved = {"coefficients": np.concatenate([coefficients[rows], coefficients[len(rows) :]])}
        return {name: spelt[name] for name in spelt if name != SPELT} | terms.as_weights() | moved
