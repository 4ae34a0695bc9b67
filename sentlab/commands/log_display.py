"""Show sentlab's log on stderr: a line for each message, and the running tasks, as bars or as a line now and then."""

import logging
import sys
from functools import cached_property
from threading import Event, Thread
from time import monotonic
from typing import Any

from sentlab.commands.time_left import Timed
from sentlab.pipeline.progress import Progress

_MOST_BARS = 17
_TICK = 0.5  # seconds


class LogDisplay(logging.Handler):
    """Outside a terminal, it says how far the running task has got after each `longest_silence` seconds."""

    def __init__(self, longest_silence: float = 20) -> None:
        super().__init__()
        self.longest_silence, self.printed_at = longest_silence, monotonic()
        self.running: dict[str, Timed] = {}
        self.drawn: dict[str, Any] = {}
        self.debugging = False
        self.closing = Event()
        # A long step may report nothing for minutes, so a thread keeps the time.
        self.clock = Thread(target=self._keep_time, daemon=True)

    def emit(self, record: logging.LogRecord) -> None:
        if hasattr(record, "progress"):
            self._show(record.progress)
        elif hasattr(record, "ended"):
            self.running.pop(record.ended, None)
            self._remove(record.ended)
        elif record.levelno >= logging.INFO:
            self._print(f"warning: {record.getMessage()}" if record.levelno == logging.WARNING else record.getMessage())

    def close(self) -> None:
        self.closing.set()
        if self.clock.is_alive():
            self.clock.join(_TICK)  # not for ever: at exit, logging calls this with the lock that a tick needs
        for task in list(self.drawn):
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
        columns = title, progress.BarColumn(20), note
        return progress.Progress(*columns, console=console, refresh_per_second=1 / _TICK, transient=True)

    def _print(self, line: str) -> None:
        self.printed_at = monotonic()
        self.bars.console.print(line) if self.drawn else print(line, file=sys.stderr, flush=True)

    def _show(self, found: Progress) -> None:
        now, earlier = monotonic(), self.running.get(found.task)
        self.running[found.task] = earlier.after(found, now) if earlier else Timed(found, now, now)
        if self.bars.console.is_terminal and not self.debugging:
            self._draw(found.task, now)
        if not self.clock.ident:
            self.clock.start()

    def _draw(self, task: str, now: float) -> None:
        timed = self.running[task]
        share, note = timed.share_done(now), timed.in_words(now)
        if task not in self.drawn and len(self.drawn) < _MOST_BARS:
            self.drawn[task] = self.bars.add_task(timed.progress.title, total=None, note=note)
            self.bars.start()
        if task in self.drawn:
            self.bars.update(self.drawn[task], completed=share, total=None if share is None else 1, note=note)

    def _keep_time(self) -> None:
        while not self.closing.wait(_TICK):
            with self.lock:  # type: ignore[union-attr]
                self._tick(monotonic())

    def _tick(self, now: float) -> None:
        for task in list(self.drawn):
            self._draw(task, now)
        if self.running and not self.bars.console.is_terminal and now - self.printed_at >= self.longest_silence:
            outermost = next(iter(self.running.values()))
            self._print(f"{outermost.progress.title}: {outermost.in_words(now)}")

    def _remove(self, task: str) -> None:
        if task not in self.drawn:
            return
        if len(self.drawn) == 1:
            self.bars.stop()
        self.bars.remove_task(self.drawn.pop(task))

    def _make_way_for_a_debugger(self, event: str, _: object) -> None:
        """Take the bars down for good, or they would draw over the debugger's prompt."""
        if event in ("builtins.breakpoint", "pdb.Pdb"):
            with self.lock:  # type: ignore[union-attr]
                self.debugging = True
                for task in list(self.drawn):
                    self._remove(task)
