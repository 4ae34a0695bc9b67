"""Show a sweep on stderr: a line per finished trial and, in a terminal, a live line per running one."""

from typing import Self

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID, TextColumn, TimeElapsedColumn

from sentlab.pipeline.storage import Json
from sentlab.pipeline.studies.listener import Listener
from sentlab.pipeline.studies.plan import Job

_MOST_LIVE_LINES = 16


class ProgressDisplay(Listener):
    def __init__(self, total: int) -> None:
        self.total, self.ended = total, 0
        self.failures: dict[str, str] = {}
        self.console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
        self.live = Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(20),
            MofNCompleteColumn(),
            TextColumn("{task.fields[note]}", markup=False),
            TimeElapsedColumn(),
            console=self.console,
            refresh_per_second=2,
            transient=True,
            disable=not self.console.is_terminal,
        )
        self.overall = self.live.add_task("all", total=total, note="trials")
        self.running: dict[str, TaskID] = {}

    def __enter__(self) -> Self:
        self.live.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.live.stop()

    def started(self, job: Job) -> None:
        if job.spec.id not in self.running and len(self.running) < _MOST_LIVE_LINES:
            epochs = job.spec.settings.get("epochs", 1)
            self.running[job.spec.id] = self.live.add_task(job.title, total=epochs, note="epochs")

    def progressed(self, job: Job, curve: list[Json]) -> None:
        if job.spec.id in self.running:
            note = f"epochs, dev {curve[-1]['dev_score']:.1%}"
            self.live.update(self.running[job.spec.id], completed=len(curve), note=note)

    def finished(self, job: Job, curve: list[Json]) -> None:
        self._end(job, _best_of(curve))

    def stopped(self, job: Job, curve: list[Json]) -> None:
        self._end(job, f"{_best_of(curve)}; stopped after epoch {len(curve)}")

    def lost(self, job: Job) -> None:
        self.console.print(f"{job.title} lost its worker, and will run again")

    def failed(self, job: Job, reason: str, details: str) -> None:
        self.failures[job.spec.id] = reason
        self._end(job, f"FAILED: {reason}\n{details}".rstrip())

    def _end(self, job: Job, outcome: str) -> None:
        self.ended += 1
        if job.spec.id in self.running:
            self.live.remove_task(self.running.pop(job.spec.id))
        self.live.advance(self.overall)
        self.console.print(f"[{self.ended}/{self.total}] {job.title}: {outcome}")


def _best_of(curve: list[Json]) -> str:
    return f"dev {max(epoch['dev_score'] for epoch in curve):.1%} in {sum(epoch['seconds'] for epoch in curve):.1f} s"
