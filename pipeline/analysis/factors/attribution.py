"""Split the gap between two corners of a crossed design among its factors."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, groupby, product
from math import comb

import numpy as np
from pydantic import Field

from ...metrics.scores import Score
from ...storage import Json
from ..arms import TrainedArm
from ..comparison import contrast, difference, size_field
from ..intervals import ALPHA, Estimate, holm
from ..typed import Interval, TypedResult
from .crossed import design_of, size_factor


class Effect(Interval):
    """A change in the test score, with its 95% interval. It is `clear` if it can be told from zero."""

    p: float | None  # None with one seed
    clear: bool


class Share(Effect):
    """The part of a gap that comes from changing one factor from its level `start` to its level `end`."""

    leading_keys = ("factor",)

    factor: str
    start: str = Field(alias="from")
    end: str = Field(alias="to")


class Interaction(Effect):
    """How much more one of two factors gives once the other has changed."""

    leading_keys = ("factors",)

    factors: list[str]


class Attribution(TypedResult):
    """The gap from arm `start` to arm `end` of a crossed design, split into shares that sum to it."""

    corpus: str
    start: str = Field(alias="from")
    end: str = Field(alias="to")
    metric: str
    gap: Effect
    shares: list[Share]
    interactions: list[Interaction]
    size: float | None = None  # of the scores, if they are errors in the label's own unit


def shapley_weights(factors: int) -> np.ndarray:
    """Return the weights, by factor and corner, that turn the corners' scores into each factor's share.

    A share is a factor's gain, averaged over every order in which the factors could be changed.
    Corners are numbered as `itertools.product((0, 1), repeat=factors)` lists them.
    """
    corners = np.array(list(product((0, 1), repeat=factors))).T
    others_changed = corners.sum(axis=0) - corners
    orders = np.vectorize(comb)(factors - 1, others_changed)
    return (2 * corners - 1) / (factors * orders)


def interaction_weights(factors: int) -> dict[tuple[int, int], np.ndarray]:
    """Return the corners' weights for the interaction of each two factors, averaged over the levels of the rest."""
    signs = 2 * np.array(list(product((0, 1), repeat=factors))).T - 1
    return {(i, j): signs[i] * signs[j] / 2 ** (factors - 2) for i, j in combinations(range(factors), 2)}


def split_gap(
    changes: Mapping[str, tuple[str, str]], corners: Sequence[list[Score]], metric: str
) -> tuple[Effect, list[Share], list[Interaction]]:
    """Return the whole gap, its shares and their interactions. `changes` has each factor's two levels."""
    factors = list(changes)
    ends = np.zeros(len(corners))
    ends[[0, -1]] = -1, 1
    shares = [contrast(weights, corners).by(metric) for weights in shapley_weights(len(factors))]
    pairs = {pair: contrast(list(of), corners).by(metric) for pair, of in interaction_weights(len(factors)).items()}
    return (
        Effect(**_judged([contrast(list(ends), corners).by(metric)])[0]),
        [
            Share(factor=factor, start=start, end=end, **found)
            for (factor, (start, end)), found in zip(changes.items(), _judged(shares), strict=True)
        ],
        [
            Interaction(factors=[factors[i], factors[j]], **found)
            for (i, j), found in zip(pairs, _judged(list(pairs.values())), strict=True)
        ],
    )


def _judged(estimates: list[Estimate]) -> list[Json]:
    return [
        {
            **estimate.as_gap(),
            "p": p if estimate.spreads else None,
            "clear": bool(estimate.spreads) and p < ALPHA,
        }
        for estimate, p in zip(estimates, holm([estimate.p_value() for estimate in estimates]), strict=True)
    ]


def attribute(start: TrainedArm, end: TrainedArm, arms: Sequence[TrainedArm], metric: str) -> Attribution | None:
    """Split the gap between two arms among the factors in which they differ.

    Return None unless they are corners of one crossed design, and every arm between them was run.
    """
    first, last = start.row.levels, end.row.levels
    if not first or design_of(start) != design_of(end):
        return None
    changes = {factor: (first[factor], last[factor]) for factor in first if first[factor] != last[factor]}
    by_levels = {tuple(arm.row.levels.values()): arm for arm in arms if design_of(arm) == design_of(start)}
    corners = [
        by_levels.get(tuple((first | dict(zip(changes, levels, strict=True))).values()))
        for levels in product(*changes.values())
    ]
    if not changes or not all(corners):
        return None
    scores = [arm.by_seed(metric) for arm in corners if arm]
    gap, shares, interactions = split_gap(changes, scores, metric)
    return Attribution(
        corpus=start.corpus,
        start=start.name,
        end=end.name,
        metric=metric,
        gap=gap,
        shares=shares,
        interactions=interactions,
        **size_field(difference(scores[-1], scores[0]), metric),
    )


def attributions(arms: Sequence[TrainedArm], metric: str) -> Iterator[Attribution]:
    """Split the gap from the first arm to the last of each crossed design, skipping designs that lack an arm.

    If one of several factors sets the rows a class, the gap among the others is split at each of its levels.
    """
    for _, group in groupby(arms, design_of):
        members = list(group)
        if len(members) != members[0].row.crossed:
            continue
        factor, parts = size_factor(members), dict[str | None, list[TrainedArm]]()
        has_others = factor and len({arm.row.levels[factor] for arm in members}) < len(members)
        for arm in members:
            parts.setdefault(arm.row.levels[factor] if factor and has_others else None, []).append(arm)
        yield from filter(None, (attribute(part[0], part[-1], part, metric) for part in parts.values()))
