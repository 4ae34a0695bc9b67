"""What MLflow calls to load a saved model; its MLmodel file names this module."""

import os
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from sentlab.pipeline.errors import SentlabError
from sentlab.pipeline.forms.base import TAGS
from sentlab.pipeline.serving.classifier import Classifier, load
from sentlab.pipeline.serving.mlflow_files import OUTPUTS


@dataclass(frozen=True)
class _Pyfunc:
    classifier: Classifier

    def predict(self, model_input: Any, params: Any = None) -> pd.DataFrame:
        """Return a row for each text, with the fields of its answer.

        The input is texts, or a table with one column, or with the training file's column or one named `text`.
        For pairs, the second column is likewise the training file's, or `pair`.
        `params` may hold `min_confidence` and `top`.
        """
        fields = list(OUTPUTS[self.classifier.form.name])
        options = {name: value for name in ("min_confidence", "top") if (value := (params or {}).get(name))}
        if self.classifier.form.name == TAGS:
            if isinstance(model_input, dict):  # MLflow's server turns each value into an array, even a lone text
                model_input = {
                    name: of.tolist() if isinstance(of, np.ndarray) else of for name, of in model_input.items()
                }
            # A table may have a word in each row, and so fewer sentences than rows.
            found = self.classifier.predict([model_input] if isinstance(model_input, str) else model_input)
            has_index = isinstance(model_input, pd.DataFrame | pd.Series) and len(found) == len(model_input)
            return pd.DataFrame(found, columns=fields, index=model_input.index if has_index else None)
        if isinstance(model_input, dict):
            model_input = {name: np.atleast_1d(column) for name, column in model_input.items()}
        table = pd.DataFrame([model_input] if isinstance(model_input, str) else model_input)
        if self.classifier.paired:
            return pd.DataFrame(self.classifier.predict(table, **options), columns=fields, index=table.index)
        column = next((name for name in (self.classifier.columns.get("text"), "text") if name and name in table), None)
        if column is None and table.shape[1] > 1:
            raise SentlabError(f"name the column of sentences `text`; these are {list(table.columns)}")
        texts = table[column] if column else table.iloc[:, 0] if table.shape[1] else pd.Series([])
        found = self.classifier.predict(texts, **options)
        return pd.DataFrame(found, columns=fields, index=texts.index)


def _load_pyfunc(path: str) -> _Pyfunc:
    return _Pyfunc(load(path, os.environ.get("SENTLAB_TRUST_PLUGIN") == "1"))
