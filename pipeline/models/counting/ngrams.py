"""Linear models over the presence of n-grams: what `nb`, `svm` and their relatives share."""

from abc import abstractmethod
from functools import partial
from typing import ClassVar

import numpy as np
from pydantic import Field
from scipy import sparse

from ...messages import SentlabError
from ...portable.tasks import Emits
from ...portable.text.ngrams import bits_of_a_word, keys_of, occurrences, presence
from ..base import CountingModel, Settings, Traits
from ..examples import Examples
from ..heads.whole_text import LinearProblem
from ..task import DataSize
from .coefficients import ENTRIES_PER_OCCURRENCE, MOST_DENSE, Coefficients, Compact, is_large, to_scipy

_WORDS_PER_PREDICTION = 1_000_000


class NgramSettings(Settings):
    """The settings of a model that counts n-grams."""

    ngrams: int = Field(1, ge=1, le=3, description="longest n-gram used as a feature")


class NgramModel(CountingModel):
    """A linear model over n-grams. A subclass fits `coefficients` (classes, features) and `intercepts`."""

    emits = (Emits.CLASSES, Emits.FLAGS)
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
        features, targets = self._features(examples, keys), self.output_head.for_training(examples).labels
        fits = partial(self._fit_classes, features), partial(self._fit_log_odds, features)
        problem = LinearProblem(features, targets, getattr(self.settings, "c", None), *fits)
        fitted, intercepts = self.output_head.fit_linear(problem)
        self.learnt = {"keys": keys, "intercepts": intercepts}
        self.learnt |= fitted.as_weights() if isinstance(fitted, Compact) else {"coefficients": fitted}

    def _fit_classes(self, features: sparse.csr_array, labels: np.ndarray) -> tuple[Coefficients, np.ndarray]:
        seen, intercepts = np.unique(labels), np.full(self.task.classes, -np.inf)
        fitted, intercepts[seen] = self.fit(features, labels)
        if isinstance(fitted, Compact):
            return fitted.with_absent_classes(seen, self.task.classes), intercepts
        coefficients = np.zeros((self.task.classes, features.shape[1]))
        coefficients[seen] = fitted
        return coefficients, intercepts

    def _fit_log_odds(self, features: sparse.csr_array, holds: np.ndarray) -> tuple[np.ndarray, float]:
        coefficients, intercepts = self.fit(features, holds)
        assert isinstance(coefficients, np.ndarray)  # two classes are never compact
        return coefficients[1] - coefficients[0], intercepts[1] - intercepts[0]

    def predict(self, examples: Examples) -> np.ndarray:
        keys = self.learnt["keys"]
        scores = [self._scores(self._features(chunk, keys)) for chunk in examples.chunks(_WORDS_PER_PREDICTION)]
        return self.output_head.outputs(np.concatenate(scores) + self.learnt["intercepts"])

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
