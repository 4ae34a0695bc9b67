from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ...forms.base import Form
from ...forms.predictions import Predictions
from ...metrics.metric import METRICS
from ...saved_models.scorers import Scorer
from ...storage import Json
from ...user_files.records import Record


class TranslationScorer(Scorer, task="seq2seq"):
    def truth(self, rows: Sequence[Record]) -> tuple[Form, np.ndarray]:
        return self.classifier.form, np.array([row.target for row in rows], object)

    def predictions(self, form: Form, places: np.ndarray, targets: np.ndarray, answers: list[Any]) -> Predictions:
        return form.given(places, targets, np.array([answer.output for answer in answers], object))

    def facts(self, form: Any, found: Predictions) -> Json:
        return {"signatures": form.signatures}

    def lines(self, facts: Json) -> Iterator[str]:
        yield from (f"{METRICS[name].title}'s signature: {text}" for name, text in facts["signatures"].items())
