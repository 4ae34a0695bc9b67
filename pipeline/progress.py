"""How far a long task has got, as log records. The command line draws them as bars, and other programs ignore them."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

log = logging.getLogger(__name__)


class Progress(NamedTuple):
    task: str  # tells one bar from another
    title: str
    done: float  # in any unit that takes a steady time, since the time left is worked out from it
    total: float | None
    note: str
    seconds: float | None = None  # a rough estimate for the whole task, which serves until some of it is done


def report_progress(
    task: str, title: str, done: float, total: float | None, note: str, seconds: float | None = None
) -> None:
    log.debug("%s: %s", title, note, extra={"progress": Progress(task, title, done, total, note, seconds)})


def report_end(task: str) -> None:
    log.debug("%s has ended", task, extra={"ended": task})


@contextmanager
def long_step(title: str, seconds: float | None = None) -> Iterator[Callable[[float], None]]:
    """Show a step that may take roughly so many seconds. Yield a function to call with the share that is done."""

    def report(share: float) -> None:
        report_progress(title, title, share, 1, "", seconds)

    report(0)
    try:
        yield report
    finally:
        report_end(title)
