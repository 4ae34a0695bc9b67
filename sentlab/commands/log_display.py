"""Show sentlab's log on stderr: a line for each message and, in a terminal, a bar for each running task."""

import logging
import sys
from functools import cached_property
from typing import Any

from sentlab.pipeline.progress import Progress

_MOST_BARS = 17


class LogDisplay(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.tasks: dict[str, Any] = {}
        self.debugging = False

    def emit(self, record: logging.LogRecord) -> None:
        if hasattr(record, "progress"):
            self._show(record.progress)
        elif hasattr(record, "ended"):
            self._remove(record.ended)
        elif record.levelno >= logging.INFO:
            line = f"warning: {record.getMessage()}" if record.levelno == logging.WARNING else record.getMessage()
            self.bars.console.print(line) if self.tasks else print(line, file=sys.stderr, flush=True)

    def close(self) -> None:
        for task in list(self.tasks):
            self._remove(task)
        super().close()

    @cached_property
    def bars(self) -> Any:
        from rich import progress
        from rich.console import Console

        console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
        if console.is_terminal:
            sys.addaudithook(self._make_way_for_a_debugger)
        title, note = (
            progress.TextColumn(text, markup=False) for text in ("{task.description}", "{task.fields[note]}")
        )
        columns = title, progress.BarColumn(20), note, progress.TimeElapsedColumn()
        return progress.Progress(*columns, console=console, refresh_per_second=2, transient=True)

    def _show(self, found: Progress) -> None:
        if self.debugging or not self.bars.console.is_terminal:
            return
        if found.task not in self.tasks and len(self.tasks) < _MOST_BARS:
            self.tasks[found.task] = self.bars.add_task(found.title, total=found.total, note=found.note)
            self.bars.start()
        if found.task in self.tasks:
            self.bars.update(self.tasks[found.task], completed=found.done, total=found.total, note=found.note)

    def _remove(self, task: str) -> None:
        if task not in self.tasks:
            return
        if len(self.tasks) == 1:
            self.bars.stop()
        self.bars.remove_task(self.tasks.pop(task))

    def _make_way_for_a_debugger(self, event: str, _: object) -> None:
        """Take the bars down for good, or they would draw over the debugger's prompt."""
        if event in ("builtins.breakpoint", "pdb.Pdb"):
            self.debugging = True
            for task in list(self.tasks):
                self._remove(task)
