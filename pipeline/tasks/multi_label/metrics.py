from ...metrics.metric import Metric, TaskMetrics


class SeveralLabelsMetrics(TaskMetrics, task="multi-label"):
    by_name = {"micro_f1": Metric("micro-F1")}
