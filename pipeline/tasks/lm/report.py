from collections.abc import Sequence
from pathlib import Path

from ...analysis.arms import ScoredArm, TrainedArm
from ...analysis.assessment import ERRORS, Assessment
from ...analysis.rows import SummaryRow, TrainedOn
from ...analysis.summary import Summary
from ...report.per_task.generation import GenerationReport
from ...report.wording import bin_name, by_bin
from ...storage import Json
from .diagnostics import counting

_TEMPLATES = Path(__file__).with_name("templates")
_TOO_MANY_UNKNOWN = 0.2


class LanguageReport(GenerationReport, task="lm"):
    after_scores, of_saved_model = _TEMPLATES / "study.html", _TEMPLATES / "saved.html"
    terms = {
        "perplexity": "Among how many equally likely words the model is, in effect, guessing at each step. "
        "Lower is better."
    }
    guess = "knowing only how common each word is"
    meanings = {
        "perplexity": "It is as unsure of each next word as if it had that many to guess among, so lower is better."
    }
    rivals = {"unigram": "Knowing only how common each word is", "kn5": "Counting runs of up to five words"}

    def trained_on(self, data: TrainedOn, unit: str) -> str:
        return f"{data.labels:,} words"

    def how_to_read(self, summary: Summary, corpus: str) -> list[str]:
        vocabulary = next(row.trained_on.classes for row in summary.rows_on(corpus) if row.trained_on)
        return [
            f"Lower is better. Every arm predicts the same {vocabulary:,} words, counting the unknown word and the end "
            "of a sentence. No context crosses sentences: each starts afresh."
        ]

    def section_of(self, arms: Sequence[ScoredArm], rows: list[SummaryRow], diagnostics: list[Json]) -> Json:
        from . import figures  # imports matplotlib

        # An arm that is kept from long sentences has seen fewer n-grams than the corpus has.
        sizes = {row.arm: row.trained_on.rows for row in rows if row.trained_on}
        levels = counting(max((arm for arm in arms if isinstance(arm, TrainedArm)), key=lambda arm: sizes[arm.name]))
        networks = [row.parameters.trainable for row in rows if row.parameters and row.parameters.embedding]
        return {
            "counting": levels,
            "networks": networks,
            "table_sizes": figures.table_sizes(levels, networks),
            "frequency_chart": figures.by_frequency(rows, diagnostics),
            "by_ngram_seen": by_bin(diagnostics, "by_ngram_seen", lambda bin: f"{bin['from']}-gram"),
            "by_frequency": by_bin(
                diagnostics, "by_frequency", lambda bin: bin_name(bin) if bin["from"] else "unknown"
            ),
        }

    def caveat(self, saved: Assessment) -> str:
        flatters = (saved.unknown_share or 0) > _TOO_MANY_UNKNOWN
        return "That flatters it, since it does not know many of the words; it needs more text." if flatters else ""

    def explanation(self, saved: Assessment) -> list[str]:
        return [
            *super().explanation(saved),
            f"{saved.unknown_share:.1%} of the test words are outside its vocabulary, and count as one unknown "
            "word. So compare this perplexity only with those of models trained on the same rows.",
        ]

    def steps(self, saved: Assessment) -> list[str]:
        return [f"Read the top of {ERRORS}, for the test lines that it expected least."]
