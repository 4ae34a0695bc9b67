"""Linear models on a frozen sentence encoder's vectors: alone, or beside tf-idf.

The vectors are centred on the training rows and scaled to a mean square length of 1, so that one strength of
regularisation suits every encoder.
"""

from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field
from scipy import sparse

from ...features.encoded import keys_of
from ...features.opening import AnyEncoder, open_encoder
from ...features.sources import ENGLISH, is_a_folder_of_e5, locate, usual_revision
from ...portable.text import pairs
from ...storage import Json
from ..base import Settings
from ..registry import register
from .base import LinearModel, side_by_side
from .tfidf import Tfidf

TFIDF_SCALE = 0.7


class FrozenSettings(Settings):
    encoder: str = Field(ENGLISH, description="a name on the Hugging Face Hub, or a folder")
    revision: str | None = Field(
        None, description="the encoder's branch, tag or commit on the Hub; by default main, or pinned if fit picks it"
    )
    prompt: str | None = Field(
        None, description="put before each text; by default 'query: ' for E5, or the encoder's own"
    )

    @classmethod
    def completed(cls, stored: Json, task: str, paired: bool = False) -> Json:
        # Before there was this setting, E5 got its prompt only from the Hub.
        earlier = {"prompt": ""} if is_a_folder_of_e5(stored.get("encoder", ENGLISH)) else {}
        return super().completed(earlier | stored, task, paired)


class EncoderSettings(FrozenSettings):
    c: float | None = Field(
        None, gt=0, description="smaller regularises more; by default 2 x classes^0.75, or by leave-one-out for values"
    )


class HybridSettings(FrozenSettings):
    c: float = Field(0.4, gt=0, description="cost of a margin error; smaller regularises more")
    encoder_scale: float = Field(1.25, gt=0, description="length of the encoder's vector; that of tf-idf is 1")


class OnFrozenEncoder(LinearModel):
    """A model that takes its texts' vectors from the task, and loads the encoder only for texts that are not there."""

    _own_encoder: AnyEncoder | None = None

    @classmethod
    def fingerprint(cls, settings: FrozenSettings) -> str:
        return locate(settings.encoder, settings.revision).id

    @classmethod
    def frozen_encoder(cls, settings: FrozenSettings) -> tuple[str, ...]:
        source = settings.encoder, settings.revision or usual_revision(settings.encoder)
        return source if settings.prompt is None else (*source, settings.prompt)

    @property
    def encoder(self) -> AnyEncoder:
        if self._own_encoder is None:
            files = locate(self.settings.encoder, self.settings.revision, self.settings.prompt)
            self._own_encoder = open_encoder(files.folder, files.prompt)
        return self._own_encoder

    def save_encoder(self, folder: Path) -> None:
        self.encoder.save(folder)

    def load_encoder(self, folder: Path) -> None:
        self._own_encoder = open_encoder(folder)

    def _encoded(self, texts: list[str]) -> np.ndarray:
        if self.task.encoded is not None:
            rows, found = self.task.encoded.places(keys_of(texts))
            if found.all():
                return self.task.encoded.vectors[rows]
        return self.encoder.encode(texts)

    def learn_vectors(self, texts: list[str]) -> np.ndarray:
        vectors = self._encoded(texts)
        self.learnt |= standardising(vectors)
        return (vectors - self.learnt["centre"]) * self.learnt["scale"]

    def vectors(self, texts: list[str]) -> np.ndarray:
        return (self._encoded(texts) - self.learnt["centre"]) * self.learnt["scale"]

    def parameter_counts(self) -> dict[str, int]:
        encoded = self.task.encoded
        frozen = self.encoder.parameters if encoded is None else encoded.parameters
        return super().parameter_counts() | {"frozen": frozen, "pretrained": frozen}


def standardising(vectors: np.ndarray) -> dict[str, np.ndarray]:
    """Return the centre to take from these vectors, and the scale to multiply them by."""
    spread = np.sqrt(vectors.var(axis=0).sum(keepdims=True))
    return {"centre": vectors.mean(axis=0), "scale": 1 / spread.clip(min=1e-3)}


def logistic_regression(classes: int, c: float | None = None) -> Any:
    from sklearn.linear_model import LogisticRegression  # slow to import, and the registry loads every model file

    return LogisticRegression(C=c or 2 * classes**0.75, max_iter=1000)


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
        return logistic_regression(classes, self.settings.c)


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
