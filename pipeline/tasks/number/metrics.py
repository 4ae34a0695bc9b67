"""The metrics of a number."""

from math import inf

from ...metrics.metric import Metric, TaskMetrics


class NumberMetrics(TaskMetrics, task="number"):
    by_name = {
        "mae": Metric("MAE", higher_is_better=False, bounds=(0, inf)),
        "rmse": Metric("RMSE", higher_is_better=False, bounds=(0, inf)),
        "pearson": Metric("Pearson r", bounds=(-1, 1), decimals=3, margin=0.01),
        "spearman": Metric("Spearman rho", bounds=(-1, 1), decimals=3, margin=0.01),
    }
