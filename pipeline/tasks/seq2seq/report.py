from collections.abc import Sequence
from pathlib import Path

from ...analysis.arms import ScoredArm
from ...analysis.assessment import ERRORS, SUSPECTS, Assessment
from ...analysis.rows import SummaryRow, TrainedOn
from ...forms.base import Scoring
from ...messages import counted
from ...metrics.metric import METRICS
from ...metrics.translation import signatures
from ...report.per_task.generation import GenerationReport
from ...report.wording import share, with_unit
from ...storage import Json
from .diagnostics import examples

_TEMPLATES = Path(__file__).with_name("templates")


class OutputReport(GenerationReport, task="seq2seq"):
    after_scores, of_saved_model = _TEMPLATES / "study.html", _TEMPLATES / "saved.html"
    terms = {
        "bleu": "A score from 0 to 100 for how many runs of one to four words an output shares with its target.",
        "chrf": "Likewise for runs of characters, so that a word that is nearly right counts for something.",
        "exact_match": "The share of outputs that equal their target.",
    }
    baselines = {"nearest": "Copies the target of the most similar training row. A useful model must beat it."}
    beside = tuple(terms)  # since they judge an output in different ways
    rows_are = "pairs"
    guess = "leaving each text as it is"
    meanings = {
        "bleu": "BLEU runs from 0 to 100, and counts the runs of words that an output shares with its target.",
        "chrf": "chrF runs from 0 to 100, and counts the runs of characters that an output shares with its target.",
        "exact_match": "That is the share of outputs that equal their target.",
    }
    rivals = {"nearest": "Copying the target of the most similar training row"}

    def trained_on(self, data: TrainedOn, unit: str) -> str:
        return f"{data.rows:,} pairs"

    def how_scored(self, corpus: Json) -> list[str]:
        scoring = Scoring(**corpus["info"].get("scoring") or {})
        named = (f"{METRICS[metric].title} {text}" for metric, text in signatures(scoring.words).items())
        return [f"Signatures, by sacrebleu: {'; '.join(named)}."]

    def section_of(self, arms: Sequence[ScoredArm], rows: list[SummaryRow], diagnostics: list[Json]) -> Json:
        from ...report.figures import by_length  # imports matplotlib

        charts = {}
        for side in ("source", "target"):
            bins = {arm["arm"]: arm[f"by_{side}_length"] for arm in diagnostics}
            if len(bins[arms[0].name]) > 1:
                charts[side] = by_length(rows, bins, arms[0].metric, f"Length of the {side}")
        return {"by_length": charts, "examples": examples(arms)}

    def explanation(self, saved: Assessment) -> list[str]:
        sentences = super().explanation(saved)
        if saved.baseline is not None and saved.beats_guessing:
            sentences.append(f"Leaving each text as it is scores {with_unit(saved.baseline, saved.metric)}.")
        if saved.accuracy and saved.metric != "exact_match":
            sentences.append(f"{share(saved.accuracy.mean)} of its outputs equal their target.")
        return sentences

    def steps(self, saved: Assessment) -> list[str]:
        steps = []
        if saved.errors:
            outputs = counted(saved.errors, "output")
            steps.append(f"Read the {outputs} that missed the target in {ERRORS}, the furthest first.")
        if saved.suspects:
            rows = counted(saved.suspects, "row")
            steps.append(f"Check the {rows} of {SUSPECTS}, where the target has an odd length.")
        return steps
