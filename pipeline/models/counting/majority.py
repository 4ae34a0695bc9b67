"""Always the commonest training class: the score to beat. Its probabilities are the classes' shares."""

import numpy as np

from ...forms.base import LABEL, MULTI_LABEL, PAIRS, TAGS
from ...forms.known import form_named
from ...forms.predictions import ragged
from ..base import CountingModel, Settings, Traits
from ..examples import Examples
from ..registry import register


@register("majority", "always the commonest class")
class Majority(CountingModel):
    Settings = Settings
    traits = Traits(order_sensitive=False, reads_input=False)
    serves = (LABEL, MULTI_LABEL, TAGS, PAIRS)
    uses_torch = False

    def train_epoch(self, examples: Examples, epoch: int) -> None:
        labels = form_named(self.task.form, self.task.class_names).mentions(examples.labels)[1]
        cases = len(labels) if self.task.form == TAGS else len(examples)
        self.learnt = {"shares": np.bincount(labels, minlength=self.task.classes) / cases}

    def predict(self, examples: Examples) -> np.ndarray:
        if self.task.form == TAGS:
            return ragged(np.full(examples.lengths.sum(), self.learnt["shares"].argmax()), examples.lengths)
        return np.tile(self.learnt["shares"], (len(examples), 1))
