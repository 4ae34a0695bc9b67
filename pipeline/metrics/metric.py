"""Each metric's range, and which end of it is the good one."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain

from ..messages import SentlabError
from ..portable.tasks import TaskPart, all_tasks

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


class TaskMetrics(TaskPart):
    """The metrics that are a task's own. Their file imports no slow library, since every task's may be loaded."""

    file = "metrics"
    lacking = "has no metrics of its own"
    by_name: Mapping[str, Metric]


_SHARED = {
    "accuracy": Metric("accuracy"),
    "macro_f1": Metric("macro-F1"),
    "node_accuracy": Metric("node accuracy"),
}


class _EveryMetric(Mapping[str, Metric]):
    """The shared metrics and every task's own. Tasks may declare one name, if they mean the same by it."""

    def __getitem__(self, name: str) -> Metric:
        if name in _SHARED:
            return _SHARED[name]
        found = {metrics[name] for metrics in self._of_tasks() if name in metrics}
        if len(found) > 1:
            raise SentlabError(f"two tasks declare the metric {name!r} differently; rename one")
        if not found:
            raise KeyError(name)
        return found.pop()

    def __iter__(self) -> Iterator[str]:
        return iter(dict.fromkeys(chain(_SHARED, *self._of_tasks())))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def _of_tasks(self) -> list[Mapping[str, Metric]]:
        return [part.by_name for task in all_tasks() if (part := TaskMetrics.find(task.name))]


METRICS = _EveryMetric()
