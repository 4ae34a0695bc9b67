from pathlib import Path

from ...analysis.rows import TrainedOn
from ...report.per_task.classes import ClassReport

_FALLS = "falls with each label that is missed or wrongly given"


class SeveralLabelsReport(ClassReport, task="multi-label"):
    at_the_end = Path(__file__).with_name("templates") / "study.html"
    terms = {"micro_f1": f"A score from 0 to 100 that {_FALLS}.", **ClassReport.terms}
    guess = "giving every text the same labels"
    kind, kinds = "label", "labels"
    meanings = {"micro_f1": f"Micro-F1 {_FALLS}.", "macro_f1": f"Macro-F1 {_FALLS}, and counts rare labels in full."}

    def trained_on(self, data: TrainedOn, unit: str) -> str:
        return f"{data.rows:,} texts, {data.classes} labels"
