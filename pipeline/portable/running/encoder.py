"""A frozen sentence encoder as an ONNX network, which gives a text of any length vectors of length 1."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..text.windows import stretches, unit_means
from .networks import Network


class Encoder:
    """`longest` is the most pieces that it reads at once, and `prompt` goes before each such window."""

    network: Network

    def __init__(self, tokeniser: Any, longest: int, prompt: str) -> None:
        self.tokeniser, self.longest, self.prompt = tokeniser, longest, prompt
        self._last: tuple[list[str], np.ndarray] = [], np.zeros(0)

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        """Return (text, depth, size): its own vector, and then any from inside it.

        The last answer is kept, since an ensemble's members ask in turn.
        """
        asked, vectors = self._last
        if asked != list(texts):
            windows = [stretches(text, self.longest, self._offsets) for text in texts]
            pieces = [self._pieces(window) for of_text in windows for window in of_text]
            vectors = unit_means(self.network.of_rows(pieces=pieces), list(map(len, windows)))
            self._last = list(texts), vectors
        return vectors

    def _offsets(self, text: str) -> list[tuple[int, int]]:
        return self.tokeniser.encode(text, add_special_tokens=False).offsets

    def _pieces(self, window: str) -> list[int]:
        found = self.tokeniser.encode(self.prompt + window, add_special_tokens=False)
        found.truncate(self.longest - self.tokeniser.num_special_tokens_to_add(False))
        return self.tokeniser.post_process(found).ids or [0]
