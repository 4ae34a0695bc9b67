"""Train a study in rounds, each of which adds seeds to the arms that need them.

The rounds depend only on the trials' results, and are always gone through from the first. So a study ends the same
whether or not it was interrupted, and whatever else the store holds.
"""

import logging
from collections.abc import Callable
from functools import cached_property

import pyarrow as pa

from ..analysis.arms import own_arms
from ..analysis.seeds import SEEDS_A_ROUND, needing_seeds
from ..corpora.corpus import Corpus
from ..studies.plan import Plan
from ..studies.stored.results import Results
from ..studies.stored.store import TrialStore
from ..studies.stored.trial_copies import tested_rows
from ..studies.study import Study
from ..training.outcome import Outcome

log = logging.getLogger(__name__)


class _InStore(Results):
    """A plan's results while they are only in the trial store."""

    def __init__(self, plan: Plan, store: TrialStore) -> None:
        self.plan, self.store = plan, store

    @property
    def study(self) -> Study:
        return self.plan.study

    @cached_property
    def outcomes(self) -> dict[str, Outcome]:
        return {trial: self.store.outcome(trial) for trial in self.plan.jobs}

    @cached_property
    def _tested(self) -> dict[str, pa.Table]:
        folders = {job.spec.corpus: job.corpus for job in self.plan.jobs.values()}
        return {name: tested_rows(Corpus.load(folder)) for name, folder in folders.items()}

    def test_rows(self, corpus: str) -> pa.Table:
        return self._tested[corpus]


def train_in_rounds(plan: Plan, most: int, in_step: bool, store: TrialStore, train: Callable[[Plan], Plan]) -> Plan:
    """Return the plan as it ends. `train` trains a plan, and returns it without the arms that failed."""
    automatic = {(row.corpus, row.arm) for row in plan.study.rows if row.seeds is None}
    while True:
        plan = train(plan)
        results, rows = _InStore(plan, store), {(row.corpus, row.arm): row for row in plan.study.rows}
        wanting = [
            (corpus, arm)
            for corpus in plan.study.corpora
            for group in needing_seeds(own_arms(results, corpus))
            for arm in sorted(group)
            if (corpus, arm) in automatic
        ]
        if wanting and in_step:
            wanting = [key for key in rows if key in automatic]
        had = {key: rows[key].seeds or plan.study.seeds for key in wanting}
        counts = {key: min(most, seeds + SEEDS_A_ROUND) for key, seeds in had.items() if seeds < most}
        if not counts:
            break
        names = (f"{plan.study.title(rows[key])} (to {seeds})" for key, seeds in counts.items())
        log.info("seed noise still widens some intervals, so these get more seeds: %s", ", ".join(names))
        plan = plan.with_seeds(counts)
    for key in automatic & rows.keys():
        rows[key].seeds_stopped = "limit" if key in wanting else "precise"
    return plan
