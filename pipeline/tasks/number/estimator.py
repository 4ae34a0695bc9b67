"""A model of numbers as a scikit-learn estimator."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.utils.validation import check_is_fitted

from sentlab.api.text_estimator import BadInput, TextEstimator, as_targets, as_texts

from ...portable.inputs import Query, in_batches


@dataclass(eq=False, repr=False, kw_only=True)
class TextRegressor(RegressorMixin, TextEstimator):
    """A scikit-learn regressor of raw texts. Its parameters are `TextClassifier`'s, less `class_weights` and `order`.

    Its `metric` is "mae" by default, or "rmse", "pearson" or "spearman". `score` gives R², as for any regressor.

    Attributes:
        model_name_: The model that was trained.
        regressor_: That model as `sentlab.load` would give it, which can `explain` and `save`.
    """

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Learn from texts and their values. Rows with equal `groups` stay together wherever rows are held out."""
        cells = np.array(list(map(repr, _values(y).tolist())), object)
        self.regressor_ = self._train(as_texts(X), cells, groups, {"task": "number"})
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Return each text's value. scikit-learn needs one for every row, so an empty text gets one too."""
        return self._answers(X)[:, 0]

    def predict_range(self, X: Any) -> np.ndarray:
        """Return, for each text, the low and the high end of a range that holds 90% of true values."""
        return self._answers(X)[:, 1:]

    def _answers(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        answerer, found = self.regressor_.answerer, []
        for batch in in_batches(map(Query, as_texts(X)), lambda query: query.size):
            found += answerer.decided(answerer.estimates(batch))
        return np.array(found, float).reshape(-1, 3)


def _values(given: Any) -> np.ndarray:
    try:
        values = as_targets(given).astype(float)
    except (TypeError, ValueError) as error:
        raise BadInput(f"y must hold a number for each text: {error}") from None
    if not np.isfinite(values).all():
        raise BadInput(f"value {np.isfinite(values).argmin() + 1} of y is not finite; leave that row out")
    if len(np.unique(values)) < 2:
        raise BadInput("y has fewer than two distinct values; add rows with others")
    return values
