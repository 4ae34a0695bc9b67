"""Log a sweep: one bar for all its trials and, if asked, a bar and then a line for each."""

import logging
from typing import Self

from ..metrics.metric import METRICS
from ..progress import report_end, report_progress
from ..report.wording import with_unit
from ..storage import Json
from ..studies.listener import Listener
from ..studies.plan import Job

log = logging.getLogger(__name__)

_ALL = "all"
_LEAST_SECONDS = 0.1  # of a trial, however little its model has to do


class TrialsBar(Listener):
    """One bar, and a line only for a trial that fails. Each trial counts by its estimated `seconds`, if it has any."""

    def __init__(self, total: int, seconds: dict[str, float]) -> None:
        self.total, self.ended = total, 0
        self.seconds = {trial: max(estimate, _LEAST_SECONDS) for trial, estimate in seconds.items()}
        self.whole = sum(self.seconds.values())
        self.done: dict[str, float] = {}
        self.failures: dict[str, str] = {}

    def __enter__(self) -> Self:
        self._report_all()
        return self

    def __exit__(self, *_: object) -> None:
        report_end(_ALL)

    def progressed(self, job: Job, curve: list[Json]) -> None:
        self._advance(job, len(curve) / _epochs_of(job))

    def finished(self, job: Job, curve: list[Json]) -> None:
        self._end(job, _best_of(job, curve))

    def stopped(self, job: Job, curve: list[Json]) -> None:
        self._end(job, f"{_best_of(job, curve)}; stopped after epoch {len(curve)}")

    def lost(self, job: Job) -> None:
        log.info("%s lost its worker, and will run again", job.title)

    def failed(self, job: Job, reason: str, details: str) -> None:
        self.failures[job.spec.id] = reason
        self._end(job, f"FAILED: {reason}\n{details}".rstrip(), logging.ERROR)

    def _end(self, job: Job, outcome: str, level: int = logging.DEBUG) -> None:
        self.ended += 1
        self._advance(job, 1)
        log.log(level, "[%d/%d] %s: %s", self.ended, self.total, job.title, outcome)

    def _advance(self, job: Job, share: float) -> None:
        self.done[job.spec.id] = share * self.seconds.get(job.spec.id, 1)
        self._report_all()

    def _report_all(self) -> None:
        note = f"{self.ended}/{self.total} trials"
        report_progress(_ALL, "training", sum(self.done.values()), self.whole or self.total, note, self.whole or None)


class ProgressLog(TrialsBar):
    """Adds a bar for each trial that is running, and a line for each that ends."""

    def __init__(self, total: int, seconds: dict[str, float]) -> None:
        super().__init__(total, seconds)
        self.running: set[str] = set()

    def __exit__(self, *_: object) -> None:
        for task in (*self.running, _ALL):
            report_end(task)

    def started(self, job: Job) -> None:
        self.running.add(job.spec.id)
        self.progressed(job, [])

    def progressed(self, job: Job, curve: list[Json]) -> None:
        super().progressed(job, curve)
        epochs = _epochs_of(job)
        dev = f", dev {with_unit(curve[-1]['dev_score'], job.spec.metric)}" if curve else ""
        report_progress(job.spec.id, job.title, len(curve), epochs, f"{len(curve)}/{epochs} epochs{dev}")

    def _end(self, job: Job, outcome: str, level: int = logging.INFO) -> None:
        self.running.discard(job.spec.id)
        report_end(job.spec.id)
        super()._end(job, outcome, level)


def _epochs_of(job: Job) -> int:
    return job.spec.settings.get("epochs", 1)


def _best_of(job: Job, curve: list[Json]) -> str:
    best = METRICS[job.spec.metric].best(epoch["dev_score"] for epoch in curve)
    return f"dev {with_unit(best, job.spec.metric)} in {sum(epoch['seconds'] for epoch in curve):.1f} s"
