"""Drop a trial's weights as soon as it is sure not to be chosen, so that tuning does not fill the disk."""

from collections import defaultdict
from functools import cache

from ..storage import Json
from ..studies.listener import Listener
from ..studies.plan import Job
from ..studies.stored.store import TrialStore
from ..studies.study import Entrant, Study, winner


class WeightPruner(Listener):
    """Drops the weights of losing trials. Those stored earlier are left alone, since another study may want them."""

    def __init__(self, study: Study, store: TrialStore, stored: set[str]) -> None:
        self.store = store
        self.stored = set(stored)
        self.with_weights: set[str] = set()
        self.dev_score = cache(lambda trial: store.outcome(trial).dev_score)
        self.contests: dict[str, list[list[Entrant]]] = defaultdict(list)
        self.metrics = {trial: row.metric for row in study.rows for trial in row.trials}
        self.uncontested = {trial for row in study.rows if len(row.candidates) == 1 for trial in row.trials}
        for row in study.rows:
            for contest in (contest for contest in row.contests() if len(contest) > 1):
                for trial in {trial for entrant in contest for trial in entrant.trials}:
                    self.contests[trial].append(contest)

    def finished(self, job: Job, curve: list[Json]) -> None:
        trial = job.spec.id
        self.stored.add(trial)
        if job.keep_model and trial not in self.uncontested:
            self.with_weights.add(trial)
        if not self.with_weights:
            return
        rivals = {rival for contest in self.contests[trial] for entrant in contest for rival in entrant.trials}
        for rival in rivals & self.with_weights:
            if all(self._has_lost(rival, contest) for contest in self.contests[rival]):
                self.store.drop_weights(rival)
                self.with_weights.remove(rival)

    def _has_lost(self, trial: str, contest: list[Entrant]) -> bool:
        complete = [entrant for entrant in contest if self.stored.issuperset(entrant.trials)]
        return (
            any(trial in entrant.trials for entrant in complete)
            and trial not in winner(complete, self.dev_score, self.metrics[trial]).trials
        )
