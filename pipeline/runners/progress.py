"""Log a sweep: a line for each trial that ends, and the progress of those that are running."""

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


class ProgressLog(Listener):
    def __init__(self, total: int) -> None:
        self.total, self.ended = total, 0
        self.failures: dict[str, str] = {}
        self.running: set[str] = set()

    def __enter__(self) -> Self:
        self._report_all()
        return self

    def __exit__(self, *_: object) -> None:
        for task in (*self.running, _ALL):
            report_end(task)

    def started(self, job: Job) -> None:
        self.running.add(job.spec.id)
        self.progressed(job, [])

    def progressed(self, job: Job, curve: list[Json]) -> None:
        epochs = job.spec.settings.get("epochs", 1)
        dev = f", dev {with_unit(curve[-1]['dev_score'], job.spec.metric)}" if curve else ""
        report_progress(job.spec.id, job.title, len(curve), epochs, f"{len(curve)}/{epochs} epochs{dev}")

    def finished(self, job: Job, curve: list[Json]) -> None:
        self._end(job, _best_of(job, curve))

    def stopped(self, job: Job, curve: list[Json]) -> None:
        self._end(job, f"{_best_of(job, curve)}; stopped after epoch {len(curve)}")

    def lost(self, job: Job) -> None:
        log.info("%s lost its worker, and will run again", job.title)

    def failed(self, job: Job, reason: str, details: str) -> None:
        self.failures[job.spec.id] = reason
        self._end(job, f"FAILED: {reason}\n{details}".rstrip(), logging.ERROR)

    def _end(self, job: Job, outcome: str, level: int = logging.INFO) -> None:
        self.ended += 1
        self.running.discard(job.spec.id)
        report_end(job.spec.id)
        self._report_all()
        log.log(level, "[%d/%d] %s: %s", self.ended, self.total, job.title, outcome)

    def _report_all(self) -> None:
        report_progress(_ALL, _ALL, self.ended, self.total, f"{self.ended}/{self.total} trials")


def _best_of(job: Job, curve: list[Json]) -> str:
    best = METRICS[job.spec.metric].best(epoch["dev_score"] for epoch in curve)
    return f"dev {with_unit(best, job.spec.metric)} in {sum(epoch['seconds'] for epoch in curve):.1f} s"
