from pathlib import Path
from typing import Any

import numpy as np

from ...forms.base import Form
from ...forms.predictions import Predictions
from ...portable.text.spans import OUTSIDE
from ...saved_models.scorers import LabelsScorer
from ...user_files.labelled import LabelledFile
from .reader import cut_anew


class TagScorer(LabelsScorer, task="tags"):
    cases = "cases"

    def predictions(self, form: Form, places: np.ndarray, targets: np.ndarray, answers: list[Any]) -> Predictions:
        return form.given(places, targets, self.numbered(form, [answer.tags for answer in answers]))

    def as_read(self, path: Path, file: LabelledFile) -> LabelledFile:
        return cut_anew(file, self.classifier.answerer.cut)

    def refused(self, file: LabelledFile, known: set[str]) -> set[str]:
        """A rare tag may well be new, so it is scored as the CoNLL scorer would: as missed."""
        return self.unknown(file, known) if known.isdisjoint(file.labels - {OUTSIDE}) else set()
