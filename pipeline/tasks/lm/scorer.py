from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ...analysis.comparison import other_vocabularies
from ...forms.base import Form
from ...forms.predictions import Predictions
from ...messages import SentlabError
from ...saved_models.scorers import Scorer
from ...storage import Json
from ...user_files.labelled import LabelledFile
from ...user_files.records import Record
from ...user_files.together.grouping import keys_of


class LanguageScorer(Scorer, task="lm"):
    def truth(self, rows: Sequence[Record]) -> tuple[Form, np.ndarray]:
        return self.classifier.form, np.zeros(len(rows))  # only the answers tell how many tokens there are

    def predictions(self, form: Form, places: np.ndarray, targets: np.ndarray, answers: list[Any]) -> Predictions:
        scores = np.fromiter((np.array(answer.log_probabilities) for answer in answers), object, len(answers))
        return form.given(places, np.array(list(map(len, scores))), scores)

    def facts_of_texts(self, rows: Sequence[Record]) -> Json:
        return {"unknown_share": self.classifier.unknown_share([row.text for row in rows])}

    def lines(self, facts: Json) -> Iterator[str]:
        if "unknown_share" in facts:
            yield f"unknown words: {facts['unknown_share']:.1%}; they count as one word, which is easy to predict"

    def as_read(self, path: Path, file: LabelledFile) -> LabelledFile:
        if len(set(keys_of(file.rows))) < 2:
            raise SentlabError(
                f"{path} has only one distinct line, which gives no interval; add lines, or use `predict`"
            )
        return file

    def require_comparable(self, other: Any, names: Sequence[str]) -> None:
        if self.classifier.vocabulary_hash != other.vocabulary_hash:
            raise other_vocabularies(*names)
