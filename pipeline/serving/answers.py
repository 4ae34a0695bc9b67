"""A model's answer to one text, and how much of it a user asks for."""

from dataclasses import dataclass
from numbers import Integral, Real
from reprlib import repr as briefly
from typing import Any, NamedTuple, TypeVar

from sentlab.pipeline.errors import SentlabError


class Prediction(NamedTuple):
    """The likeliest label, or None if it was declined as unsure, and the probability of each label."""

    label: str | None
    probabilities: dict[str, float]


class Labelling(NamedTuple):
    """The labels that a text is given, the likeliest first, and each label's own probability. There may be none."""

    labels: list[str]
    probabilities: dict[str, float]


class Tagging(NamedTuple):
    """A text's words, their tags, and the spans that those mark. If the tags mark none, each word is a span.

    A span has a `label`, its `text`, and the `start` and `end` of that text in characters.
    """

    tokens: list[str]
    tags: list[str]
    spans: list[dict[str, Any]]


class Likelihood(NamedTuple):
    """A text's tokens, and the natural log of the probability of them and one end marker.

    `log_probabilities` has each one's part, the end marker's last. A token in `unknown` is outside the vocabulary, and
    has the probability of any such word coming there, which is far more than its own.
    """

    tokens: list[str]
    log_probability: float
    log_probabilities: list[float]
    unknown: list[str]


class Translation(NamedTuple):
    """What a sequence-to-sequence model writes for a text."""

    output: str


Answer = TypeVar("Answer", Prediction, Labelling, Tagging, Likelihood, Translation)


@dataclass(frozen=True)
class Narrowing:
    """Declines an answer whose probability is under `min_confidence`, and keeps only the `top` likeliest labels."""

    min_confidence: float | None = None
    top: int | None = None

    def __post_init__(self) -> None:
        least, top = self.min_confidence, self.top
        if least is not None and not (is_number(least, Real) and 0 <= least <= 1):
            raise SentlabError(f"min_confidence is {briefly(least)}; give a probability from 0 to 1, such as 0.8")
        if top is not None and not (is_number(top, Integral) and top >= 1):
            raise SentlabError(f"top is {briefly(top)}; give a whole number of labels, 1 or more")

    def apply(self, answer: Answer) -> Answer:
        if isinstance(answer, Tagging | Likelihood | Translation):
            return answer
        least, kept = self.min_confidence or 0, answer.probabilities
        if self.top:
            kept = dict(sorted(kept.items(), key=lambda item: -item[1])[: self.top])
        if isinstance(answer, Labelling):
            given = {label: share for label in answer.labels if (share := answer.probabilities[label]) >= least}
            return Labelling(list(given), kept | given)
        return Prediction(None if max(kept.values()) < least else answer.label, kept)


def is_number(value: object, kind: type) -> bool:
    return isinstance(value, kind) and not isinstance(value, bool)
