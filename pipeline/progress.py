"""How far a long task has got, as log records. The command line draws them as bars, and other programs ignore them."""

import logging
from typing import NamedTuple

log = logging.getLogger(__name__)


class Progress(NamedTuple):
    task: str  # tells one bar from another
    title: str
    done: int
    total: int | None
    note: str


def report_progress(task: str, title: str, done: int, total: int | None, note: str) -> None:
    log.debug("%s: %s", title, note, extra={"progress": Progress(task, title, done, total, note)})


def report_end(task: str) -> None:
    log.debug("%s has ended", task, extra={"ended": task})
