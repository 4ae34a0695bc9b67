from ...saved_models.classifier import Classifier
from ...storage import Json


class SavedLabeller(Classifier, task="multi-label"):
    @property
    def thresholds(self) -> dict[str, float]:
        return dict(zip(self.labels, self.rule["thresholds"], strict=True))

    def details(self) -> Json:
        return {"thresholds": self.thresholds}
