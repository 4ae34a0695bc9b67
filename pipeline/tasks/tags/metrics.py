from ...metrics.metric import Metric, TaskMetrics


class TagMetrics(TaskMetrics, task="tags"):
    by_name = {"span_f1": Metric("span F1"), "token_accuracy": Metric("token accuracy")}
