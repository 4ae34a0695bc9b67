"""Errors that a user can cure. The command line prints them without a traceback."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class SentlabError(Exception):
    """The message names the cause and the cure, in a line or two."""


def unknown(kind: str, name: str, valid: Iterable[str]) -> SentlabError:
    choices = sorted(valid)
    nearest = get_close_matches(name, choices, n=1)
    hint = f"did you mean {nearest[0]!r}?" if nearest else f"choose from {', '.join(choices)}"
    return SentlabError(f"unknown {kind} {name!r}; {hint}")


@contextmanager
def errors_as_messages() -> Iterator[None]:
    """For an entry point: an expected error ends the program with its message on stderr."""
    try:
        yield
    except SentlabError as error:
        sys.exit(f"error: {error}")
    except OSError as error:
        sys.exit(f"error: {error.strerror or error}" + (f": {error.filename}" if error.filename else ""))
    except KeyboardInterrupt:
        print("interrupted; finished trials are kept", file=sys.stderr)
        sys.exit(130)
