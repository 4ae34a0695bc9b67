"""NBSVM (Wang and Manning 2012): a linear SVM on n-gram presence scaled by naive Bayes's log-count ratio r.

Its weights w are then blended towards naive Bayes: (1 - beta) mean|w| + beta w.
Departures: with more than two classes, each is trained against the rest with its own r. The intercept is scaled by
beta too. The probabilities are a softmax of the margins, so they rank the classes but are not calibrated.
"""

import numpy as np
from pydantic import Field
from scipy import sparse

from sentlab.pipeline.models.counting.ngrams import NgramModel, NgramSettings, per_class
from sentlab.pipeline.models.registry import Published, register


class NbsvmSettings(NgramSettings):
    ngrams: int = Field(2, ge=1, le=3)
    alpha: float = Field(1.0, gt=0, description="added to every count")
    c: float = Field(1.0, gt=0, description="cost of a margin error; smaller regularises more")
    beta: float = Field(0.25, ge=0, le=1, description="0 gives naive Bayes's weights, 1 the SVM's")


@register(
    "nbsvm",
    "linear SVM on words and bigrams, scaled by naive Bayes",
    Published("Wang 2012", {"mr": 79.4, "subj": 93.2, "cr": 81.8, "mpqa": 86.3}),
)
class Nbsvm(NgramModel):
    Settings = NbsvmSettings

    def fit(self, features: sparse.csr_array, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        classes = np.unique(labels)
        targets = classes[1:] if len(classes) == 2 else classes
        coefficients, intercepts = zip(*(self._fit_one(features, labels == label) for label in targets), strict=True)
        return per_class(np.array(coefficients), np.array(intercepts))

    def _fit_one(self, features: sparse.csr_array, inside: np.ndarray) -> tuple[np.ndarray, float]:
        from sklearn.svm import LinearSVC  # slow to import, and the registry loads every model file

        settings = self.settings
        ours, others = (settings.alpha + features[rows].sum(axis=0) for rows in (inside, ~inside))
        ratio = np.log(ours / ours.sum()) - np.log(others / others.sum())
        scaled = features.copy()
        scaled.data = ratio[scaled.indices]
        svm = LinearSVC(C=settings.c, dual=True, max_iter=10_000, random_state=self.task.seed).fit(scaled, inside)
        blended = (1 - settings.beta) * np.abs(svm.coef_[0]).mean() + settings.beta * svm.coef_[0]
        return ratio * blended, settings.beta * svm.intercept_[0]
