"""The report of a number."""

from collections.abc import Sequence
from pathlib import Path

from ...analysis.arms import OwnArm, ScoredArm, best_on_dev
from ...analysis.assessment import ERRORS, SUSPECTS, Assessment
from ...analysis.summary import SummaryRow
from ...messages import counted
from ...report.per_task.base import TaskReport
from ...report.wording import by_bin, share, shown
from ...storage import Json
from .answer import in_digits
from .diagnostics import points
from .ranges import HELD

_TEMPLATES = Path(__file__).with_name("templates")
_FEWEST_HELD = 0.8


class NumberReport(TaskReport, task="number"):
    at_the_end, of_saved_model = _TEMPLATES / "study.html", _TEMPLATES / "saved.html"
    terms = {
        "mae": "Mean absolute error: how far a prediction is from the true value, on average. Lower is better.",
        "rmse": "Root mean squared error. It is like MAE, but large errors count for more. Lower is better.",
        "pearson": "How closely the predictions follow the true values along a line: 1 is perfectly, 0 not at all.",
        "spearman": "How well the predictions put the rows in order: 1 is perfectly, 0 no better than chance.",
    }
    baselines = {"majority": "Gives every text the median of the training values. A useful model must beat it."}
    beside = ("pearson", "spearman")
    pooled = "values"
    guess, guess_label = "always giving the same value", "one value for all"
    expectations = {"mae": "a value to be off by about {} on average"}

    def section_of(self, arms: Sequence[ScoredArm], rows: list[SummaryRow], diagnostics: list[Json]) -> Json:
        best = best_on_dev([arm for arm in arms if isinstance(arm, OwnArm)])
        by_value = by_bin(diagnostics, "by_value", lambda bin: f"{in_digits(bin['from'])} to {in_digits(bin['to'])}")
        return {"plotted": best.name, "plot": self.plot(points(best.predictions[0])), "by_value": by_value}

    def plot(self, points: list[list[float]]) -> str:
        from .figures import predicted_against_true  # imports matplotlib

        return predicted_against_true(*points)

    def explanation(self, saved: Assessment) -> list[str]:
        found = saved.findings
        pearson, spearman = (shown(found["scores"][metric], metric) for metric in self.beside)
        sentences = [
            f"Its values correlate with the true ones at {pearson} (Pearson), and by rank at {spearman} (Spearman).",
            f"Each comes with a range, {shown(found['width'], 'mae')} wide on average, that should hold "
            f"{HELD:.0%} of true values.",
        ]
        if (held := found["in_range"]) is not None:
            doubt = ", so these differ from the rows that set the ranges" if held < _FEWEST_HELD else ""
            sentences.append(f"On the tested rows it held {share(held)}{doubt}.")
        return sentences

    def steps(self, saved: Assessment) -> list[str]:
        errors = f"Read the top of {ERRORS}, which has the {counted(saved.errors, 'row')} outside the range."
        suspects = f"Check the {counted(saved.suspects, 'row')} of {SUSPECTS}, where your value may be wrong."
        return [errors] * bool(saved.errors) + [suspects] * bool(saved.suspects)
