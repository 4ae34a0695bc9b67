"""What a search shows: which settings mattered, and how the best score grows with the budget."""

import numpy as np

from sentlab.pipeline.storage import Json
from sentlab.pipeline.studies.space import Range
from sentlab.pipeline.studies.study import Row, as_text

_PARTS_OF_A_RANGE = 3


def describe_search(row: Row) -> Json:
    assert row.search is not None
    scored = [point for point in row.points if point.curve]
    # Every point that did not fail has a first epoch, whereas its best score also depends on when it was stopped.
    first = np.array([point.curve[0]["dev_score"] for point in scored])
    best = np.array([point.score for point in scored])
    effects = []
    for key, of in row.search.space.items():
        values = [point.values[key] for point in scored]
        groups = _parts(values) if isinstance(of, Range) else {as_text(v): [w == v for w in values] for v in of}
        levels = [
            {"level": name, "points": int(np.sum(kept)), "first_epoch": first[kept].mean(), "best": best[kept].max()}
            for name, kept in groups.items()
            if np.any(kept)
        ]
        effects.append({"setting": key, "levels": levels, "spread": float(np.ptp([n["first_epoch"] for n in levels]))})
    return {
        "corpus": row.corpus,
        "arm": row.arm,
        **{state: sum(point.state == state for point in row.points) for state in ("finished", "stopped", "failed")},
        "effects": sorted(effects, key=lambda effect: -effect["spread"]),
        "expected_best": expected_best([point.score for point in row.points]),
        "best_so_far": np.maximum.accumulate([point.score for point in row.points]).tolist(),
    }


def _parts(values: list[float]) -> dict[str, list[bool]]:
    parts = [part for part in np.array_split(np.unique(values), _PARTS_OF_A_RANGE) if len(part)]
    names = (" to ".join(dict.fromkeys(as_text(end.item()) for end in part[[0, -1]])) for part in parts)
    return {name: np.isin(values, part).tolist() for name, part in zip(names, parts, strict=True)}


def expected_best(scores: list[float]) -> list[Json]:
    """The mean and sd of the best of n draws from these scores, for each n (Dodge et al. 2019)."""
    ordered, at_most = np.sort(scores), np.arange(len(scores) + 1) / len(scores)
    chances = [np.diff(at_most**n) for n in range(1, len(scores) + 1)]
    return [{"mean": float(p @ ordered), "sd": float(np.sqrt(p @ (ordered - p @ ordered) ** 2))} for p in chances]
