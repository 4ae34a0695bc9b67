"""A model's answer to one text, and how much of it a user asks for."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from numbers import Integral, Real
from reprlib import repr as briefly
from typing import Any, NamedTuple, TypeVar

import numpy as np

from .errors import SentlabError
from .pooling import standings
from .text.spans import Scheme, marks_spans


class Prediction(NamedTuple):
    """The label, or None if it was declined as unsure or the text was blank, and the probability of each label.

    The label is the likeliest, unless the model was chosen by macro-F1: then rare classes have a head start.
    """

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
Places = list[tuple[int, int]]  # where each word of a text starts and ends


def predictions(rows: np.ndarray, labels: Sequence[str], rule: Mapping[str, Any]) -> list[Prediction]:
    given = zip(standings(rows, rule).argmax(axis=1).tolist(), rows.tolist(), strict=True)
    return [Prediction(labels[best], dict(zip(labels, row, strict=True))) for best, row in given]


def labellings(rows: np.ndarray, labels: Sequence[str], thresholds: Sequence[float]) -> list[Labelling]:
    answers = []
    for row in rows.tolist():
        found = dict(zip(labels, row, strict=True))
        given = (label for label, least in zip(labels, thresholds, strict=True) if found[label] >= least)
        answers.append(Labelling(sorted(given, key=found.__getitem__, reverse=True), found))
    return answers


_BLANK = re.compile(r"[\s\u200b-\u200f\u2060\ufeff]*")  # with the spaces and marks that have no width


def is_blank(text: str, pair: str | None = None) -> bool:
    """Say whether a row has nothing to answer. No model is trained on a pair that lacks a text, either."""
    return any(_BLANK.fullmatch(side) for side in (text, pair) if side is not None)


def unless_blank(answers: Sequence[Any], texts: Sequence[str], pairs: Sequence[str] | None) -> list[Any]:
    """Take the labels out of the answers to blank texts. The probabilities stay, as those of a declined answer do."""

    def declined(answer: Prediction | Labelling) -> Prediction | Labelling:
        return answer._replace(labels=[]) if isinstance(answer, Labelling) else answer._replace(label=None)

    blanks = map(is_blank, texts) if pairs is None else map(is_blank, texts, pairs)
    return [declined(answer) if blank else answer for answer, blank in zip(answers, blanks, strict=True)]


def taggings(
    texts: Sequence[str], places: Sequence[Places], tagged: Sequence[np.ndarray], labels: Sequence[str]
) -> Iterator[Tagging]:
    scheme = Scheme(labels) if marks_spans(labels) else None
    for text, at, numbers in zip(texts, places, tagged, strict=True):
        tags = [labels[number] for number in numbers]
        found = [(start, end, tag) for (start, end), tag in zip(at, tags, strict=True)]
        if scheme and tags:
            marked = zip(*scheme.spans(numbers, np.array([len(tags)])), strict=True)
            found = [(at[first][0], at[after - 1][1], scheme.kinds[kind]) for first, after, kind in marked]
        spans = [{"start": start, "end": end, "label": kind, "text": text[start:end]} for start, end, kind in found]
        yield Tagging([text[start:end] for start, end in at], tags, spans)


def places_between_spaces(words: Sequence[str]) -> Places:
    """Return where these words are, once they are joined with a space between each two."""
    ends = accumulate(len(word) + 1 for word in words)
    return [(end - len(word) - 1, end - 1) for word, end in zip(words, ends, strict=True)]


@dataclass(frozen=True)
class Narrowing:
    """Declines an answer whose probability is under `min_confidence`, and keeps only `top` labels' probabilities.

    Those are of the label that was chosen, even if it is then declined, and of the likeliest others.
    """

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
        chosen = answer.label if isinstance(answer, Prediction) else None
        if self.top:
            kept = dict(sorted(kept.items(), key=lambda item: (item[0] != chosen, -item[1]))[: self.top])
        if isinstance(answer, Labelling):
            given = {label: share for label in answer.labels if (share := answer.probabilities[label]) >= least}
            return Labelling(list(given), kept | given)
        return Prediction(None if chosen is None or kept[chosen] < least else chosen, kept)


def refuse_narrowing(kind: str, min_confidence: float | None, top: int | None) -> None:
    if min_confidence is not None or top is not None:
        raise SentlabError(
            f"{kind} gives no probabilities of labels, so min_confidence and top do not apply; leave them out"
        )


def is_number(value: object, kind: type) -> bool:
    return isinstance(value, kind) and not isinstance(value, bool)
