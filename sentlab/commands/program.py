"""What makes a command of library code: its log shows on stderr, and an expected error ends it with one line."""

import errno
import logging
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from sentlab.commands.log_display import LogDisplay
from sentlab.pipeline.interruptions import is_interruption, noting_signals, stop_if_interrupted
from sentlab.pipeline.messages import SentlabError, without_credentials


@contextmanager
def as_a_command() -> Iterator[None]:
    with noting_signals(signal.SIGINT, signal.SIGTERM) as received:
        try:
            with _ending_on_errors():
                yield
            stop_if_interrupted()
        except BaseException as error:
            code = error.code if isinstance(error, SystemExit) else 1
            # typer answers every interruption with a silent exit, which has the code of Ctrl-C.
            if not code or not (code == 128 + signal.SIGINT or is_interruption(error)):
                raise
            print("interrupted; finished trials are kept", file=sys.stderr)
            sys.exit(128 + (received[0] if received else signal.SIGINT))


@contextmanager
def _ending_on_errors() -> Iterator[None]:
    try:
        with _showing_the_log():
            yield
    except SentlabError as error:
        sys.exit(without_credentials(f"error: {error}"))
    except OSError as error:
        message = f"error: {error.strerror or error}"
        if error.filename:
            message += f": {error.filename}"
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            message += ". Finished trials are kept. Make room, perhaps with `sentlab prune`, and run this again."
        sys.exit(without_credentials(message))


@contextmanager
def _showing_the_log() -> Iterator[None]:
    log, display = logging.getLogger("sentlab"), LogDisplay()
    level, propagate = log.level, log.propagate
    log.addHandler(display)
    log.setLevel(logging.DEBUG)
    log.propagate = False  # a library may give the root logger a handler of its own
    try:
        yield
    finally:
        display.close()
        log.removeHandler(display)
        log.setLevel(level)
        log.propagate = propagate
