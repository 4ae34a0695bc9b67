"""Multinomial naive Bayes over the presence of words (`nb`), or of words and bigrams (`binb`).

Departure: Socher et al. 2013 do not say whether they count repeats; as in Wang and Manning 2012, we do not.
"""

import numpy as np
from pydantic import Field
from scipy import sparse

from sentlab.pipeline.models.counting.ngrams import NgramModel, NgramSettings
from sentlab.pipeline.models.registry import Published, preset, register


class NaiveBayesSettings(NgramSettings):
    alpha: float = Field(1.0, gt=0, description="added to every count")


@register("nb", "naive Bayes on words", Published("Socher 2013", {"sst1": 41.0, "sst2": 81.8}))
class NaiveBayes(NgramModel):
    Settings = NaiveBayesSettings

    def fit(self, features: sparse.csr_array, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        from sklearn.naive_bayes import MultinomialNB  # slow to import, and the registry loads every model file

        fitted = MultinomialNB(alpha=self.settings.alpha).fit(features, labels)
        return fitted.feature_log_prob_, fitted.class_log_prior_


preset(
    "binb",
    "naive Bayes on words and bigrams",
    "nb",
    {"ngrams": 2},
    Published("Socher 2013", {"sst1": 41.9, "sst2": 83.1}, node_accuracy={"sst1": 71.0}),
    Published("Wang 2012", {"mr": 79.0, "subj": 93.6, "cr": 80.0, "mpqa": 86.3}),
)
