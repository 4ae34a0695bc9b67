"""A vector for each word from its characters (Ma and Hovy 2016): filters over them, each at its best place.

Departures: a long word's middle is left out, and a few facts of its shape, such as a capital, are added.
"""

import numpy as np
import torch
from torch import Tensor, nn

from ...portable.text.letters import CODES, CODES_OF_A_WORD, SHAPES
from ..examples import Examples

_DIM, _WIDTH, _FILTERS = 20, 4, 60


class Characters(nn.Module):
    size = _FILTERS + SHAPES

    def __init__(self) -> None:
        super().__init__()
        self.table = nn.Embedding(CODES, _DIM, padding_idx=0)
        self.filters = nn.Linear(_WIDTH * _DIM, _FILTERS)

    def forward(self, batch: Examples) -> Tensor:
        """Return (batch, position, `size`). A word is read once, however often it occurs."""
        assert batch.spellings is not None
        if not batch.lengths.any():
            return self.table.weight.new_zeros(len(batch), 1, self.size)
        words = batch.spelt().padded()
        distinct, places = np.unique(words, return_inverse=True)
        codes, shapes = (self._tensor(part[distinct]) for part in batch.spellings.letters)
        return nn.functional.embedding(self._tensor(places.reshape(words.shape)), self.read(codes, shapes))

    def read(self, codes: Tensor, shapes: Tensor) -> Tensor:
        letters, count = self.table(codes), CODES_OF_A_WORD - _WIDTH + 1
        windows = torch.cat([letters[:, first : first + count] for first in range(_WIDTH)], dim=2)
        return torch.cat([self.filters(windows).max(dim=1).values.tanh(), shapes], dim=1)

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.table.weight.device, non_blocking=True)
