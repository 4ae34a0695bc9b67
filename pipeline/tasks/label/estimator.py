"""A model of one label as a scikit-learn estimator."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from sentlab.api.text_estimator import BadInput, TextEstimator, as_targets, as_texts

from ...portable.classes import OneClassAnswerer
from ...storage import Json
from ...user_files.labelled import are_read_as_written


@dataclass(eq=False, repr=False, kw_only=True)
class TextClassifier(ClassifierMixin, TextEstimator):
    """A scikit-learn classifier of raw texts. It trains in this process, and leaves no files.

    Args:
        model: One model's name, which is trained with no comparison. Given several, or none, it chooses as
            `sentlab.fit` does.
        settings: Changes to the model's settings, such as `{"c": 0.3}`. A search can name one as `settings__c`.
        vectors: Word vectors. Default: any that are downloaded.
        encoder: A sentence encoder's name or folder, or "none". Default: one that suits the texts.
        metric: What chooses the model, the epoch and the offsets. Default: macro-F1 if the classes are imbalanced.
        class_weights: Make every class count alike. Default: off with one model; otherwise dev decides.
        order: The classes from the lowest, such as `[1, 2, 3, 4, 5]`, if they are ordered. The metric is then kappa.
        folds: Folds of the cross-validation that chooses among models.
        seeds: How often that is repeated.
        tokenised: Split the text at spaces, and change nothing else.
        plugins: Files that register models, beside those in params.yaml.
        random_state: The seed of one named model. A choice among models always starts from seed 0.

    Attributes:
        classes_: The labels, in their own type, in the order of `predict_proba`'s columns.
        model_name_: The model that was trained.
        classifier_: That model as a `sentlab.Classifier`, which can `explain` and `save`. Its labels are text.
    """

    class_weights: bool | None = None
    order: Sequence[Any] | None = None

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Learn from texts and their labels. Rows with equal `groups` stay together wherever rows are held out."""
        texts, (classes, labels) = as_texts(X), _classes(y, are_ordered=self.order is not None)
        cells = np.array(_names(classes), object)[labels]
        reading: Json = {"task": "label", "merge_labels": False, "keep_na": True}
        if self.order is not None:
            reading |= {"task": None, "order": _order_of(self.order, classes)}
        self.classifier_ = self._train(texts, cells, groups, reading, class_weights=self.class_weights)
        self.classes_ = classes
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return a row for each text, and a column for each of `classes_`."""
        check_is_fitted(self)
        answers, names = self.classifier_.predict(as_texts(X)), _names(self.classes_)
        # A class whose texts were all empty is unknown to the model.
        rows = [[answer.probabilities.get(name, 0.0) for name in names] for answer in answers]
        return np.array(rows).reshape(len(answers), len(names))

    def predict(self, X: Any) -> np.ndarray:
        """Return each text's label: the likeliest, unless another is better by the metric, as it may be by macro-F1.

        scikit-learn needs a class for every row, so an empty text gets one too.
        """
        check_is_fitted(self)
        model, places = self.classifier_, {name: place for place, name in enumerate(_names(self.classes_))}
        rows = [list(answer.probabilities.values()) for answer in model.predict(as_texts(X))]
        assert isinstance(model.answerer, OneClassAnswerer)
        best = model.answerer.chosen(np.reshape(rows, (-1, len(model.labels))))
        return self.classes_[[places[model.labels[number]] for number in best]]


def _classes(given: Any, are_ordered: bool) -> tuple[np.ndarray, np.ndarray]:
    """Return the distinct labels, and each row's place among them."""
    labels = as_targets(given)
    if not are_ordered:  # or it would refuse half stars
        check_classification_targets(labels)
    classes, places = np.unique(labels, return_inverse=True)
    if len(classes) < 2:
        raise BadInput("y has fewer than two classes; add rows of another class")
    return classes, places


def _order_of(order: Sequence[Any], classes: np.ndarray) -> list[str]:
    if isinstance(order, str | set) or not hasattr(order, "__len__") or not len(order):
        raise BadInput(f"order is {order!r}; give a list of the classes, from the lowest")
    names = dict(zip(classes.tolist(), _names(classes), strict=True))
    return [names.get(label, str(label)) for label in order]


def _names(classes: np.ndarray) -> list[str]:
    """Return each class as text. They are quoted if a file's reader would change any, such as a blank one."""
    names = [str(label) for label in classes]
    return names if are_read_as_written(names) else list(map(ascii, names))
