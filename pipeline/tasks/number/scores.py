"""Errors and correlations, each with the part that every row plays in it. See docs/guide/numbers.md."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ...metrics.scores import Score

# A sample shows less skew than its population has. This was set by simulation.
_ROOM_FOR_SKEW = 3.0


def mae(truth: np.ndarray, values: np.ndarray) -> Score:
    errors = np.abs(values - truth)
    return _skewed(Score(float(errors.mean()), errors - errors.mean()))


def rmse(truth: np.ndarray, values: np.ndarray) -> Score:
    squares = np.square(values - truth)
    root = float(np.sqrt(squares.mean()))
    return _skewed(Score(root, (squares - root**2) / (2 * root or 1)))


def pearson(truth: np.ndarray, values: np.ndarray) -> Score:
    """It is 0 if either side is constant."""
    if not (np.ptp(truth) and np.ptp(values)):
        return Score(0.0, np.zeros(len(truth)))
    x, y = _standard(truth), _standard(values)
    r, rows = float(np.mean(x * y).clip(-1, 1)), len(x)
    # Each row is left out in turn, since a slope would hide what one far row does.
    shrink = 1 / (rows - 1 or 1)
    spreads = np.sqrt((1 - shrink * x**2).clip(min=0) * (1 - shrink * y**2).clip(min=0))
    without = np.divide(r - shrink * x * y, spreads, out=np.zeros(rows), where=spreads > 1e-6)
    return _skewed(Score(r, (rows - 1) * (without.mean() - without)))


def spearman(truth: np.ndarray, values: np.ndarray) -> Score:
    ranks = [_share_above(side, np.ones(len(side))) for side in (truth, values)]
    of_ranks = pearson(*ranks)
    if not of_ranks.influence.any():
        return of_ranks
    # A row also moves the ranks of the others.
    x, y = map(_standard, ranks)
    pulls = (y - of_ranks.value * x) / ranks[0].std(), (x - of_ranks.value * y) / ranks[1].std()
    through_ranks = _share_above(-truth, pulls[0]) + _share_above(-values, pulls[1])
    return _skewed(Score(of_ranks.value, of_ranks.influence + through_ranks - through_ranks.mean()))


SCORES: dict[str, Callable[[np.ndarray, np.ndarray], Score]] = {
    score.__name__: score for score in (mae, rmse, pearson, spearman)
}


def _standard(numbers: np.ndarray) -> np.ndarray:
    return (numbers - numbers.mean()) / numbers.std()


def _share_above(numbers: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return, for each row, the weight of the rows with a higher number and half that of its equals, as a mean."""
    _, place = np.unique(numbers, return_inverse=True)
    totals = np.bincount(place, weights)
    return (totals[::-1].cumsum()[::-1] - totals / 2)[place] / len(numbers)


def _skewed(score: Score) -> Score:
    """Lengthen the interval on the side of the influences' long tail, as Cornish and Fisher's expansion does."""
    squares = np.square(score.influence)
    room = _ROOM_FOR_SKEW * float(squares @ score.influence / (squares.sum() or 1)) / len(squares)
    return replace(
        score, shortfalls=(min(0, room), max(0, room)), regroup=lambda groups: _skewed(score.by_group(groups))
    )
