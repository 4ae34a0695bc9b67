"""What messages share. An error that a user can cure is printed without a traceback."""

import re
from collections.abc import Iterable
from contextvars import ContextVar
from difflib import get_close_matches

from .portable.errors import SentlabError as SentlabError


def nearest(name: str, valid: Iterable[str]) -> str | None:
    choices = sorted(valid)
    # Swapped letters are the commonest slip, and difflib ranks them low.
    near = [choice for choice in choices if sorted(choice) == sorted(name)] or get_close_matches(name, choices, n=1)
    return near[0] if near else None


def unknown(kind: str, name: str, valid: Iterable[str]) -> SentlabError:
    choices = sorted(valid)
    hint = f"did you mean {near!r}?" if (near := nearest(name, choices)) else f"choose from {', '.join(choices)}"
    return SentlabError(f"unknown {kind} {name!r}; {hint}")


def without_credentials(text: str) -> str:
    """Drops the user, password and query of every URL, even one whose slashes were merged as a path's."""
    return re.sub(r"(\b\w+:/+)(?:[^/\s]*@)?([^\s?'\"]*)(?:\?[^\s'\"]*)?", r"\1\2", text)


def counted(count: int, noun: str) -> str:
    """Return "1 trial" or "2,000 trials"."""
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


# Whether the user gives options as Python's keywords, and not as flags.
IN_PYTHON = ContextVar("in_python", default=False)
# What this caller names the `set` of the others.
SET_KEYWORD = ContextVar("set_keyword", default="set")


def option(name: str, value: object = None) -> str:
    """Return an option as this user would write it: `--task tags`, or `task="tags"`. `name` is the keyword."""
    if IN_PYTHON.get():
        written = "" if value is None else f'"{value}"' if isinstance(value, str) else value
        return f"`{SET_KEYWORD.get() if name == 'set' else name}={written}`"
    flag = f"--{'no-' if value is False else ''}{name.replace('_', '-')}"
    return flag if value is None or isinstance(value, bool) else f"{flag} {value}"
