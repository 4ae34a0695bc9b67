"""Ctrl-C and SIGTERM, which a library may swallow or turn into an error of its own, as numba's kernels do."""

import os
import signal
import threading
import traceback
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from types import FrameType

_SECONDS_TO_WAIT = 0.005

_received: list[int] = []


@contextmanager
def noting_signals(*numbers: int) -> Iterator[list[int]]:
    """Let these signals end the block with a KeyboardInterrupt, and yield a list of those that come.

    One that the caller handles or ignores stays so.
    """
    with ExitStack() as stack:
        for number in numbers if threading.current_thread() is threading.main_thread() else ():
            if signal.getsignal(number) in (signal.SIG_DFL, signal.default_int_handler):
                stack.callback(_received.clear)
                stack.callback(signal.signal, number, signal.signal(number, _interrupt))
        try:
            yield _received
        except Exception:
            stop_if_interrupted()
            raise
        stop_if_interrupted()


def _interrupt(number: int, frame: FrameType | None) -> None:
    if frame and _cannot_be_interrupted(frame):
        return threading.Timer(_SECONDS_TO_WAIT, os.kill, [os.getpid(), number]).start()
    _received.append(number)
    raise KeyboardInterrupt


def _cannot_be_interrupted(frame: FrameType) -> bool:
    # An error here may leave Python's import lock held, and any other thread would wait for it for ever.
    if frame.f_code.co_filename == "<frozen importlib._bootstrap>":
        return True
    # A kernel calls Python to hand back its arrays. An error there leaves holes in its result, and Python crashes.
    return any(caller.f_code.co_name == "_numba_unpickle" for caller, _ in traceback.walk_stack(frame))


def is_interruption(error: BaseException | None) -> bool:
    """Say whether an error came of an interruption."""
    if error is None:
        return False
    return bool(_received) or isinstance(error, KeyboardInterrupt) or is_interruption(error.__cause__)


def stop_if_interrupted() -> None:
    """Raise an interruption again that was swallowed, as one inside a finaliser or a callback from C is."""
    if _received:
        raise KeyboardInterrupt
