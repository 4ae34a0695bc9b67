"""Which training rows a model must do without when it answers each of them: its group, and that group's copies."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import ceil
from typing import NamedTuple

import numpy as np

from ...randomness import stream

# Where groups share copies, so many sets of groups are left out in turn, since each may take much of the file with it.
_PARTS_IF_ENTANGLED = 10
_ROWS_AT_ONCE = 1000


class Batch(NamedTuple):
    """Sets of rows of one size, each of which is left out on its own."""

    rows: np.ndarray  # (set, row)
    answered: np.ndarray  # likewise; the others are only copies of these


@dataclass(frozen=True)
class LeavingOut:
    units: np.ndarray  # for each row, a number from 0 that it shares with those that are answered along with it
    copies: np.ndarray | None = None  # if they are in several units

    @staticmethod
    def of(count: int, groups: np.ndarray | None, copies: np.ndarray | None) -> "LeavingOut":
        units = np.unique(np.arange(count) if groups is None else groups, return_inverse=True)[1]
        # Files are often sorted by their labels.
        units = stream(0, "left-out units").permutation(units.max(initial=0) + 1)[units]
        if copies is None or np.unique([copies, units], axis=1).shape[1] == len(np.unique(copies)):
            return LeavingOut(units)
        return LeavingOut(units % _PARTS_IF_ENTANGLED, copies)

    def balanced(self, strata: np.ndarray) -> "LeavingOut":
        """Join the units into sets that have about one row's unit of each stratum."""
        first = np.unique(self.units, return_index=True)[1]
        if self.copies is not None or (sets := ceil(len(first) / max(1, len(np.unique(strata))))) < 2:
            return self
        return LeavingOut(np.argsort(np.argsort(strata[first], kind="stable"))[self.units] % sets)

    def in_parts(self, parts: int) -> "LeavingOut":
        return LeavingOut(self.units % parts, self.copies)

    def sets(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield the rows to leave out for each unit, and which of them are its own."""
        order, sizes = np.argsort(self.units, kind="stable"), np.bincount(self.units)
        for own in np.split(order, np.cumsum(sizes)[:-1]):
            rows = own if self.copies is None else np.flatnonzero(np.isin(self.copies, self.copies[own]))
            yield rows, self.units[rows] == self.units[own[0]]

    def batches(self) -> list[Batch]:
        """Return every set once. The first few batches are a fair sample of the rows."""
        batches, waiting, count = list[Batch](), dict[int, list[tuple[np.ndarray, np.ndarray]]](), 0
        sets = list(self.sets())
        for number, (rows, answered) in enumerate(sets, 1):
            waiting.setdefault(len(rows), []).append((rows, answered))
            if (count := count + len(rows)) >= _ROWS_AT_ONCE or number == len(sets):
                batches += [Batch(*map(np.array, zip(*alike, strict=True))) for alike in waiting.values()]
                waiting, count = {}, 0
        return batches
