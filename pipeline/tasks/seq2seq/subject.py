"""The contract's tiny set: it asks for the name of each text's class."""

import zlib
from dataclasses import replace

import numpy as np

from ...contract.subjects import CLASSES, GeneratingSubject, require
from ...models.base import Model
from ...models.examples import Examples
from ...models.task import Task
from ...portable.text.tokens import SPACE_MARK
from ...vectors.written_words import MARKERS


class SequenceToSequenceSubject(GeneratingSubject, task="seq2seq"):
    can_stream = False

    def suited(self, task: Task) -> Task:
        return replace(super().suited(task), target_words=(*MARKERS, *(SPACE_MARK + name for name in CLASSES)))

    def with_targets(self, examples: Examples) -> Examples:
        return replace(examples, labels=np.array(CLASSES, object)[examples.labels])

    def outputs(self, model: Model, examples: Examples) -> np.ndarray:
        found = model.predict(examples)
        require([type(text) for text in found] == [str] * len(examples), "`predict` must give each example a text")
        return np.array([zlib.crc32(text.encode()) for text in found])

    def require_learning(self) -> None:
        self.require_nearly_all(self.model.predict(self.tiny_set) == self.tiny_set.labels)

    def require_proper_outputs(self, model: Model, examples: Examples) -> None:
        self.outputs(model, examples)
