"""Always the commonest training class: the score to beat. Its probabilities are the classes' shares."""

import numpy as np

from ...portable.tasks import Emits
from ..base import CountingModel, Settings, Traits
from ..examples import Examples
from ..registry import register


@register("majority", "always the commonest class, or the median value")
class Majority(CountingModel):
    Settings = Settings
    traits = Traits(order_sensitive=False, reads_input=False)
    emits = (Emits.CLASSES, Emits.FLAGS, Emits.VALUES, Emits.TAGS)
    reads_pairs = True
    uses_torch = False
    leaves_one_out = True
    learns_without_rows = True

    def train_epoch(self, examples: Examples, epoch: int) -> None:
        equal = np.full(self.task.classes, 1 / self.task.classes)
        self.learnt = {"shares": self.output_head.fit_baseline(examples.labels) if len(examples) else equal}

    def predict(self, examples: Examples) -> np.ndarray:
        return self.output_head.baseline_outputs(self.learnt["shares"], examples)

    def held_out(self, examples: Examples) -> np.ndarray:
        # Really left out, each row of two equal classes would tip the count against itself, and the score would be 0.
        return self.predict(examples)
