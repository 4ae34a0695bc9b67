"""Which arms each matrix of gaps holds. A learning curve has too many arms for one."""

from collections.abc import Sequence
from typing import NamedTuple

from ..analysis.arms import ScoredArm
from ..analysis.comparison import Pair
from ..analysis.summary import Summary
from .curves import curves_on, is_crowded, sizes_of, with_size


class Line(NamedTuple):
    arms: list[str]  # which have the same gap to every other arm
    gaps: list[Pair]  # from each earlier line


class Matrix(NamedTuple):
    title: str  # empty if it has every arm
    lines: list[Line]


def matrices(summary: Summary, corpus: str, arms: Sequence[ScoredArm]) -> list[Matrix]:
    """Return one matrix or, if that would be too large, one for each number of rows a class."""
    pairs = {(pair.a, pair.b): pair for pair in summary.pairs if pair.corpus == corpus}

    def lines(sets: list[list[str]]) -> list[Line]:
        return [Line(own, [pairs[other[0], own[0]] for other in sets[:place]]) for place, own in enumerate(sets)]

    curves, metric = curves_on(summary, corpus), summary.metric_on(corpus)
    if not is_crowded(summary, corpus):
        return [Matrix("", lines([[arm.name] for arm in arms]))]
    size_of = {point.arm: point.rows_per_class for curve in curves for point in curve.points}
    # An ensemble or an imported arm is on no curve, and so is in every matrix.
    return [
        Matrix(with_size(size), lines(_alike([arm for arm in arms if size_of.get(arm.name, size) == size], metric)))
        for size in sizes_of(curves)
    ]


def _alike(arms: Sequence[ScoredArm], metric: str) -> list[list[str]]:
    """Group the arms that score the same on every test row and seed."""
    sets: dict[tuple[tuple[float, bytes], ...], list[str]] = {}
    for arm in arms:
        scores = tuple((score.value, score.influence.tobytes()) for score in arm.by_seed(metric))
        sets.setdefault(scores, []).append(arm.name)
    return list(sets.values())
