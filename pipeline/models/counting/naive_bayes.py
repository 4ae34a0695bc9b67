"""Multinomial naive Bayes over the presence of words (`nb`), or of words and bigrams (`binb`).

Departure: Socher et al. 2013 do not say whether they count repeats; as in Wang and Manning 2012, we do not.
"""

import numpy as np
from pydantic import Field
from scipy import sparse

from ..registry import Published, preset, register
from .coefficients import Coefficients, Compact, is_large
from .ngrams import NgramModel, NgramSettings


class NaiveBayesSettings(NgramSettings):
    alpha: float = Field(1.0, gt=0, description="added to every count")


@register("nb", "naive Bayes on words", Published("Socher 2013", {"sst1": 41.0, "sst2": 81.8}))
class NaiveBayes(NgramModel):
    Settings = NaiveBayesSettings
    fits_compactly = True

    def fit(self, features: sparse.csr_array, labels: np.ndarray) -> tuple[Coefficients, np.ndarray]:
        if is_large(len(np.unique(labels)), features.shape[1]):
            return self._fit_compactly(features, labels)
        from sklearn.naive_bayes import MultinomialNB  # slow to import, and the registry loads every model file

        fitted = MultinomialNB(alpha=self.settings.alpha).fit(features, labels)
        return fitted.feature_log_prob_, fitted.class_log_prior_

    def _fit_compactly(self, features: sparse.csr_array, labels: np.ndarray) -> tuple[Compact, np.ndarray]:
        """Fit the same model. All the features that a class lacks have one coefficient there."""
        (rows, size), alpha = features.shape, self.settings.alpha
        _, classes, class_sizes = np.unique(labels, return_inverse=True, return_counts=True)
        counts = features.T @ sparse.csr_array((np.ones(rows), (np.arange(rows), classes)))
        lacking = np.log(alpha / (counts.sum(axis=0) + alpha * size))
        counts.data = np.log1p(counts.data / alpha)
        return Compact.of(np.ones((size, 1)), lacking[None], counts, features.nnz), np.log(class_sizes / rows)


preset(
    "binb",
    "naive Bayes on words and bigrams",
    "nb",
    {"ngrams": 2},
    Published("Socher 2013", {"sst1": 41.9, "sst2": 83.1}, node_accuracy={"sst1": 71.0}),
    Published("Wang 2012", {"mr": 79.0, "subj": 93.6, "cr": 80.0, "mpqa": 86.3}),
)
