"""Errors that a user can cure. The command line prints them without a traceback."""

import errno
import re
import signal
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class SentlabError(Exception):
    """The message names the cause and the cure, in a line or two."""


def unknown(kind: str, name: str, valid: Iterable[str]) -> SentlabError:
    choices = sorted(valid)
    # Swapped letters are the commonest slip, and difflib ranks them low.
    nearest = [choice for choice in choices if sorted(choice) == sorted(name)] or get_close_matches(name, choices, n=1)
    hint = f"did you mean {nearest[0]!r}?" if nearest else f"choose from {', '.join(choices)}"
    return SentlabError(f"unknown {kind} {name!r}; {hint}")


def without_credentials(text: str) -> str:
    """Drops the user, password and query of every URL, even one whose slashes were merged as a path's."""
    return re.sub(r"(\b\w+:/+)(?:[^/\s]*@)?([^\s?'\"]*)(?:\?[^\s'\"]*)?", r"\1\2", text)


class Stopped(KeyboardInterrupt):
    """SIGTERM, handled as Ctrl-C is."""


def stop_on_signal(*_: object) -> None:
    raise Stopped


@contextmanager
def errors_as_messages() -> Iterator[None]:
    """For an entry point: an expected error ends the program with its message on stderr."""
    signal.signal(signal.SIGTERM, stop_on_signal)
    try:
        yield
    except SentlabError as error:
        sys.exit(without_credentials(f"error: {error}"))
    except OSError as error:
        place = f": {error.filename}" if error.filename else ""
        full = error.errno in (errno.ENOSPC, errno.EDQUOT)
        cure = "\nFinished trials are kept. Make room, perhaps with `sentlab prune`, and run this again." * full
        sys.exit(without_credentials(f"error: {error.strerror or error}{place}{cure}"))
    except KeyboardInterrupt as error:
        print("interrupted; finished trials are kept", file=sys.stderr)
        sys.exit(128 + (signal.SIGTERM if isinstance(error, Stopped) else signal.SIGINT))
