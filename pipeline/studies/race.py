"""Tell from the first trials which arms dev shows to be clearly behind, so that the rest of theirs can be spared."""

from collections.abc import Collection, Iterator
from math import sqrt

import numpy as np

from ..corpora.corpus import DEV
from ..forms.predictions import Predictions
from ..metrics.metric import METRICS
from ..metrics.scores import Score
from .stored.store import TrialStore
from .study import Dropped, Study, StudyRow

STANDARD_ERRORS = 2.0


def is_clearly_ahead(a: Score, b: Score, standard_errors: float = STANDARD_ERRORS) -> bool:
    """Compare two scores on the same rows. The second term keeps a few rows from deciding."""
    rows = len(a.influence)
    error = sqrt(np.var(a.influence - b.influence) / rows + 1 / rows**2)
    return a.value - b.value > standard_errors * error


def as_merit(score: Score, metric: str) -> Score:
    """Return a score with the sign that makes more of it better."""
    sign = METRICS[metric].merit(1)
    return Score(sign * score.value, sign * score.influence)


def rounds(study: Study) -> list[int]:
    """Return how many of each arm's trials are done when it is judged: one, and then a whole seed's folds."""
    folds = study.rows[0].folds
    return sorted({count for count in (1, folds) if count < study.seeds * folds})


def behind(
    study: Study, store: TrialStore, trials: int, may_drop: Collection[str], run_last: Collection[str] = ()
) -> Iterator[Dropped]:
    """Yield those of `may_drop` that trail the best arm on the dev rows of their first trials."""
    # An arm that runs last takes no part even if the store has it, or a second run would end unlike the first.
    racing = (row for row in study.rows if row.arm not in run_last)
    done = [row for row in racing if all(store.has(t) for of in row.candidates for t in of.trials[:trials])]
    scores = {row.arm: _dev_merit(row, store, trials) for row in done}
    for row in (row for row in done if row.arm in may_drop):
        leader = max(scores, key=lambda arm: scores[arm].value)
        if is_clearly_ahead(scores[leader], scores[row.arm]):
            gap = scores[leader].value - scores[row.arm].value
            yield Dropped(corpus=row.corpus, arm=row.arm, behind=leader, gap=gap)


def _dev_merit(row: StudyRow, store: TrialStore, trials: int) -> Score:
    """Return the merit of the arm's best dev score."""

    def of(ids: list[str]) -> Score:
        outcomes = list(map(store.outcome, ids))
        score = outcomes[0].form.scores(Predictions.joined([trial.predictions(DEV) for trial in outcomes]))[row.metric]
        return as_merit(score, row.metric)

    return max((of(candidate.trials[:trials]) for candidate in row.candidates), key=lambda score: score.value)
