"""What the analysis needs of a task: where an arm goes right and wrong, and its answers as cells of a table."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..catalog import memory
from ..forms.base import Form
from ..forms.predictions import Predictions
from ..portable.tasks import TaskPart
from ..storage import Json
from .arms import ScoredArm, TrainedArm
from .diagnosing.rates import binned


@dataclass(frozen=True)
class Diagnostics(TaskPart):
    """A task's diagnostics on one corpus. `diagnosing/classes.py` has bases for tasks whose answers are classes."""

    form: Form

    file = "diagnostics"
    lacking = "cannot be analysed, since its task has no `Diagnostics`"

    @staticmethod
    def on(form: Form) -> "Diagnostics":
        return Diagnostics.of(form.task)(form)

    def of_arm(self, arm: ScoredArm, seeds: list[Predictions]) -> Json:
        """Return what the report shows of an arm. The `rows` of `seeds` are the units that rows are resampled in."""
        return {}

    def columns(self, arm: ScoredArm, found: Predictions) -> dict[str, list]:
        """Return one seed's answers, as columns of `sentlab predictions`."""
        labels, answers = self.form.named(found.labels), self.form.named(found.predicted)
        return {"label": labels, "prediction": answers, "probability": [None] * len(labels)}

    def require_comparable(self) -> None:
        """Raise an error if no other system's answers can be compared with a study's."""

    def read_answer(self, cell: str, tokens: int, place: str) -> Any:
        """Return another system's answer to a row of so many tokens, as a corpus's column `label` would hold it.

        An error begins with `place`, which names the file and the line.
        """
        raise NotImplementedError


def diagnose(arm: ScoredArm) -> Json:
    """Return where an arm goes right and wrong. Every rate comes with its number of cases and an interval."""
    seeds = [replace(seed, rows=arm.draws(seed.rows)) for seed in arm.predictions]
    inspected = arm.results.inspection(arm.choice.outcomes[0].record["id"]) if isinstance(arm, TrainedArm) else {}
    return {"arm": arm.name} | inspected | Diagnostics.on(arm.form).of_arm(arm, seeds) | _of_memory(arm, seeds)


def _of_memory(arm: ScoredArm, seeds: list[Predictions]) -> Json:
    """Return the accuracy at each distance, if the corpus is a test of memory."""
    if arm.corpus not in (memory.MIXED, *memory.SINGLE) or arm.results.info(arm.corpus).own:
        return {}
    distances = memory.distance_of(arm.results.test_rows(arm.corpus)["length"].to_numpy())
    edges = (*np.unique(distances).tolist(), np.inf)
    return {
        "by_distance": binned(edges, [(seed.rows, seed.right, distances) for seed in seeds]),
        "reach": arm.choice.outcomes[0].record.get("reach") if isinstance(arm, TrainedArm) else None,
    }
