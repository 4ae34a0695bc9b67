"""Run jobs one after another in this process, where nothing has to start and a debugger works."""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from types import SimpleNamespace
from typing import Any

from ..models.registry import entry_for
from ..storage import Json
from ..studies.listener import Listener
from ..studies.plan import Job
from ..training.machine import device_for, keeping_random_state
from ..training.trial import Report, trial_reports
from ..vectors.vocabulary import WordVectors
from .runner import Runner, as_tune_result, tell, with_failure_reported

# Ray starts, each worker imports torch and the model, and Ray stops.
SECONDS_THAT_RAY_COSTS = 20


@dataclass
class InProcessRunner(Runner):
    gpu_share: float

    def run(self, jobs: Iterator[Job], listeners: Sequence[Listener], scheduler: Any = None) -> None:
        for job in jobs:
            tell(listeners, "started", job)
            kind = entry_for(job.spec.model).model
            options = replace(self.options_for(job), device=device_for(kind, self.gpu_share))
            vectors = WordVectors.load(job.vectors) if job.vectors else None
            reports = with_failure_reported(trial_reports(job.spec, self.datasets.of(job), vectors, options))
            with keeping_random_state(kind):
                for report, ended in _until_stopped(reports, scheduler, job):
                    self.take(job, report, ended, listeners)


def _until_stopped(reports: Iterator[Report], scheduler: Any, job: Job) -> Iterator[tuple[Report, bool]]:
    """Yield each report and whether it is the last, asking the scheduler as Tune would."""
    trial = SimpleNamespace(trial_id=job.spec.id)
    if scheduler:
        scheduler.on_trial_add(None, trial)
    for report in reports:
        result = as_tune_result(report)
        ended = result["done"] or bool(scheduler and scheduler.on_trial_result(None, trial, result) == scheduler.STOP)
        yield report, ended
        if ended:
            if scheduler:
                scheduler.on_trial_complete(None, trial, result)
            return


class Pace(Listener):
    """Tells whether the work that is left repays starting Ray. It times trials, since estimates can be far out."""

    def __init__(self, cores: int) -> None:
        self.cores = cores
        self.measured: dict[str, list[float]] = defaultdict(list)  # seconds, by arm

    def started(self, job: Job) -> None:
        self.started_at = time.monotonic()

    def finished(self, job: Job, curve: list[Json]) -> None:
        self.measured[job.arm].append(time.monotonic() - self.started_at)

    def ray_pays(self, jobs: Iterable[Job]) -> bool:
        seconds = [self._seconds(job) for job in jobs]
        side_by_side = max(sum(seconds) / self.cores, max(seconds, default=0))
        return sum(seconds) - side_by_side > SECONDS_THAT_RAY_COSTS

    def _seconds(self, job: Job) -> float:
        # An arm's first trial also imports and compiles.
        later = self.measured[job.arm][1:]
        return sum(later) / len(later) if later else job.seconds
