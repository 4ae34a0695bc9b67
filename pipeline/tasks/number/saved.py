"""A saved model of a number."""

from ...saved_models.classifier import Classifier


class SavedRegressor(Classifier, task="number"):
    pass
