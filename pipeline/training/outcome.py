"""The files that a finished trial leaves: trial.json, predictions.arrow, nodes.arrow, probes.arrow and model/."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sentlab.pipeline.storage import Json, read_json, read_table

RECORD, MODEL = "trial.json", "model"
TABLES = PREDICTIONS, NODES, PROBES = "predictions.arrow", "nodes.arrow", "probes.arrow"
SHUFFLED, NEGATED_POSITIVE, NEGATED_NEGATIVE, BUT = "shuffled", "negated_positive", "negated_negative", "but"


@dataclass(frozen=True)
class Predictions:
    rows: np.ndarray
    labels: np.ndarray
    probabilities: np.ndarray

    @cached_property
    def predicted(self) -> np.ndarray:
        return self.probabilities.argmax(axis=1)

    @cached_property
    def right(self) -> np.ndarray:
        return self.predicted == self.labels


@dataclass(frozen=True)
class Outcome:
    folder: Path

    @cached_property
    def record(self) -> Json:
        return read_json(self.folder / RECORD)

    @property
    def dev_score(self) -> float:
        return self.record["curve"][self.record["best_epoch"] - 1]["dev_score"]

    def table(self, name: str) -> pa.Table:
        return read_table(self.folder / name)

    def predictions(self, split: str) -> Predictions:
        table = self.table(PREDICTIONS).filter(pc.field("split") == split)
        probabilities = pc.list_flatten(table["probabilities"]).to_numpy().reshape(len(table), -1)
        return Predictions(table["row"].to_numpy(), table["label"].to_numpy(), probabilities)

    def nodes(self) -> pa.Table | None:
        return self.table(NODES) if (self.folder / NODES).exists() else None
