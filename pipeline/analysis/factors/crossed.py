"""Which arms are of one crossed design, and which of its factors sets their rows a class."""

from collections.abc import Sequence

from ...studies.study import ROWS_PER_CLASS
from ..arms import TrainedArm


def design_of(arm: TrainedArm) -> tuple[str, ...]:
    # An entry with neither a name nor a model gives each of its arms a group of its own.
    return ("" if arm.row.group == arm.name else arm.row.group, *arm.row.levels)


def rows_per_class(arm: TrainedArm) -> int | None:
    return arm.row.candidates[0].settings.get(ROWS_PER_CLASS)


def size_factor(design: Sequence[TrainedArm]) -> str | None:
    """Return the factor, if there is one, whose levels each have their own number of rows a class."""
    sizes = set(map(rows_per_class, design))
    for factor in design[0].row.levels if len(sizes) > 1 else ():
        pairs = {(arm.row.levels[factor], rows_per_class(arm)) for arm in design}
        if len(pairs) == len(sizes) == len(dict(pairs)):
            return factor
    return None
