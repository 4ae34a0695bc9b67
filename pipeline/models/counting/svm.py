"""A linear SVM over the presence of words, one class against the rest (a baseline of Socher et al. 2013).

An SVM has no probabilities. These are a softmax of its margins: they rank the classes, but are not calibrated.
"""

import numpy as np
from pydantic import Field
from scipy import sparse

from ..registry import Published, register
from .coefficients import Coefficients, Compact, is_large
from .ngrams import NgramModel, NgramSettings, per_class


class SvmSettings(NgramSettings):
    c: float = Field(0.1, gt=0, description="cost of a margin error; smaller regularises more")


@register("svm", "linear SVM on words", Published("Socher 2013", {"sst1": 40.7, "sst2": 79.4}))
class Svm(NgramModel):
    Settings = SvmSettings

    def fit(self, features: sparse.csr_array, labels: np.ndarray) -> tuple[Coefficients, np.ndarray]:
        from sklearn.svm import LinearSVC  # slow to import, and the registry loads every model file

        fitted = LinearSVC(C=self.settings.c, dual=True, max_iter=10_000, random_state=self.task.seed)
        fitted.fit(features, labels)
        classes, size = fitted.coef_.shape
        if is_large(classes, size):
            # Only the features of a class's support vectors have a weight.
            compact = Compact.of(np.ones((size, 1)), np.zeros((1, classes)), fitted.coef_.T, features.nnz)
            return compact, fitted.intercept_
        return per_class(fitted.coef_, fitted.intercept_)
