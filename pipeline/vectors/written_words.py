"""The vocabularies of models that write. They come from training rows alone, and keep padding apart from unknown."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from typing import Any

from ..portable.text.tokens import SPACE_MARK, is_spelt_out, marked_chunks

PADDING, UNKNOWN, END = range(3)
# END also stands before a sentence's first word.
MARKERS = ("", "<unk>", "</s>")

MOST_WORDS = 30_000
_UNKNOWN_SHARE = 0.005  # below this, a text only happens to hold <unk>
_MOST_PIECES, _LEAST_FOR_A_PIECE = 8000, 10


def language_words(counts: Counter[str]) -> list[str]:
    """Return a language model's words, the commonest first.

    Words seen once are read as unknown, which teaches a model how likely a new word is. A text that already has
    <unk> in place of its rare words keeps all the others.
    """
    least = 1 if counts[MARKERS[UNKNOWN]] > _UNKNOWN_SHARE * counts.total() else 2
    kept = sorted(
        (word for word in counts if counts[word] >= least and word not in MARKERS),
        key=lambda word: (-counts[word], word),
    )
    return [*MARKERS, *kept][:MOST_WORDS]


class Pieces:
    """Cuts any text into pieces of words, and joins them again. A piece that follows a space starts with a mark."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = names
        self._numbers = {name: number for number, name in enumerate(names) if number > END}
        self._cut = lru_cache(maxsize=50_000)(self._longest_first)

    @staticmethod
    def learnt_from(texts: Sequence[str]) -> "Pieces":
        """Return the texts' characters, and the longer pieces that byte-pair encoding finds (Sennrich et al. 2016)."""
        chunks = Counter(chunk for text in texts for chunk in marked_chunks(text))
        characters = sorted({character for chunk in chunks for character in chunk})
        if is_spelt_out(texts):
            return Pieces([*MARKERS, *characters])
        every = Pieces([*MARKERS, *characters, *_merged(chunks.elements())])
        used = {every.names[number] for chunk in chunks for number in every._cut(chunk)}
        return Pieces([*MARKERS, *sorted({*characters, *used})])

    def cut(self, text: str) -> list[int]:
        return [number for chunk in marked_chunks(text) for number in self._cut(chunk)]

    def join(self, numbers: Iterable[int]) -> str:
        return " ".join("".join(self.names[number] for number in numbers).replace(SPACE_MARK, " ").split())

    def _longest_first(self, chunk: str) -> list[int]:
        """Take the longest piece that fits, again and again."""
        numbers, start = [], 0
        while start < len(chunk):
            end = min(len(chunk), start + self._longest)
            while end > start + 1 and chunk[start:end] not in self._numbers:
                end -= 1
            numbers.append(self._numbers.get(chunk[start:end], UNKNOWN))
            start = end
        return numbers

    @cached_property
    def _longest(self) -> int:
        return max(map(len, self._numbers), default=1)


def _merged(chunks: Iterable[str]) -> list[str]:
    from tokenizers import Tokenizer, models, trainers

    tokeniser: Any = Tokenizer(models.BPE())
    trainer = trainers.BpeTrainer(vocab_size=_MOST_PIECES, min_frequency=_LEAST_FOR_A_PIECE, show_progress=False)
    tokeniser.train_from_iterator(chunks, trainer)
    return sorted(piece for piece in tokeniser.get_vocab() if len(piece) > 1)
