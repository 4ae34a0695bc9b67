"""What the driver hears about a trial. A curve holds all its epochs so far."""

from ..storage import Json
from .plan import Job


class Listener:
    def started(self, job: Job) -> None:
        """The trial has begun. This may come again, if its worker dies or its GPU runs out of memory."""

    def progressed(self, job: Job, curve: list[Json]) -> None:
        pass

    def finished(self, job: Job, curve: list[Json]) -> None:
        """The trial ran to its end. Unless it is a point of a search, it is now in the store."""

    def stopped(self, job: Job, curve: list[Json]) -> None:
        """A search gave up on it."""

    def failed(self, job: Job, reason: str, details: str) -> None:
        pass

    def abandoned(self, job: Job, reason: str, details: str) -> None:
        """Its workers kept dying."""
        self.failed(job, reason, details)

    def lost(self, job: Job) -> None:
        """Its worker died, and it will run again."""
