"""`few-shot` with one more block, on a copy of its first encoder that is tuned to draw each class's texts together.

Three copies are tuned, each without a third of the rows, which it then answers. Their weights are averaged (Wortsman et
al. 2022). That did better than a fourth copy tuned on all rows, and costs nothing. The block is left out if the others
leave it nothing to gain, or if its held-out answers are clearly worse than theirs.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from pydantic import Field

from ...features.opening import AnyEncoder
from ...features.sources import locate
from ...portable.ridge.blocks import TUNED, Dense
from ...portable.ridge.features import directions, text_vectors
from ...portable.tasks import Emits
from ..registry import register
from ..ridge.blend import Blend
from ..ridge.learning import LearningBlocks
from ..ridge.solving import Solution
from ..task import DataSize, Weights
from .few_shot import FewShot, FewShotSettings
from .lesson import Lesson
from .refitting import STRENGTH, Ridge

CHANGES = "changes."  # to the encoder's weights, among the model's arrays
TOO_FEW_ROWS, NOTHING_TO_GAIN, CLEARLY_WORSE = "too_few_rows", "nothing_to_gain", "clearly_worse"  # why not tuned
FEWEST_CLASSES = 3  # with two, tuning seldom gains anything
_COPIES, _FEWEST_ROWS = 3, 6
_USUAL_WEIGHT, _WITH_TWO_CLASSES = 20, 4
_FEWEST_STEPS, _MOST_STEPS, _STEPS_PER_ROOT_OF_ROWS = 10, 40, 1.5
_ERROR_TO_LEAVE, _STANDARD_ERRORS_BEHIND = 0.05, 2  # a squared error of probabilities: about 3% wrong
_ROWS_FOR_A_COPY = 600  # that its own last layer learns from


class ContrastiveSettings(FewShotSettings):
    steps: int | None = Field(None, ge=1, description="batches for each copy; by default 10 to 40, by the rows")


@register("contrastive", "few-shot, with a copy of the encoder that is tuned by a contrastive loss")
class Contrastive(FewShot):
    Settings = ContrastiveSettings
    emits = (Emits.CLASSES, Emits.FLAGS)
    uses_torch = True
    is_slow_to_refit = True
    slowness = 3000

    @classmethod
    def memory_needed(cls, settings: ContrastiveSettings, data: DataSize) -> int:
        return super().memory_needed(settings, data) + 1_500_000_000

    def load_weights(self, weights: Weights) -> None:
        super().load_weights(weights)
        self._tuned: AnyEncoder | None = None
        self.blocks.tuned = lambda texts: self.tuned_encoder.encode(texts)

    @property
    def tuned_encoder(self) -> AnyEncoder:
        if self._tuned is None:
            changes = {key.removeprefix(CHANGES): of for key, of in self.learnt.items() if key.startswith(CHANGES)}
            self._tuned = self._changed_by(changes)
        return self._tuned

    def _changed_by(self, changes: Weights) -> AnyEncoder:
        return self.encoder(self.frozen_encoders(self.settings)[0]).changed_by(changes)

    def usual_weight(self, block: str) -> float:
        if block != TUNED:
            return super().usual_weight(block)
        return _USUAL_WEIGHT if self.task.classes >= FEWEST_CLASSES else _WITH_TWO_CLASSES

    def more_blocks(self, lesson: Lesson, blocks: LearningBlocks, so_far: Blend) -> dict[str, Solution]:
        from .tuning import Course, tuned  # slow to import

        if not lesson.placed:
            return {}
        # A name is one more text of its class, which is never held out.
        named = np.flatnonzero(lesson.meanings)
        texts = lesson.texts + [lesson.meanings[number] for number in named]
        targets = np.vstack([lesson.targets, np.eye(self.task.classes, dtype=np.float32)[named]])
        parts = list(lesson.leaving.in_parts(_COPIES).sets())
        taught = [np.setdiff1d(np.arange(len(texts)), rows) for rows, _ in parts]
        if len(so_far.labels) < _FEWEST_ROWS or lesson.is_beyond_testing or not all(map(len, taught)):
            return self._left_out(TOO_FEW_ROWS)
        if so_far.errors.mean() < _ERROR_TO_LEAVE:
            return self._left_out(NOTHING_TO_GAIN)
        source, usual = self.frozen_encoders(self.settings)[0], _STEPS_PER_ROOT_OF_ROWS * len(so_far.labels) ** 0.5
        courses = [Course([texts[row] for row in rows], targets[rows]) for rows in taught]
        steps = self.settings.steps or int(np.clip(usual, _FEWEST_STEPS, _MOST_STEPS))
        by_copy, held_out = tuned(locate(*source), source[0], courses, steps), np.zeros_like(lesson.targets)
        for changes, rows, (left_out, answered) in zip(by_copy, taught, parts, strict=True):
            rows, asked = rows[:: 1 + len(rows) // _ROWS_FOR_A_COPY], left_out[answered]
            read = [texts[row] for row in (*rows, *asked)]
            held_out[asked] = self._last_layer(self._changed_by(changes).encode, read, targets[rows], blocks)[2]
        alone = replace(so_far, by_block={TUNED: held_out[: lesson.count]}, usual=None)
        if (losses := alone.errors - so_far.errors).mean() > _STANDARD_ERRORS_BEHIND * losses.std() / len(
            losses
        ) ** 0.5:
            return self._left_out(CLEARLY_WORSE)
        for key in by_copy[0]:
            self.learnt[CHANGES + key] = np.array([of[key] for of in by_copy], np.float32).mean(axis=0).astype(np.half)
        centre, coefficients, _ = self._last_layer(self.tuned_encoder.encode, texts, targets, blocks)
        self.learnt[f"{TUNED}.centre"] = centre
        return {TUNED: Solution(coefficients, np.full(self.task.classes, targets.mean()), held_out, STRENGTH)}

    def _last_layer(
        self, encode: Callable[[list[str]], np.ndarray], texts: list[str], targets: np.ndarray, blocks: LearningBlocks
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Learn from the first texts. Return their centre, the coefficients, and the other texts' scores."""
        vectors = text_vectors(encode, texts, 1)[:, 0]
        centre = vectors[: len(targets)].mean(axis=0)
        block = Dense(directions(vectors, centre)[0], blocks.frequencies(len(centre)))
        coefficients = Ridge(block.features(slice(len(targets)))).fit(targets - targets.mean())
        return centre, coefficients, block.features(slice(len(targets), None)) @ coefficients + targets.mean()

    def _left_out(self, why: str) -> dict[str, Solution]:
        self.used["why_not_tuned"] = why
        return {}

    def fitted_numbers(self) -> int:
        return super().fitted_numbers() + sum(of.size for key, of in self.learnt.items() if key.startswith(CHANGES))
