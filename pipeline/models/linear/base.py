"""What the linear models on raw text share: scores x W + b, which a head turns into outputs."""

import warnings
from abc import abstractmethod
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from ...portable.tasks import Emits
from ...portable.text.pairs import BLOCKS_PER_TERM
from ..base import CountingModel, Traits
from ..counting.ngrams import per_class
from ..examples import Examples
from ..heads.whole_text import LinearProblem
from ..task import DataSize, Weights

# With many classes the rarest terms are left out, which keeps a saved model under about 40 MB.
MOST_WEIGHTS = 18_000_000
_TERMS_PER_TOKEN = 8
WORDS_PER_PREDICTION = 200_000


class LinearModel(CountingModel):
    """A subclass turns texts into features, and fits a scikit-learn model on them."""

    traits = Traits(order_sensitive=True)
    reads = "text"
    emits = (Emits.CLASSES, Emits.FLAGS, Emits.VALUES)
    reads_pairs = True
    uses_torch = False

    @classmethod
    def memory_needed(cls, settings: Any, data: DataSize) -> int:
        return 24 * min(MOST_WEIGHTS, _TERMS_PER_TOKEN * data.tokens * data.classes) + 500 * data.tokens

    @abstractmethod
    def learn_features(self, texts: list[str]) -> Any:
        """Put into `learnt` all that `features` will need, and return these texts' features."""

    @abstractmethod
    def features(self, texts: list[str]) -> Any: ...

    @abstractmethod
    def solver(self, classes: int) -> Any:
        """Return the scikit-learn classifier for a problem with so many classes."""

    @abstractmethod
    def pair_features(self, first: Any, second: Any) -> Any:
        """Return the features of pairs, from those of their texts."""

    @property
    def most_terms(self) -> int:
        return MOST_WEIGHTS // self.task.classes // (BLOCKS_PER_TERM if self.task.paired else 1)

    def _features_of(self, examples: Examples, of_texts: Callable[[list[str]], Any]) -> Any:
        if examples.second is None:
            return of_texts(texts_of(examples))
        both = of_texts(texts_of(examples) + texts_of(examples.second))
        return self.pair_features(both[: len(examples)], both[len(examples) :])

    def train_epoch(self, examples: Examples, epoch: int) -> None:
        self.load_weights({})
        features = self._features_of(examples, self.learn_features)
        fits = partial(self._fit_classes, features), partial(self._fit_log_odds, features)
        problem = LinearProblem(features, self.output_head.for_training(examples).labels, self.settings.c, *fits)
        coefficients, intercepts = self.output_head.fit_linear(problem)
        # Half precision halves the file, and moves a score by a thousandth of itself.
        self.learnt |= {"coefficients": coefficients.T.astype(np.float16, order="C"), "intercepts": intercepts}

    def _fit_classes(self, features: Any, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        classes = self.task.classes
        fitted = fit_quietly(self.solver(classes), features, labels)
        coefficients, intercepts = np.zeros((classes, features.shape[1]), np.float16), np.full(classes, -np.inf)
        coefficients[fitted.classes_], intercepts[fitted.classes_] = per_class(fitted.coef_, fitted.intercept_)
        return coefficients, intercepts

    def _fit_log_odds(self, features: Any, holds: np.ndarray) -> tuple[np.ndarray, float]:
        fitted = fit_quietly(self.solver(2), features, holds)
        return fitted.coef_[0], fitted.intercept_[0]

    def load_weights(self, weights: Weights) -> None:
        super().load_weights(weights)
        self._matrix = np.empty(0, np.float32)

    def predict(self, examples: Examples) -> np.ndarray:
        if not len(examples):
            return np.zeros((0, self.task.classes))
        if not self._matrix.size:
            self._matrix = self.learnt["coefficients"].astype(np.float32)
        chunks = examples.chunks(WORDS_PER_PREDICTION)
        scores = np.concatenate([self._features_of(chunk, self.features) @ self._matrix for chunk in chunks])
        return self.output_head.outputs(scores + self.learnt["intercepts"])

    def fitted_numbers(self) -> int:
        return self.learnt["coefficients"].size + self.task.classes


def fit_quietly(solver: Any, features: Any, labels: np.ndarray) -> Any:
    """Fit without scikit-learn's warning that labels with few rows each might be numbers to regress on."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="sklearn", category=UserWarning)
        return solver.fit(features, labels)


def linear_svm(c: float, seed: int) -> Any:
    from sklearn.svm import LinearSVC  # slow to import, and the registry loads every model file

    # This tolerance is liblinear's own default. scikit-learn's takes several times as long.
    return LinearSVC(C=c, dual=True, tol=0.1, max_iter=10_000, random_state=seed)


def side_by_side(terms: sparse.csr_array, vectors: np.ndarray) -> sparse.csr_array:
    return sparse.hstack([terms, sparse.csr_array(vectors)], format="csr")


def texts_of(examples: Examples) -> list[str]:
    assert examples.texts is not None
    return examples.texts.tolist()
