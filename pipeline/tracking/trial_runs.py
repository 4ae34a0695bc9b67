"""Keep exactly one MLflow run per trial, from a thread, so that no worker ever waits for MLflow."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from queue import SimpleQueue
from threading import Thread
from typing import Self

from ..analysis.rows import TrainedOn
from ..storage import Json
from ..studies.listener import Listener
from ..studies.plan import Job
from ..studies.stored.store import TrialStore
from ..studies.study import Study
from ..training.outcome import PREDICTIONS
from ..training.scores import scores_on_test
from ..workspace import Workspace
from .experiment import LACKS_FILE, NOTE, Experiment, source_tags, warn_if_tracking_fails
from .names import trial_name, with_corpus


def training_counts(data: TrainedOn) -> dict[str, float]:
    """Count what a model learnt from. Phrases that were cut out of rows are labels, and are not counted as rows."""
    are_phrases = data.unit != "sentences" and data.rows == data.labels  # a whole tree has many labels
    return {"training_labels": data.labels} | ({} if are_phrases else {"training_rows": data.rows})


class TrialRuns(Listener):
    """Logs trials as they run. A run is created when its trial first reports, so a quick one is logged in one go."""

    def __init__(self, workspace: Workspace, jobs: dict[str, Job], store: TrialStore, stored: set[str]) -> None:
        self.workspace, self.jobs, self.store, self.stored = workspace, jobs, store, stored
        self.owner = TrialStore(workspace.trial_store).name  # `store` may be a results folder's copy
        self.tasks: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
        self.complete: set[str] = set()
        self.open: dict[str, str] = {}
        self.epochs_logged: dict[str, int] = {}

    @contextmanager
    def follow(self, study: Study) -> Iterator[Self]:
        """Listen to the study's sweep, and wait at its end until all is logged."""
        self.thread = Thread(target=self._work, args=[study], daemon=True)
        self.thread.start()
        try:
            yield self
        finally:
            self.tasks.put(None)
            self.thread.join()

    def progressed(self, job: Job, curve: list[Json]) -> None:
        self._submit(self._log_epochs, job, curve)

    def finished(self, job: Job, curve: list[Json]) -> None:
        self._submit(self._log_outcome, job)

    def failed(self, job: Job, reason: str, details: str) -> None:
        self._submit(self._log_failure, job, f"{reason}\n\n```\n{details}\n```" if details else reason)

    def _submit(self, task: Callable[..., None], job: Job, *arguments: object) -> None:
        if self.thread.is_alive():
            self.tasks.put(lambda: None if job.spec.id in self.complete else task(job, *arguments))

    def _work(self, study: Study) -> None:
        with warn_if_tracking_fails(self.workspace):
            self.catch_up(Experiment(self.workspace, study.grid, study))
            while task := self.tasks.get():
                task()
            for run in self.open.values():
                self.experiment.client.set_terminated(run, "KILLED")

    def catch_up(self, experiment: Experiment) -> None:
        """Put right what an interrupted or untracked sweep left. Without `follow`, this is all that is done."""
        self.experiment = experiment
        for trial, run in self.experiment.runs("trial").items():
            if run.info.status == "FINISHED":
                self.complete.add(trial)
                if job := self.jobs.get(trial):
                    named = job.title, job.arm, job.spec.corpus
                    for former in {job.title, with_corpus(*named)}:
                        self.experiment.rename(run, former, trial_name(*named))
                if LACKS_FILE in run.data.tags and trial in self.stored:
                    self.experiment.upload(run.info.run_id, self.store.outcome(trial).folder / PREDICTIONS, again=True)
            elif run.info.status == "RUNNING" and run.data.tags.get("sentlab.store") != self.owner:
                continue  # a colleague's, on a shared server
            elif trial in self.jobs:
                self.experiment.client.delete_run(run.info.run_id)
            elif run.info.status == "RUNNING":
                self.experiment.client.set_terminated(run.info.run_id, "KILLED")
        for trial, job in self.jobs.items():
            if trial in self.stored and trial not in self.complete:
                self._log_outcome(job)

    def add_failures(self, failures: list[tuple[Job, str]]) -> None:
        """After `catch_up`, log each of these failed jobs, with its reason, unless it has a run."""
        logged = self.experiment.runs("trial")
        for job, reason in failures:
            if job.spec.id not in logged:
                self._log_failure(job, reason)

    def _log(self, job: Job, scores: dict[str, float], curve: list[Json], started_at: float, commit: str | None) -> str:
        spec, params = job.spec, {}
        if spec.id not in self.open:
            hashes = {f"hash.{name}": value for name, value in spec.hashes.items()}
            tags = source_tags(commit) | {"sentlab.store": self.owner} | hashes
            name = trial_name(job.title, job.arm, spec.corpus)
            self.open[spec.id] = self.experiment.create("trial", spec.id, name, tags, started_at)
            identity = {"corpus": spec.corpus, "arm": job.arm, "model": job.model, "seed": spec.seed, "fold": spec.fold}
            params = spec.settings | identity
        # A trial that starts again on another worker repeats its epochs.
        if new := [epoch for epoch in curve if epoch["epoch"] > self.epochs_logged.get(spec.id, 0)]:
            self.epochs_logged[spec.id] = new[-1]["epoch"]
        self.experiment.log(self.open[spec.id], params, scores, new, spec.metric)
        return self.open[spec.id]

    def _log_epochs(self, job: Job, curve: list[Json]) -> None:
        self._log(job, {}, curve, time.time() - sum(epoch["seconds"] for epoch in curve), self.workspace.git_commit)

    def _log_outcome(self, job: Job) -> None:
        outcome = self.store.outcome(job.spec.id)
        record = outcome.record
        scores = {
            **{f"test_{metric}": score.value for metric, score in scores_on_test(outcome).items()},
            f"dev_{job.spec.metric}": outcome.dev_score,
            "best_epoch": record["best_epoch"],
            "seconds": record["seconds"],
            **training_counts(TrainedOn(**record["trained_on"])),
            **{f"parameters_{part}": record["parameters"][part] for part in ("trainable", "frozen")},
        }
        run = self._log(job, scores, record["curve"], record["started_at"], record["git_commit"])
        self.experiment.upload(run, outcome.folder / PREDICTIONS)
        self.experiment.client.set_terminated(run, "FINISHED", int((record["started_at"] + record["seconds"]) * 1000))
        self._close(job)

    def _log_failure(self, job: Job, reason: str) -> None:
        run = self._log(job, {}, [], time.time(), self.workspace.git_commit)
        self.experiment.client.set_tag(run, NOTE, self.experiment.reason(reason)[-4000:])
        self.experiment.client.set_terminated(run, "FAILED")
        self._close(job)

    def _close(self, job: Job) -> None:
        del self.open[job.spec.id]
        self.epochs_logged.pop(job.spec.id, None)
