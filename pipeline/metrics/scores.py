"""Scores, each with the part that every test row plays in it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from math import hypot, sqrt
from typing import NamedTuple

import numpy as np

# These, and the fractions in `_mean_f1`, were set by simulation. `python -m benchmarks coverage` checks them.
_RIGHT_UNITS_THAT_TELL = 4
# The 95% margins of an unseen kind's F1: its own, and that which all unseen kinds share.
_DOUBT_OF_EACH, _DOUBT_OF_ALL = 0.6, 0.25


@dataclass(frozen=True)
class Score:
    """A score on the test split, with each unit's influence on it. A unit is a row, or a group of rows.

    To first order, the score on resampled test rows is `value` plus the mean `influence` of its units.
    """

    value: float
    influence: np.ndarray
    effective_units: float = np.inf  # if their sizes differ, the number of equal ones that would tell as much
    # How far a test set of this size scores below the population, if its rare classes are hard and if they are easy.
    shortfalls: tuple[float, float] = (0.0, 0.0)
    # 95% margins below and above for what the units cannot show, as when a class's two rows are both right.
    doubt: tuple[float, float] = (0.0, 0.0)
    # For a score that must be worked out again from the groups, given each unit's group as a number from 0.
    regroup: Callable[[np.ndarray], "Score"] | None = field(default=None, repr=False)

    @staticmethod
    def of_uneven_units(value: float, influence: np.ndarray, sizes: np.ndarray) -> "Score":
        """A large unit pulls the score towards itself, and so hides its own influence. Give that back."""
        others = 1 - sizes / sizes.sum()
        return Score(value, influence * others.mean() / np.where(others > 0, others, 1), effective_number(sizes))

    @staticmethod
    def mean_of(scores: Sequence["Score"]) -> "Score":
        """Return the mean of scores on the same units."""
        hard, easy, below, above = np.mean([score.shortfalls + score.doubt for score in scores], axis=0).tolist()
        return Score(
            float(np.mean([score.value for score in scores])),
            np.mean([score.influence for score in scores], axis=0),
            sum(score.effective_units for score in scores) / len(scores),
            (hard, easy),
            (below, above),
            partial(_mean_by_group, scores),
        )

    @staticmethod
    def weighted_sum(weights: Sequence[float], scores: Sequence["Score"]) -> "Score":
        """Return a sum of different models' scores on the same units, such as a gap. Their doubts do not cancel."""
        terms = list(zip(weights, scores, strict=True))
        shortfalls = np.dot(weights, [score.shortfalls for score in scores]).tolist()
        below, above = (hypot(*(w * s.doubt[side if w > 0 else 1 - side] for w, s in terms)) for side in (0, 1))
        return Score(
            float(sum(weight * score.value for weight, score in terms)),
            np.dot(weights, [score.influence for score in scores]),
            min(score.effective_units for score in scores),
            (min(0, *shortfalls), max(0, *shortfalls)),  # so that they widen a gap's interval, and make no winner
            (below, above),
        )

    def by_group(self, groups: np.ndarray | None) -> "Score":
        """Return this score with an influence for each group, since the rows of one group are not independent."""
        if groups is None:
            return self
        _, numbers, sizes = np.unique(groups, return_inverse=True, return_counts=True)
        if self.regroup:
            return self.regroup(numbers)
        return Score.of_uneven_units(self.value, np.bincount(numbers, self.influence) / sizes.mean(), sizes)


def _mean_by_group(scores: Sequence[Score], groups: np.ndarray) -> Score:
    return Score.mean_of([score.by_group(groups) for score in scores])


def effective_number(sizes: np.ndarray) -> float:
    """Return Kish's effective sample size."""
    return float(sizes.sum() ** 2 / np.square(sizes, dtype=float).sum())


def accuracy(labels: np.ndarray, predicted: np.ndarray) -> Score:
    right = labels == predicted
    return Score(float(right.mean()), right - right.mean())


def ratio(sentences: np.ndarray, right: np.ndarray, count: int) -> Score:
    """Return the share of cases that are right.

    Each case is from one of `count` sentences, and the cases of one sentence are sampled together.
    """
    cases, hits = np.bincount(sentences, minlength=count), np.bincount(sentences, right, count)
    return Score.of_uneven_units(float(right.mean()), (hits - right.mean() * cases) / cases.mean(), cases)


def node_accuracy(sentences: np.ndarray, right: np.ndarray) -> Score:
    distinct, index = np.unique(sentences, return_inverse=True)
    return ratio(index, right, len(distinct))


def perplexity(log_probabilities: np.ndarray, tokens: np.ndarray) -> Score:
    """Return e to the mean surprise of a token, from each sentence's log-probability and its number of tokens."""
    surprise = -log_probabilities.sum() / tokens.sum()
    value = float(np.exp(surprise))
    return Score.of_uneven_units(value, value * (-log_probabilities - surprise * tokens) / tokens.mean(), tokens)


class Cases(NamedTuple):
    """Things that were to be found, or that were given as answers: labels, spans or words' tags."""

    rows: np.ndarray  # each one's place among the scored rows
    kinds: np.ndarray
    right: np.ndarray


def macro_f1(labels: np.ndarray, predicted: np.ndarray, classes: int = 0) -> Score:
    rows, right = np.arange(len(labels)), labels == predicted
    return f1_by_kind(Cases(rows, labels, right), Cases(rows, predicted, right), len(rows), classes)


LABEL_METRICS: dict[str, Callable[[np.ndarray, np.ndarray], Score]] = {"accuracy": accuracy, "macro_f1": macro_f1}


def f1_of_all(true: Cases, said: Cases, rows: int) -> Score:
    """Return the F1 over all cases, or 0 if there are none."""
    return f1_of_mentions(np.append(true.rows, said.rows), np.append(true.right, said.right), rows)


def f1_of_mentions(rows: np.ndarray, right: np.ndarray, count: int) -> Score:
    """F1 is the share of all mentions, by the labels and by the model, that are right. Each is in one of the rows."""
    return _mean_f1(Cases(rows, np.zeros_like(rows), right), 1, np.arange(count))


def f1_by_kind(true: Cases, said: Cases, rows: int, kinds: int = 0) -> Score:
    """Return the mean F1 over the kinds that occur or are predicted, as in scikit-learn, or 0 if there are none.

    Its interval is for a population that has all the `kinds`, which are numbered from 0.
    """
    return _mean_f1(Cases(*map(np.concatenate, zip(true, said, strict=True))), kinds, np.arange(rows))


def _mean_f1(both: Cases, kinds: int, unit_of_row: np.ndarray) -> Score:
    """Work out influences and shortfalls by leaving out each unit. See "F1" in docs/guide/statistics.md.

    A slope would give no influence to a kind whose F1 is 0 or 1, which is usual for one with a row or two.
    """
    units = int(unit_of_row.max(initial=0)) + 1
    if not len(both.rows):
        return Score(0.0, np.zeros(units), doubt=(0.0, 1.0))
    # A cell holds the cases of one kind in one unit.
    cells, cell = np.unique(both.kinds.astype(np.int64) * units + unit_of_row[both.rows], return_inverse=True)
    numbers, kind, spread = np.unique(cells // units, return_inverse=True, return_counts=True)
    cell_hits, cell_mentions = np.bincount(cell, both.right), np.bincount(cell)
    hits, mentions = np.bincount(kind, cell_hits), np.bincount(kind, cell_mentions)
    f1, seen = hits / mentions, len(hits)

    without = (hits[kind] - cell_hits) / (mentions[kind] - cell_mentions).clip(min=1)
    if_kind_stays = (f1[kind] - without) * np.sqrt(1 - 1 / spread[kind]) / seen
    if_kind_goes = (f1[kind] - f1.mean()) / max(1, seen - 1)
    influence = units * np.bincount(cells % units, np.where(spread[kind] > 1, if_kind_stays, if_kind_goes), units)

    # The rarest kinds, taken as one, stand in for those that are in one unit or in none.
    rarity = 1 / spread**2
    of_rarest = float(rarity @ (hits / spread) / (rarity @ (mentions / spread)))
    lone_shortfall = of_rarest - np.average(f1, weights=rarity)
    shortfall = np.where(spread > 1, (1 - 1 / spread) * np.bincount(kind, f1[kind] - without), lone_shortfall).mean()

    kinds = max(kinds, int(numbers[-1]) + 1)
    unseen = 1 - seen / kinds
    hard, easy = (
        float((1 - unseen) * of_seen + unseen * (of_unseen - f1.mean()))
        for of_seen, of_unseen in [(shortfall, of_rarest / 2), (1.25 * shortfall, of_rarest + (1 - of_rarest) / 4)]
    )
    either_way = hypot(0.8 * shortfall, _DOUBT_OF_EACH * sqrt(unseen / kinds), _DOUBT_OF_ALL * unseen)
    below, above = (hypot(either_way, moved / seen) for moved in _moved_by_more_units(hits, mentions, spread))
    return Score(
        float(f1.mean()),
        influence - influence.mean(),
        effective_number(np.bincount(cells % units, cell_mentions / mentions[kind])),
        (hard, easy),
        (below, above),
        lambda groups: _mean_f1(both, kinds, groups[unit_of_row]),
    )


def _moved_by_more_units(hits: np.ndarray, mentions: np.ndarray, units: np.ndarray) -> list[float]:
    """Return how far a kind's F1 would fall with three more wrong units, and rise with three more right ones.

    A sample lacks what it should have had three of in one draw out of twenty. Many kinds are seldom so unlucky at
    once, so the one that would move most counts in full, and the others for less.
    """
    size, f1 = (mentions - hits / 2) / units, hits / mentions  # a right case is mentioned twice
    fall, rise = f1 - hits / (mentions + 3 * size), (hits + 6 * size) / (mentions + 6 * size) - f1
    # The rise is the larger, and the influences take it over once a few units are right.
    rise /= np.sqrt(1 + hits / (2 * size) / _RIGHT_UNITS_THAT_TELL)
    return [float(np.linalg.norm(change, 4)) for change in (fall, rise)]
