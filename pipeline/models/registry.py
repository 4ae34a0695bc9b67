"""Model names. Each file in this folder registers its own, so nothing else has to list them."""

import importlib
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from sentlab.pipeline.errors import SentlabError, unknown
from sentlab.pipeline.models.base import Model

M = TypeVar("M", bound=type[Model])


@dataclass(frozen=True)
class Published:
    """A paper's test accuracies in percent, by corpus. `when` holds the settings that differ from our defaults."""

    paper: str
    accuracy: dict[str, float]
    node_accuracy: dict[str, float] = field(default_factory=dict)
    when: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Entry:
    """A model, or a preset: a `family` under another name with some settings `pinned`."""

    name: str
    summary: str
    model: type[Model]
    family: str
    pinned: dict[str, Any]
    published: tuple[Published, ...]


_ENTRIES: dict[str, Entry] = {}


def register(name: str, summary: str, *published: Published) -> Callable[[M], M]:
    def add(model: M) -> M:
        if not hasattr(model, "Settings"):
            raise SentlabError(f"model {name!r} has no settings class; add `Settings = sentlab.Settings` or a subclass")
        if not any({"traits", "traits_with"} & vars(kind).keys() for kind in model.__mro__ if kind is not Model):
            raise SentlabError(f"model {name!r} declares no traits; add `traits = sentlab.Traits(order_sensitive=...)`")
        _add(Entry(name, summary, model, name, {}, published))
        return model

    return add


def preset(name: str, summary: str, family: str, pinned: dict[str, Any], *published: Published) -> None:
    _add(Entry(name, summary, _ENTRIES[family].model, family, pinned, published))


def _add(entry: Entry) -> None:
    if entry.name in _ENTRIES:
        raise SentlabError(f"a model named {entry.name!r} is already registered; choose another name")
    _ENTRIES[entry.name] = entry


@cache
def models() -> dict[str, Entry]:
    for module in pkgutil.walk_packages([str(Path(__file__).parent)], f"{__package__}."):
        importlib.import_module(module.name)
    return _ENTRIES


def entry_for(name: str) -> Entry:
    if name not in models():
        raise unknown("model", name, models())
    return models()[name]
