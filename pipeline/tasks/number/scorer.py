"""Score a saved model of a number."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ...forms.base import Form
from ...forms.predictions import Predictions
from ...saved_models.scorers import Scorer
from ...storage import Json
from ...user_files.records import Record
from .ranges import HELD, share_in_range


class NumberScorer(Scorer, task="number"):
    def truth(self, rows: Sequence[Record]) -> tuple[Form, np.ndarray]:
        return self.classifier.form, np.array([row.value for row in rows], float)

    def predictions(self, form: Form, places: np.ndarray, targets: np.ndarray, answers: list[Any]) -> Predictions:
        return form.given(places, targets, np.array([answer.value for answer in answers]))

    def facts(self, form: Form, found: Predictions) -> Json:
        rule = self.classifier.rule
        return {"in_range": share_in_range(found.predicted, found.labels, rule) if rule else None}

    def lines(self, facts: Json) -> Iterator[str]:
        if facts["in_range"] is not None:
            yield f"in range: {facts['in_range']:.1%} of the true values; it aims for {HELD:.0%}"
