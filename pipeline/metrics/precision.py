"""Pick a least confidence at which a share of the answers is right, on new rows too. See docs/guide/out-of-scope.md.

Thresholds are tried from the highest down, each by an exact binomial test. The risk of a wrong pass is shared among a
few of them, and one that passes hands its share on to the next. That is known as the fallback procedure.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import betainc

# The promise is nine times in ten. Some of that risk is kept back, since the saved model was chosen and
# calibrated on these rows, and is not quite the model that answered them.
_RISK = 0.08
_LOOKS, _STARTS = 50, 4


@dataclass(frozen=True)
class Evidence:
    """What held-out answers show at each of some thresholds, the highest first."""

    thresholds: np.ndarray
    right: np.ndarray  # the share of the answers that reach each
    worth: np.ndarray  # the number of independent rows that would tell as much as those answers
    worth_if_all_right: np.ndarray

    @staticmethod
    def of(confidence: np.ndarray, right: np.ndarray, groups: np.ndarray) -> "Evidence":
        """There must be an answer. Those of one group may be right or wrong together."""
        levels = np.quantile(confidence, np.arange(_LOOKS) / _LOOKS, method="lower")
        steps = np.where(levels < 0.99, 1e4, 1e6)  # so that a threshold is printed as it is saved
        thresholds = np.unique(np.floor(levels * steps) / steps)[::-1]
        numbers = np.unique(groups, return_inverse=True)[1]
        # Rounding may leave the highest threshold a hair above every answer.
        kept = (confidence >= min(threshold, confidence.max()) for threshold in thresholds)
        return Evidence(thresholds, *np.array([_summed_up(right[its], numbers[its]) for its in kept]).T)

    def threshold_for(self, precision: float) -> float | None:
        """Return the lowest threshold that is shown to give this precision, or None if none is."""
        hits = self.right * self.worth
        # The chance of so many right answers or more, were the true precision no higher than the one asked for.
        chances = np.where(hits > 0, betainc(hits.clip(min=1e-9), self.worth - hits + 1, precision), 1)
        found, handed_on = None, 0.0
        for threshold, chance, share in zip(self.thresholds, chances, self._shares_of_risk(precision), strict=True):
            risk = handed_on + share
            found, handed_on = (float(threshold), risk) if chance < risk else (found, 0.0)
        return found

    def best_below(self, precision: float) -> tuple[float, float] | None:
        """Return the highest whole percentage under this precision that can be shown, and its threshold."""
        lower = (percent / 100 for percent in range(99, 0, -1) if percent / 100 < precision)
        return next(((of, found) for of in lower if (found := self.threshold_for(of)) is not None), None)

    def _shares_of_risk(self, precision: float) -> np.ndarray:
        """Spread the risk over the thresholds that have enough answers to pass. No label has a part in this."""
        last = len(self.thresholds) - 1
        first = min(np.flatnonzero(precision**self.worth_if_all_right < _RISK / _STARTS), default=last)
        starts = np.geomspace(first + 1, last + 1, _STARTS).round().astype(int) - 1
        return np.bincount(starts, minlength=last + 1) * _RISK / _STARTS


def _summed_up(right: np.ndarray, groups: np.ndarray) -> tuple[float, float, float]:
    """Return the share of answers that are right, how many independent rows they are worth, and that if all were.

    Errors that gather in groups make the rows worth less. One imagined group that is wholly wrong is added, since a
    few good groups cannot show that there are no bad ones. Rows that each stand alone keep their full worth.
    """
    rows, share, sizes = len(right), float(right.mean()), np.bincount(groups)
    usual_size = float(sizes @ sizes / rows)
    by_group = np.square(np.bincount(groups, right) - share * sizes).sum()
    design_effect = (by_group + usual_size**2) / (rows * share * (1 - share) + usual_size)
    return share, rows / max(1.0, design_effect), rows / usual_size
