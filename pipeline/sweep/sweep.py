"""Train what the store lacks of a plan."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import PackageNotFoundError, version

from filelock import FileLock, Timeout

from pipeline.errors import SentlabError
from pipeline.sweep.cluster import local_ray
from pipeline.sweep.plan import Plan
from pipeline.sweep.progress import ProgressDisplay
from pipeline.sweep.retention import WeightPruner
from pipeline.sweep.store import TrialStore
from pipeline.sweep.trial_runs import TrialRuns
from pipeline.workspace import Workspace


def trial_store(workspace: Workspace) -> TrialStore:
    return TrialStore(workspace.state / "trials")


@contextmanager
def one_sweep_at_a_time(workspace: Workspace) -> Iterator[None]:
    lock = FileLock(workspace.state / "sweep.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        print("another sweep is using this workspace's trial store; waiting for it to end", file=sys.stderr)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def run_sweep(plan: Plan, workspace: Workspace) -> None:
    """Raises unless every trial of the plan is in the store afterwards."""
    store = trial_store(workspace)
    stored = set(filter(store.has, plan.jobs))
    jobs = [job for trial, job in plan.jobs.items() if trial not in stored]
    print(
        f"{plan.study.grid}: {len(plan.jobs)} trials, {len(stored)} done before, {len(jobs)} to train", file=sys.stderr
    )
    with TrialRuns(workspace, plan, store, stored) as runs:
        if not jobs:
            return
        with local_ray(), ProgressDisplay(len(jobs), store) as display:
            from pipeline.sweep.scheduling import run_jobs  # Ray may be imported only once `local_ray` has set it up

            listeners = [display, runs, WeightPruner(plan.study, store, stored)]
            provenance = {"git_commit": workspace.git_commit, "sentlab": _version()}
            run_jobs(jobs, store, provenance, listeners, workspace.params.gpu_share)
    if missing := [job for job in jobs if not store.has(job.spec.id)]:
        reason = display.failures.get(missing[0].spec.id, "it never ended")
        raise SentlabError(
            f"{len(missing)} of {len(plan.jobs)} trials did not finish, such as {missing[0].title}: {reason}\n"
            "Finished trials are kept; the same command trains only the rest."
        )


def _version() -> str | None:
    try:
        return version("sentlab")
    except PackageNotFoundError:
        return None
