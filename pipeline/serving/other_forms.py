"""Saved models whose answer is not one label: several labels, or a tag for each word."""

from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate
from typing import Any, ClassVar

import numpy as np

from sentlab.pipeline.corpora.own.records import Record
from sentlab.pipeline.corpora.tokens import as_word, word_places
from sentlab.pipeline.corpora.trees import Tree
from sentlab.pipeline.errors import SentlabError
from sentlab.pipeline.forms.multi_label import SeveralLabels
from sentlab.pipeline.forms.tags import Tags
from sentlab.pipeline.serving.answers import Labelling, Narrowing, Tagging
from sentlab.pipeline.serving.classifier import Classifier
from sentlab.pipeline.serving.explanations import explain_by_omission
from sentlab.pipeline.serving.inputs import as_checked_text, sentences_in
from sentlab.pipeline.serving.streaming import TagStream, TextStream, require_causal
from sentlab.pipeline.storage import Json
from sentlab.pipeline.training.machine import one_core

Trees = Sequence[Tree | None]
Pairs = Sequence[str] | None


class Labeller(Classifier):
    """Gives a text each label whose probability reaches that label's own threshold."""

    @property
    def thresholds(self) -> dict[str, float]:
        return dict(zip(self.labels, self.about["rule"]["thresholds"], strict=True))

    def _calibrated(self, outputs: list[np.ndarray]) -> np.ndarray:
        return SeveralLabels().calibrated(super()._calibrated(outputs), self.about["rule"])

    def _answers(self, rows: np.ndarray) -> list[Labelling]:
        thresholds, answers = self.thresholds, []
        for row in rows.tolist():
            found = dict(zip(self.labels, row, strict=True))
            given = (label for label in self.labels if found[label] >= thresholds[label])
            answers.append(Labelling(sorted(given, key=found.__getitem__, reverse=True), found))
        return answers

    def explain(self, text: str, tree: Tree | None = None, *, pair: str | None = None, **options: Any) -> Json:
        """Return what `predict` does, with the `phrases` that speak for and against the likeliest label."""
        answer = self.predict(text := as_checked_text(text, 1), pair=pair, **options)
        label = max(answer.probabilities, key=answer.probabilities.get)

        def holds_or_not(texts: list[str]) -> np.ndarray:
            holds = self.probabilities(texts)[:, self.labels.index(label)]
            return np.column_stack([holds, 1 - holds])

        return answer._asdict() | explain_by_omission(holds_or_not, text, [label, f"not {label}"], np.array([1, 0]))


class WithoutProbabilities(Classifier):
    """A model whose answer is no choice among labels. A subclass supplies `answers_to`."""

    kind: ClassVar[str]

    def narrowing(self, min_confidence: float | None, top: int | None) -> Narrowing:
        if min_confidence is not None or top is not None:
            raise SentlabError(
                f"{self.kind} gives no probabilities of labels, so min_confidence and top do not apply; leave them out"
            )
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
        form, places = Tags(tuple(self.labels)), list(map(self._places, rows))
        written = [[row.text[start:end] for start, end in of_row] for row, of_row in zip(rows, places, strict=True)]
        with one_core(type(self.model)):
            tagged = self.model.predict(self._reader.from_tokens([list(map(as_word, words)) for words in written]))
        answers = []
        for row, at, words, tags, spans in zip(rows, places, written, tagged, form.spans_by_row(tagged), strict=True):
            offsets = ((at[first][0], at[after - 1][1], kind) for first, after, kind in spans)
            found = [{"start": a, "end": b, "label": kind, "text": row.text[a:b]} for a, b, kind in offsets]
            answers.append(Tagging(words, [self.labels[tag] for tag in tags], found))
        return answers

    def explain(self, text: str, tree: Tree | None = None, *, pair: str | None = None, **options: Any) -> Json:
        """Return what `predict` does, with the words that its training rows lacked."""
        answer = self.predict([text], pair=pair, **options)[0]
        unknown = (word for word in answer.tokens if as_word(word) not in self._known)
        return answer._asdict() | {"unknown": list(dict.fromkeys(unknown))}

    @cached_property
    def _known(self) -> frozenset[str]:
        return frozenset(self.model.task.words)

    def cut(self, text: str) -> list[tuple[int, int]]:
        """Return where each word of a text starts and ends."""
        return word_places(text, self.about["tokeniser"], self._known)

    def _places(self, row: Record) -> list[tuple[int, int]]:
        if row.tokens is None:
            return self.cut(row.text)
        ends = accumulate(len(word) + 1 for word in row.tokens)
        return [(end - len(word) - 1, end - 1) for word, end in zip(row.tokens, ends, strict=True)]

    def _records_in(self, texts: Any, text: Hashable, pair: Any) -> Iterator[Record]:
        self.check_pair(pair)
        for number, cell in enumerate(sentences_in(texts, text, self.columns), 1):
            if isinstance(cell, list | tuple | np.ndarray):
                words = [as_checked_text(word, number) for word in cell]
                yield Record("", as_checked_text(" ".join(words), number), tokens=words)
            else:
                yield Record("", as_checked_text(cell, number))
