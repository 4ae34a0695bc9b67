from pathlib import Path

from ...analysis.assessment import Mistake
from ...analysis.rows import TrainedOn
from ...report.per_task.classes import ClassReport

_WORDS_BEFORE_A_SPAN = 12


class TagReport(ClassReport, task="tags"):
    at_the_end = Path(__file__).with_name("templates") / "study.html"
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
