"""A model's answer to one text, and how much of it a user asks for."""

from dataclasses import dataclass
from numbers import Integral, Real
from reprlib import repr as briefly
from typing import NamedTuple

from sentlab.pipeline.errors import SentlabError


class Prediction(NamedTuple):
    """The likeliest label, or None if it was declined as unsure, and the probability of each label."""

    label: str | None
    probabilities: dict[str, float]


@dataclass(frozen=True)
class Narrowing:
    """Declines an answer whose probability is under `min_confidence`, and keeps only the `top` likeliest labels."""

    min_confidence: float | None = None
    top: int | None = None

    def __post_init__(self) -> None:
        least, top = self.min_confidence, self.top
        if least is not None and not (_is_number(least, Real) and 0 <= least <= 1):
            raise SentlabError(f"min_confidence is {briefly(least)}; give a probability from 0 to 1, such as 0.8")
        if top is not None and not (_is_number(top, Integral) and top >= 1):
            raise SentlabError(f"top is {briefly(top)}; give a whole number of labels, 1 or more")

    def apply(self, prediction: Prediction) -> Prediction:
        label, probabilities = prediction
        if self.min_confidence and max(probabilities.values()) < self.min_confidence:
            label = None
        if self.top:
            probabilities = dict(sorted(probabilities.items(), key=lambda item: -item[1])[: self.top])
        return Prediction(label, probabilities)


def _is_number(value: object, kind: type) -> bool:
    return isinstance(value, kind) and not isinstance(value, bool)
