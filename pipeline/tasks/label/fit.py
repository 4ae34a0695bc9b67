"""What `fit` tries for one label."""

from ...fitting.plans.whole_texts import OneClassShortlist
from ...storage import Json
from ...user_files.audit import is_imbalanced


class LabelShortlist(OneClassShortlist, task="label"):
    def usual_metric(self) -> str | None:
        return "macro_f1" if is_imbalanced(self.corpus) else None

    def settings(self, model: str) -> Json:
        return super().settings(model) | ({"distance": True} if self.default(model, "distance") is False else {})
