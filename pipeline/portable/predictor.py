"""The one way from texts to answers, for a saved model and for a bundle."""

import logging
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any, overload

import numpy as np

from .answers import Answerer, Json, Narrowing
from .columns import InputColumn
from .errors import SentlabError
from .inputs import (
    Query,
    as_checked_text,
    as_flat,
    as_text,
    check_pair,
    checked_words,
    cut_to_the_limit,
    in_batches,
    is_table,
    were_cut,
)
from .rows import is_one_row, read_strictly, values_in, with_text_from
from .tasks import task_named

log = logging.getLogger(__name__)


class Predictor:
    """Checks and batches texts for its task's `Answerer`, which holds the model's parts."""

    answerer: Answerer
    description: Json
    _warned = False

    @property
    def paired(self) -> bool:
        return self.description["paired"]

    @property
    def inputs(self) -> Sequence[InputColumn]:
        """The `name` and `kind` of each column that it reads, if it reads more than one text or pair."""
        return [InputColumn(**column) for column in self.description.get("inputs", ())]

    @property
    def cuts_texts(self) -> bool:
        """Whether it reads the start of a text that is over the limit. Otherwise it refuses the text."""
        return task_named(self.answerer.task).emits.is_for_whole_texts

    @property
    def is_calibrated(self) -> bool:
        """Whether its probabilities were fitted to held-out rows, so that they can guide a threshold."""
        return self.answerer.is_calibrated

    @overload
    def predict(
        self,
        texts: str | Mapping[Any, Any],
        *,
        text: Hashable = None,
        pair: Any = None,
        min_confidence: float | None = None,
        top: int | None = None,
    ) -> Any: ...
    @overload
    def predict(
        self,
        texts: Iterable[Any],
        *,
        text: Hashable = None,
        pair: Any = None,
        min_confidence: float | None = None,
        top: int | None = None,
    ) -> list[Any]: ...

    def predict(
        self,
        texts: str | Iterable[Any],
        *,
        text: Hashable = None,
        pair: Any = None,
        min_confidence: float | None = None,
        top: int | None = None,
    ) -> Any:
        """Return an answer for one text, or a list of them for several.

        An answer is a `Prediction`, or a `Labelling` from a model of several labels, a `Measurement` from a regressor,
        a `Tagging` from a tagger, a `Likelihood` from a language model, or a `Translation` from
        sequence-to-sequence.

        Args:
            texts: A text, an iterable of them, a Series or a DataFrame. A missing cell is an empty text,
                and an empty text gets no label. A tagger also takes lists of words in place of texts.
                A model of several columns takes a DataFrame or a list of dicts, or one dict for one answer.
            text: A DataFrame's column of texts. Default: the one that it was trained on.
            pair: For a model of pairs: the second text, an iterable of them, or a DataFrame's column of them.
            min_confidence: Decline an answer whose probability is lower than this. Its `label` is then None.
            top: Keep only so many of the `probabilities`, the answer's and then the likeliest.
        """
        if isinstance(texts, str) or (self.inputs and is_one_row(texts)):
            pair, text = None if pair is None else [pair], text if self.inputs else None
            return self.predict([texts], text=text, pair=pair, min_confidence=min_confidence, top=top)[0]
        narrowing, answerer = self.narrowing(min_confidence, top), self.answerer
        asked = (texts, pair, text) if self.inputs else self._sides(texts, text, pair)
        batches = in_batches(self._queries(*asked), lambda query: query.size)
        return [answerer.narrowed(answer, narrowing) for batch in batches for answer in answerer.answers(batch)]

    def explain(
        self,
        text: Any,
        tree: Any = None,
        *,
        pair: str | None = None,
        min_confidence: float | None = None,
        top: int | None = None,
    ) -> Json:
        """Return what `predict` does, as a dict, with the reasons for the answer.

        A classifier adds the `phrases` that carried it, or a `tree` of labelled nodes. A language model adds the
        likeliest `next_words`. Sequence-to-sequence adds its `attention`: the pieces of the `source` and of the
        `output`, and a row of `weights` for each of the latter. A model of several columns takes a dict as `text`.
        """
        narrowing = self.narrowing(min_confidence, top)
        (query,) = self._queries([text], None if pair is None else [pair])
        return self.explanation_of(query._replace(tree=tree), narrowing)

    def explanation_of(self, query: Query, narrowing: Narrowing) -> Json:
        (answer,) = self.answerer.answers([query])
        return self.answerer.narrowed(answer, narrowing)._asdict() | self._reasons(query, answer)

    def probabilities(self, texts: Iterable[Any], pair: Iterable[str] | None = None) -> np.ndarray:
        """Return a row for each text, and a column for each of `labels`."""
        texts = [texts] if self.inputs and is_one_row(texts) else texts
        return self.answerer.probabilities(list(self._queries(texts, pair)))

    def answers_to(self, rows: Sequence[Any]) -> list[Any]:
        """Answer all these rows of a file at once."""
        return self.answerer.answers(list(map(self.query_of, rows)))

    def query_of(self, row: Any) -> Query:
        if row.inputs is not None:
            return Query(row.text, place=row.place, cells=row.inputs, inputs=self.inputs)
        text = row.text if row.tokens is None else " ".join(row.tokens)
        return Query(text, row.pair if self.paired else None, row.tokens, row.tree, row.place)

    def narrowing(self, min_confidence: float | None, top: int | None) -> Narrowing:
        """Check these options, and warn once if its probabilities are no guide to a threshold."""
        if not self.answerer.narrows and (min_confidence is not None or top is not None):
            raise SentlabError(
                f"{self.answerer.kind} gives no probabilities of labels, so min_confidence and top do not apply; "
                "leave them out"
            )
        narrowing = Narrowing(min_confidence, top)
        if min_confidence and not self.is_calibrated and not self._warned:
            object.__setattr__(self, "_warned", True)
            log.warning(
                "this model's probabilities are not calibrated, so a minimum confidence may decline far too many "
                "answers or too few; run `sentlab fit` again for a model whose probabilities are"
            )
        return narrowing

    def _reasons(self, query: Query, answer: Any) -> Json:
        return self.answerer.reasons(query, answer)

    def _sides(self, texts: Any, column: Hashable, pair: Any) -> tuple[Any, Any]:
        """Return the texts in what `predict` was given, and their pairs if there are any."""
        if column is not None:
            raise SentlabError("this model reads no tables; give it the column itself, and leave out `text`")
        return texts, pair

    def _queries(self, texts: Any, pairs: Any, column: Hashable = None) -> Iterator[Query]:
        check_pair(pairs, self.paired)
        cut = 0
        for query in self._of_rows(texts, column) if self.inputs else self._of_texts(texts, pairs):
            shorter = cut_to_the_limit(query)
            cut += shorter is not None
            yield shorter or query
        if cut:
            log.warning("%s", were_cut(cut))

    def _of_rows(self, given: Any, column: Hashable) -> Iterator[Query]:
        inputs = self.inputs
        for number, values in enumerate(values_in(given, with_text_from(inputs, column, "`text`")), 1):
            yield Query.of_cells(inputs, read_strictly(values, inputs, f"row {number}"))

    def _of_texts(self, texts: Any, pairs: Any) -> Iterator[Query]:
        as_one_text = as_text if self.cuts_texts else as_checked_text
        check = checked_words if self.answerer.takes_words else as_one_text
        given = (check(cell, number) for number, cell in enumerate(_cells(texts), 1))
        queries = (Query(text) if isinstance(text, str) else Query(" ".join(text), tokens=text) for text in given)
        if pairs is None:
            return queries
        firsts, seconds = list(queries), [as_one_text(cell, n) for n, cell in enumerate(_cells(pairs), 1)]
        if len(firsts) != len(seconds):
            raise SentlabError(f"there are {len(firsts):,} texts, but `pair` has {len(seconds):,}; give each text one")
        return (first._replace(pair=second) for first, second in zip(firsts, seconds, strict=True))


def _cells(texts: Any) -> Iterable[Any]:
    # Going through any of these would give its letters or its columns' names, and those would get answers.
    if isinstance(texts, str) or is_table(texts):
        raise SentlabError(f"give a list of texts, or one column of a table, and not a {type(texts).__name__}")
    return as_flat(texts)
