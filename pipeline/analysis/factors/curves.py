"""Learning curves: the test scores of arms that differ only in how many rows of each class they learn from."""

from collections import Counter
from collections.abc import Hashable, Sequence
from math import inf

from ...storage import digest
from ...studies.study import ROWS_PER_CLASS, assignments
from ..arms import TrainedArm
from ..intervals import Estimate
from ..typed import Interval, TypedResult
from .crossed import design_of, rows_per_class, size_factor


class CurvePoint(Interval):
    """One arm's test score, with its 95% interval."""

    leading_keys = (ROWS_PER_CLASS, "arm")

    rows_per_class: int | None  # None for all
    arm: str


class LearningCurve(TypedResult):
    """Arms that differ only in their rows a class, the fewest first."""

    corpus: str
    name: str
    metric: str
    points: list[CurvePoint]


def size_order(rows: int | None) -> float:
    return inf if rows is None else rows


def learning_curves(arms: Sequence[TrainedArm], metric: str) -> list[LearningCurve]:
    """Put each arm on one curve, if they differ in their rows a class. An arm with no like is a curve of one point."""
    if len(set(map(rows_per_class, arms))) < 2:
        return []
    lines: dict[tuple[Hashable, str, int], list[TrainedArm]] = {}
    earlier = Counter[tuple[Hashable, int | None]]()
    for arm in arms:
        key, name = _line_of(arm, arms)
        # An arm that repeats another's settings starts a second line.
        lines.setdefault((key, name, earlier[(key, name), rows_per_class(arm)]), []).append(arm)
        earlier[(key, name), rows_per_class(arm)] += 1
    uses = Counter(name for _, name, _ in lines)
    return [
        LearningCurve(
            corpus=members[0].corpus,
            name=name if members[1:] and uses[name] == 1 else ", ".join(arm.name for arm in members),
            metric=metric,
            points=sorted((_point(arm, metric) for arm in members), key=lambda at: size_order(at.rows_per_class)),
        )
        for (_, name, _), members in lines.items()
    ]


def _line_of(arm: TrainedArm, arms: Sequence[TrainedArm]) -> tuple[Hashable, str]:
    """Return what the arms of a line share, and its name."""
    row, design = arm.row, design_of(arm)
    if factor := size_factor([other for other in arms if design_of(other) == design]):
        levels = [level for name, level in row.levels.items() if name != factor]
        return design, "+".join(filter(None, [design[0], *levels])) or row.model
    fixed = {key: row.changed[key] for key in sorted(row.changed) if key not in (ROWS_PER_CLASS, *row.tuned)}
    kin = [other.row.changed for other in arms if other.row.model == row.model]
    own = {key: value for key, value in fixed.items() if any(changed.get(key) != value for changed in kin)}
    name = "+".join([row.model, *row.levels.values()]) if row.levels else " ".join([row.model, *assignments(own)])
    return digest([row.model, fixed, sorted(row.tuned)]), name


def _point(arm: TrainedArm, metric: str) -> CurvePoint:
    score = Estimate.of(arm.by_seed(metric)).as_score(metric)
    ends = {key: score[key] for key in Interval.model_fields}
    return CurvePoint(rows_per_class=rows_per_class(arm), arm=arm.name, **ends)
