"""The contract's tiny set: each row has one of two labels."""

from dataclasses import replace

import numpy as np

from ...contract.subjects import ClassSubject, require
from ...models.examples import Examples


class SeveralLabelsSubject(ClassSubject, task="multi-label"):
    def with_targets(self, examples: Examples) -> Examples:
        return replace(examples, labels=np.eye(2, dtype=bool)[examples.labels])

    def require_probabilities(self, found: np.ndarray) -> None:
        require(((found >= 0) & (found <= 1)).all(), "its probabilities are not all from 0 to 1")
