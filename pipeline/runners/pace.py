"""Whether the work that is left repays starting Ray."""

import time
from collections import defaultdict
from collections.abc import Iterable

from ..storage import Json
from ..studies.listener import Listener
from ..studies.plan import Job

# Ray starts, each worker imports torch and the model, and Ray stops.
SECONDS_THAT_RAY_COSTS = 20


class Pace(Listener):
    """Times the trials that run in this process, since the plan's estimates can be far out."""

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
