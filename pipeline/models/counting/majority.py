"""Always the commonest training class: the score to beat. Its probabilities are the classes' shares."""

import numpy as np

from sentlab.pipeline.models.base import CountingModel, Settings, Traits
from sentlab.pipeline.models.examples import Examples
from sentlab.pipeline.models.registry import register


@register("majority", "always the commonest class")
class Majority(CountingModel):
    Settings = Settings
    traits = Traits(order_sensitive=False, reads_input=False)
    uses_torch = False

    def train_epoch(self, examples: Examples, epoch: int) -> None:
        self.learnt = {"shares": np.bincount(examples.labels, minlength=self.task.classes) / len(examples)}

    def predict(self, examples: Examples) -> np.ndarray:
        return np.tile(self.learnt["shares"], (len(examples), 1))
