"""Answer with the target of the most similar training text: the score of remembering, with nothing understood.

Similarity is the cosine of tf-idf vectors over single pieces of words and pairs of them.
"""

import numpy as np
from scipy import sparse

from ...portable.tasks import Emits
from ..base import CountingModel, Settings, Traits
from ..examples import Examples
from ..registry import register

_COLUMNS = 2**20
_SIMILARITIES_AT_ONCE = 5_000_000


@register("nearest", "the target of the most similar training text")
class Nearest(CountingModel):
    Settings = Settings
    traits = Traits(order_sensitive=True)
    emits = (Emits.TEXT,)
    uses_torch = False
    keeps_rows = True

    def train_epoch(self, examples: Examples, epoch: int) -> None:
        targets = np.frombuffer("\n".join(examples.labels).encode(), np.uint8)
        self.learnt = {"words": examples.flat(), "lengths": examples.lengths, "targets": targets}

    def predict(self, examples: Examples) -> np.ndarray:
        known = self._terms(self.learnt["words"], self.learnt["lengths"])
        rarity = np.log((1 + known.shape[0]) / (1 + np.bincount(known.indices, minlength=_COLUMNS))) + 1
        known = known * rarity
        known = (known / np.sqrt((known * known).sum(axis=1)).clip(min=1)[:, None]).T.tocsr()
        new = (self._terms(examples.flat(), examples.lengths) * rarity).tocsr()
        step = 1 + _SIMILARITIES_AT_ONCE // known.shape[1]
        nearest = [(new[at : at + step] @ known).toarray().argmax(axis=1) for at in range(0, len(examples), step)]
        return np.array(self.learnt["targets"].tobytes().decode().split("\n"), object)[np.concatenate(nearest)]

    def _terms(self, words: np.ndarray, lengths: np.ndarray) -> sparse.csr_array:
        rows, words = np.repeat(np.arange(len(lengths)), lengths), words.astype(np.int64)
        inside = rows[1:] == rows[:-1]
        pairs = (words[:-1] * len(self.task.words) + words[1:])[inside] % _COLUMNS
        places = np.append(rows, rows[1:][inside]), np.append(words, pairs)
        return sparse.csr_array((np.ones(len(places[0])), places), (len(lengths), _COLUMNS))

    def fitted_numbers(self) -> int:
        return 0
