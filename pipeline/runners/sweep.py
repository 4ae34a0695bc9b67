"""Run a study's searches, then train what the store lacks of it."""

import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property
from importlib.metadata import PackageNotFoundError, version
from typing import Any

from sentlab.pipeline.runners.cluster import LOCAL, Cluster, Request, connect, this_machine
from sentlab.pipeline.runners.progress import ProgressDisplay
from sentlab.pipeline.runners.retention import WeightPruner
from sentlab.pipeline.runners.search import ArmSearch
from sentlab.pipeline.studies.design import Design
from sentlab.pipeline.studies.folders import DataFolders
from sentlab.pipeline.studies.journal import Journal
from sentlab.pipeline.studies.listener import Listener
from sentlab.pipeline.studies.plan import Job, Plan, plan_study
from sentlab.pipeline.studies.store import TrialStore
from sentlab.pipeline.studies.study import Candidate, Failure
from sentlab.pipeline.tracking.trial_runs import TrialRuns
from sentlab.pipeline.workspace import Workspace


class Sweep(ExitStack):
    """Ray is started only if there is something to train, and then kept until the end of the `with`."""

    def __init__(self, design: Design, folders: DataFolders, workspace: Workspace, request: Request) -> None:
        super().__init__()
        self.folders, self.workspace, self.request = folders, workspace, request
        self.design, self.store = design, TrialStore(workspace.trial_store)
        self.draft = plan_study(design, folders, workspace.git_commit)
        self.searches = [
            ArmSearch(row, row.search, self.draft.jobs[row.candidates[0].trials[0]], workspace.state / "searches")
            for row in self.draft.study.rows
            if row.search
        ]

    @cached_property
    def cluster(self) -> Cluster:
        return self.enter_context(connect(self.request))

    @cached_property
    def runner(self) -> Any:
        self.cluster.check({job.spec.model for job in self.draft.jobs.values()})
        from sentlab.pipeline.runners.ray_tune import Runner  # Ray may be imported only once `connect` has set it up

        provenance = {"git_commit": self.workspace.git_commit, "sentlab": _version()}
        return Runner(self.cluster, self.store, provenance, self.workspace.params.snapshot_seconds)

    def run(self, journal: Journal) -> Plan:
        """The plan that is returned lacks any arm with a failed trial, and its study's `failures` say why."""
        journal.note_searches({search.folder.name: search.search.budget for search in self.searches})
        for search in filter(lambda search: search.left, self.searches):
            print(
                f"{search.row.arm}: searching; {len(search.points)} points done before, {search.left} to try",
                file=sys.stderr,
            )
            runner = self.runner
            with ProgressDisplay(search.left) as display:
                runner.run(search.jobs(), [search, display], search.scheduler())
            search.close()
        plan = self._plan()
        journal.note_trials({trial: (job.title, job.arm, job.model) for trial, job in plan.jobs.items()})
        for failure in plan.study.failures:
            journal.note_failure(failure.trial, f"{failure.trial}: {failure.reason}")
        return plan.without(self._train(plan, journal))

    def _plan(self) -> Plan:
        """Each searched arm takes its winner's settings. One with no winner, or none yet, is left out."""
        if not self.searches:
            return self.draft
        searches = {(search.row.corpus, search.row.arm): search for search in self.searches}
        rows, failures = [], []
        for row in self.design.rows:
            if not (search := searches.get((row.corpus, row.arm))):
                rows.append(row)
            elif not search.left and (winner := search.winner()):
                chosen = [Candidate(settings=search.settings_with(winner.values))]
                rows.append(row.model_copy(update={"candidates": chosen, "points": search.points}))
            else:
                reason = search.trouble or next((point.reason for point in search.points if point.reason), "unfinished")
                failures.append(Failure(corpus=row.corpus, arm=row.arm, trial=f"{row.arm}'s search", reason=reason))
        plan = plan_study(replace(self.design, rows=rows), self.folders, self.workspace.git_commit)
        plan.study.failures = failures
        return plan

    def _train(self, plan: Plan, journal: Journal) -> dict[str, str]:
        """Returns why each trial that is still missing failed."""
        stored, jobs = self._sort_out(plan)
        with TrialRuns(self.workspace, plan.jobs, self.store, stored).follow(plan.study) as runs:
            if not jobs:
                return {}
            runner = self.runner
            with ProgressDisplay(len(jobs)) as display:
                runner.run(
                    iter(jobs), [display, runs, _Failures(journal), WeightPruner(plan.study, self.store, stored)]
                )
        missing = {
            job.spec.id: display.failures.get(job.spec.id, "it never ended")
            for job in jobs
            if not self.store.has(job.spec.id)
        }
        self._warn_of_idle_gpus([job for job in jobs if job.spec.id not in missing])
        return missing

    def _sort_out(self, plan: Plan) -> tuple[set[str], list[Job]]:
        stored = set(filter(self.store.has, plan.jobs))
        # Starting the longest first keeps every core busy until the end.
        jobs = sorted((job for trial, job in plan.jobs.items() if trial not in stored), key=lambda job: -job.cost)
        for job in jobs:
            if self.store.outcome(job.spec.id).folder.exists():
                print(f"{job.title} is damaged in the store, and will be trained again", file=sys.stderr)
        counts = f"{len(plan.jobs)} trials, {len(stored)} done before, {len(jobs)} to train"
        print(f"grid {plan.study.grid}: {counts}", file=sys.stderr)
        return stored, jobs

    def _warn_of_idle_gpus(self, jobs: list[Job]) -> None:
        given = [self.store.outcome(job.spec.id).record for job in jobs if self.cluster.gpus_for(job.spec.model)]
        if idle := sum(record["machine"]["device"] == "cpu" for record in given):
            print(
                f"warning: {idle} trials were given a GPU but ran on the CPU; torch on their nodes sees no CUDA",
                file=sys.stderr,
            )

    def dry_run(self) -> Iterator[str]:
        cluster = this_machine(self.request) if self.request.address == LOCAL else self.cluster

        def resources(job: Job) -> str:
            gpus = cluster.gpus_for(job.spec.model)
            return "1 CPU" + f" and {gpus:g} GPU" * bool(gpus)

        for search in filter(lambda search: search.left, self.searches):
            then = f"{search.left} to try, then {self.design.grid.seeds} seeds of the winner"
            yield f"search  {search.row.arm}: {len(search.points)} points done, {then}; {resources(search.base)} each"
        plan = self._plan()
        stored, jobs = self._sort_out(plan)
        yield from (f"done    {job.title}" for trial, job in plan.jobs.items() if trial in stored)
        yield from (f"to do   {job.title}: {resources(job)}" for job in jobs)
        needs = "".join(f"; {count} need {asked} each" for asked, count in Counter(map(resources, jobs)).items())
        yield f"{len(stored)} done, {len(jobs)} to do{needs}. Available: {cluster}."
        cluster.check({job.spec.model for job in self.draft.jobs.values()})


class _Failures(Listener):
    def __init__(self, journal: Journal) -> None:
        self.journal = journal

    def failed(self, job: Job, reason: str, details: str) -> None:
        self.journal.note_failure(job.spec.id, f"{job.title}: {reason}")


def _version() -> str | None:
    try:
        return version("sentlab")
    except PackageNotFoundError:
        return None
