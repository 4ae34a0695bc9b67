"""A saved model of one label."""

from ...saved_models.explanations import OneClassModel
from ...storage import Json


class SavedLabelModel(OneClassModel, task="label"):
    def details(self) -> Json:
        # An out-of-scope class has the last offset, and is never named.
        offsets = {"offsets": dict(zip(self.labels, self.rule["offsets"], strict=False))} if self.rule else {}
        return offsets | super().details()
