"""The report of ordered classes."""

from pathlib import Path

from ...analysis.assessment import Assessment
from ...report.per_task.classes import OneClassReport
from ...report.wording import share, shown
from .scale import rising_values

_TEMPLATES = Path(__file__).with_name("templates")
_KAPPA = "is 1 if every answer is right and 0 for guessing, and a miss of two steps costs four times as much as one"


class OrdinalReport(OneClassReport, task="ordinal"):
    at_the_end = _TEMPLATES / "study.html"
    of_saved_model = _TEMPLATES / "saved.html"
    terms = {
        "kappa": f"Cohen's kappa with quadratic weights. It {_KAPPA}.",
        "mae": "How far an answer is from its label, on average: in the labels' own numbers, or in steps of the order.",
    }
    baselines = {"majority": "Gives every text the same rating. A useful model must beat it."}
    beside = ("kappa", "mae", "accuracy")
    guess = "always giving the same rating"
    guess_label = "one rating for all"
    meanings = {"kappa": f"Kappa {_KAPPA}."}

    def explanation(self, saved: Assessment) -> list[str]:
        assert saved.accuracy
        found = saved.findings
        unit = " steps" if rising_values(found["classes"]) is None else ""
        misses = (
            f"Its answers are exactly right for {share(saved.accuracy.mean)} of texts, and at most one class away for "
            f"{share(found['near'])}. On average they miss by {shown(found['mae'], 'mae')}{unit}."
        )
        return [*super().explanation(saved), misses]
