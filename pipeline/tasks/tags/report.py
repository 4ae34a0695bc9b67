from pathlib import Path

from ...analysis.assessment import Assessment, Mistake
from ...analysis.rows import TrainedOn
from ...report.per_task.classes import ClassReport

_TEMPLATES = Path(__file__).with_name("templates")
_WORDS_BEFORE_A_SPAN = 12


class TagReport(ClassReport, task="tags"):
    at_the_end, of_a_mistake = _TEMPLATES / "study.html", _TEMPLATES / "mistake.html"
    terms = {
        "span_f1": "A score from 0 to 100 that falls with each span that is missed or wrongly given. A span is right "
        "only if its kind and both its ends are.",
        "token_accuracy": "The share of words whose tag is right.",
    }
    baselines = {
        **ClassReport.baselines,
        "commonest-tag": "Gives each word the tag that it most often had in training. A useful tagger must beat it.",
    }
    guess = "giving every word the commonest tag"
    expectations = {"token_accuracy": "about {} of words to get the right tag"}
    kind, kinds, cases = "tag", "tags", "words"
    meanings = {"span_f1": "Span F1 falls with each span that is missed or wrongly given."}

    def trained_on(self, data: TrainedOn, unit: str) -> str:
        return f"{data.labels:,} tagged words"

    def guess_of(self, saved: Assessment) -> str:
        return "giving each word the tag that it most often had" if saved.baseline_model else self.guess

    def guess_label_of(self, saved: Assessment) -> str:
        return saved.baseline_model or self.guess_label

    def around_spans(self, pieces: list[tuple[str, str | None]]) -> list[tuple[str, str | None]]:
        """Return a sentence's pieces with only the words near a span, where it has many between them."""
        return [(text if kind else _both_ends(text.split(" ")), kind) for text, kind in pieces]

    def excerpt(self, mistake: Mistake) -> str:
        """Return the sentence from a little before a span that differs, so that shortening it keeps that."""
        span = (mistake.label or mistake.prediction).split("; ")[0].partition(": ")[2]
        start = max(0, f" {mistake.text} ".find(f" {span} "), mistake.text.find(span))
        before = mistake.text[:start].split()
        if len(before) <= _WORDS_BEFORE_A_SPAN:
            return mistake.text
        return f"...{' '.join(before[-_WORDS_BEFORE_A_SPAN:])} {mistake.text[start:]}"

    def aside(self, mistake: Mistake) -> str:
        return ""


def _both_ends(words: list[str]) -> str:
    near = _WORDS_BEFORE_A_SPAN
    return " ".join(words if len(words) <= 2 * near else [*words[:near], "...", *words[-near:]])
