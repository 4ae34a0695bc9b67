"""What the report needs of a task: its words, its sections of the page, and how the result of `fit` is told."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import ClassVar

from ...analysis.arms import ScoredArm
from ...analysis.assessment import ERRORS, SUSPECTS, Assessment, Mistake
from ...analysis.rows import SummaryRow, TrainedOn
from ...analysis.summary import Summary
from ...analysis.typed import Interval
from ...corpora.corpus import CorpusInfo
from ...messages import counted
from ...metrics.metric import METRICS
from ...portable.tasks import TaskPart
from ...storage import Json
from ..wording import ends, points, with_unit

TEMPLATES = Path(__file__).parents[1] / "templates"
# Jinja's text, or its file. It may extend or include those of `TEMPLATES` by name.
Template = str | Path


def text_of(template: Template) -> str:
    return template.read_text("utf-8") if isinstance(template, Path) else template


class TaskReport(TaskPart):
    """All that is here suits any task. A subclass adds what is its own, and imports figures only when it draws them.

    A study's templates get `section`, with what `section_of` returns and each arm's `diagnostics`. That of the saved
    model gets its assessment as `saved`. All get this object as `task`, and `wording.py` as `words`.
    """

    file = "report"
    lacking = "cannot be reported on, since its task has no `TaskReport`"

    after_scores: ClassVar[Template] = ""
    at_the_end: ClassVar[Template] = ""
    of_saved_model: ClassVar[Template] = TEMPLATES / "saved.html"
    of_a_mistake: ClassVar[Template] = TEMPLATES / "mistake.html"  # it gets a `Mistake` as `row`

    terms: ClassVar[Mapping[str, str]] = {}  # what each metric means, by its name
    baselines: ClassVar[Mapping[str, str]] = {}  # what each model that must be beaten does, by its name
    beside: ClassVar[tuple[str, ...]] = ()  # the metrics that the table shows beside the study's own
    pooled: ClassVar[str] = "answers"  # what an ensemble mixes
    rows_are: ClassVar[str] = "sentences"
    guess: ClassVar[str] = "giving every text the same answer"  # what the baseline of `fit` does
    guess_label: ClassVar[str] = "without reading"  # beside the bar of its score
    other_guess: ClassVar[str] = "guessing at random"  # what the score `chance` is of
    expectations: ClassVar[Mapping[str, str]] = {}  # by metric, what follows "Expect", with {} for the score
    how_saved: ClassVar[str] = ""  # how the saved model differs from its arm, unless it was trained again

    @staticmethod
    def on(corpus: Json) -> "TaskReport":
        """Return the part for one of a summary's `corpora`."""
        return TaskReport.of(CorpusInfo(**corpus["info"]).form)()

    def trained_on(self, data: TrainedOn, unit: str) -> str:
        """Say what an arm learnt from. `unit` is what its rows are, such as "sentences"."""
        return f"{data.rows:,} {unit}"

    def how_to_read(self, summary: Summary, corpus: str) -> list[str]:
        """Return the table's first notes, on what its scores mean."""
        return [] if METRICS[summary.metric_on(corpus)].higher_is_better else ["Lower is better."]

    def how_scored(self, corpus: Json) -> list[str]:
        """Return notes that a paper needs in order to repeat the scoring."""
        return []

    def section_of(self, arms: Sequence[ScoredArm], rows: list[SummaryRow], diagnostics: list[Json]) -> Json:
        """Return what the templates need besides. Any `findings` are added to the study's."""
        return {}

    def figure(self, score: float, metric: str) -> str:
        """Return a score of the saved model, as its sentences give it."""
        return with_unit(score, metric)

    def between(self, score: Interval, metric: str) -> list[str]:
        """Return the ends of its interval likewise."""
        return ends(score, metric)

    def guess_of(self, saved: Assessment) -> str:
        """Say what this model's baseline does."""
        return self.guess

    def guess_label_of(self, saved: Assessment) -> str:
        return self.guess_label

    def guess_scores(self, saved: Assessment) -> str:
        assert saved.baseline is not None
        return f"would score {self.figure(saved.baseline, saved.metric)}"

    def lead(self, saved: Assessment) -> list[str]:
        """Return sentences on how far a model that beats its baseline does so."""
        if saved.baseline is None:
            return []
        gap = points(saved.score.mean - saved.baseline, saved.metric, saved.score.mean)
        if METRICS[saved.metric].is_percentage:  # so that the whole percentages that are shown add up
            gap = counted(round(100 * saved.score.mean) - round(100 * saved.baseline), "point")
        guess = self.guess_of(saved)
        return [f"{guess[0].upper()}{guess[1:]} {self.guess_scores(saved)}, so the model is {gap} better."]

    def caveat(self, saved: Assessment) -> str:
        """Return what must be said in the same breath as the score, if anything."""
        return ""

    def explanation(self, saved: Assessment) -> list[str]:
        """Return sentences on what the score means."""
        return []

    def own_test_rows(self, saved: Assessment) -> str:
        """Say which rows the saved model itself was scored on, if it is a study's trial."""
        return ""

    def weaknesses(self, saved: Assessment) -> list[str]:
        """Return the last sentences of the headline, on where the model fails."""
        return []

    def steps(self, saved: Assessment) -> list[str]:
        """Return what to do with the files of errors and of suspect labels."""
        steps = [f"Read its {counted(saved.errors, 'wrong answer')} in {ERRORS}."] if saved.errors else []
        if saved.suspects:
            steps.append(
                f"Check the top {counted(saved.suspects, 'row')} of {SUSPECTS}, where your label may be wrong."
            )
        return steps

    def excerpt(self, mistake: Mistake) -> str:
        """Return the text of a wrongly answered row, of which the page shows the start."""
        return mistake.text

    def aside(self, mistake: Mistake) -> str:
        """Return what the page puts in brackets after a wrong answer, if anything."""
        return ""
