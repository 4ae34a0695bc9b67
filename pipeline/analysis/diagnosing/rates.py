"""Shares of cases that are right, each with its number of cases and an interval."""

from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise

import numpy as np

from ...forms.base import Form
from ...forms.predictions import Predictions
from ...metrics.scores import Score, f1_of_mentions, ratio
from ...storage import Json
from ..intervals import Estimate

LENGTH_EDGES = (0, 2, 3, 6, 11, 21, 31, np.inf)
ERRORS_SHOWN = 5
_WIDEST_MATRIX, _MIX_UPS_SHOWN = 15, 10


def rate(
    seeds: Iterable[tuple[np.ndarray, np.ndarray]], score: Callable[[np.ndarray, np.ndarray, int], Score] = ratio
) -> Json | None:
    """Return the share of cases that are right, with its interval, or None if there are no cases.

    Each seed gives two arrays: the sentence or group that each case is from, and whether the case is right.
    """
    seeds = [(rows, right) for rows, right in seeds if len(rows)]
    if not seeds:
        return None
    sentences = np.unique(np.concatenate([rows for rows, _ in seeds]))
    scores = [score(np.searchsorted(sentences, rows), right, len(sentences)) for rows, right in seeds]
    return Estimate.of(scores).as_fraction() | {"cases": round(np.mean([len(rows) for rows, _ in seeds]))}


def binned(edges: tuple[float, ...], seeds: list[tuple[np.ndarray, np.ndarray, np.ndarray]]) -> list[Json]:
    """Return the rate in each bin that has cases. A bin includes its lower edge, but not its upper one."""
    bins = []
    for low, high in pairwise(edges):
        inside = [(values >= low) & (values < high) for *_, values in seeds]
        if found := rate((rows[kept], right[kept]) for (rows, right, _), kept in zip(seeds, inside, strict=True)):
            values = np.concatenate([values[kept] for (*_, values), kept in zip(seeds, inside, strict=True)])
            bins.append(
                found | {"from": low, "below": None if high == np.inf else high, "centre": float(values.mean())}
            )
    return bins


def confusion(seeds: list[tuple[np.ndarray, np.ndarray]], classes: int) -> Json:
    """Return the confusion matrix as mean counts or, if it is too wide to read, its commonest errors."""
    counts = [np.bincount(labels * classes + said, minlength=classes**2) for labels, said in seeds]
    matrix = np.mean(counts, axis=0).reshape(classes, classes)
    if classes <= _WIDEST_MATRIX:
        return {"confusion": matrix.tolist()}
    np.fill_diagonal(matrix, 0)
    cells = (divmod(cell, classes) for cell in np.argsort(-matrix.ravel(), kind="stable")[:_MIX_UPS_SHOWN].tolist())
    return {"mix_ups": [(*cell, float(matrix[cell])) for cell in cells if matrix[cell]]}


def per_class(seeds: list[Predictions], form: Form) -> Iterator[Json]:
    """Yield the recall, precision and F1 of each class, label or kind of span."""
    true, said = zip(*map(form.cases, seeds), strict=True)
    for kind, name in enumerate(form.kinds):
        recall, precision = (
            [
                (seed.rows[of.rows[of.kinds == kind]], of.right[of.kinds == kind])
                for seed, of in zip(seeds, cases, strict=True)
            ]
            for cases in (true, said)
        )
        both = [(np.hstack([r[0], p[0]]), np.hstack([r[1], p[1]])) for r, p in zip(recall, precision, strict=True)]
        yield {"class": name, "recall": rate(recall), "precision": rate(precision), "f1": rate(both, f1_of_mentions)}
