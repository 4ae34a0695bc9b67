"""The report of tasks whose models generate text."""

from collections.abc import Mapping
from typing import ClassVar

from ...analysis.assessment import Assessment
from ..wording import with_unit
from .base import TaskReport


class GenerationReport(TaskReport):
    """The saved model is one of the study's trials, and is compared with its simple models."""

    how_saved = (
        "The saved model is the winner's best seed on dev. The table has each arm's mean over its seeds, so it can "
        "differ from the score at the top of this page."
    )
    meanings: ClassVar[Mapping[str, str]]  # by metric, as the result of `fit` explains it
    rivals: ClassVar[Mapping[str, str]]  # what each simple model does

    def lead(self, saved: Assessment) -> list[str]:
        return []

    def explanation(self, saved: Assessment) -> list[str]:
        scores = {model: with_unit(score, saved.metric) for model, score in saved.rivals.items()}
        return [self.meanings[saved.metric], *(f"{self.rivals[model]} scores {scores[model]}." for model in scores)]

    def own_test_rows(self, saved: Assessment) -> str:
        return "of your test file" if saved.tested_on == "test file" else "that were held out of your file"
