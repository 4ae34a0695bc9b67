"""Give a causal model one word at a time. Each answer is the one that it gives for the whole text so far."""

from collections.abc import Sequence
from typing import Any

from ..messages import SentlabError
from ..portable.answers import Answerer, Narrowing
from ..portable.inputs import as_checked_text
from ..training.machine import one_core
from ..training.reading import Reader


def require_causal(classifier: Any, also: Sequence[str] = ()) -> None:
    """Refuse a model that looks ahead. `also` has the cures for what makes it do so in its task alone."""
    if classifier.paired:
        raise SentlabError("a model of pairs reads both texts before it answers, so it cannot stream; use `predict`")
    for part in classifier.parts:
        model, cures = part.model, list(also)
        if not model.traits_with(model.settings).causal:
            cures.insert(0, f"set `{model.causal_with}`" if model.causal_with else "choose a causal model, such as tcn")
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


class AnswerStream(TextStream):
    def __init__(self, readers: Sequence[Reader], answerer: Answerer) -> None:
        super().__init__(readers)
        self._answerer = answerer

    def push(self, word: str) -> Any:
        """Read a word, and return what `predict` would for the text so far."""
        outputs, answerer = [self._read(token) for token in self._tokens(word)], self._answerer
        (answer,) = answerer.decided(answerer.calibrated(answerer.combined([row[None] for row in outputs[-1]])))
        return answerer.narrowed(answer, Narrowing())
