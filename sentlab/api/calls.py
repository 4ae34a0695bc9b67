"""What the functions of the Python API share: one call at a time, keywords in place of flags, and a place to work."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from os import PathLike, fspath
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from threading import RLock
from typing import Any

from pydantic import BaseModel, Field

from sentlab.pipeline.borrowing import restoring_variables
from sentlab.pipeline.checking import checked
from sentlab.pipeline.messages import IN_PYTHON, SET_KEYWORD, SentlabError
from sentlab.pipeline.runners.request import Request, requested
from sentlab.pipeline.storage import Json
from sentlab.pipeline.studies.arms import Change, Overrides
from sentlab.pipeline.studies.grid import AUTO, seed_range
from sentlab.pipeline.tracking.experiment import QUIETENED_LOGGERS
from sentlab.pipeline.workspace import Workspace

AnyPath = str | PathLike[str]
Names = str | Sequence[str] | None
Plugins = AnyPath | Sequence[AnyPath] | None
Changes = Mapping[str, Any] | Names

# The registry, the catalog and torch's random state belong to the process, so threads take turns.
_TURN = RLock()


@contextmanager
def python_call(set_keyword: str = "set") -> Iterator[None]:
    """Wrap a call of the API. Its messages name keywords, not flags, and the caller keeps its MLflow settings."""
    with _TURN, restoring_variables("MLFLOW_"):
        levels = {log: log.level for log in map(logging.getLogger, QUIETENED_LOGGERS)}
        before, keyword_before = IN_PYTHON.set(True), SET_KEYWORD.set(set_keyword)
        try:
            yield
        finally:
            IN_PYTHON.reset(before)
            SET_KEYWORD.reset(keyword_before)
            for log, level in levels.items():
                log.setLevel(level)


class _Numbers(BaseModel):
    seeds: int | None = Field(None, ge=1)
    most_seeds: int | None = Field(None, ge=2)
    margin: float | None = Field(None, gt=0, allow_inf_nan=False)
    workers: int | None = Field(None, ge=0)
    gpus: float | None = Field(None, ge=0, le=1)
    minutes: float | None = Field(None, gt=0, allow_inf_nan=False)


def check_numbers(**numbers: Any) -> None:
    for name, value in numbers.items():
        if isinstance(value, str) and name != "seeds":
            raise SentlabError(f"{name} is the text {value!r}; give a number")
    checked(_Numbers, numbers, "the keywords")


def seeds_asked(seeds: int | str | None, most_seeds: int | None) -> dict[str, Any]:
    """Check these keywords, and return them as `Overrides` takes them."""
    if isinstance(seeds, str) and seeds != AUTO and not seeds.isdecimal():
        raise SentlabError(f'seeds is {seeds!r}; give a whole number, or "{AUTO}"')
    check_numbers(seeds=None if seeds == AUTO else seeds, most_seeds=most_seeds)
    first, last = seed_range(seeds if seeds is None or seeds == AUTO else int(seeds), most_seeds and int(most_seeds))
    return {"seeds": first, "most_seeds": last}


def request_for(workers: int | None, address: str | None, gpus: float | None = None, wait: bool = False) -> Request:
    """Return where to train: in this process, unless `workers` or `address` asks for Ray."""
    check_numbers(workers=workers, gpus=gpus)
    return requested(Workspace.find().params, address, gpus, wait, workers, default="never")


def as_list(given: Any) -> list[str]:
    """Return one name or path, several or none, as a list."""
    if given is None:
        return []
    is_one = isinstance(given, str) or hasattr(given, "columns") or not isinstance(given, Iterable)
    items = [given] if is_one else list(given)
    for item in items:
        if not isinstance(item, str | PathLike):
            found = f"the class {item.__name__}" if isinstance(item, type) else f"a {type(item).__name__}"
            raise SentlabError(
                f"expected a name or a path, but got {found}; "
                "a model goes by the name that it is registered under, and your own data goes to sentlab.fit"
            )
    return list(map(fspath, items))


def _as_changes(given: Changes) -> list[Change]:
    if isinstance(given, Mapping):
        return [Change.of(str(target), value) for target, value in given.items()]
    return list(map(Change.read, as_list(given)))


def overrides_of(keywords: Json) -> Overrides:
    """Check those keywords of `tune` or `fit` that change a grid. Any may be missing."""
    corpora, arms, model, models = (as_list(keywords.get(key)) for key in ("corpora", "arms", "model", "models"))
    vectors = fspath(keywords["vectors"]) if keywords.get("vectors") else None
    seeds = seeds_asked(keywords.get("seeds"), keywords.get("most_seeds"))
    return Overrides(corpora, arms, model + models, vectors, changes=_as_changes(keywords.get("set")), **seeds)


def place_to_work(out: AnyPath | None) -> tuple[Workspace, Path]:
    """Return the workspace whose trial store to use, and the results folder.

    Without `out`, both are temporary. Outside a workspace, the store and MLflow's runs stay with the results.
    """
    found = Workspace.find()
    if out is None:
        return Workspace(found.root, scratch()), Path(mkdtemp(prefix="results-", dir=scratch()))
    folder = Path(out).expanduser()
    return found if found.exists else Workspace(folder.resolve()), folder


def scratch() -> Path:
    """Return a folder that lasts until Python exits, so that a later call reuses an earlier one's work."""
    return Path(_scratch().name)


@cache
def _scratch() -> TemporaryDirectory[str]:
    return TemporaryDirectory(prefix="sentlab-")


def plugin_paths(workspace: Workspace, plugins: Plugins) -> list[Path]:
    """Return the workspace's plugins and these others."""
    return list(dict.fromkeys([*workspace.plugins, *(Path(path).expanduser().absolute() for path in as_list(plugins))]))
