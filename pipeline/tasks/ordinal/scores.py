"""Scores that count how far an answer is from its label. Both are given as positions on the scale."""

import numpy as np

from ...metrics.scores import Score

# A few large misses, or hits at the far end of the scale, move a score most, and a sample may have too few of them.
# So an interval leaves room for so many more such rows. These were set by simulation.
_MORE_MISSES, _MORE_HITS = 3.0, 2.0


def _terms(labels: np.ndarray, given: np.ndarray) -> np.ndarray:
    """Return what each row adds to the sums that kappa is made of."""
    return np.stack([np.ones(len(labels)), labels, given, labels**2 + given**2, labels * given], axis=1)


def _kappa_of(sums: np.ndarray) -> np.ndarray:
    rows, labels, given, squares, products = sums.T
    by_chance = rows * squares - 2 * labels * given
    # Where all labels and answers are one class, kappa is 0 / 0, and nothing shows any skill.
    is_defined = by_chance > 1e-9 * rows * squares
    return np.where(is_defined, 2 * (rows * products - labels * given) / np.where(is_defined, by_chance, 1), 0)


def quadratic_kappa(labels: np.ndarray, given: np.ndarray, positions: np.ndarray) -> Score:
    """Return Cohen's kappa with quadratic weights: 1 - the mean squared miss / that of the same answers, shuffled.

    Influences come from leaving out each row, since a few rows at the ends of a skewed scale carry most of it.
    """
    centre = np.median(labels)
    terms = _terms(labels - centre, given - centre)
    sums = terms.sum(axis=0)
    value, without = float(_kappa_of(sums)), _kappa_of(sums - terms)
    far_end = max(positions[[0, -1]] - centre, key=abs)
    # Its worst row again, a row from the far end that gets the usual rating, or one that misses by its whole range.
    unseen = _terms(np.array([far_end, labels.min() - centre]), np.array([0, labels.max() - centre]))
    with_misses = _kappa_of(sums + _MORE_MISSES * np.vstack([terms[without.argmax()], unseen[0], unseen[1] / 2]))
    with_hits = _kappa_of(sums + _MORE_HITS * _terms(*np.full((2, 1), far_end)))
    doubt = max(0.0, value - float(with_misses.min())), max(0.0, float(with_hits[0]) - value)
    return Score(value, (len(labels) - 1) * (without.mean() - without), doubt=doubt)


def mean_absolute_error(labels: np.ndarray, given: np.ndarray, positions: np.ndarray) -> Score:
    misses = np.abs(labels - given)
    room = _MORE_MISSES * float(max(np.ptp(positions) / 2, misses.max())) / len(misses)
    return Score(float(misses.mean()), misses - misses.mean(), doubt=(0.0, room))
