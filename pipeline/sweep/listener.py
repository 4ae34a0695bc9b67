"""What the driver hears about a trial."""

from pipeline.storage import Json
from pipeline.sweep.plan import Job


class Listener:
    def started(self, job: Job) -> None:
        """May come again, if the trial's worker dies."""

    def progressed(self, job: Job, epochs: list[Json]) -> None:
        pass

    def finished(self, job: Job) -> None:
        """The trial is in the store."""

    def failed(self, job: Job, reason: str, details: str) -> None:
        pass
