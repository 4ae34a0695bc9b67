"""Errors that a user can cure. The command line prints them without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class SentlabError(Exception):
    """The message names the cause and the cure, in a line or two."""


def unknown(kind: str, name: str, valid: Iterable[str]) -> SentlabError:
    choices = sorted(valid)
    nearest = get_close_matches(name, choices, n=1)
    hint = f"did you mean {nearest[0]!r}?" if nearest else f"choose from {', '.join(choices)}"
    return SentlabError(f"unknown {kind} {name!r}; {hint}")
