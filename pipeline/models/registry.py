"""Model names. Each model's file registers its own, so nothing else has to list them.

A user's model wins over a built-in one of its name, so that a new release breaks no plugin.
"""

import importlib
import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from ..messages import SentlabError, unknown
from ..migrations import RESERVED_MODELS
from .base import Model

log = logging.getLogger(__name__)

M = TypeVar("M", bound=type[Model])


@dataclass(frozen=True)
class Published:
    """A paper's test accuracies in percent, by corpus. `when` holds the settings that differ from our defaults."""

    paper: str
    accuracy: dict[str, float]
    node_accuracy: dict[str, float] = field(default_factory=dict)
    when: dict[str, Any] = field(default_factory=dict)
    perplexity: dict[str, float] = field(default_factory=dict)  # of a language model


@dataclass(frozen=True)
class Entry:
    """A model, or a preset: a `family` under another name with some settings `pinned`."""

    name: str
    summary: str
    model: type[Model]
    family: str
    pinned: dict[str, Any]
    published: tuple[Published, ...]
    module: str = ""  # that registered it

    @property
    def is_built_in(self) -> bool:
        return _is_ours(self.module)


_BUILT_IN: dict[str, Entry] = {}
_FROM_PLUGINS: dict[str, Entry] = {}
_FROM_PROGRAM: dict[str, Entry] = {}  # registered by the user's script or notebook
_collected: ContextVar[dict[str, Entry] | None] = ContextVar("collected", default=None)


def register(name: str, summary: str, *published: Published) -> Callable[[M], M]:
    """Return a class decorator that makes a model known as `name`. `summary` is its line in `sentlab models`."""
    module = _calling_module()

    def add(model: M) -> M:
        if not hasattr(model, "Settings"):
            raise SentlabError(f"model {name!r} has no settings class; add `Settings = sentlab.Settings` or a subclass")
        if not any({"traits", "traits_with"} & vars(kind).keys() for kind in model.__mro__ if kind is not Model):
            raise SentlabError(f"model {name!r} declares no traits; add `traits = sentlab.Traits(order_sensitive=...)`")
        _add(Entry(name, summary, model, name, {}, published, module))
        return model

    return add


def preset(name: str, summary: str, family: str, pinned: dict[str, Any], *published: Published) -> None:
    """Make the model `family` known under another name, with some settings fixed."""
    module = _calling_module()
    found = built_in(family) if _is_ours(module) else (_collected.get() or {}).get(family) or entry_for(family)
    _add(Entry(name, summary, found.model, family, pinned, published, module))


def _is_ours(module: str) -> bool:
    return module.startswith(f"{__package__}.")


def _calling_module() -> str:
    return sys._getframe(2).f_globals.get("__name__", "")


def _add(entry: Entry) -> None:
    table = _BUILT_IN if entry.is_built_in else _collected.get()
    if table is None:
        # A notebook's cell may run again, and then replaces its model.
        _claim(entry.name)
        table = _FROM_PROGRAM
    elif entry.name in table:
        raise _name_is_taken(entry.name)
    table[entry.name] = entry


def _claim(name: str) -> None:
    """Check that a user's model may have this name, and say so if it hides a built-in one."""
    if name in RESERVED_MODELS:
        raise _name_is_taken(name)
    if not users_model(name) and _find_built_in(name):
        log.info("%s means your model here; rename yours to use the built-in one of that name", name)


def _name_is_taken(name: str) -> SentlabError:
    return SentlabError(f"a model named {name!r} is already registered; choose another name")


@contextmanager
def collecting() -> Iterator[dict[str, Entry]]:
    """Gather the models that a user's code registers in this block, without making their names known."""
    token = _collected.set(entries := dict[str, Entry]())
    try:
        yield entries
    finally:
        _collected.reset(token)


def set_plugin_models(entries: list[Entry]) -> None:
    """Make these the known plugin models, in place of any earlier ones."""
    names = [entry.name for entry in entries]
    for name in names:
        if names.count(name) > 1:
            raise _name_is_taken(name)
        _claim(name)
        if name in _FROM_PROGRAM:
            log.warning("your program and a plugin both define %s; your program's is used", name)
    _FROM_PLUGINS.clear()
    _FROM_PLUGINS.update(zip(names, entries, strict=True))


def models() -> dict[str, Entry]:
    """Return every known model, by name."""
    for module in _model_files():
        importlib.import_module(module)
    return _BUILT_IN | _FROM_PLUGINS | _FROM_PROGRAM


def users_model(name: str) -> Entry | None:
    return _FROM_PROGRAM.get(name) or _FROM_PLUGINS.get(name)


def entry_for(name: str) -> Entry:
    """Return the model that a user means by this name: their own, or else the built-in one."""
    if entry := users_model(name):
        return entry
    entry = built_in(name)
    # A trial names its model by family, which here would mean the user's model.
    return replace(entry, family=name) if users_model(entry.family) else entry


def built_in(name: str) -> Entry:
    """Return sentlab's own model of this name, whatever a user has registered."""
    if not _find_built_in(name):
        models()  # its file may not spell the name out
    if name in _BUILT_IN:
        return _BUILT_IN[name]
    if users_model(name):
        raise SentlabError(f"{name!r} is a model of your own, and sentlab has none of that name")
    error = unknown("model", name, models())
    if "did you mean" in str(error):
        raise error
    raise SentlabError(f"{error}. For a model of your own, list its file under `plugins`")


def _find_built_in(name: str) -> Entry | None:
    """Import only the files that spell the name out, so that naive Bayes does not wait for torch."""
    if name not in _BUILT_IN:
        for module, text in _model_files().items():
            if f'"{name}"' in text:
                importlib.import_module(module)
    return _BUILT_IN.get(name)


@cache
def _model_files() -> dict[str, str]:
    """Return the text of each file that registers models, by its module's name."""
    folder = Path(__file__).parent
    texts = {path.relative_to(folder).with_suffix(""): path.read_text("utf-8") for path in sorted(folder.rglob("*.py"))}
    return {
        ".".join([str(__package__), *path.parts]): text
        for path, text in texts.items()
        if "register(" in text or "preset(" in text
    }
