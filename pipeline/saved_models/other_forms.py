"""Saved models whose answer is not one label: several labels, or a tag for each word."""

from collections.abc import Hashable, Iterator, Sequence
from typing import Any, ClassVar

import numpy as np

from ..corpora.trees import Tree
from ..messages import SentlabError
from ..portable.answers import (
    Labelling,
    Narrowing,
    Tagging,
    labellings,
    places_between_spaces,
    refuse_narrowing,
    taggings,
)
from ..portable.explanations import explain_likeliest_label
from ..portable.inputs import as_checked_text, check_pair, checked_words
from ..portable.text.tokens import as_word, word_places
from ..storage import Json
from ..training.machine import one_core
from ..user_files.records import Record
from .classifier import Classifier
from .inputs import sentences_in
from .streaming import TagStream, TextStream, require_causal

Trees = Sequence[Tree | None]
Pairs = Sequence[str] | None


class Labeller(Classifier):
    """Gives a text each label whose probability reaches that label's own threshold."""

    @property
    def thresholds(self) -> dict[str, float]:
        return dict(zip(self.labels, self.rule["thresholds"], strict=True))

    def _answers(self, rows: np.ndarray) -> list[Labelling]:
        return labellings(rows, self.labels, self.rule["thresholds"])

    def explain(self, text: str, tree: Tree | None = None, *, pair: str | None = None, **options: Any) -> Json:
        """Return what `predict` does, with the `phrases` that speak for and against the likeliest label."""
        answer = self.predict(text := as_checked_text(text, 1), pair=pair, **options)
        return answer._asdict() | explain_likeliest_label(self.probabilities, text, self.labels, answer.probabilities)


class WithoutProbabilities(Classifier):
    """A model whose answer is no choice among labels. A subclass supplies `answers_to`."""

    kind: ClassVar[str]

    def narrowing(self, min_confidence: float | None, top: int | None) -> Narrowing:
        refuse_narrowing(self.kind, min_confidence, top)
        return Narrowing()

    def probabilities(self, texts: Sequence[str], trees: Trees = (), pairs: Pairs = None) -> np.ndarray:
        raise SentlabError(f"{self.kind} gives no probabilities of labels; use `predict`")

    def predict_batch(self, texts: Sequence[str], trees: Trees = (), pairs: Pairs = None) -> list[Any]:
        return self.predict(texts, pair=pairs)


class Tagger(WithoutProbabilities):
    """Cuts a text into words as its training file did, and tags each."""

    kind = "a tagger"

    def stream(self) -> TextStream:
        require_causal(self.parts, self.paired)
        return TagStream(self._reader, self.labels)

    def answers_to(self, rows: Sequence[Record]) -> list[Tagging]:
        """Tag these rows. One that comes cut into words is read as those words, with a space between each two."""
        rows = [row if row.tokens is None else row._replace(text=" ".join(row.tokens)) for row in rows]
        places = [self.cut(row.text) if row.tokens is None else places_between_spaces(row.tokens) for row in rows]
        words = [[as_word(row.text[start:end]) for start, end in at] for row, at in zip(rows, places, strict=True)]
        with one_core(type(self.model)):
            tagged = self.model.predict(self._reader.from_tokens(words))
        return list(taggings([row.text for row in rows], places, tagged, self.labels))

    def explain(self, text: str, tree: Tree | None = None, *, pair: str | None = None, **options: Any) -> Json:
        """Return what `predict` does, with the words that its training rows lacked."""
        answer = self.predict([text], pair=pair, **options)[0]
        unknown = (word for word in answer.tokens if as_word(word) not in self._reader.known)
        return answer._asdict() | {"unknown": list(dict.fromkeys(unknown))}

    def cut(self, text: str) -> list[tuple[int, int]]:
        """Return where each word of a text starts and ends."""
        return word_places(text, self.about["tokeniser"], self._reader.known)

    def _records_in(self, texts: Any, text: Hashable, pair: Any) -> Iterator[Record]:
        check_pair(pair, self.paired)
        for number, cell in enumerate(sentences_in(texts, text, self.columns), 1):
            given = checked_words(cell, number)
            yield Record("", given) if isinstance(given, str) else Record("", " ".join(given), tokens=given)
