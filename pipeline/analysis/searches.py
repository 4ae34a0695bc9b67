"""What a search shows: which settings mattered, and how the best score grows with the budget."""

import numpy as np

from ..metrics.metric import METRICS
from ..storage import Json
from ..studies.space import Range
from ..studies.study import StudyRow, as_text
from .typed import TypedResult

_PARTS_OF_A_RANGE = 3


class Level(TypedResult):
    """The points with one value, or range of values, of a setting: their mean first and their best dev score."""

    level: str
    points: int
    first_epoch: float
    best: float


class SettingEffect(TypedResult):
    """How much a searched setting mattered: `spread` is the range of its levels' scores after the first epoch."""

    setting: str
    levels: list[Level]
    spread: float


class ExpectedBest(TypedResult):
    """The mean and sd of the best dev score among some number of points drawn at random."""

    mean: float
    sd: float


class SearchSummary(TypedResult):
    """One arm's search: how its points ended, which settings mattered, and the best dev score after each point."""

    corpus: str
    arm: str
    finished: int
    stopped: int
    failed: int
    effects: list[SettingEffect]  # the largest first
    expected_best: list[ExpectedBest]
    best_so_far: list[float]


def describe_search(row: StudyRow) -> SearchSummary:
    assert row.search is not None
    metric = METRICS[row.metric]
    scored = [point for point in row.points if point.curve]
    # Every point that did not fail has a first epoch, whereas its best score also depends on when it was stopped.
    first = np.array([point.curve[0]["dev_score"] for point in scored])
    best = np.array([point.score_by(row.metric) for point in scored])
    effects = []
    for key, of in row.search.space.items():
        values = [point.values[key] for point in scored]
        groups = _parts(values) if isinstance(of, Range) else {as_text(v): [w == v for w in values] for v in of}
        levels = [
            Level(level=name, points=int(np.sum(kept)), first_epoch=first[kept].mean(), best=metric.best(best[kept]))
            for name, kept in groups.items()
            if np.any(kept)
        ]
        spread = float(np.ptp([level.first_epoch for level in levels]))
        effects.append(SettingEffect(setting=key, levels=levels, spread=spread))
    # A failed point counts as the worst, or as the worst that was seen where the metric has no such end.
    worst = metric.worst if np.isfinite(metric.worst) else min(best, key=metric.merit)
    merits = [metric.merit(point.score_by(row.metric) if point.curve else worst) for point in row.points]
    states = [point.state for point in row.points]
    return SearchSummary(
        corpus=row.corpus,
        arm=row.arm,
        finished=states.count("finished"),
        stopped=states.count("stopped"),
        failed=states.count("failed"),
        effects=sorted(effects, key=lambda effect: -effect.spread),
        expected_best=[ExpectedBest(mean=metric.merit(of["mean"]), sd=of["sd"]) for of in expected_best(merits)],
        best_so_far=list(map(metric.merit, np.maximum.accumulate(merits).tolist())),
    )


def _parts(values: list[float]) -> dict[str, list[bool]]:
    parts = [part for part in np.array_split(np.unique(values), _PARTS_OF_A_RANGE) if len(part)]
    names = (" to ".join(dict.fromkeys(as_text(end.item()) for end in part[[0, -1]])) for part in parts)
    return {name: np.isin(values, part).tolist() for name, part in zip(names, parts, strict=True)}


def expected_best(scores: list[float]) -> list[Json]:
    """Return the mean and sd of the best of n draws from these scores, for each n (Dodge et al. 2019)."""
    ordered, at_most = np.sort(scores), np.arange(len(scores) + 1) / len(scores)
    chances = [np.diff(at_most**n) for n in range(1, len(scores) + 1)]
    return [{"mean": float(p @ ordered), "sd": float(np.sqrt(p @ (ordered - p @ ordered) ** 2))} for p in chances]
