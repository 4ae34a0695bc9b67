"""Cut a text into windows, which are as much as a Hugging Face encoder reads at once."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from math import ceil
from typing import Any

import numpy as np

Window = list[int]  # word pieces, with the encoder's marks for the start and the end

# Room for the marks at a window's ends, a prompt, and the pieces that cutting through a word can add.
_SPARE_PIECES = 12
_MOST_PIECES_OF_A_WORD = 8


def stretches(text: str, longest: int, offsets_of: Callable[[str], Sequence[tuple[int, int]]]) -> list[str]:
    """Cut a text for a frozen encoder, into equal stretches. `offsets_of` says where a text's pieces are."""
    room = max(longest - _SPARE_PIECES, longest // 2)
    if len(text.encode()) <= room:
        return [text]
    starts = [start for start, _ in offsets_of(text)]
    count = ceil(len(starts) / room)
    cuts = [starts[len(starts) * number // count] for number in range(1, count)]
    return [text[start:end] for start, end in zip([0, *cuts], [*cuts, len(text)], strict=True)]


def unit_means(vectors: np.ndarray, counts: Sequence[int]) -> np.ndarray:
    """Return each text's vector of length 1, from those of its windows, which lie one after another."""
    sums = np.add.reduceat(vectors, np.cumsum([0, *counts[:-1]]))
    return sums / np.linalg.norm(sums, axis=-1, keepdims=True).clip(min=1e-12)


class Windows:
    """Cuts for a fine-tuned encoder. A text's windows are about equally long, so that each can count alike."""

    def __init__(self, tokeniser: Any, longest: int, padding: int) -> None:
        self.tokeniser, self.padding = tokeniser, padding
        sample = tokeniser.encode("a")
        own = [place for place, sequence in enumerate(sample.sequence_ids) if sequence is not None]
        self.opening: Window = sample.ids[: own[0]] if own else []
        self.closing: Window = sample.ids[own[-1] + 1 :] if own else []
        self.room = max(1, longest - len(self.opening) - len(self.closing))
        self.pieces = lru_cache(maxsize=100_000)(self._pieces)

    def of_texts(self, texts: list[str]) -> list[list[Window]]:
        return [self._of_pieces(text.ids) for text in self.tokeniser.encode_batch(texts, add_special_tokens=False)]

    def _of_pieces(self, pieces: list[int]) -> list[Window]:
        shares = np.array_split(pieces, max(1, ceil(len(pieces) / self.room)))
        return [[*self.opening, *share.tolist(), *self.closing] or [self.padding] for share in shares]

    def of_words(self, words: list[str]) -> Iterator[tuple[Window, list[int]]]:
        """Yield a sentence's windows, and where their words start in them."""
        by_word = list(map(self.pieces, words or [""]))
        total = sum(map(len, by_word))
        enough = total / ceil(total / self.room)
        window, starts = list[int](), list[int]()
        for pieces in by_word:
            if len(window) >= enough or len(window) + len(pieces) > self.room:
                yield [*self.opening, *window, *self.closing], starts
                window, starts = [], []
            starts.append(len(self.opening) + len(window))
            window += pieces
        yield [*self.opening, *window, *self.closing], starts

    def _pieces(self, word: str) -> list[int]:
        """Return at least one piece, even for a word that the tokeniser would drop."""
        # Some tokenisers tell a word's start by the space before it.
        pieces = self.tokeniser.encode(f" {word}", add_special_tokens=False).ids
        return pieces[: min(self.room, _MOST_PIECES_OF_A_WORD)] or [self.padding]
