"""What a task says of its answers: their type, and how a model's outputs become them, are explained and are printed."""

from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral, Real
from pathlib import Path
from reprlib import repr as briefly
from typing import Any, ClassVar, Protocol

import numpy as np

from .errors import SentlabError
from .inputs import LONGEST_TEXT, Query, is_number
from .tasks import TaskPart, task_named

Json = dict[str, Any]


class Part(Protocol):
    """One of a predictor's models: as it was trained, or as a bundle holds it. Each text gets one output."""

    @property
    def tokeniser(self) -> str: ...
    @property
    def known(self) -> Container[str]: ...
    def predict(self, queries: Sequence[Query]) -> np.ndarray: ...
    def predict_words(self, sentences: list[list[str]]) -> Any: ...


@dataclass(frozen=True)
class Narrowing:
    """Declines an answer whose probability is under `min_confidence`, and keeps only `top` labels' probabilities.

    Without `min_confidence`, the model's own holds, if it has one.
    The probabilities are of the label that was chosen, even if it is then declined, and of the likeliest others.
    """

    min_confidence: float | None = None
    top: int | None = None

    def __post_init__(self) -> None:
        least, top = self.min_confidence, self.top
        if least is not None and not (is_number(least, Real) and 0 <= least <= 1):
            raise SentlabError(f"min_confidence is {briefly(least)}; give a probability from 0 to 1, such as 0.8")
        if top is not None and not (is_number(top, Integral) and top >= 1):
            raise SentlabError(f"top is {briefly(top)}; give a whole number of labels, 1 or more")


@dataclass(frozen=True)
class Answerer(TaskPart):
    """Turns what a model's parts give into a task's answers. Bundles copy it, so it may import only `portable`.

    A task whose output is an array row for each text writes `decided` and, if it has ensembles, `pooled`. Any other
    writes `answers`.
    """

    parts: Sequence[Part]
    labels: Sequence[str]
    weights: Sequence[float]  # one for each part, or none if its one part is not calibrated
    rule: Mapping[str, Any]
    min_confidence: float | None = field(default=None, kw_only=True)  # unless another is asked for
    # Whether its outputs have one more class than `labels`, the last, which means "none of these".
    has_other: bool = field(default=False, kw_only=True)

    file = "answer"
    lacking = "cannot answer new texts, since its task has no `Answerer`"
    # A NamedTuple. The JSON has its fields, and OpenAPI and MLflow's signature come from their annotations.
    answer: ClassVar[Any]
    page: ClassVar[str | Path] = '{% extends "layout.html" %}'  # the served page's template, or its file
    longest_text: ClassVar[int] = LONGEST_TEXT
    takes_words: ClassVar[bool] = False  # whether a text may come as a list of words
    narrows: ClassVar[bool] = False  # whether `min_confidence` and `top` apply
    explains_by_omission: ClassVar[bool] = False  # which reads a text many times
    generates: ClassVar[bool] = False  # whether it continues a prompt

    @property
    def kind(self) -> str:
        """What messages call the model, such as "a tagger"."""
        return task_named(self.task).model

    @property
    def is_calibrated(self) -> bool:
        return False

    def answers(self, queries: Sequence[Query]) -> list[Any]:
        found = zip(self.decided(self.estimates(queries)), queries, strict=True)
        return [self.unanswered(answer) if query.is_blank else answer for answer, query in found]

    def outputs(self, queries: Sequence[Query]) -> np.ndarray:
        """Return the parts' outputs as one, before the rule."""
        return self.combined([part.predict(queries) for part in self.parts])

    def estimates(self, queries: Sequence[Query]) -> np.ndarray:
        """Return what the answers are decided from, such as calibrated probabilities."""
        return self.calibrated(self.outputs(queries))

    def combined(self, outputs: list[np.ndarray]) -> np.ndarray:
        return self.pooled(outputs) if self.weights else outputs[0]

    def pooled(self, outputs: list[np.ndarray]) -> np.ndarray:
        """Return the parts' outputs together, by `weights`. It must agree with the form's `pool`."""
        if len(outputs) > 1:
            raise SentlabError(f"{self.kind} cannot be an ensemble")
        return outputs[0]

    def calibrated(self, outputs: np.ndarray) -> np.ndarray:
        return outputs

    def decided(self, estimates: np.ndarray) -> list[Any]:
        """Return an `answer` for each row of estimates."""
        raise NotImplementedError

    def unanswered(self, answer: Any) -> Any:
        """Return what a blank text gets in place of this answer."""
        return answer._make([None] * len(answer))

    def probabilities(self, queries: Sequence[Query]) -> np.ndarray:
        raise SentlabError(f"{self.kind} gives no probabilities of labels; use `predict`")

    def threshold(self, narrowing: Narrowing) -> float | None:
        return self.min_confidence if narrowing.min_confidence is None else narrowing.min_confidence

    def narrowed(self, answer: Any, narrowing: Narrowing) -> Any:
        return answer

    def declined(self, fields: Json) -> bool:
        """Say whether an answer was declined, as when `min_confidence` leaves nothing of it."""
        return False

    def declined_line(self, share: str, least: float) -> str:
        return f"Declined {share}, for a probability under {least:g}."

    def reasons(self, query: Query, answer: Any) -> Json:
        """Return what `explain` adds to an answer's fields."""
        return {}

    def lines(self, why: Json) -> Iterator[str]:
        """Lay an answer and its reasons out for the terminal."""
        yield from (f"{name}: {why[name]!r}" for name in self.answer._fields)

    def columns(self, narrowing: Narrowing) -> list[str]:
        """Return the names of the columns that an answer adds to a table."""
        return list(self.answer._fields)

    def cells(self, answer: Any, narrowing: Narrowing) -> list[object]:
        """Return those columns' cells, given an answer that has yet to be narrowed."""
        return list(answer)

    def short_text(self, query: Query) -> str:
        if len(query.text) > self.longest_text:
            raise SentlabError(
                f"{query.place or 'a text'} has {len(query.text):,} characters, and the limit of {self.kind} is "
                f"{self.longest_text:,}; split it into sentences"
            )
        return query.text
