"""Each metric's range, and which end of it is the good one."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

_FRACTION = (0.0, 1.0)


@dataclass(frozen=True)
class Metric:
    """What must be known of a metric to choose by it, to bound its intervals and to print it. A form computes it."""

    title: str
    higher_is_better: bool = True
    bounds: tuple[float, float] = _FRACTION
    is_a_share: bool = True  # BLEU is shown from 0 to 100 too, but is no percentage of anything
    decimals: int = 1  # as it is shown
    margin: float = 1.0  # in points as shown: the gap under which two arms count as no different, by default

    @property
    def is_percentage(self) -> bool:
        return self.is_fraction and self.is_a_share

    @property
    def is_fraction(self) -> bool:
        return self.bounds == _FRACTION

    @property
    def scale(self) -> int:
        """The factor by which a score is shown."""
        return 100 if self.is_fraction else 1

    @property
    def worst(self) -> float:
        return min(self.bounds, key=self.merit)

    def merit(self, value: float) -> float:
        """Return a score or a gap with the sign that makes more of it better."""
        return value if self.higher_is_better else -value

    def best(self, values: Iterable[float]) -> float:
        return max(values, key=self.merit, default=self.worst)

    def format(self, value: float) -> str:
        return f"{value:,.0f}" if value >= 1000 else f"{self.scale * value:.{self.decimals}f}"

    def with_unit(self, value: float) -> str:
        return f"{self.format(value)}%" if self.is_percentage else self.format(value)


METRICS = {
    "accuracy": Metric("accuracy"),
    "macro_f1": Metric("macro-F1"),
    "node_accuracy": Metric("node accuracy"),
    "micro_f1": Metric("micro-F1"),
    "span_f1": Metric("span F1"),
    "token_accuracy": Metric("token accuracy"),
    "bleu": Metric("BLEU", is_a_share=False),
    "chrf": Metric("chrF", is_a_share=False),
    "exact_match": Metric("exact match"),
    "perplexity": Metric("perplexity", higher_is_better=False, bounds=(1, math.inf)),
}
