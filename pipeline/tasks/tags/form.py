"""A tag for each word. A target and an output are each an array of tags' numbers, as long as the sentence."""

from functools import cached_property

import numpy as np
import pyarrow as pa

from ...forms.base import ClassLists, as_lists, flat_lists
from ...forms.predictions import Predictions, end_to_end, ragged
from ...metrics.scores import Cases, Score, f1_of_all, ratio
from ...portable.text.spans import Scheme, Spans, marks_spans

Span = tuple[int, int, str]  # its first word, the word after its last, and its kind


class Tags(ClassLists, task="tags"):
    kept_columns = ("tokens",)

    @cached_property
    def scheme(self) -> Scheme | None:
        return Scheme(self.classes) if marks_spans(self.classes) else None

    @property
    def metrics(self) -> tuple[str, ...]:
        return ("span_f1", "token_accuracy") if self.scheme else ("token_accuracy",)

    @property
    def kinds(self) -> tuple[str, ...]:
        return self.scheme.kinds if self.scheme else self.classes

    def targets(self, column: pa.ChunkedArray) -> np.ndarray:
        return ragged(*flat_lists(column))

    def column(self, targets: np.ndarray) -> pa.Array:
        return as_lists(*end_to_end(targets))

    def mentions(self, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        tags, lengths = end_to_end(targets)
        return np.repeat(np.arange(len(targets)), lengths), tags

    def spans(self, targets: np.ndarray) -> Spans:
        """Return the spans of these sentences, laid end to end. If the tags mark none, each word is one."""
        tags, lengths = end_to_end(targets)
        if self.scheme:
            return self.scheme.spans(tags, lengths)
        return Spans(np.arange(len(tags)), np.arange(len(tags)) + 1, tags)

    def spans_by_row(self, targets: np.ndarray) -> list[list[Span]]:
        lengths, spans = end_to_end(targets)[1], self.spans(targets)
        rows, firsts = np.repeat(np.arange(len(targets)), lengths)[spans.starts], np.cumsum(lengths) - lengths
        found: list[list[Span]] = [[] for _ in targets]
        columns = (rows, spans.starts - firsts[rows], spans.ends - firsts[rows], spans.kinds)
        for row, start, end, kind in zip(*(column.tolist() for column in columns), strict=True):
            found[row].append((start, end, self.kinds[kind]))
        return found

    def differing(self, found: Predictions) -> list[tuple[list[Span], list[Span]]]:
        """Return each sentence's spans that were missed, and those that were wrongly given."""
        both = zip(self.spans_by_row(found.labels), self.spans_by_row(found.predicted), strict=True)
        return [(sorted({*true} - {*said}), sorted({*said} - {*true})) for true, said in both]

    def rows_right(self, found: Predictions) -> np.ndarray:
        wrong = np.concatenate([cases.rows[~cases.right] for cases in self.cases(found)])
        return np.bincount(wrong, minlength=len(found.rows)) == 0

    def cases(self, found: Predictions) -> tuple[Cases, Cases]:
        sentences = self.mentions(found.labels)[0]
        true, said = self.spans(found.labels), self.spans(found.predicted)

        def marked(spans: Spans, others: Spans) -> Cases:
            by_start = np.full((2, len(sentences)), -1)
            by_start[:, others.starts] = others.ends, others.kinds
            right = (by_start[:, spans.starts] == (spans.ends, spans.kinds)).all(axis=0)
            return Cases(sentences[spans.starts], spans.kinds, right)

        return marked(true, said), marked(said, true)

    def scores(self, found: Predictions) -> dict[str, Score]:
        (sentences, true), rows = self.mentions(found.labels), len(found.rows)
        by_word = {"token_accuracy": ratio(sentences, true == end_to_end(found.predicted)[0], rows)}
        return {"span_f1": f1_of_all(*self.cases(found), rows)} | by_word if self.scheme else by_word

    def chance(self, targets: np.ndarray, metric: str) -> float:
        """Return the score of giving every word the commonest tag."""
        counts, lengths = self.counts(targets), end_to_end(targets)[1]
        guesses = ragged(np.full(counts.sum(), counts.argmax()), lengths)
        return self.scores(self.given(np.arange(len(targets)), targets, guesses))[metric].value
