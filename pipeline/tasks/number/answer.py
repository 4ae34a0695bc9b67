"""A value, and a range around it that holds nine true values in ten."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...portable.answers import Answerer, Json, Narrowing
from ...portable.explanations import explain_by_omission
from ...portable.inputs import Query
from ...portable.server import drawing
from .ranges import ranges


class Measurement(NamedTuple):
    """A text's value, and a range that holds 90% of true values. A blank text gets None for all three."""

    value: float | None
    low: float | None
    high: float | None


def in_digits(value: float, digits: int = 6) -> str:
    """Write a number with so many significant digits, and no exponent."""
    return np.format_float_positional(value + 0.0, max(digits, len(f"{abs(value):.0f}")), fractional=False, trim="-")


class NumberAnswerer(Answerer, task="number"):
    answer = Measurement
    page = Path(__file__).parent / "templates/page.html"
    explains_by_omission = True

    def pooled(self, outputs: list[np.ndarray]) -> np.ndarray:
        return np.average(outputs, axis=0, weights=self.weights)

    def decided(self, estimates: np.ndarray) -> list[Measurement]:
        values = estimates[:, 0].astype(float)
        if not self.rule:  # too few rows to hold any out
            return [Measurement(value, None, None) for value in values.tolist()]
        return list(map(Measurement._make, np.column_stack([values, *ranges(values, self.rule)]).tolist()))

    def reasons(self, query: Query, answer: Measurement) -> Json:
        return explain_by_omission(lambda queries: self.estimates(queries)[:, 0], query)

    def cells(self, answer: Measurement, narrowing: Narrowing) -> list[object]:
        return ["" if number is None else in_digits(number) for number in answer]

    def columns(self, narrowing: Narrowing) -> list[str]:
        return ["prediction", "low", "high"]

    def lines(self, why: Json) -> Iterator[str]:
        yield f"{self.shown(why['value'])}. {self.range_sentence(why)}".rstrip()
        yield "What raises it (+) or lowers it (-):"
        yield from (f"{self.shown(share, '+'):>9}  {drawing.printable(what)}" for what, share in self.shares(why))

    @property
    def usual_miss(self) -> float:
        """Half a range's width, which tells what is much and what is little in the values' unit."""
        return float(np.mean(np.subtract(self.rule["above"], self.rule["below"])) / 2 or 1) if self.rule else 1

    def shown(self, value: float, sign: str = "") -> str:
        decimals = max(0, 1 - int(np.floor(np.log10(self.usual_miss))))
        return f"{value:{sign}z,.{decimals}f}"

    def range_sentence(self, why: Json) -> str:
        if why["low"] is None:
            return ""
        return f"Nine times in ten, the true value is from {self.shown(why['low'])} to {self.shown(why['high'])}."

    def shares(self, why: Json) -> list[tuple[str, float]]:
        """Return the parts that add up to the value, without those that would be shown as zero."""
        parts = [(drawing.phrase_text(phrase), phrase["weight"]) for phrase in why["phrases"]]
        parts += [("(all other words)", why["other_phrases"]), ("(the words acting together)", why["together"])]
        return [("(with no words)", why["bias"]), *(part for part in parts if self.shown(part[1]) != self.shown(0))]
