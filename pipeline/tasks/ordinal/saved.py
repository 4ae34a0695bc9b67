"""A saved model of ordered classes."""

from ...portable.classes import Prediction
from ...portable.inputs import Query
from ...saved_models.explanations import OneClassModel
from ...storage import Json
from .scale import positions_of


class SavedOrdinalModel(OneClassModel, task="ordinal"):
    def details(self) -> Json:
        cuts = {"cuts": self.rule["cuts"]} if "cuts" in self.rule else {}
        return {"positions": positions_of(self.labels).tolist()} | cuts | super().details()

    def _reasons(self, query: Query, answer: Prediction) -> Json:
        # Weights and filters add up to the odds of two classes, and not to a position on the scale.
        if self.model and self.model.reads == "trees":
            return super()._reasons(query, answer)
        return self.answerer.reasons(query, answer)
