"""NBSVM (Wang and Manning 2012): a linear SVM on n-gram presence scaled by naive Bayes's log-count ratio r.

Its weights w are then blended towards naive Bayes: (1 - beta) mean|w| + beta w.
Departures: with more than two classes, each is trained against the rest with its own r. The intercept is scaled by
beta too. The probabilities are a softmax of the margins, so they rank the classes but are not calibrated.
"""

from typing import NamedTuple

import numpy as np
from pydantic import Field
from scipy import sparse

from ..registry import Published, register
from .coefficients import Coefficients, Compact, is_large
from .ngrams import NgramModel, NgramSettings, per_class

# The SVM's solver leaves weights this small where it has added a row and taken it away again.
_ROUNDING = 1e-12


class NbsvmSettings(NgramSettings):
    ngrams: int = Field(2, ge=1, le=3)
    alpha: float = Field(1.0, gt=0, description="added to every count")
    c: float = Field(1.0, gt=0, description="cost of a margin error; smaller regularises more")
    beta: float = Field(0.25, ge=0, le=1, description="0 gives naive Bayes's weights, 1 the SVM's")


class _OneClass(NamedTuple):
    """One class's fit against the rest."""

    coefficients: np.ndarray
    intercept: float
    # The features that are in the class's rows, or that the SVM weighs.
    particular: np.ndarray
    # Every other feature's coefficient is offset - scale x log(alpha + its count).
    offset: float
    scale: float


@register(
    "nbsvm",
    "linear SVM on words and bigrams, scaled by naive Bayes",
    Published("Wang 2012", {"mr": 79.4, "subj": 93.2, "cr": 81.8, "mpqa": 86.3}),
)
class Nbsvm(NgramModel):
    Settings = NbsvmSettings
    fits_compactly = True

    def fit(self, features: sparse.csr_array, labels: np.ndarray) -> tuple[Coefficients, np.ndarray]:
        classes, counts = np.unique(labels), features.sum(axis=0)
        targets = classes[1:] if len(classes) == 2 else classes
        fits = (self._fit_one(features, counts, labels == label) for label in targets)
        if not is_large(len(classes), len(counts)):
            coefficients, intercepts = zip(*((one.coefficients, one.intercept) for one in fits), strict=True)
            return per_class(np.array(coefficients), np.array(intercepts))
        by_feature = np.column_stack([np.ones(len(counts)), -np.log(self.settings.alpha + counts)])
        by_class, rest, biases = [], [], []
        for one in fits:
            by_class.append((one.offset, one.scale))
            left_over = np.where(one.particular, one.coefficients - by_feature @ by_class[-1], 0)
            rest.append(sparse.csr_array(left_over[None].astype(np.float32)))
            biases.append(one.intercept)
        return Compact.of(by_feature, np.array(by_class).T, sparse.vstack(rest).T, features.nnz), np.array(biases)

    def _fit_one(self, features: sparse.csr_array, counts: np.ndarray, inside: np.ndarray) -> _OneClass:
        from sklearn.svm import LinearSVC  # slow to import, and the registry loads every model file

        settings, own_counts = self.settings, features[inside].sum(axis=0)
        ours, others = settings.alpha + own_counts, settings.alpha + (counts - own_counts)
        ratio = np.log(ours / ours.sum()) - np.log(others / others.sum())
        scaled = sparse.csr_array((ratio[features.indices], features.indices, features.indptr), shape=features.shape)
        svm = LinearSVC(C=settings.c, dual=True, max_iter=10_000, random_state=self.task.seed).fit(scaled, inside)
        scale = (1 - settings.beta) * np.abs(svm.coef_[0]).mean()
        return _OneClass(
            coefficients=ratio * (scale + settings.beta * svm.coef_[0]),
            intercept=settings.beta * svm.intercept_[0],
            particular=(own_counts > 0) | (np.abs(svm.coef_[0]) > _ROUNDING),
            offset=scale * np.log(settings.alpha * others.sum() / ours.sum()),
            scale=scale,
        )
