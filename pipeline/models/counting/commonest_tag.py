"""Each word's commonest tag in training: the score that needs no context.

A new word gets the commonest tag of the words that were seen once, which are most like it.
"""

import numpy as np
from scipy import sparse

from ...forms.predictions import end_to_end, ragged
from ...portable.tasks import Emits
from ..base import CountingModel, Settings, Traits
from ..examples import Examples
from ..registry import register


@register("commonest-tag", "each word's commonest tag")
class CommonestTag(CountingModel):
    Settings = Settings
    traits = Traits(order_sensitive=False)
    emits = (Emits.TAGS,)
    uses_torch = False

    def train_epoch(self, examples: Examples, epoch: int) -> None:
        words, tags = examples.flat(), end_to_end(examples.labels)[0]
        counts = sparse.csr_array((np.ones(len(words)), (words, tags)), (len(self.task.words), self.task.classes))
        seen = counts.sum(axis=1)
        seen[0] = 0  # the words that are read as unknown were rare
        times = seen[words].clip(min=1)
        rarest = tags[times == times.min()]
        self.learnt = {"tags": np.where(seen > 0, counts.argmax(axis=1), np.bincount(rarest).argmax())}

    def predict(self, examples: Examples) -> np.ndarray:
        return ragged(self.learnt["tags"][examples.flat()], examples.lengths)
