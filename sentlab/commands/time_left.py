"""How long a running task has taken, and about how long it will go on."""

from dataclasses import dataclass
from typing import Self

from sentlab.pipeline.progress import Progress


@dataclass(frozen=True)
class Timed:
    """A task's last report, with the clock's readings at its start and when it last got further."""

    progress: Progress
    started_at: float
    advanced_at: float

    def after(self, progress: Progress, now: float) -> Self:
        return type(self)(progress, self.started_at, now if progress.done != self.progress.done else self.advanced_at)

    def seconds_left(self, now: float) -> float | None:
        """Return the time left at the pace so far, or by the task's own estimate. One that has run out gives None."""
        found, whole = self.progress, self.progress.seconds
        if found.done and found.total:
            whole = (self.advanced_at - self.started_at) * found.total / found.done
        left = (whole or 0) - (now - self.started_at)
        return left if left > 0 else None

    def share_done(self, now: float) -> float | None:
        if self.progress.done and self.progress.total:
            return self.progress.done / self.progress.total
        left, taken = self.seconds_left(now), now - self.started_at
        return taken / (taken + left) if left else None

    def in_words(self, now: float) -> str:
        left = self.seconds_left(now)
        times = f"about {_duration(left)} left" if left else f"{_duration(now - self.started_at)} so far"
        return f"{self.progress.note}, {times}" if self.progress.note else times


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 90 * 60 else f"{seconds / 3600:.1f} h"
