"""Users' own files of models and tasks. Each is loaded from its text, so a worker needs no copy on its disk."""

import ast
import hashlib
import sys
import traceback
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from ..messages import SentlabError
from ..migrations import with_current_imports
from ..portable.tasks import TaskInfo, all_tasks, is_built_in, use_task
from .base import Model
from .registry import Entry, collecting, set_plugin_models, users_model

# The source of each plugin whose models are known by name, by its path.
IN_USE: dict[str, bytes] = {}
# The source of every plugin that has been run, by its module's name: as it ran, and as its file has it.
SOURCES: dict[str, bytes] = {}
_AS_WRITTEN: dict[str, bytes] = {}


class Plugin(NamedTuple):
    models: dict[str, Entry]
    tasks: list[TaskInfo]


def load_plugins(paths: Iterable[Path]) -> None:
    """Read these files as they are now, and make their models the known plugin models."""
    sources = {}
    for path in paths:
        if not path.is_file():
            raise SentlabError(f"there is no plugin at {path}; correct `plugins` in params.yaml, or the keyword")
        sources[str(path)] = path.read_bytes()
    use_plugins(sources)
    for name, source in sources.items():
        _refuse_neighbours(Path(name), with_current_imports(source))


def use_plugins(sources: dict[str, bytes]) -> None:
    """A task stays known when its plugin is no longer in use, since a model that has been loaded may need it."""
    plugins = [run_plugin(path, source) for path, source in sources.items()]
    set_plugin_models([entry for plugin in plugins for entry in plugin.models.values()])
    for task in (tasks := [task for plugin in plugins for task in plugin.tasks]):
        if sum(other.name == task.name for other in tasks) > 1:
            raise SentlabError(f"two plugins register a task named {task.name!r}; rename one")
        use_task(task)
    IN_USE.clear()
    IN_USE.update(sources)


@cache
def run_plugin(path: str, source: bytes) -> Plugin:
    """Run a plugin in a module of its own, and return what it registers."""
    module = ModuleType(f"sentlab_plugin_{hashlib.sha256(path.encode() + source).hexdigest()[:16]}")
    module.__file__ = path
    sys.modules[module.__name__] = module
    tasks_before = all_tasks()
    try:
        compile(source, path, "exec")  # so that a syntax error names the file
        current = with_current_imports(source)
        with collecting() as entries:
            exec(compile(current, path, "exec"), module.__dict__)
    except Exception as error:  # the user's own code, which may fail in any way
        raise SentlabError(f"plugin {path}{_line_of(error, path)}: {type(error).__name__}: {error}") from error
    tasks = [task for task in all_tasks() if task not in tasks_before]
    if not entries and not tasks:
        raise SentlabError(f"plugin {path} registers no model; put @sentlab.register(name, summary) above its class")
    SOURCES[module.__name__], _AS_WRITTEN[module.__name__] = current, source
    # They are the plugin's, even if a package that it imports has registered them.
    return Plugin({name: replace(entry, module=module.__name__) for name, entry in entries.items()}, tasks)


def saved_plugins_model(path: Path, name: str, trusted: bool) -> type[Model]:
    """Return the class that a saved model's copy of its plugin defines, whatever else goes by that name."""
    source, known = path.read_bytes(), users_model(name)
    if known and source in (_source_of(known), _AS_WRITTEN.get(known.module)):
        return known.model
    if name not in (entries := _run_if_trusted(path, source, trusted).models):
        raise SentlabError(f"{path} registers no model named {name!r}; restore the file")
    return entries[name].model


def use_saved_task(path: Path, name: str, trusted: bool) -> None:
    """Make a task's name mean what a saved model's copy of its plugin defines."""
    source = path.read_bytes()
    in_use = (run_plugin(*plugin) for plugin in IN_USE.items() if with_current_imports(plugin[1]) == source)
    plugin = next(in_use, None) or _run_if_trusted(path, source, trusted)
    if not (task := next((task for task in plugin.tasks if task.name == name), None)):
        raise SentlabError(f"{path} registers no task named {name!r}; restore the file")
    use_task(task)


def _run_if_trusted(path: Path, source: bytes, trusted: bool) -> Plugin:
    if not trusted:
        raise SentlabError(
            f"this model runs the code in {path}; if you trust it, "
            "give --trust-plugin, or trust_plugin=True, or set SENTLAB_TRUST_PLUGIN=1 for MLflow"
        )
    return run_plugin(str(path), source)


def _source_of(entry: Entry) -> bytes | None:
    """Return the source of the plugin, or of the module imported by the user, that registered a model."""
    file = Path(getattr(sys.modules.get(entry.module), "__file__", None) or "")
    return SOURCES.get(entry.module) or (file.read_bytes() if file.is_file() else None)


def lives_in_the_program(entry: Entry) -> bool:
    """Say whether a script or notebook defined the model, so that there is no file to hash, send or save."""
    return not entry.is_built_in and entry.module not in SOURCES


def reaches_workers(task: TaskInfo) -> bool:
    """Say whether a task is sentlab's own or that of a plugin in use. A worker is sent no other code."""
    return is_built_in(task.name) or any(task in run_plugin(*plugin).tasks for plugin in IN_USE.items())


def _line_of(error: Exception, path: str) -> str:
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == path]
    return f", line {lines[-1]}" if lines else ""


def _refuse_neighbours(path: Path, source: bytes) -> None:
    """Refuse a plugin that imports the user's other files, since editing those would not change its trials' ids."""
    for name in _imported_packages(source):
        beside = (
            folder / file for folder in (path.parent, Path.cwd()) for file in (f"{name}.py", f"{name}/__init__.py")
        )
        if name != "sentlab" and any(file.is_file() for file in beside):
            raise SentlabError(f"plugin {path} imports your module {name!r}; a plugin must be one file, so move it in")


def _imported_packages(source: bytes) -> set[str]:
    return {name.partition(".")[0] for node in ast.walk(ast.parse(source)) for name in imports(node)}


def imports(node: ast.AST) -> Iterator[str]:
    """Yield the names of the modules that a statement may import."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom) and node.module:
        yield node.module
        yield from (f"{node.module}.{alias.name}" for alias in node.names)
