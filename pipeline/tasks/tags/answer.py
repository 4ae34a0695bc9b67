"""A text is cut into words as its training file was, and each gets a tag."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple, TypedDict

import numpy as np

from ...portable.answers import Answerer, Json, Narrowing
from ...portable.inputs import Query
from ...portable.schema import Label
from ...portable.server.drawing import printable, unknown_lines
from ...portable.text.spans import Scheme, marks_spans
from ...portable.text.tokens import as_word, word_places

Places = list[tuple[int, int]]  # where each word of a text starts and ends


class MarkedSpan(TypedDict):
    start: int
    end: int
    label: str
    text: str


class Tagging(NamedTuple):
    """A text's words, their tags, and the spans that those mark. If the tags mark none, each word is a span.

    A span has a `label`, its `text`, and the `start` and `end` of that text in characters.
    """

    tokens: list[str]
    tags: list[Label]
    spans: list[MarkedSpan]


class TagAnswerer(Answerer, task="tags"):
    answer = Tagging
    page = Path(__file__).parent / "templates/page.html"
    takes_words = True

    @cached_property
    def _scheme(self) -> Scheme | None:
        return Scheme(self.labels) if marks_spans(self.labels) else None

    def cut(self, text: str) -> Places:
        return word_places(text, self.parts[0].tokeniser, self.parts[0].known)

    def answers(self, queries: Sequence[Query]) -> list[Tagging]:
        texts = [query.text for query in queries]
        places = [self.cut(query.text) if query.tokens is None else _between_spaces(query.tokens) for query in queries]
        words = [[as_word(text[start:end]) for start, end in at] for text, at in zip(texts, places, strict=True)]
        return list(map(self._tagging, texts, places, self.parts[0].predict_words(words)))

    def _tagging(self, text: str, at: Places, numbers: np.ndarray) -> Tagging:
        tags = [self.labels[number] for number in numbers]
        found = [(start, end, tag) for (start, end), tag in zip(at, tags, strict=True)]
        if (scheme := self._scheme) and tags:
            marked = zip(*scheme.spans(numbers, np.array([len(tags)])), strict=True)
            found = [(at[first][0], at[after - 1][1], scheme.kinds[kind]) for first, after, kind in marked]
        spans = [MarkedSpan(start=start, end=end, label=kind, text=text[start:end]) for start, end, kind in found]
        return Tagging([text[start:end] for start, end in at], tags, spans)

    def reasons(self, query: Query, answer: Tagging) -> Json:
        unknown = (word for word in answer.tokens if as_word(word) not in self.parts[0].known)
        return {"unknown": list(dict.fromkeys(unknown))}

    def lines(self, why: Json) -> Iterator[str]:
        yield from (f"{printable(span['label'])}: {printable(span['text'])}" for span in why["spans"])
        yield from unknown_lines(why)

    def columns(self, narrowing: Narrowing) -> list[str]:
        return [f"predicted_{name}" for name in Tagging._fields]


def _between_spaces(words: Sequence[str]) -> Places:
    """Return where these words are, once they are joined with a space between each two."""
    ends = accumulate(len(word) + 1 for word in words)
    return [(end - len(word) - 1, end - 1) for word, end in zip(words, ends, strict=True)]
