import math

from ...metrics.metric import Metric, TaskMetrics


class LanguageMetrics(TaskMetrics, task="lm"):
    by_name = {"perplexity": Metric("perplexity", higher_is_better=False, bounds=(1, math.inf))}
