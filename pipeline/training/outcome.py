"""The files that a finished trial leaves: trial.json, predictions.arrow, nodes.arrow, probes.arrow and model/."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from ..forms.base import Form, Scoring, form_named
from ..forms.predictions import Predictions
from ..migrations import current_trial
from ..storage import Json, read_json, read_table

RECORD, MODEL = "trial.json", "model"
TABLES = PREDICTIONS, NODES, PROBES = "predictions.arrow", "nodes.arrow", "probes.arrow"
SHUFFLED, NEGATED_POSITIVE, NEGATED_NEGATIVE, BUT = "shuffled", "negated_positive", "negated_negative", "but"


@dataclass(frozen=True)
class Outcome:
    folder: Path

    @cached_property
    def record(self) -> Json:
        return current_trial(read_json(self.folder / RECORD))

    @cached_property
    def form(self) -> Form:
        scoring = Scoring(**self.record["scoring"]) if "scoring" in self.record else None
        other, only_named = self.record.get("other"), self.record.get("only_named", ())
        return form_named(self.record["form"], self.record["classes"], scoring, other, only_named)

    @property
    def dev_score(self) -> float:
        return self.record["curve"][self.record["best_epoch"] - 1]["dev_score"]

    def table(self, name: str) -> pa.Table:
        return read_table(self.folder / name)

    def predictions(self, split: str, only_counted: bool = False) -> Predictions:
        table = self.table(PREDICTIONS).filter(pc.field("split") == split)
        if only_counted and "counted" in table.column_names:
            table = table.filter(pc.field("counted"))
        return self.form.from_table(table)

    def nodes(self) -> pa.Table | None:
        return self.table(NODES) if (self.folder / NODES).exists() else None
