"""Users' own model files. Each is loaded from its text, so a worker needs no copy on its disk."""

import ast
import sys
import traceback
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import ModuleType

from sentlab.pipeline.errors import SentlabError
from sentlab.pipeline.models.registry import models
from sentlab.pipeline.storage import digest

# The source of each loaded plugin, by its path.
LOADED: dict[str, bytes] = {}


def load_plugins(paths: Iterable[Path]) -> None:
    for path in paths:
        if not path.is_file():
            raise SentlabError(f"there is no plugin at {path}; correct `plugins` in params.yaml")
        load_plugin(str(path), path.read_bytes())
        _refuse_neighbours(path)


def load_plugin(path: str, source: bytes) -> None:
    if path in LOADED:
        return
    before = len(models())
    module = ModuleType(f"sentlab_plugin_{digest(path)}")
    module.__file__ = path
    sys.modules[module.__name__] = module
    try:
        exec(compile(source, path, "exec"), module.__dict__)
    except Exception as error:  # the user's own code, which may fail in any way
        raise SentlabError(f"plugin {path}{_line_of(error, path)}: {type(error).__name__}: {error}") from error
    if len(models()) == before:
        raise SentlabError(f"plugin {path} registers no model; put @sentlab.register(name, summary) above its class")
    LOADED[path] = source


def _line_of(error: Exception, path: str) -> str:
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == path]
    return f", line {lines[-1]}" if lines else ""


def _refuse_neighbours(path: Path) -> None:
    """A change to another file of the user's would not change the trials' ids, and stale trials would be reused."""
    for name in {name.partition(".")[0] for node in ast.walk(ast.parse(path.read_bytes())) for name in imports(node)}:
        beside = (
            folder / file for folder in (path.parent, Path.cwd()) for file in (f"{name}.py", f"{name}/__init__.py")
        )
        if name not in ("sentlab", "pipeline") and any(file.is_file() for file in beside):
            raise SentlabError(f"plugin {path} imports your module {name!r}; a plugin must be one file, so move it in")


def imports(node: ast.AST) -> Iterator[str]:
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom) and node.module:
        yield node.module
        yield from (f"{node.module}.{alias.name}" for alias in node.names)
