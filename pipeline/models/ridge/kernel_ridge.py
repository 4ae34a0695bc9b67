"""Kernel ridge regression on words, on sentence encoders' vectors and on other columns, blended on held-out answers.

    scores = sum over blocks of weight * ridge(block)(x)

Each block of `portable/ridge/blocks.py` is fitted alone, to one-hot rows or to values. Its answers to rows that are
left out have a closed form, and choose its strength and the blocks' weights. The Gaussian kernel is made of random
Fourier features, so the model keeps no training row. It has no randomness, and so needs no seeds.
"""

from collections.abc import Iterator, Sequence
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import Field

from ...features.sources import ENGLISH
from ...messages import SentlabError
from ...portable.ridge.blocks import Blocks, Dense, Placed, Rows
from ...portable.ridge.familiarity import in_scope
from ...portable.ridge.features import passages
from ...portable.tasks import Emits, Input
from ...storage import Json
from ..base import CountingModel, Traits
from ..examples import Examples
from ..frozen_encoders import FrozenSettings, OnFrozenEncoders, Source, source_of
from ..linear.base import MOST_WEIGHTS, WORDS_PER_PREDICTION, texts_of
from ..needs import OnlyFor
from ..registry import register
from ..task import DataSize, Task, Weights
from .blend import Blend
from .learning import LearningBlocks
from .leaving_out import LeavingOut
from .scope import learn_scope
from .solving import MOST_ROWS_FOR_A_KERNEL, STRENGTHS, Solution, solve

NO_ENCODER = "none"


class RidgeSettings(FrozenSettings):
    encoder: str = Field(ENGLISH, description="a name on the Hugging Face Hub, a folder, or 'none'")
    second_encoder: str | None = Field(None, description="another, to be read beside it")
    passages: int | None = Field(
        None, ge=1, description="encode only a text's first passages, of about 1,000 characters; words count anywhere"
    )
    inner: bool = Field(True, description="also read each encoder two thirds of the way up, at no cost in encoding")
    strength: float | None = Field(
        None, ge=0.001, description="of the penalty; by default each block's best on held-out rows"
    )
    frequencies: int = Field(2048, ge=1, le=8192, description="random Fourier frequencies of each Gaussian kernel")
    distance: Annotated[bool, OnlyFor(Emits.CLASSES)] = Field(
        False, description="lower the probabilities of a text that is far from the training texts"
    )
    without: tuple[str, ...] = Field((), description="columns that it does not read")


@register("kernel-ridge", "kernel ridge regression on tf-idf, frozen sentence encoders and other columns")
class KernelRidge(OnFrozenEncoders, CountingModel):
    Settings = RidgeSettings
    traits = Traits(order_sensitive=True)
    reads = "text"
    emits: ClassVar[tuple[Emits, ...]] = (Emits.CLASSES, Emits.FLAGS, Emits.VALUES)
    reads_pairs = True
    uses_torch = False
    reads_columns = leaves_one_out = True
    decides_what_is_encoded: ClassVar[tuple[str, ...]] = ("passages",)
    slowness = 100

    def __init__(self, settings: RidgeSettings, task: Task) -> None:
        super().__init__(settings, task)
        columns = task.inputs if self.reads_columns else ()
        self.inputs: list[Input | None] = [None if of.name in settings.without else of for of in columns]
        if strange := {*settings.without} - {column.name for column in columns}:
            raise SentlabError(f"`without` names {min(strange)!r}, which is not among several columns that are read")
        if columns and not any(self.inputs):
            raise SentlabError("`without` names every column; leave one")

    @classmethod
    def frozen_encoders(cls, settings: RidgeSettings) -> list[Source]:
        first = [] if settings.encoder == NO_ENCODER else super().frozen_encoders(settings)
        return first + ([source_of(settings.second_encoder)] if settings.second_encoder else [])

    @classmethod
    def encoded_of(cls, settings: RidgeSettings, text: str) -> list[str]:
        return passages(text, settings.passages)

    @classmethod
    def memory_needed(cls, settings: Any, data: DataSize) -> int:
        return 16 * max(MOST_ROWS_FOR_A_KERNEL, 2 * settings.frequencies) ** 2 + 12 * MOST_WEIGHTS + 800 * data.tokens

    def train_epoch(self, examples: Examples, epoch: int) -> None:
        self.load_weights({})
        labels, rows = self.output_head.for_training(examples).labels, self.rows(examples)
        blocks, targets = self.learning_blocks(), self.output_head.ridge_targets(labels).astype(np.float32)
        blocks.learn_columns(rows, [column.kind for column in self.inputs if column and column.kind != "text"])
        (dense, placed), leaving = blocks.dense(rows), LeavingOut.of(len(labels), examples.groups, examples.copies)
        solutions = dict(self.solved(blocks, rows, dense, targets, leaving, STRENGTHS))
        by_block = {name: solution.held_out for name, solution in solutions.items()}
        self.keep_blended(solutions, Blend(self.output_head, by_block, labels, leaving))
        if placed and not rows.paired:
            self.keep_scope(placed)

    def learning_blocks(self) -> LearningBlocks:
        settings = self.settings
        return LearningBlocks(self.learnt, self.encodes, settings.passages, settings.inner, waves=settings.frequencies)

    def solved(
        self,
        blocks: LearningBlocks,
        rows: Rows,
        dense: dict[str, Dense],
        targets: np.ndarray,
        leaving: LeavingOut,
        strengths: Sequence[float],
    ) -> Iterator[tuple[str, Solution]]:
        strengths = [self.settings.strength] if self.settings.strength else strengths
        for name, words in blocks.words(rows, MOST_WEIGHTS // self.task.classes) if rows.texts else ():
            scale = np.float32(len(targets) ** 0.5 / (np.linalg.norm(words.data) or 1))
            solution = solve(scale * words, targets, leaving, strengths)
            yield name, solution._replace(coefficients=scale * solution.coefficients)
        for name, block in dense.items():
            yield name, solve(block, targets, leaving, strengths)

    def keep_blended(self, solutions: dict[str, Solution], blend: Blend) -> None:
        self.blend = blend
        self.keep(solutions, *blend.of_all_rows, blend.shares)

    def keep(
        self, solutions: dict[str, Solution], weights: np.ndarray, intercepts: np.ndarray, shares: dict[str, float]
    ) -> None:
        for (name, solution), weight in zip(solutions.items(), weights, strict=True):
            # Half precision halves the file, and moves a score by a thousandth of itself.
            self.learnt[f"{name}.coefficients"] = (weight * solution.coefficients).astype(np.float16, order="C")
            intercepts = intercepts + weight * solution.intercepts
        self.learnt["intercepts"] = intercepts
        self._signs: np.ndarray | None = None
        self._of_blocks = {name: {"share": shares[name], "strength": of.strength} for name, of in solutions.items()}

    def keep_scope(self, placed: Placed) -> None:
        if self.settings.distance:
            scope, self._signs = learn_scope(self.blend.scores, placed, self.blend.labels, self.blend.leaving.units)
            self.learnt |= scope

    def held_out(self, examples: Examples) -> np.ndarray:
        outputs = self.output_head.outputs(self.blend.cross_fitted)
        return outputs if self._signs is None else in_scope(outputs, self._signs, self.learnt, self.task.other)

    def supervision(self, examples: Examples) -> Json:
        return super().supervision(examples) | {"blocks": self._of_blocks}

    def load_weights(self, weights: Weights) -> None:
        super().load_weights(weights)
        self.blocks = Blocks(self.learnt, self.encodes, self.settings.passages, self.settings.inner)

    def predict(self, examples: Examples) -> np.ndarray:
        if not len(examples):
            return np.zeros((0, self.task.classes))
        chunks = map(self.rows, examples.chunks(WORDS_PER_PREDICTION))
        return np.concatenate([self.blocks.outputs(rows, self.output_head.outputs, self.task.other) for rows in chunks])

    def rows(self, examples: Examples) -> Rows:
        """Return what it reads of some examples."""
        seconds = None if examples.second is None else texts_of(examples.second)
        return Rows.of(
            texts_of(examples), seconds, [] if examples.cells is None else examples.cells.tolist(), self.inputs
        )

    def fitted_numbers(self) -> int:
        return sum(array.size for name, array in self.learnt.items() if name.endswith(("coefficients", "intercepts")))
