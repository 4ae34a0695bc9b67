"""A record of each study that a workspace has started, which `status`, `prune` and late logging read."""

import logging
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from filelock import FileLock, Timeout
from pydantic import BaseModel

from ...storage import DamagedFile, Json, read_json, write_json
from ...user_folders.privacy import hide_from_git
from ...workspace import Workspace

log = logging.getLogger(__name__)


class JournalEntry(BaseModel):
    grid: str
    results: str  # relative to the workspace if it is inside, so that the two can move together
    started_at: float
    ended: bool = False
    budgets: dict[str, int] = {}  # by the search's folder
    trials: dict[str, tuple[str, str, str]] = {}  # title, arm and model, by id
    failures: dict[str, str] = {}
    failed_specs: dict[str, Json] = {}  # which the store lacks
    report: str | None = None  # the key of its results, which a later study may move among the earlier copies
    put_off: bool = False  # whether MLflow was told nothing while it ran
    logged: bool = False  # whether MLflow has all of it


def folder_of(workspace: Workspace) -> Path:
    return workspace.state / "journal"


def entries(workspace: Workspace) -> dict[Path, JournalEntry]:
    """Return the entries by their files, oldest first."""
    found = {}
    for path in sorted(folder_of(workspace).glob("*.json")):
        try:
            found[path] = JournalEntry(**read_json(path))
        except DamagedFile:
            continue
    return found


def forget_reasons(workspace: Workspace) -> None:
    """Blank the failures of all studies but the last, which `status` shows, since an error may quote a row."""
    for path, entry in list(entries(workspace).items())[:-1]:
        if any(entry.failures.values()):
            write_json(path, entry.model_dump() | {"failures": dict.fromkeys(entry.failures, "")})


@contextmanager
def one_sweep_at_a_time(workspace: Workspace) -> Iterator[None]:
    lock = FileLock(workspace.sweep_lock)
    try:
        lock.acquire(timeout=0.5)
    except Timeout:
        log.warning("another study is using this workspace's trial store; waiting for it to end")
        lock.acquire()
    try:
        hide_from_git(workspace.state)
        yield
    finally:
        lock.release()


def a_sweep_is_running(workspace: Workspace) -> bool:
    try:
        with FileLock(workspace.sweep_lock, blocking=False):
            return False
    except Timeout:
        return True


class Journal:
    """The entry of the study that is running. A SIGKILL leaves it not `ended`, with the sweep's lock free."""

    def __init__(self, workspace: Workspace, grid: str, results: Path) -> None:
        results, home = results.resolve(), workspace.state.parent.resolve()
        place = results.relative_to(home) if results.is_relative_to(home) else results
        self.entry = JournalEntry(grid=grid, results=str(place), started_at=time.time())
        self.path = folder_of(workspace) / f"{time.time_ns()}-{os.getpid()}.json"

    def __enter__(self) -> Self:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self._write()
        return self

    def __exit__(self, error: object, *_: object) -> None:
        if error is None:
            self.entry.ended = True
            self._write(durable=True)

    def note_searches(self, budgets: dict[str, int]) -> None:
        self.entry.budgets = budgets
        self._write()

    def note_trials(self, trials: dict[str, tuple[str, str, str]]) -> None:
        self.entry.trials = trials
        self._write()

    def note_failure(self, trial: str, reason: str, spec: Json | None = None) -> None:
        self.entry.failures[trial] = reason
        if spec:
            self.entry.failed_specs[trial] = spec
        self._write()

    def _write(self, durable: bool = False) -> None:
        write_json(self.path, self.entry.model_dump(), durable)
