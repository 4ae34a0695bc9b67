"""The contract's tiny set: each word has its own class as its tag."""

from dataclasses import replace

import numpy as np

from ...contract.subjects import POSITIVE, WORDS, ClassSubject, SkippedCheck, require
from ...forms.predictions import end_to_end, ragged
from ...models.base import Model
from ...models.examples import Examples, Spellings


class TagSubject(ClassSubject, task="tags"):
    def with_targets(self, examples: Examples) -> Examples:
        tags = ragged(np.isin(examples.words, POSITIVE).astype(np.int64), examples.lengths)
        return replace(examples, labels=tags, spellings=Spellings(WORDS, examples.words))

    def outputs(self, model: Model, examples: Examples) -> np.ndarray:
        """Return a row of two numbers for each word."""
        found = model.predict(examples)
        require(list(map(len, found)) == examples.lengths.tolist(), "`predict` must give each word one tag")
        return np.eye(2)[end_to_end(found)[0]]

    def require_proper_outputs(self, model: Model, examples: Examples) -> None:
        self.outputs(model, examples)

    def leanings(self, outputs: np.ndarray) -> np.ndarray:
        raise SkippedCheck("tags are too coarse to show a small difference")

    @property
    def can_stream(self) -> bool:
        return not getattr(self.settings, "crf", False)

    def streamed_and_whole(self, words: list[int]) -> tuple[np.ndarray, np.ndarray]:
        return self.streamed(words), self.briefly_trained.predict(self.examples([words]))[0]
