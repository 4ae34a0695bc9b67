"""Score the choosing itself. See "The score of `fit`" in docs/guide/statistics.md.

Under cross-validation the winner is named by dev rows that are other folds' test rows, so its own score has some of
the luck that made it win.
"""

from collections.abc import Sequence

from ...forms.predictions import Predictions
from ...metrics.metric import METRICS
from .held_out import HeldOut


def chosen_without_its_rows(arms: Sequence[HeldOut], metric: str) -> list[Predictions]:
    """Return test predictions by seed, each fold's from the arm that wins when that fold's rows have no vote."""
    merit = METRICS[metric].merit
    answers = [
        max(arms, key=lambda arm: merit(round(arm.dev_score(metric, without=fold.rows), 12))).test[trial]
        for trial, fold in enumerate(arms[0].test)
    ]
    return HeldOut([], answers, arms[0].folds, arms[0].form).by_seed()
