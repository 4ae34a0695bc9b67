"""Give a causal model one word at a time. Each answer is the one that it gives for the whole text so far."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..forms.base import TAGS
from ..messages import SentlabError
from ..portable.inputs import as_checked_text
from ..portable.text.tokens import as_word
from ..training.machine import one_core
from ..training.reading import Reader
from ..vectors.written_words import END, PADDING


class Token(NamedTuple):
    """A word that a language model was given, and the natural log of its probability after those before it."""

    token: str
    log_probability: float


def require_causal(parts: Sequence[Any], paired: bool) -> None:
    if paired:
        raise SentlabError("a model of pairs reads both texts before it answers, so it cannot stream; use `predict`")
    for part in parts:
        model = part.model
        cures = []
        if not model.traits_with(model.settings).causal:
            cures.append(f"set `{model.causal_with}`" if model.causal_with else "choose a causal model, such as tcn")
        if model.task.form == TAGS and getattr(model.settings, "crf", False):
            cures.append("set `crf: false`")
        if cures:
            raise SentlabError(
                f"{part.family} looks at later words, so it cannot stream; train again, and {' and '.join(cures)}"
            )


class TextStream:
    """A model part of the way through a text. `Classifier.stream` starts one, for one text."""

    def __init__(self, readers: Sequence[Reader]) -> None:
        self._readers, self._streams = readers, [reader.model.stream() for reader in readers]

    def push(self, word: str) -> Any:
        """Read a word. A classifier returns its answer so far, a tagger the word's tag, a language model a `Token`."""
        raise NotImplementedError

    @property
    def held_bytes(self) -> int:
        """The size of what the model remembers of the text."""
        return sum(stream.held_bytes for stream in self._streams)

    def _tokens(self, word: str) -> list[str]:
        if not (tokens := self._readers[0].tokenise(as_checked_text(word, 1))):
            raise SentlabError(f"{word[:40]!r} holds nothing that this model reads; push a word")
        return tokens

    def _read(self, token: str, number: int | None = None) -> list[Any]:
        outputs = []
        for reader, stream in zip(self._readers, self._streams, strict=True):
            with one_core(type(reader.model)):
                outputs.append(stream.push(reader.number(token) if number is None else number, token))
        return outputs


class LabelStream(TextStream):
    def __init__(self, readers: Sequence[Reader], answer: Callable[[list[np.ndarray]], Any]) -> None:
        super().__init__(readers)
        self._answer = answer

    def push(self, word: str) -> Any:
        """Read a word, and return what `predict` would for the text so far."""
        outputs = [self._read(token) for token in self._tokens(word)]
        return self._answer([row[None] for row in outputs[-1]])


class TagStream(TextStream):
    def __init__(self, reader: Reader, tags: Sequence[str]) -> None:
        super().__init__([reader])
        self._tags = tags

    def push(self, word: str) -> str:
        """Read a word, exactly as it is given, and return its tag."""
        self._tokens(word)
        return self._tags[self._read(as_word(word))[0]]


class WordStream(TextStream):
    """A language model's stream. `log_probability` is that of all the words so far."""

    def __init__(self, reader: Reader) -> None:
        super().__init__([reader])
        self.log_probability = 0.0
        (self._next,) = self._read("", END)

    def push(self, word: str) -> Token:
        """Read a word, and say how likely it was. One of several tokens, such as "end.", is read as them all."""
        total = 0.0
        for token in self._tokens(word):
            total += float(self._next[self._readers[0].number(token)])
            (self._next,) = self._read(token)
        self.log_probability += total
        return Token(word, total)

    def next_words(self, top: int | None = None) -> dict[str, float]:
        """Return each word's probability of coming next, the likeliest first. "</s>" is the end of the sentence."""
        words, order = self._readers[0].model.task.words, np.argsort(-self._next, kind="stable")
        order = order[order != PADDING][:top]
        return dict(
            zip((words[number] for number in order), np.exp(self._next[order], dtype=float).tolist(), strict=True)
        )

    def end(self) -> float:
        """Return the log-probability of the whole sentence if it ends here, as `predict` gives it."""
        return self.log_probability + float(self._next[END])
