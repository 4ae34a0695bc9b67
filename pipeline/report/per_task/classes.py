"""The report of tasks whose answers are made of classes."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

from ...analysis.arms import ScoredArm
from ...analysis.assessment import Assessment, ClassScore, Mistake
from ...analysis.diagnosing.classes import negation_example
from ...analysis.rows import SummaryRow, TrainedOn
from ...analysis.typed import Interval
from ...messages import counted
from ...metrics.metric import METRICS
from ...storage import Json
from ...training.outcome import NEGATED_POSITIVE
from ..wording import ends, listed, percent, printable, share, with_unit
from .base import TEMPLATES, TaskReport, Template

_WEAKEST_NAMED, _TINY_NAMED = 3, 5


class ClassReport(TaskReport):
    """For answers that are lists of classes, and so can be partly right. It shows what `ClassDiagnostics` finds."""

    at_the_end: ClassVar[Template] = TEMPLATES / "classes.html"
    of_saved_model: ClassVar[Template] = TEMPLATES / "saved_classes.html"
    terms: ClassVar[Mapping[str, str]] = {
        "macro_f1": "A score from 0 to 100 in which every class counts equally, however rare."
    }
    baselines: ClassVar[Mapping[str, str]] = {
        "majority": "Gives every text the same answer: what was commonest in training. A useful model must beat it."
    }
    pooled = "probabilities"
    other_guess = "the best answer that needs no reading"

    kind, kinds = "class", "classes"
    cases = "rows"  # what a class's recall and its confusions count
    right_answers = "Wholly right answers to"
    meanings: ClassVar[Mapping[str, str]] = {}  # by metric, as the result of `fit` explains it

    def figure(self, score: float, metric: str) -> str:
        return share(score) if METRICS[metric].is_percentage else with_unit(score, metric)

    def between(self, score: Interval, metric: str) -> list[str]:
        return [share(score.low), share(score.high)] if METRICS[metric].is_percentage else ends(score, metric)

    def explanation(self, saved: Assessment) -> list[str]:
        assert saved.accuracy
        meaning = f"{self.meanings[saved.metric]} " if saved.metric in self.meanings else ""
        return [f"{meaning}The whole answer is right for {share(saved.accuracy.mean)} of texts."]

    def weaknesses(self, saved: Assessment) -> list[str]:
        def described(found: ClassScore) -> str:
            missed = found.rows - round(found.recall * found.rows)
            facts = [f"misses {missed:,} of {found.rows:,}"] if missed else []
            if found.precision is not None and found.precision < found.recall:
                facts.append(f"wrong {share(1 - found.precision)} of the times it is given")
            return f"{printable(found.label)} ({'; '.join(facts)})"

        # With few classes, naming them all as the weakest would say nothing.
        most = min(_WEAKEST_NAMED, max(1, len(saved.classes) // 2))
        weak = [found for found in saved.classes[:most] if found.f1 < 1 and found.label not in saved.tiny_classes]
        return [f"It is weakest on {listed(list(map(described, weak)))}."] if weak else []

    def steps(self, saved: Assessment) -> list[str]:
        if not (tiny := saved.tiny_classes):
            return super().steps(saved)
        names = [f"{printable(label)} ({size})" for label, size in list(tiny.items())[:_TINY_NAMED]]
        names += [f"{len(tiny) - _TINY_NAMED:,} more"] * (len(tiny) > _TINY_NAMED)
        which = f"{len(tiny):,} {self.kinds} have" if len(tiny) > 1 else f"One {self.kind} has"
        cure = f"Label more, or merge such {self.kinds} into others."
        return [*super().steps(saved), f"{which} too few examples to learn from: {listed(names)}. {cure}"]

    def aside(self, mistake: Mistake) -> str:
        return "" if mistake.confidence is None else f"{share(mistake.confidence)} sure"


class OneClassReport(ClassReport):
    """For answers of one class. It shows what `OneClassDiagnostics` finds."""

    after_scores: ClassVar[Template] = TEMPLATES / "negation.html"
    guess = "always giving the commonest label"
    guess_label, other_guess = "commonest label", TaskReport.other_guess
    expectations: ClassVar[Mapping[str, str]] = {"accuracy": "about {} of the model's answers to be right"}
    right_answers = "Accuracy on"
    meanings: ClassVar[Mapping[str, str]] = {"macro_f1": "Macro-F1 counts every class equally, however rare."}

    def trained_on(self, data: TrainedOn, unit: str) -> str:
        classes = "binary" if data.classes == 2 else f"{data.classes}-class"
        if data.labels != data.rows:
            return f"{data.labels:,} {classes} nodes" + (" (GLUE)" if unit == "glue" else "")
        return f"{data.rows:,} {classes} {'GLUE phrases' if unit == 'glue' else unit}"

    def section_of(self, arms: Sequence[ScoredArm], rows: list[SummaryRow], diagnostics: list[Json]) -> Json:
        """Contrast the arms that follow a "not" most and least often. Only a sentiment treebank has that probe."""
        probed = [(arm, found) for arm, found in zip(arms, diagnostics, strict=True) if found.get(NEGATED_POSITIVE)]
        if not probed:
            return {"negation": None}
        probed.sort(key=lambda pair: pair[1][NEGATED_POSITIVE]["mean"])
        (worse, worst), (better, best) = probed[0], probed[-1]
        return {
            "findings": [_negation(best, worst)],
            "negation": {"better": better.name, "worse": worse.name, "example": negation_example(better, worse)},
        }

    def caveat(self, saved: Assessment) -> str:
        found, said = saved.declining, []
        if found and found.other is not None:
            is_tested = any(of.label == found.other for of in saved.classes)
            right = f"Declining a text is right just when its label is {found.other!r}."
            said.append(right if is_tested else "None of those was out of scope, so every decline counts as wrong.")
        if found and found.min_confidence is not None:
            said.append("That score is without the threshold that was saved.")
        return " ".join(said)

    def guess_scores(self, saved: Assessment) -> str:
        if saved.metric == "accuracy" and saved.baseline is not None:
            return f"would be right {share(saved.baseline)} of the time"
        return super().guess_scores(saved)

    def explanation(self, saved: Assessment) -> list[str]:
        return [self.meanings[saved.metric]] if saved.metric in self.meanings else []


def _negation(best: Json, worst: Json) -> str:
    """Say how often "not" changes an answer, given the diagnostics of the arms where it does so most and least."""
    most, least = best[NEGATED_POSITIVE], worst[NEGATED_POSITIVE]
    sentence = (
        f'Negation: putting "not" before a positive phrase, as in "this is not good", turns the answer of '
        f"{best['arm']} negative for {percent(most['mean'])}% of {counted(most['cases'], 'phrase')}"
    )
    return f"{sentence}." if best is worst else f"{sentence}, and that of {worst['arm']} for {percent(least['mean'])}%."
