"""Scores a saved model of one label. A declined row is right just when it is out of scope."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...analysis.declining import is_answered
from ...forms.base import Form
from ...forms.predictions import Predictions
from ...saved_models.scorers import OneClassScorer
from ...user_files.records import Record
from .form import NO_ANSWER


class LabelScorer(OneClassScorer, task="label"):
    def truth(self, rows: Sequence[Record]) -> tuple[Form, np.ndarray]:
        form, targets = super().truth(rows)
        return replace(form, classes=(*form.classes, NO_ANSWER)) if self.threshold else form, targets

    def as_served(self, form: Form, found: Predictions) -> Predictions:
        if not self.threshold:
            return found
        other = self.other_class(form)
        is_unsure = ~is_answered(found, other, self.threshold) & (found.predicted != other)
        # A class that no row has would count in macro-F1, with an F1 of 0.
        declined = other if other is not None and other in found.labels else form.classes.index(NO_ANSWER)
        return replace(found, decided=np.where(is_unsure, declined, found.predicted))
