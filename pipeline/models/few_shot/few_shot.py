"""Kernel ridge regression for few labels or none. It adds three blocks, and starts from weights that suit most corpora.

| Block | Scores a text by | Needs |
|---|---|---|
| names | How near it is to each class's name, once unlabelled texts have moved those | Names that mean something |
| clusters | The same, starting from each class's rows | Rows, and unlabelled texts |
| neighbours | A model of the unlabelled texts, with guessed labels that neighbours have corrected | Unlabelled texts |

With no rows, the names give the first guesses. Rows are held out one of each class at a time, since a class that alone
had lost a row would seem rarer than the others.
"""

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
from .names import meanings_of, sentences_about
from .neighbours import Neighbours
from .refitting import STRENGTH, by_refitting

USED, CONTRADICTED, MEANINGLESS = "used", "contradicted", "meaningless"  # what became of the names
MOST_ROWS_FOR_UNLABELLED = 2000  # beside more labelled rows than this, unlabelled ones add nothing
# Each block's weight before any row has a say. The first encoder's blocks count twice.
_USUAL_WEIGHTS = {WORDS: 1, MEANING: 1, INNER: 0.5, NAMES: 3, CLUSTERS: 1.5, NEIGHBOURS: 3}
_ROWS_TO_CHOOSE_A_STRENGTH, _ROWS_TO_JUDGE_SCOPE = 300, 12
_LOUDER = 4  # about the sum of the usual weights, over the names' own
_USUAL_SHARPNESS = 15  # the sum of the weights, once they are calibrated
_WEIGHTS_WITHOUT_ROWS = {NAMES: 12, NEIGHBOURS: 6}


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
        self.used["lone_rows"] = lesson.lone_rows
        if not len(labels):
            return self._keep_without_rows(lesson, blocks)
        strengths = STRENGTHS if len(labels) >= _ROWS_TO_CHOOSE_A_STRENGTH else [STRENGTH]
        rows = Rows([lesson.texts], [], False)
        solutions = dict(self.solved(blocks, rows, lesson.dense, lesson.targets, lesson.leaving, strengths))
        solutions |= _of_unlabelled(lesson, blocks)
        solutions = {name: _fair_to_classes_without_rows(found, lesson.targets) for name, found in solutions.items()}
        if lesson.placed and lesson.names:
            of_names = Solution(*lesson.names, lesson.names(lesson.placed.directions), STRENGTH)
            solutions[NAMES] = _like_the_targets(_louder_for_classes_without_rows(of_names, targets), lesson.targets)
        blend = self._blend_of(solutions, labels, lesson)
        if more := self.more_blocks(lesson, blocks, blend):
            solutions |= {name: _fair_to_classes_without_rows(found, lesson.targets) for name, found in more.items()}
            blend = self._blend_of(solutions, labels, lesson)
        self.keep_blended(solutions, blend)
        if lesson.is_beyond_testing:  # the held-out answers would say that it has learnt nothing
            usual = np.array(list(map(self.usual_weight, solutions)))
            self._keep_as_usual(solutions, _USUAL_SHARPNESS * usual / usual.sum())
        elif lesson.placed and len(labels) >= _ROWS_TO_JUDGE_SCOPE:
            self.keep_scope(Placed(*(of[: len(labels)] for of in lesson.placed)))

    def more_blocks(self, lesson: Lesson, blocks: LearningBlocks, so_far: Blend) -> dict[str, Solution]:
        return {}

    def usual_weight(self, block: str) -> float:
        kind, *numbers = block.split(".")
        return _USUAL_WEIGHTS[kind] * (2 if kind != WORDS and numbers[:1] == ["0"] else 1)

    def _blend_of(self, solutions: dict[str, Solution], labels: np.ndarray, lesson: Lesson) -> Blend:
        """Borrowed rows have no say, since their labels are guesses."""
        by_block = {name: solution.held_out[: len(labels)] for name, solution in solutions.items()}
        usual = np.array(list(map(self.usual_weight, solutions)))
        return Blend(self.output_head, by_block, labels, LeavingOut(lesson.leaving.units[: len(labels)]), usual)

    def _keep_without_rows(self, lesson: Lesson, blocks: LearningBlocks) -> None:
        """With no names either, every class gets the same."""
        solutions = dict[str, Solution]()
        if lesson.names:
            solutions[NAMES] = Solution(*lesson.names, lesson.names(lesson.sample), STRENGTH)
        if lesson.names and (neighbours := _neighbours(lesson, blocks)):
            found = neighbours.fit(np.arange(0), lesson.targets)
            solutions[NEIGHBOURS] = Solution(*found, found(neighbours.of_unlabelled.features), STRENGTH)
        self._keep_as_usual(solutions, np.array([_WEIGHTS_WITHOUT_ROWS[name] for name in solutions]))

    def _keep_as_usual(self, solutions: dict[str, Solution], weights: np.ndarray) -> None:
        intercepts = np.zeros(self.task.classes)
        if solutions:
            scores = np.tensordot(weights, [found.held_out for found in solutions.values()], 1)
            intercepts += self.output_head.unsupervised_intercept(scores)
        self.keep(solutions, weights, intercepts, dict(zip(solutions, (weights / weights.sum()).tolist(), strict=True)))

    def supervision(self, examples: Examples) -> Json:
        return super().supervision(examples) | self.used


def _neighbours(lesson: Lesson, blocks: LearningBlocks) -> Neighbours | None:
    if not lesson.placed or not len(lesson.unlabelled):
        return None
    waves = blocks.frequencies(lesson.unlabelled.shape[1])
    return Neighbours(Dense(lesson.placed.directions, waves), Dense(lesson.unlabelled, waves), lesson.plain_names)


def _of_unlabelled(lesson: Lesson, blocks: LearningBlocks) -> dict[str, Solution]:
    if not lesson.placed or not (neighbours := _neighbours(lesson, blocks)):
        return {}
    points, targets, leaving = lesson.placed.directions, lesson.targets, lesson.leaving
    clusters = by_refitting(lambda rows, its: from_rows(points[rows], its, lesson.unlabelled), points, targets, leaving)
    spread = by_refitting(neighbours.fit, neighbours.features, targets, leaving)
    return {CLUSTERS: _like_the_targets(clusters, targets), NEIGHBOURS: _like_the_targets(spread, targets)}


def _like_the_targets(found: Solution, targets: np.ndarray) -> Solution:
    return _shifted(found, targets.mean())


def _fair_to_classes_without_rows(found: Solution, targets: np.ndarray) -> Solution:
    """Give such a class what a text's best wrong class usually gets. On its own texts, the names then decide."""
    return _shifted(found, ~targets.any(axis=0) * (_usual_rival(found, targets) - found.held_out.mean(axis=0)))


def _louder_for_classes_without_rows(names: Solution, targets: np.ndarray) -> Solution:
    """Such a class's name must speak for it in place of all the other blocks."""
    times = np.where(targets.any(axis=0), 1, _LOUDER)
    louder = Solution(times * names.coefficients, times * names.intercepts, times * names.held_out, names.strength)
    return _shifted(louder, (1 - times) * _usual_rival(names, targets))


def _usual_rival(found: Solution, targets: np.ndarray) -> float:
    """Each class's rows count alike, since those of a common class would hide how strong a rival it is."""
    scores = found.held_out[: len(targets)]
    rivals = np.where(targets.any(axis=0) & (targets == 0), scores, -np.inf).max(axis=1)
    rivals = np.where(np.isfinite(rivals), rivals, scores.max(axis=1))
    return float(np.average(rivals, weights=targets @ (1 / targets.sum(axis=0).clip(min=1)) + 1e-6))


def _shifted(found: Solution, by: np.ndarray) -> Solution:
    return found._replace(intercepts=found.intercepts + by, held_out=found.held_out + by)


def _meanings(settings: FewShotSettings, task: Task) -> list[str]:
    """The class for texts that fit no other has no meaning of its own, whatever it is called."""
    described = dict(zip(task.class_names, task.descriptions, strict=False)) | settings.descriptions
    meanings = (
        meanings_of(task.class_names, [described.get(name, "") for name in task.class_names]) or [""] * task.classes
    )
    return ["" if number == task.other else meaning for number, meaning in enumerate(meanings)]


def _unlabelled(settings: FewShotSettings, task: Task) -> list[str]:
    return unlabelled_to_read(task.unlabelled, task.classes) if settings.unlabelled else []
