"""Kernel ridge regression for few labels or none. It adds three blocks, and starts from weights that suit most corpora.

| Block | Scores a text by | Needs |
|---|---|---|
| names | How near it is to each class's name, once unlabelled texts have moved those | Names that mean something |
| clusters | The same, starting from each class's rows | Rows, and unlabelled texts |
| neighbours | A model of the unlabelled texts, whose guessed labels their neighbours have corrected | The same |

With no rows, the names are all that it has. Rows are held out one of each class at a time, since a class that alone
had lost a row would seem rarer than the others.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from pydantic import Field

from ...features.sources import OTHER_ENGLISH
from ...portable.ridge.blocks import CLUSTERS, INNER, MEANING, NAMES, NEIGHBOURS, WORDS, Dense, Placed, Rows
from ...portable.tasks import Emits
from ...storage import Json
from ..examples import Examples
from ..registry import register
from ..ridge.blend import Blend
from ..ridge.kernel_ridge import KernelRidge, RidgeSettings
from ..ridge.learning import LearningBlocks
from ..ridge.leaving_out import LeavingOut
from ..ridge.solving import STRENGTHS, Solution
from ..task import Task
from .centroids import from_rows
from .lesson import Lesson, lesson_of, unlabelled_to_read
from .names import meaning_of, sentences_about
from .neighbours import Neighbours
from .refitting import STRENGTH, by_refitting

USED, CONTRADICTED, MEANINGLESS = "used", "contradicted", "meaningless"  # what became of the names
MOST_ROWS_FOR_UNLABELLED = 2000  # beside more labelled rows than this, unlabelled ones add nothing
# Each block's weight before any row has a say. The first encoder's blocks count twice.
_USUAL_WEIGHTS = {WORDS: 1, MEANING: 1, INNER: 0.5, NAMES: 3, CLUSTERS: 1.5, NEIGHBOURS: 3}
_ROWS_TO_CHOOSE_A_STRENGTH, _ROWS_TO_JUDGE_SCOPE = 300, 12
_SHARPNESS_OF_NAMES = 16  # with no rows to calibrate on


class FewShotSettings(RidgeSettings):
    encoder: str = Field(OTHER_ENGLISH, description=RidgeSettings.model_fields["encoder"].description)
    names: bool = Field(True, description="learn from the classes' names, unless the rows speak against them")
    descriptions: dict[str, str] = Field({}, description="words to take in place of a class's name, by that name")
    unlabelled: bool = Field(True, description="learn from the corpus's unlabelled texts")


@register("few-shot", "kernel ridge regression that also learns from the classes' names and from unlabelled texts")
class FewShot(KernelRidge):
    Settings = FewShotSettings
    emits = (Emits.CLASSES, Emits.FLAGS)
    reads_pairs = reads_columns = False
    learns_without_rows = True
    decides_what_is_encoded = (*KernelRidge.decides_what_is_encoded, "descriptions", "unlabelled")

    @classmethod
    def also_encoded(cls, settings: Any, task: Task) -> list[str]:
        about_names = [sentence for meaning in _meanings(settings, task) for sentence in sentences_about(meaning)]
        return about_names + _unlabelled(settings, task)

    def train_epoch(self, examples: Examples, epoch: int) -> None:
        self.load_weights({})
        head, settings, blocks = self.output_head, self.settings, self.learning_blocks()
        labels = head.for_training(examples).labels
        targets = np.array(head.ridge_targets(labels) if len(labels) else np.zeros((0, self.task.classes)), np.float32)
        meanings = _meanings(settings, self.task) if settings.names else [""] * self.task.classes
        can_use_more = self.encodes and len(labels) <= MOST_ROWS_FOR_UNLABELLED
        lesson = lesson_of(
            examples, targets, meanings, _unlabelled(settings, self.task) if can_use_more else [], blocks
        )
        verdict = USED if lesson.names else CONTRADICTED if sum(map(bool, meanings)) > 1 else MEANINGLESS
        self.used: Json = {
            "names": verdict if settings.names and self.encodes else None,
            "unlabelled": len(lesson.unlabelled),
        }
        if not len(labels):
            return self._keep_without_rows(lesson, blocks)
        dense, placed = self.blocks.dense(rows := Rows([lesson.texts], [], False))
        strengths = STRENGTHS if len(labels) >= _ROWS_TO_CHOOSE_A_STRENGTH else [STRENGTH]
        solutions = dict(self.solved(blocks, rows, dense, lesson.targets, lesson.leaving, strengths))
        if placed:
            solutions |= _own_blocks(lesson, placed.directions, blocks)
            solutions |= self.more_blocks(lesson, blocks, self.blend_of(solutions, labels, lesson.leaving))
        self.keep_blended(solutions, self.blend_of(solutions, labels, lesson.leaving))
        if placed and len(labels) >= _ROWS_TO_JUDGE_SCOPE:
            self.keep_scope(Placed(*(of[: len(labels)] for of in placed)))

    def more_blocks(self, lesson: Lesson, blocks: LearningBlocks, so_far: Blend) -> dict[str, Solution]:
        return {}

    def usual_weight(self, block: str) -> float:
        kind, *numbers = block.split(".")
        return _USUAL_WEIGHTS[kind] * (2 if kind != WORDS and numbers[:1] == ["0"] else 1)

    def blend_of(self, solutions: dict[str, Solution], labels: np.ndarray, leaving: LeavingOut) -> Blend:
        """Borrowed rows have no say, since their labels are guesses."""
        by_block = {name: solution.held_out[: len(labels)] for name, solution in solutions.items()}
        usual = np.array(list(map(self.usual_weight, solutions)))
        return Blend(self.output_head, by_block, labels, LeavingOut(leaving.units[: len(labels)]), usual)

    def _keep_without_rows(self, lesson: Lesson, blocks: LearningBlocks) -> None:
        """With no encoder, a name counts by its words. With no names either, every class gets the same."""
        if lesson.names:
            solutions = {NAMES: Solution(*lesson.names, lesson.names(lesson.sample), STRENGTH)}
        else:
            rows = Rows([lesson.texts] if lesson.texts else [], [], False)
            solutions = dict(self.solved(blocks, rows, {}, lesson.targets, lesson.leaving, [STRENGTH]))
        intercepts = np.zeros(self.task.classes)
        for solution in solutions.values():
            intercepts += self.output_head.unsupervised_intercept(_SHARPNESS_OF_NAMES * solution.held_out)
        weights = np.full(len(solutions), _SHARPNESS_OF_NAMES)
        self.keep(solutions, weights, intercepts, dict.fromkeys(solutions, 1.0))

    def supervision(self, examples: Examples) -> Json:
        return super().supervision(examples) | self.used


def _own_blocks(lesson: Lesson, points: np.ndarray, blocks: LearningBlocks) -> Iterator[tuple[str, Solution]]:
    targets, unlabelled = lesson.targets, lesson.unlabelled

    def like_the_targets(found: Solution) -> Solution:
        return found._replace(intercepts=found.intercepts + targets.mean(), held_out=found.held_out + targets.mean())

    if lesson.names:
        yield NAMES, like_the_targets(Solution(*lesson.names, lesson.names(points), STRENGTH))
    if len(unlabelled):
        found = by_refitting(
            lambda rows, its: from_rows(points[rows], its, unlabelled), points, targets, lesson.leaving
        )
        yield CLUSTERS, like_the_targets(found)
        waves = blocks.frequencies(points.shape[1])
        neighbours = Neighbours(Dense(points, waves), Dense(unlabelled, waves), lesson.plain_names)
        yield NEIGHBOURS, like_the_targets(by_refitting(neighbours.fit, neighbours.features, targets, lesson.leaving))


def _meanings(settings: FewShotSettings, task: Task) -> list[str]:
    """The class for texts that fit no other has no meaning of its own, whatever it is called."""
    described = dict(zip(task.class_names, task.descriptions, strict=False)) | settings.descriptions
    meanings = [meaning_of(name, described.get(name, "")) for name in task.class_names] or [""] * task.classes
    return ["" if number == task.other else meaning for number, meaning in enumerate(meanings)]


def _unlabelled(settings: FewShotSettings, task: Task) -> list[str]:
    return unlabelled_to_read(task.unlabelled, task.classes) if settings.unlabelled else []
