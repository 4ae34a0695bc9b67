"""Linear models over the presence of n-grams: what `nb`, `svm` and their relatives share."""

from abc import abstractmethod
from functools import partial
from typing import ClassVar

import numpy as np
from pydantic import Field
from scipy import sparse

from ...forms.base import LABEL, MULTI_LABEL
from ...messages import SentlabError
from ...portable.pooling import as_probabilities
from ...portable.text.ngrams import bits_of_a_word, keys_of, occurrences, presence
from ..base import CountingModel, DataSize, Settings, Traits
from ..examples import Examples
from .coefficients import ENTRIES_PER_OCCURRENCE, MOST_DENSE, Coefficients, Compact, is_large, to_scipy
from .each_label import fit_each_label

_WORDS_PER_PREDICTION = 1_000_000


class NgramSettings(Settings):
    ngrams: int = Field(1, ge=1, le=3, description="longest n-gram used as a feature")


class NgramModel(CountingModel):
    """A linear model over n-grams. A subclass fits `coefficients` (classes, features) and `intercepts`."""

    serves = (LABEL, MULTI_LABEL)
    uses_torch = False
    # Whether `fit` avoids ever making a large table of coefficients.
    fits_compactly: ClassVar[bool] = False

    @classmethod
    def traits_with(cls, settings: NgramSettings) -> Traits:
        return Traits(order_sensitive=settings.ngrams > 1)

    @classmethod
    def memory_needed(cls, settings: NgramSettings, data: DataSize) -> int:
        # About half of a corpus's longer n-grams are distinct, and a trial holds up to ten copies of the coefficients.
        features = data.words + (settings.ngrams - 1) * data.tokens // 2
        numbers = features * data.classes
        if cls.fits_compactly and is_large(data.classes, features):
            numbers = min(numbers, max(MOST_DENSE, ENTRIES_PER_OCCURRENCE * settings.ngrams * data.tokens))
        return 10 * 8 * numbers

    @abstractmethod
    def fit(self, features: sparse.csr_array, labels: np.ndarray) -> tuple[Coefficients, np.ndarray]:
        """Return coefficients and intercepts for the classes that occur in `labels`."""

    def train_epoch(self, examples: Examples, epoch: int) -> None:
        keys = np.unique(self._occurrences(examples)[1])
        if self.task.form == MULTI_LABEL:
            fit_one = partial(self._fit_one_label, self._features(examples, keys))
            coefficients, intercepts = fit_each_label(fit_one, examples.labels, len(keys))
            self.learnt = {"keys": keys, "intercepts": intercepts, "coefficients": coefficients}
            return
        intercepts = np.full(self.task.classes, -np.inf)
        seen = np.unique(examples.labels)
        fitted, intercepts[seen] = self.fit(self._features(examples, keys), examples.labels)
        self.learnt = {"keys": keys, "intercepts": intercepts}
        if isinstance(fitted, Compact):
            self.learnt |= fitted.with_absent_classes(seen, self.task.classes).as_weights()
        else:
            self.learnt["coefficients"] = np.zeros((self.task.classes, len(keys)))
            self.learnt["coefficients"][seen] = fitted

    def _fit_one_label(self, features: sparse.csr_array, holds: np.ndarray) -> tuple[np.ndarray, float]:
        coefficients, intercepts = self.fit(features, holds)
        assert isinstance(coefficients, np.ndarray)  # two classes are never compact
        return coefficients[1] - coefficients[0], intercepts[1] - intercepts[0]

    def predict(self, examples: Examples) -> np.ndarray:
        keys = self.learnt["keys"]
        scores = [self._scores(self._features(chunk, keys)) for chunk in examples.chunks(_WORDS_PER_PREDICTION)]
        return as_probabilities(np.concatenate(scores) + self.learnt["intercepts"], self.task.form)

    def ngrams_found(self, sentence: Examples) -> list[tuple[slice, np.ndarray]]:
        """Return where each known n-gram of one sentence first occurs, and what it adds to each class's score."""
        words = sentence.flat().tolist()
        found: dict[int, tuple[slice, np.ndarray]] = {}
        for n in range(1, self.settings.ngrams + 1):
            for start in range(len(words) - n + 1):
                key = int(keys_of(np.array(words[start : start + n]), self.settings.ngrams))
                column = np.searchsorted(self.learnt["keys"], key)
                if all(words[start : start + n]) and key in self.learnt["keys"][column : column + 1]:
                    found.setdefault(key, (slice(start, start + n), self._coefficients_of(int(column))))
        return list(found.values())

    @property
    def class_biases(self) -> np.ndarray:
        """Each class's score for a text with no known word. That of a class without training rows stays finite."""
        return np.nan_to_num(self.learnt["intercepts"], neginf=-100)

    def fitted_numbers(self) -> int:
        return (len(self.learnt["keys"]) + 1) * self.task.classes

    def _scores(self, features: sparse.csr_array) -> np.ndarray:
        if "coefficients" in self.learnt:
            return features @ self.learnt["coefficients"].T
        return Compact.from_weights(self.learnt).scores(features)

    def _coefficients_of(self, feature: int) -> np.ndarray:
        if "coefficients" in self.learnt:
            return self.learnt["coefficients"][:, feature]
        return Compact.from_weights(self.learnt).row(feature)

    def _occurrences(self, examples: Examples) -> tuple[np.ndarray, np.ndarray]:
        longest = self.settings.ngrams
        if len(self.task.words) > (most := 2 ** bits_of_a_word(longest)):
            raise SentlabError(f"{longest}-grams allow {most:,} distinct words; lower `ngrams`")
        return occurrences(examples.words, examples.starts, examples.lengths, longest)

    def _features(self, examples: Examples, vocabulary: np.ndarray) -> sparse.csr_array:
        return to_scipy(presence(*self._occurrences(examples), vocabulary, len(examples)))


def per_class(coefficients: np.ndarray, intercepts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return a row for each class, as softmax needs. scikit-learn gives a two-class problem only one."""
    if len(coefficients) > 1:
        return coefficients, intercepts
    return np.vstack([-coefficients, coefficients]), np.hstack([-intercepts, intercepts])
