"""One of ordered classes. It is explained by what moves the expected position up or down the scale."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

import numpy as np

from ...portable.answers import Json
from ...portable.classes import OneClassAnswerer, Prediction
from ...portable.explanations import explain_by_omission
from ...portable.inputs import Query
from ...portable.pooling import by_slope_and_shifts
from ...portable.server import drawing
from ...portable.server.drawing import printable
from .scale import given_class, positions_of


class OrdinalAnswerer(OneClassAnswerer, task="ordinal"):
    page = Path(__file__).parent / "templates/page.html"

    @cached_property
    def positions(self) -> np.ndarray:
        return positions_of(self.labels)

    def calibrated(self, outputs: np.ndarray) -> np.ndarray:
        return by_slope_and_shifts(outputs, self.rule)

    def chosen(self, estimates: np.ndarray) -> np.ndarray:
        return given_class(estimates, self.positions, self.rule)

    def reasons(self, query: Query, answer: Prediction) -> Json:
        """The `lead` is how far the `expected` position lies above the `middle` of the scale."""
        middle = float(self.positions[[0, -1]].mean())
        named = {"expected": float(np.dot(list(answer.probabilities.values()), self.positions)), "middle": middle}
        return explain_by_omission(lambda queries: self.estimates(queries) @ self.positions - middle, query, named)

    def lines(self, why: Json) -> Iterator[str]:
        shares = why["probabilities"]
        yield ", ".join(f"{printable(label)}: {shares[label]:.1%}" for label in self.labels if label in shares)
        yield drawing.DECLINED if why["label"] is None else f"Given: {printable(why['label'])}"
        if "tree" in why:
            yield from drawing.tree_lines(why)
        else:
            yield f"What moves it up (+) towards {self.labels[-1]!r} or down (-) towards {self.labels[0]!r}:"
            yield from drawing.share_lines(why)
            yield f"{why['lead']:+7.2f}  in all: from the scale's middle, {why['middle']:g}, to {why['expected']:.2f}"
        yield from drawing.unknown_lines(why)
