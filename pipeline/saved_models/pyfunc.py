"""What MLflow calls to load a saved model."""

import os
import sys
from dataclasses import dataclass
from functools import wraps
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

from ..messages import SentlabError
from ..portable.inputs import as_flat
from ..portable.rows import is_one_row
from .classifier import Classifier, load


@dataclass(frozen=True)
class _Pyfunc:
    classifier: Classifier

    def predict(self, model_input: Any, params: Any = None) -> pd.DataFrame:
        """Return a row for each text, with the fields of its answer.

        The input is texts, or a table with one column, or with the training file's column or one named `text`.
        For pairs, the second column is likewise the training file's, or `pair`. A model of several columns takes
        a table or dicts with those.
        `params` may hold `min_confidence` and `top`.
        """
        fields = list(self.classifier.answerer.answer._fields)
        options = {name: value for name in ("min_confidence", "top") if (value := (params or {}).get(name))}
        if self.classifier.answerer.min_confidence and "min_confidence" in (params or {}):
            options["min_confidence"] = params["min_confidence"]  # 0 lifts the model's own
        given = self._rows_in(_as_plain(model_input))
        found = self.classifier.predict(given, **options)
        # A tagger's table may have a word in each row, and so fewer sentences than rows.
        has_index = isinstance(given, pd.DataFrame | pd.Series) and len(found) == len(given)
        table = pd.DataFrame(found, columns=fields, index=given.index if has_index else None)
        for name in table.columns[table.isna().any()]:
            # pandas turns None into NaN, which the server sends though it is not JSON.
            table[name] = pd.Series([getattr(answer, name) for answer in found], table.index, object)
        return table

    def _rows_in(self, given: Any) -> Any:
        if self.classifier.inputs:
            return [given] if is_one_row(given) else given
        if isinstance(given, dict):
            given = {name: [column] if isinstance(column, str) else column for name, column in given.items()}
        elif isinstance(given, str):
            given = [given]
        elif isinstance(given, list) and given and all(isinstance(row, dict) for row in given):
            given = pd.DataFrame(given)
        if self.classifier.answerer.takes_words:
            return given
        return pd.DataFrame(given) if self.classifier.paired else self._texts_in(pd.DataFrame(given))

    def _texts_in(self, table: pd.DataFrame) -> pd.Series:
        column = next((name for name in (self.classifier.columns.get("text"), "text") if name and name in table), None)
        if column is None and table.shape[1] > 1:
            raise SentlabError(f"name the column of sentences `text`; these are {list(table.columns)}")
        return table[column] if column else table.iloc[:, 0] if table.shape[1] else pd.Series([])


def _as_plain(given: Any) -> Any:
    """Undo what MLflow's server does to JSON: it turns each value into an array, even a lone text."""
    if isinstance(given, dict):
        return {name: _as_plain(value) for name, value in given.items()}
    if isinstance(given, list):
        return [_as_plain(row) if isinstance(row, dict) else row for row in given]
    return as_flat(given).tolist() if isinstance(given, np.ndarray) else given


def _read_csv_as_text(server: Any) -> None:
    """Make MLflow's server hand over a CSV's cells as they were written.

    It lets pandas guess, which turns 007 into 7 and N/A into nothing, and drops blank lines. A signature can only
    prevent the first, and MLflow has no setting for the others.
    """
    as_typed = getattr(server.parse_csv_input, "__wrapped__", server.parse_csv_input)

    @wraps(as_typed)
    def parse(csv_input: Any, schema: Any = None) -> pd.DataFrame:
        if schema is not None and any(getattr(kind, "name", None) != "string" for kind in schema.input_types()):
            return as_typed(csv_input, schema)
        try:
            return pd.read_csv(csv_input, dtype=str, na_filter=False, skip_blank_lines=False)
        except ValueError as error:
            raise server.MlflowException.invalid_parameter_value(f"the input is not CSV: {error}") from None

    server.parse_csv_input = parse


def _read_every_kind_of_json(server: Any) -> None:
    """Make MLflow's server take `instances` and DataFrames. For a model that checks its own input, it takes neither."""
    as_typed = getattr(server._parse_json_data, "__wrapped__", server._parse_json_data)

    @wraps(as_typed)
    def parse(data: Any, metadata: Any, input_schema: Any) -> Any:
        is_ours = metadata.flavors["python_function"]["loader_module"] == "sentlab.pyfunc"
        if is_ours and metadata._is_signature_from_type_hint():
            return as_typed(data, SimpleNamespace(get_params_schema=metadata.get_params_schema), None)
        return as_typed(data, metadata, input_schema)

    server._parse_json_data = parse


def _load_pyfunc(path: str) -> _Pyfunc:
    if server := sys.modules.get("mlflow.pyfunc.scoring_server"):
        _read_csv_as_text(server)
        if hasattr(server, "_parse_json_data"):
            _read_every_kind_of_json(server)
    return _Pyfunc(load(path, os.environ.get("SENTLAB_TRUST_PLUGIN") == "1"))
