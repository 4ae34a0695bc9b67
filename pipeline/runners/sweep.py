"""Run a study's searches, then train what the store lacks of it."""

import logging
import os
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property

from ..catalog.recipes import recipe_for
from ..messages import SentlabError, counted
from ..models.plugins import lives_in_the_program, reaches_workers
from ..models.registry import entry_for
from ..portable.tasks import task_named
from ..report.wording import points
from ..studies import race
from ..studies.design import Design
from ..studies.listener import Listener
from ..studies.plan import Job, Plan, plan_study
from ..studies.preparing.datasets import Datasets
from ..studies.preparing.folders import DataFolders
from ..studies.stored.journal import Journal
from ..studies.stored.results import Results
from ..studies.stored.store import TrialStore
from ..studies.stored.trial_copies import write_results
from ..studies.study import Candidate, Failure, Study
from ..tracking.arm_runs import report_key
from ..tracking.experiment import is_put_off
from ..tracking.trial_runs import TrialRuns
from ..user_folders.manifest import MANIFEST, MODEL
from ..workspace import Workspace
from .automatic_seeds import train_in_rounds
from .cluster import Cluster, this_machine, usable_cores
from .in_process import InProcessRunner, Pace
from .progress import ProgressLog, TrialsBar
from .request import LOCAL, Request
from .retention import WeightPruner
from .runner import Runner
from .search import ArmSearch

log = logging.getLogger(__name__)


def train(
    design: Design, folders: DataFolders, workspace: Workspace, request: Request, results: Results, command: str
) -> Study:
    """Train what the store lacks, and write the arms whose trials all finished into `results`, if there are any."""
    with Journal(workspace, design.grid.name, results.home) as journal:
        with Sweep(design, folders, workspace, request) as sweep:
            plan = sweep.run(journal)
        plan.study.command = command
        if plan.study.rows:
            write_results(results, plan, sweep.store, design.grid.neighbours)
            journal.entry.report = report_key(plan.study)
    return plan.study


def train_into(
    drafted: Results, design: Design, folders: DataFolders, workspace: Workspace, request: Request, command: str
) -> Study:
    """Train a study into a draft. If some arms fail, the others may fill a new folder, but replace no results."""
    study = train(design, folders, workspace, request, drafted, command)
    if Results(drafted.home).has_trials or (drafted.home / MODEL / MANIFEST).exists():
        require_every_trial(study.failures, f"{os.path.relpath(drafted.home)} is left as it was. ")
    if not study.rows:
        require_every_trial(study.failures)
    return study


def require_every_trial(failures: list[Failure], note: str = "") -> None:
    if failures:
        first, count = failures[0], len({failure.trial for failure in failures})
        raise SentlabError(
            f"{counted(count, 'trial')} did not finish, such as {first.trial}: {first.reason}\n"
            f"{note}Finished trials are kept; the same command trains only the rest."
        )


class Sweep(ExitStack):
    """One run of a study. Ray is started only when a trial needs it, and then kept until the end of the `with`."""

    def __init__(self, design: Design, folders: DataFolders, workspace: Workspace, request: Request) -> None:
        super().__init__()
        self.folders, self.workspace, self.request = folders, workspace, request
        self.design, self.store = design, TrialStore(workspace.trial_store)
        self.datasets, self.pace = Datasets(workspace.using_gpus(request.gpu_share)), Pace(usable_cores(request))
        self.draft = plan_study(design, folders, workspace.git_commit)
        self.searches = [
            ArmSearch(row, row.search, self.draft.jobs[row.candidates[0].trials[0]], workspace.state / "searches")
            for row in self.draft.study.rows
            if row.search
        ]
        self.models = {job.spec.model for job in self.draft.jobs.values()}

    @cached_property
    def cluster(self) -> Cluster:
        from .connection import connect  # slow to import, and only Ray needs it

        return self.enter_context(connect(self.request))

    @cached_property
    def ray(self) -> Runner:
        tasks = (task_named(recipe_for(corpus).info.form) for corpus in self.design.corpora)
        unsent = [entry.name for entry in map(entry_for, sorted(self.models)) if lives_in_the_program(entry)]
        for name in unsent + [task.name for task in tasks if not reaches_workers(task)]:
            raise SentlabError(
                f"{name} is defined in your program, which Ray's workers cannot run; "
                "leave out `workers` and `address`, or move it to a file and list that under `plugins`"
            )
        self.cluster.check(self.models)
        from .ray_tune import RayRunner  # importing Ray takes seconds

        largest = max(self.draft.jobs.values(), key=lambda job: job.megabytes)
        if (room := self.cluster.room_for(largest)) < self.cluster.cpus:
            log.info("memory holds %s of %s at once", counted(room, "trial"), largest.arm)
        return RayRunner(self.store, self.datasets, self.workspace, self.cluster)

    @cached_property
    def in_process(self) -> Runner:
        if self.request.require_gpu:
            this_machine(self.request).check(self.models)
        return InProcessRunner(self.store, self.datasets, self.workspace, self.request.gpu_share)

    def run(self, journal: Journal) -> Plan:
        """Run the study. The plan that is returned lacks any arm with a failed trial, and its `failures` say why."""
        journal.entry.put_off = is_put_off(self.workspace, self.draft.study)
        journal.note_searches({search.folder.name: search.search.budget for search in self.searches})
        for search in filter(lambda search: search.left, self.searches):
            log.info("%s: searching; %d points done before, %d to try", search.row.arm, len(search.points), search.left)
            self.datasets.of(search.base)
            runner = self.ray if self.request.use_ray == "always" else self.in_process
            with self._progress(search.left, {}) as progress:
                runner.run(search.jobs(), [search, progress], search.scheduler())
            search.close()
        plan = self._plan()
        self._note_trials(journal, plan)
        for failure in plan.study.failures:
            journal.note_failure(failure.trial, f"{failure.trial}: {failure.reason}")
        plan = self._race(plan, journal) if self.design.may_drop else plan
        if not (most := self.design.grid.most_seeds):
            return plan.without(self._train(plan, journal))

        def train_a_round(plan: Plan) -> Plan:
            self._note_trials(journal, plan)
            return plan.without(self._train(plan, journal))

        return train_in_rounds(plan, most, self.design.seeds_in_step, self.store, train_a_round)

    def _race(self, plan: Plan, journal: Journal) -> Plan:
        """Train the first few trials of each arm, and return the plan without the arms that are clearly behind."""
        may_drop, run_last = self.design.may_drop, self.design.run_last
        for trials in race.rounds(plan.study):
            if not any(row.arm in may_drop for row in plan.study.rows):
                break
            self._train(plan.first(trials, but=run_last), journal)
            for dropped in race.behind(plan.study, self.store, trials, may_drop, run_last):
                gap = points(dropped.gap, plan.study.metric)
                log.info("%s is %s behind %s on dev, and is dropped", dropped.arm, gap, dropped.behind)
                plan = plan.dropping(dropped)
        return plan

    def _plan(self) -> Plan:
        """Return the plan in which each searched arm has its winner's settings. One with no winner is left out."""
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
        """Train the plan's missing trials. Return why each one that is still missing failed."""
        stored, jobs = self._sort_out(plan)
        if not jobs:
            return {}
        for job in {self.datasets.key(job): job for job in jobs}.values():
            self.datasets.of(job)  # encoding is no part of any trial's time
        with ExitStack() as stack:
            listeners = [_Failures(journal), WeightPruner(plan.study, self.store, stored)]
            if not (self.workspace.scratch or journal.entry.put_off):
                runs = TrialRuns(self.workspace, plan.jobs, self.store, stored)
                listeners.append(stack.enter_context(runs.follow(plan.study)))
            progress = stack.enter_context(self._progress(len(jobs), {job.spec.id: job.seconds for job in jobs}))
            self._run_jobs(deque(jobs), [progress, *listeners])
        missing = [job.spec.id for job in jobs if not self.store.has(job.spec.id)]
        return {trial: progress.failures.get(trial, "it never ended") for trial in missing}

    def _progress(self, total: int, seconds: dict[str, float]) -> TrialsBar:
        return (ProgressLog if self.request.lists_trials else TrialsBar)(total, seconds)

    def _note_trials(self, journal: Journal, plan: Plan) -> None:
        """Note the plan's trials, beside those that were trained for arms which it no longer has."""
        earlier = journal.entry.trials.items()
        ended = {trial: named for trial, named in earlier if self.store.has(trial) or trial in journal.entry.failures}
        journal.note_trials(ended | {trial: (job.title, job.arm, job.model) for trial, job in plan.jobs.items()})

    def _run_jobs(self, jobs: deque[Job], listeners: list[Listener]) -> None:
        """Train in this process for as long as the request allows, and hand Ray whatever is left."""

        def for_this_process() -> Iterator[Job]:
            while jobs and not (self.request.use_ray == "if it pays" and self.pace.ray_pays(jobs)):
                yield jobs.popleft()

        if self.request.use_ray != "always":
            self.in_process.run(for_this_process(), [*listeners, self.pace])
        if not jobs:
            return
        if self.request.use_ray == "if it pays":
            log.info("starting Ray, to train the %s left side by side", counted(len(jobs), "trial"))
        self.ray.run(iter(jobs), listeners)
        self._warn_of_idle_gpus([job for job in jobs if self.store.has(job.spec.id)])

    def _sort_out(self, plan: Plan) -> tuple[set[str], list[Job]]:
        """Return the ids of the trials that are stored, and the jobs that are left."""
        if self.workspace.scratch:
            self.store.copy_from(TrialStore(Workspace(self.workspace.root).trial_store), plan.jobs)
        stored = set(filter(self.store.has, plan.jobs))
        # Starting the longest first keeps every core busy until the end.
        jobs = sorted((job for trial, job in plan.jobs.items() if trial not in stored), key=lambda job: -job.seconds)
        for job in jobs:
            if self.store.outcome(job.spec.id).folder.exists():
                log.warning("%s is damaged in the store, and will be trained again", job.title)
        counts = f"{len(plan.jobs)} trials, {len(stored)} done before, {len(jobs)} to train"
        log.info("grid %s: %s", plan.study.grid, counts)
        return stored, jobs

    def _warn_of_idle_gpus(self, jobs: list[Job]) -> None:
        given = [self.store.outcome(job.spec.id).record for job in jobs if self.cluster.gpus_for(job.spec.model)]
        if idle := sum(record["machine"]["device"] == "cpu" for record in given):
            log.warning("%d trials were given a GPU but ran on the CPU; torch on their nodes sees no CUDA", idle)

    def dry_run(self) -> Iterator[str]:
        cluster = this_machine(self.request) if self.request.address == LOCAL else self.cluster

        def resources(job: Job) -> str:
            gpus = cluster.gpus_for(job.spec.model)
            return f"1 CPU and {gpus:g} GPU" if gpus else "1 CPU"

        for search in filter(lambda search: search.left, self.searches):
            then = f"{search.left} to try, then {search.row.seeds or self.design.grid.seeds} seeds of the winner"
            yield f"search  {search.row.arm}: {len(search.points)} points done, {then}; {resources(search.base)} each"
        plan = self._plan()
        stored, jobs = self._sort_out(plan)
        yield from (f"done    {job.title}" for trial, job in plan.jobs.items() if trial in stored)
        yield from (f"to do   {job.title}: {resources(job)}" for job in jobs)
        needs = "".join(f"; {count} need {asked} each" for asked, count in Counter(map(resources, jobs)).items())
        yield f"{len(stored)} done, {len(jobs)} to do{needs}. Available: {cluster}."
        if most := self.design.grid.most_seeds:
            yield f"That is the first round. Arms that need more seeds then get up to {most}."
        cluster.check(self.models)


class _Failures(Listener):
    def __init__(self, journal: Journal) -> None:
        self.journal = journal

    def failed(self, job: Job, reason: str, details: str) -> None:
        self.journal.note_failure(job.spec.id, f"{job.title}: {reason}", job.spec.model_dump())
