from ...metrics.metric import Metric, TaskMetrics


class SequenceToSequenceMetrics(TaskMetrics, task="seq2seq"):
    by_name = {
        "bleu": Metric("BLEU", is_a_share=False),
        "chrf": Metric("chrF", is_a_share=False),
        "exact_match": Metric("exact match"),
    }
