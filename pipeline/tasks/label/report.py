"""The report of one label for a text or a pair."""

from ...report.per_task.classes import OneClassReport


class LabelReport(OneClassReport, task="label"):
    pass
