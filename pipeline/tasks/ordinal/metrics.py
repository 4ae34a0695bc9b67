"""The metrics of ordered classes."""

from math import inf

from ...metrics.metric import Metric, TaskMetrics


class OrdinalMetrics(TaskMetrics, task="ordinal"):
    by_name = {
        "kappa": Metric("kappa", bounds=(-1, 1), decimals=3, margin=0.01),
        "mae": Metric("MAE", higher_is_better=False, bounds=(0, inf)),
    }
