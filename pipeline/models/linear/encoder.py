"""Linear models on a frozen sentence encoder's vectors: alone, or beside tf-idf.

The vectors are centred on the training rows and scaled to a mean square length of 1, so that one strength of
regularisation suits every encoder.
"""

from typing import Any

import numpy as np
from pydantic import Field
from scipy import sparse

from ...portable.text import pairs
from ..frozen_encoders import FrozenSettings, OnFrozenEncoders
from ..registry import register
from .base import LinearModel, side_by_side
from .tfidf import Tfidf

TFIDF_SCALE = 0.7


class EncoderSettings(FrozenSettings):
    c: float | None = Field(
        None, gt=0, description="smaller regularises more; by default 2 x classes^0.75, or by leave-one-out for values"
    )


class HybridSettings(FrozenSettings):
    c: float = Field(0.4, gt=0, description="cost of a margin error; smaller regularises more")
    encoder_scale: float = Field(1.25, gt=0, description="length of the encoder's vector; that of tf-idf is 1")


class OnFrozenEncoder(OnFrozenEncoders, LinearModel):
    def learn_vectors(self, texts: list[str]) -> np.ndarray:
        vectors = self.encodes[0](texts)[:, 0]
        spread = np.sqrt(vectors.var(axis=0).sum(keepdims=True))
        self.learnt |= {"centre": vectors.mean(axis=0), "scale": 1 / spread.clip(min=1e-3)}
        return (vectors - self.learnt["centre"]) * self.learnt["scale"]

    def vectors(self, texts: list[str]) -> np.ndarray:
        return (self.encodes[0](texts)[:, 0] - self.learnt["centre"]) * self.learnt["scale"]


@register("encoder", "logistic or ridge regression on a frozen sentence encoder")
class OnEncoder(OnFrozenEncoder):
    Settings = EncoderSettings
    slowness = 10

    def learn_features(self, texts: list[str]) -> np.ndarray:
        return self.learn_vectors(texts)

    def features(self, texts: list[str]) -> np.ndarray:
        return self.vectors(texts)

    def pair_features(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return pairs.of_vectors(first, second)

    def solver(self, classes: int) -> Any:
        from sklearn.linear_model import LogisticRegression  # slow to import, and the registry loads every model file

        return LogisticRegression(C=self.settings.c or 2 * classes**0.75, max_iter=1000)


@register("hybrid", "linear SVM, or ridge regression, on tf-idf and a frozen sentence encoder together")
class Hybrid(OnFrozenEncoder, Tfidf):
    Settings = HybridSettings
    slowness = 30

    def learn_features(self, texts: list[str]) -> sparse.csr_array:
        return self._joined(super().learn_features(texts), self.learn_vectors(texts))

    def features(self, texts: list[str]) -> sparse.csr_array:
        return self._joined(super().features(texts), self.vectors(texts))

    def pair_features(self, first: sparse.csr_array, second: sparse.csr_array) -> sparse.csr_array:
        size = len(self.learnt["centre"])
        terms = super().pair_features(first[:, :-size], second[:, :-size]) / TFIDF_SCALE
        u, v = (side[:, -size:].toarray() / self.settings.encoder_scale for side in (first, second))
        return self._joined(terms, pairs.of_vectors(u, v))

    def _joined(self, terms: sparse.csr_array, vectors: np.ndarray) -> sparse.csr_array:
        return side_by_side(TFIDF_SCALE * terms, self.settings.encoder_scale * vectors)
