"""The contract's tiny set: each row has one of two values, in a unit far from that of a network's scores."""

from dataclasses import replace

import numpy as np

from ...contract.subjects import Subject, require
from ...models.base import Model
from ...models.examples import Examples

_VALUES = np.array([-10.0, 30.0])


class NumberSubject(Subject, task="number"):
    unit = float(_VALUES.std())

    def with_targets(self, examples: Examples) -> Examples:
        return replace(examples, labels=_VALUES[examples.labels])

    def train(self, epochs: int, examples: Examples | None = None) -> Model:
        return _uncut(super().train(epochs, examples))

    def outputs(self, model: Model, examples: Examples) -> np.ndarray:
        return _uncut(model).predict(examples)

    def require_learning(self) -> None:
        values, targets = self.outputs(self.model, self.tiny_set)[:, 0], self.tiny_set.labels
        if not self.traits.reads_input:
            return require((values == np.median(targets)).all(), "it ignores its input, yet does not give the median")
        self.require_nearly_all(np.abs(values - targets) < np.ptp(_VALUES) / 2)

    def require_proper_outputs(self, model: Model, examples: Examples) -> None:
        found = self.outputs(model, examples)
        require(found.shape == (len(examples), 1), "`predict` must give a row per example, with one value")
        require(np.isfinite(found).all(), "its values are not all finite")

    def leanings(self, outputs: np.ndarray) -> np.ndarray:
        return (outputs[:, 0] - _VALUES.mean()) / _VALUES.std()


def _uncut(model: Model) -> Model:
    """Outputs that are cut at the targets' range would hide differences."""
    if learnt := model.output_head.learnt:
        learnt["unit"] = np.append(learnt["unit"][:2], [-np.inf, np.inf])
    return model
