from dataclasses import replace
from typing import Any

import numpy as np

from ...forms.base import Form
from ...forms.predictions import Predictions
from ...saved_models.scorers import LabelsScorer


class MultiLabelScorer(LabelsScorer, task="multi-label"):
    def predictions(self, form: Form, places: np.ndarray, targets: np.ndarray, answers: list[Any]) -> Predictions:
        given = self.numbered(form, [answer.labels for answer in answers])
        return Predictions(places, targets, self.probabilities(form, answers), given)

    def as_served(self, form: Form, found: Predictions) -> Predictions:
        return replace(found, decided=found.predicted & (found.probabilities >= self.threshold))
