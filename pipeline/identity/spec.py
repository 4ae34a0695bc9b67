"""What determines a trial, and the id that follows from it."""

from functools import cached_property

from pydantic import BaseModel, ConfigDict

from ..storage import Json, digest


class TrialSpec(BaseModel):
    model_config = ConfigDict(frozen=True)

    corpus: str
    model: str  # a family, never a preset, so that equal settings under two names are one trial
    settings: Json
    seed: int
    fold: int
    metric: str = "accuracy"  # that dev chooses the epoch by
    hashes: dict[str, str]  # of the corpus, vocabulary, vectors, and the model's and the task's code

    @cached_property
    def id(self) -> str:
        # Data counts by its content, not by its name or path.
        settings = {key: value for key, value in self.settings.items() if key != "vectors"}
        return digest([self.model, settings, self.seed, self.fold, self.metric, self.hashes])
