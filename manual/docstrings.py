"""A function's or a class's docstring as Markdown."""

import inspect
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

_SECTION = re.compile(r"\n\n(Args|Attributes):\n")
_ENTRY = re.compile(r"^    (\w+): (.*(?:\n {8}.*)*)", re.MULTILINE)
_HEADINGS = {"Args": "Argument", "Attributes": "Attribute"}
_WIDTH, _RUFFS_WIDTH = 88, 120


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join(f"| {' | '.join(map(_cell, cells))} |" for cells in lines)


def _cell(text: str) -> str:
    return " ".join(text.split()).replace("|", r"\|")


def _prose(thing: Any, name: str) -> Iterator[str]:
    if not (text := inspect.getdoc(thing)):
        raise ValueError(f"{name} is in the reference, so give it a docstring")
    opening, *sections = _SECTION.split(text)
    yield opening
    for title, entries in zip(sections[::2], sections[1::2], strict=True):
        yield table([_HEADINGS[title], "Meaning"], ((f"`{key}`", meaning) for key, meaning in _ENTRY.findall(entries)))


def _call(function: Any, name: str) -> str:
    """Return how it is called. Types are left out, since many are aliases that would mean nothing to a reader."""
    kept = [
        parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(function).parameters.values()
        if parameter.name != "self"
    ]
    # Ruff also formats the code in Markdown, wants double quotes, and joins lines that fit its width.
    parts, lines = f"{name}{inspect.Signature(kept)}".replace("'", '"').split(", "), [""]
    is_long = len(", ".join(parts)) > _RUFFS_WIDTH
    for part in parts:
        if is_long and lines[-1] and len(lines[-1]) + len(part) > _WIDTH:
            lines.append("    ")
        lines[-1] += f"{part}, "
    return "\n".join(["```python", *map(str.rstrip, lines)]).removesuffix(",") + "\n```"


def described(thing: Any, name: str, members: Sequence[str] = (), called: bool = False) -> Iterator[str]:
    """Yield the paragraphs on a function, or on a class and these members. Users make a class that is `called`."""
    yield f"### `{name}`"
    if called or inspect.isfunction(thing):
        yield _call(thing, name)
    yield from _prose(thing, name)
    if fields := getattr(thing, "_fields", ()):
        yield f"Its fields are {', '.join(f'`{field}`' for field in fields)}."
    for member in members:
        yield f"#### `{name}.{member}`"
        found = inspect.getattr_static(thing, member)
        if not isinstance(found, property | cached_property):
            yield _call(found := getattr(thing, member), member)
        yield from _prose(found, f"{name}.{member}")
