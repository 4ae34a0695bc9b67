"""The next word, given those before it in the sentence.

A target is the number of tokens to predict: the sentence's words, and one end marker. An output is an array of
their natural log-probabilities.
"""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...forms.base import Form
from ...forms.predictions import Predictions, ragged
from ...metrics.scores import Score, perplexity


class Language(Form, task="lm"):
    column_type = pa.int32()
    metrics = ("perplexity",)

    def targets(self, column: pa.ChunkedArray) -> np.ndarray:
        return column.to_numpy().astype(np.int64)

    def scores(self, found: Predictions) -> dict[str, Score]:
        totals = np.array([tokens.sum(dtype=np.float64) for tokens in found.predicted])
        return {"perplexity": perplexity(totals, found.labels)}

    def chance(self, targets: np.ndarray, metric: str) -> float:
        """Return infinity: with no context the perplexity depends on the words, and the model `unigram` measures it."""
        return np.inf

    def to_table(self, found: Predictions) -> dict[str, Any]:
        scores = pa.array(list(found.predicted), pa.list_(pa.float32()))
        return {"label": self.column(found.labels), "log_probabilities": scores}

    def from_table(self, table: pa.Table) -> Predictions:
        tokens, scores = self.targets(table["label"]), pc.list_flatten(table["log_probabilities"]).to_numpy()
        return self.given(table["row"].to_numpy(), tokens, ragged(scores, tokens))
