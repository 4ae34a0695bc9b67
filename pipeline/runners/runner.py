"""What the two runners share: how a job becomes the trial loop's options, and what is done with its reports."""

import traceback
from abc import ABC, abstractmethod
from bdb import BdbQuit
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import PackageNotFoundError, version
from typing import Any

from ..interruptions import is_interruption, stop_if_interrupted
from ..messages import SentlabError
from ..storage import Json
from ..studies.listener import Listener
from ..studies.plan import Job
from ..studies.preparing.datasets import Datasets
from ..studies.stored.store import TrialStore
from ..training.trial import Options, Report
from ..workspace import Workspace


@dataclass
class Runner(ABC):
    """Trains jobs into the trial store, and tells listeners how each one goes."""

    store: TrialStore
    datasets: Datasets
    workspace: Workspace

    @abstractmethod
    def run(self, jobs: Iterator[Job], listeners: Sequence[Listener], scheduler: Any = None) -> None:
        """Take each job only when there is room for it. `scheduler` is one of Tune's, and may stop a trial early."""

    @cached_property
    def provenance(self) -> Json:
        try:
            release = version("sentlab")
        except PackageNotFoundError:
            release = None
        return {"git_commit": self.workspace.git_commit, "sentlab": release}

    def options_for(self, job: Job) -> Options:
        snapshot = self.store.snapshot(job.spec.id)
        return Options("cpu", job.keep_model, job.searching, self.workspace.params.snapshot_seconds, snapshot)

    def take(self, job: Job, report: Report, ended: bool, listeners: Sequence[Listener]) -> None:
        """Store what a report brings. `ended` says that it is the last, perhaps because a scheduler stops the trial."""
        stop_if_interrupted()
        if not ended:
            if report.snapshot:
                self.store.keep_snapshot(job.spec.id, report.snapshot)
            return tell(listeners, "progressed", job, report.curve)
        if report.files:
            self.store.add(job.spec.id, report.files, self.provenance)
        self.store.drop_snapshot(job.spec.id)
        if report.failure:
            return tell(listeners, "failed", job, report.failure, report.traceback)
        tell(listeners, "finished" if report.finished else "stopped", job, report.curve)


def tell(listeners: Sequence[Listener], event: str, job: Job, *details: Any) -> None:
    for listener in listeners:
        getattr(listener, event)(job, *details)


def with_failure_reported(reports: Iterator[Report]) -> Iterator[Report]:
    """Turn an error in a trial into its last report. It must not end other trials, and would recur if retried."""
    try:
        yield from reports
    except Exception as error:
        if is_interruption(error) or isinstance(error, BdbQuit):  # the latter, if the user has left the debugger
            raise KeyboardInterrupt from None
        if isinstance(error, SentlabError):
            yield Report(failure=str(error) or "SentlabError")
        else:
            yield Report(failure=f"{type(error).__name__}: {error}", traceback=traceback.format_exc())


def as_tune_result(report: Report) -> Json:
    """Return what Tune and its schedulers read of a report."""
    if report.failure:
        return {"done": True}
    return {"done": report.finished, "epoch": len(report.curve), "dev": report.best_merit}
